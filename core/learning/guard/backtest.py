"""Replaying history through a fresh guard, on the events' own clock."""

from collections.abc import Iterable
from typing import Any

from core import clock
from core.config import Settings
from core.learning.guard import state
from core.learning.guard.streaks import Guard
from core.memory import calls
from core.memory.calls import is_failure
from core.store.events import TOOL_CALL, TOOL_RESULT, USER_MESSAGE, Event
from core.text.masking import mask


def replay(events: Iterable[tuple[str, Event]], settings: Settings) -> dict[str, Any]:
    """Each event comes with its project. A call that would have been stopped did run, so its result still counts."""
    guard = Guard(state.empty(), settings, "", 0)
    totals = dict.fromkeys(("calls", "succeeded", "failed"), 0)
    intercepted: list[dict[str, Any]] = []
    running: dict[tuple[str, str | None, str | None], tuple[Event, dict[str, Any]]] = {}
    for number, (project, event) in enumerate(events, 1):
        guard.project, guard.now, event.id = project, clock.epoch_ms(event.ts), number
        key = (event.session, event.agent, event.call)
        if event.kind == USER_MESSAGE:
            guard.see_message(event)
        elif event.kind == TOOL_CALL:
            totals["calls"] += 1
            stop: dict[str, Any] = {}
            if rule := guard.stop(event):
                stop = {"session": event.session, "call": event.call, "failed": None, "tool": event.tool}
                intercepted.append(stop := stop | {"input": mask(calls.hint(event)), "error": mask(rule["sample"])})
            running[key] = (event, stop)
        elif event.kind == TOOL_RESULT and key in running:
            call, stop = running[key]
            guard.see(call, event)
            if not event.meta.get("running"):
                del running[key]
                stop["failed"] = event.error
                totals["succeeded"] += not event.error
                totals["failed"] += is_failure(event)
    wrongly = sum(stop["failed"] is False for stop in intercepted)
    return totals | {"intercepted": intercepted, "stopped_but_succeeded": wrongly}
