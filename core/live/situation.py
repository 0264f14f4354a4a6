"""One moment of a live session, with everything that its steps share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import takewhile
from typing import NamedTuple

from core.errors import BusyError
from core.harnesses.moment import STEP, Answer, Moment
from core.memory.context import Context
from core.store import health
from core.store.events import TOOL_CALL, USER_MESSAGE, Event
from core.store.queries import MAIN_AGENT
from core.text.budget import Budget, Measure

# Runs a slash line and returns its answer. It is passed in, because this layer may not import commands.
RunCommand = Callable[[Context, str], str]
# Takes work that the answer does not depend on. A command hook does it once the agent no longer waits.
Later = Callable[[Callable[[], None]], None]

_CALLS_IN_A_STEP = 10


def at_once(work: Callable[[], None]) -> None:
    work()


class Host(NamedTuple):
    """What the process that received the moment can do."""

    limit: int  # of all that is injected at one moment
    measure: Measure
    run_command: RunCommand
    distil: Callable[[], None]
    later: Later = at_once
    sends_events: bool = False  # it relays its whole log, so a tool's payload need not be kept
    has_steps: bool = True  # it calls between a batch of tools and the next request
    reports_compaction: bool = True
    has_cue: bool = True  # if not, the call needs no injection unless it failed: see core/cues.py
    is_replay: bool = False  # nobody will search its store, and it has no lessons or guard rules


class Situation:
    def __init__(self, ctx: Context, moment: Moment, host: Host) -> None:
        self.ctx = ctx
        self.moment = moment
        self.host = host
        self.answer = Answer()
        self.outcomes: list[tuple[Event, Event]] = []  # the calls that have just ended, each with its result
        self.sent: set[str] = set()  # the injections that have said something at this moment
        self.room = host.limit
        self.failure: str | None = None

    def budget(self, chars: int | None = None) -> Budget:
        """What is left of the host's room, and at most `chars` characters of it."""
        return Budget(self.room if chars is None else chars, self.room, self.host.measure)

    def calls_just_made(self) -> list[Event]:
        """By the main agent. A host that streams its log reports no successful calls, so they are read from it."""
        if not (self.host.sends_events and self.moment.kind == STEP):
            return [call for call, _ in self.outcomes if not call.agent]
        latest = self.ctx.events.where(session=self.ctx.session, agent=MAIN_AGENT, kinds=[TOOL_CALL, USER_MESSAGE])
        return list(takewhile(lambda event: event.kind == TOOL_CALL, latest.newest_first(_CALLS_IN_A_STEP)))

    def later(self, work: Callable[["Situation"], None]) -> None:
        def guarded() -> None:
            with self.failing_open():
                work(self)

        self.host.later(guarded)

    @contextmanager
    def failing_open(self) -> Iterator[None]:
        """The agent goes on whatever happens in here. The first failure is noted for the user."""
        try:
            yield
        except BusyError:
            self.answer.met_busy_store = True
        except Exception as error:
            if self.failure is None:
                self.failure = str(health.as_thread_error(self.ctx.home, error))
                health.note_failure(self.ctx.home, self.moment.harness, self.ctx.project.key, self.failure)
