"""Every harness is reduced to the same few moments, and gets the same kind of answer."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

from core.store.events import Event
from core.text.escaping import tag_safe
from core.text.phrases import command_line

if TYPE_CHECKING:
    from core.store.usage import Anchor, Usage

SESSION_OPENED = "session_opened"  # it has started, but the harness cannot take its card yet
SESSION_START = "session_start"
PROMPT = "prompt"
BEFORE_TOOL = "before_tool"
AFTER_TOOL = "after_tool"
STEP = "step"
SUBAGENT_START = "subagent_start"  # the answer's context goes to the subagent
COMPACTION = "compaction"  # the context has just been compacted
TURN_END = "turn_end"
SESSION_END = "session_end"
PROGRESS = "progress"  # the transcript has grown, and nothing else happened
MID_TURN = (BEFORE_TOOL, AFTER_TOOL, STEP, SUBAGENT_START, PROGRESS)


# Who sends a session its prompts: a person at a terminal, a script that runs the harness once, a program that holds a
# conversation with it (mostly a front end for a person), or another agent.
Driver = Literal["person", "script", "program", "agent"]


class Moment:
    def __init__(
        self,
        kind: str,
        harness: str,
        session: str,
        ts: str,
        events: Sequence[Event] = (),
        transcripts: Sequence[str] = (),
        agent: str | None = None,
        reason: str = "",
        host: str | None = None,
        parent: str | None = None,
        keeps_events: bool = True,
        has_lost: Literal["card", "context"] | None = None,
        takes_context: bool = True,
        cwd: str | None = None,
        driver: Driver | None = None,
        started_by: str | None = None,
        child: str | None = None,
        usage: "Sequence[tuple[Anchor, Usage]]" = (),
    ) -> None:
        self.kind = kind
        self.harness = harness
        self.session = session
        self.ts = ts
        self.events = list(events)  # what the harness handed over, which a transcript may hold too
        self.transcripts = list(transcripts)
        self.agent = agent  # set inside a subagent
        self.reason = reason  # why a session starts or ends: startup, resume, clear, fork
        self.host = host  # names the harness's process, which outlives /clear
        self.parent = parent  # the session that this one was forked from, where the harness says
        self.keeps_events = keeps_events  # if False, only a slash line is stored
        self.cwd = cwd  # where the agent is now, which may not be where the session started
        self.driver = driver  # at a start or a prompt, where the harness shows it
        self.started_by = started_by  # the session of the same harness whose shell started this one
        self.child = child  # its own id, if it was started by `session` and counts as a subagent of that
        self.usage = list(usage)  # of the requests behind the events, where no transcript is read
        self.has_lost = has_lost  # what the model no longer has: the card, or all context
        self.takes_context = takes_context  # otherwise the card waits for the first prompt

    @property
    def prompt(self) -> str | None:
        """What the user has just sent, if this moment brings it."""
        return self.events[-1].body if self.kind == PROMPT and self.events else None

    @property
    def command_lines(self) -> list[str]:
        """The slash lines that the user typed at this moment."""
        is_typed = self.kind == PROMPT and self.driver != "agent"
        return [line for event in self.events if (line := command_line(event.body))] if is_typed else []


class Answer:
    def __init__(self) -> None:
        self.context: list[str] = []  # blocks for the model
        self.denial = ""  # why a tool call must not run
        self.reply: str | None = None  # the answer to a slash line, which then never reaches the model
        self.message = ""  # for the user alone
        self.met_busy_store = False

    def context_with_message(self) -> list[str]:
        """For a harness that cannot show the user a message: the model is asked to pass it on."""
        notice = f'<thread_memory form="notice">\nTell the user once: {tag_safe(self.message)}\n</thread_memory>'
        return [*self.context, notice] if self.message else self.context
