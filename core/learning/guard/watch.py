"""The guard in a live session. An isolated session keeps counts of its own, which hold hashes and no text.

This runs on every tool call. Most change nothing, so they take no lock, and load the guard only if it has work.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import takewhile
from typing import TYPE_CHECKING, cast

from core import clock
from core.errors import BusyError
from core.learning.guard import state as shared
from core.learning.upgrade import move_old_files
from core.memory.context import Context
from core.store import counters
from core.store.events import TOOL_CALL, TOOL_RESULT, USER_MESSAGE, Event
from core.text.toolcalls import OWN_TOOLS, action_of

if TYPE_CHECKING:
    from core.learning.guard.state import Streak
    from core.learning.guard.streaks import Guard


def observe(ctx: Context, events: list[Event]) -> None:
    heard = [one for one in events if one.kind == TOOL_RESULT or (one.kind == USER_MESSAGE and one.searchable)]
    is_isolated = bool(heard) and ctx.isolated
    for private in {event.private or is_isolated for event in heard}:
        own = [event for event in heard if (event.private or is_isolated) == private]
        state = _load(ctx, private)
        if any(event.error for event in own) or state["errors"] or state["promotions"]:
            steps = list(_steps(ctx, events, own))
            if _replay(_guard(ctx, state, private), steps):
                with _changing(ctx, private) as guard:
                    _replay(guard, steps)


def denial(ctx: Context, call: Event) -> str | None:
    rule, private = _rule_against(ctx, call, False), ctx.isolated
    # An isolated session's edits lift no shared rule, so there only those that the user pinned hold.
    if not (private and rule and rule.get("pinned")):
        if not (_rule_against(ctx, call, True) if private else rule):
            return None
        # A warning that cannot be noted would stop the retry too, so a busy store lets it pass.
        rule = rule if rule and rule["mode"] == "deny" and not private else None
        with suppress(BusyError):
            with _changing(ctx, private) as guard:
                rule = guard.stop(call)
            if rule and not private:
                with ctx.global_store.transaction():
                    counters.add(ctx.global_store, "stops")
    from core.learning.guard.rules import reason

    return reason(ctx, rule, call) if rule else None


def cues(ctx: Context) -> list[str]:
    """What marks a call that a rule may stop."""
    rules = [rule for private in {False, ctx.isolated} for rule in _load(ctx, private)["promotions"]]
    return [_cue_of(rule) for rule in rules if rule.get("pinned") or rule.get("armed")]


def _cue_of(rule: Streak) -> str:
    """A command is the same in any shell tool. Its hint may be cut or masked after the first words."""
    if action_of(rule["tool"]) != "shell":
        return rule["tool"]
    return " ".join(takewhile(str.isalnum, rule.get("argsHint", "").split()[:3]))


def _rule_against(ctx: Context, call: Event, private: bool) -> Streak | None:
    state = _load(ctx, private)
    return _guard(ctx, state, private).rule_against(call) if state["promotions"] else None


def _steps(ctx: Context, events: list[Event], wanted: list[Event]) -> Iterator[tuple[Event | None, Event]]:
    """Each wanted result with its call, and each message with None."""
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
            call = asked.get((event.agent, event.call)) or (ctx.events.call_of(event) if event.id else None)
            if call and not (call.tool or "").endswith(OWN_TOOLS):
                yield call, event


def _replay(guard: Guard, steps: list[tuple[Event | None, Event]]) -> bool:
    for call, event in steps:
        if call:
            guard.see(call, event)
        else:
            guard.see_message(event)
    return guard.changed


def _load(ctx: Context, private: bool) -> shared.State:
    if private:
        return cast("shared.State", ctx.state.private_guard) or shared.empty()
    move_old_files(ctx)
    return shared.load(ctx)


def _guard(ctx: Context, state: shared.State, private: bool) -> Guard:
    from core.learning.guard.streaks import Guard

    return Guard(state, ctx.settings, ctx.project.label, clock.epoch_ms(ctx.now()), keeps_text=not private)


@contextmanager
def _changing(ctx: Context, private: bool) -> Iterator[Guard]:
    def find_lesson(call: Event, result: Event) -> str | None:
        from core.learning.guard.rules import lesson_for

        return lesson_for(ctx, call, result.body)

    if private:
        with ctx.store.transaction():
            guard = _guard(ctx, _load(ctx, private), private)
            yield guard
            ctx.state.private_guard = dict(guard.state)
            ctx.store.changes_cues |= bool(guard.state["promotions"])
    else:
        with shared.changing(ctx) as state:
            guard = _guard(ctx, state, private)
            guard.find_lesson = find_lesson
            yield guard
            ctx.store.changes_cues |= bool(state["promotions"])
