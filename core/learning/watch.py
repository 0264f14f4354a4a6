"""The guard in a live session. An isolated session keeps counts of its own, as digests, in its project's store."""

from collections.abc import Callable, Iterator
from typing import TypeVar

from core import clock
from core.learning import state as shared
from core.learning.guard import DENY, Guard, Streak
from core.memory.context import Context
from core.store import sessions
from core.store.events import TOOL_CALL, TOOL_RESULT, USER_MESSAGE, Event, call_of
from core.text.toolcalls import OWN_TOOLS

_PRIVATE_STATE = "guard"
T = TypeVar("T")


def observe(ctx: Context, events: list[Event]) -> None:
    heard = [
        event for event in events if event.kind == TOOL_RESULT or (event.kind == USER_MESSAGE and event.searchable)
    ]
    if not heard:
        return
    is_isolated = ctx.isolated
    for private in {event.private or is_isolated for event in heard}:
        own = [event for event in heard if (event.private or is_isolated) == private]
        trial = _trial(ctx, private)
        if trial.is_idle and not any(event.error for event in own):
            continue
        steps = list(_steps(ctx, events, own))
        _replay(trial, steps)
        if trial.changed:
            _for_real(ctx, private, lambda guard, steps=steps: _replay(guard, steps))  # type: ignore[misc]


def _steps(ctx: Context, events: list[Event], wanted: list[Event]) -> Iterator[tuple[Event | None, Event]]:
    asked: dict[tuple[str | None, str | None], Event] = {}
    chosen = set(map(id, wanted))
    for event in events:
        if event.kind == TOOL_CALL:
            asked[event.agent, event.call] = event
        elif id(event) not in chosen:
            continue
        elif event.kind == USER_MESSAGE:
            yield None, event
        else:
            call = asked.get((event.agent, event.call)) or (call_of(ctx.store, ctx.viewer, event) if event.id else None)
            if call and not (call.tool or "").endswith(OWN_TOOLS):
                yield call, event


def _replay(guard: Guard, steps: list[tuple[Event | None, Event]]) -> None:
    for call, event in steps:
        if call:
            guard.see(call, event)
        else:
            guard.see_message(event)


def _trial(ctx: Context, private: bool) -> Guard:
    """A guard over a copy of the state. Most calls change nothing, and so take no lock."""
    found = sessions.get_state(ctx.store, ctx.session, _PRIVATE_STATE) if private else shared.load(ctx.home)
    return Guard(
        found or shared.empty(), ctx.settings, ctx.project.root, clock.epoch_ms(ctx.now()), keeps_text=not private
    )


def _for_real(ctx: Context, private: bool, work: Callable[[Guard], T]) -> T:
    if private:
        with ctx.store.transaction():
            outcome = work(guard := _trial(ctx, private))
            sessions.set_state(ctx.store, ctx.session, _PRIVATE_STATE, guard.state)
        return outcome

    def find_lesson(call: Event, result: Event) -> str | None:
        from core.learning.rules import lesson_for

        return lesson_for(ctx, call, result.body)

    with shared.changing(ctx) as state:
        return work(Guard(state, ctx.settings, ctx.project.root, clock.epoch_ms(ctx.now()), find_lesson=find_lesson))


def denial(ctx: Context, call: Event) -> str | None:
    rule: Streak | None = _trial(ctx, False).rule_against(call)
    if ctx.isolated:
        # Its edits lift no shared rule, so only those that the user pinned hold here.
        if not (rule and rule.get("pinned") and rule["mode"] == DENY):
            rule = _trial(ctx, True).rule_against(call) and _for_real(ctx, True, lambda guard: guard.stop(call))
    elif rule:
        rule = _for_real(ctx, False, lambda guard: guard.stop(call))
    if not rule:
        return None
    from core.learning.rules import reason

    return reason(ctx, rule, call)
