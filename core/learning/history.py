"""Reading stored sessions for what they can teach. Subagents and isolated events are never read."""

from typing import Final

from core.learning.entries.relevance import telling_terms
from core.learning.fixes import Fix, fix_for, steps_in
from core.memory.context import Context
from core.memory.failures import error_line, error_signature, is_failure
from core.store.events import ASSISTANT_MESSAGE, TOOL_CALL, TOOL_RESULT, USER_MESSAGE, Event
from core.store.queries import MAIN_AGENT, Events

_KEPT_CHARS = 6000
_FAILURES_SEARCHED, _FAILURES_FOLLOWED, _EVENTS_AHEAD = 5000, 200, 60


def _teaching_events(ctx: Context) -> Events:
    kinds: Final = (USER_MESSAGE, ASSISTANT_MESSAGE, TOOL_CALL, TOOL_RESULT)
    return Events(ctx.store, None).where(agent=MAIN_AGENT, kinds=kinds)


def lightened(event: Event) -> Event:
    """The same event, with the middle of a long body cut out."""
    if len(event.body) > 2 * _KEPT_CHARS:
        event.body = f"{event.body[:_KEPT_CHARS]}\n{event.body[-_KEPT_CHARS:]}"
    return event


def past_fixes(ctx: Context, error: str) -> tuple[int, list[Fix]]:
    """How often this error was seen, and what was done before it went away, the latest first."""
    line = error_line(error)
    signature, words = error_signature(line), telling_terms(line)

    def is_it(result: Event) -> bool:
        if not line or not is_failure(result):
            return False
        stated = error_line(result.body)
        is_part = line.lower() in result.body.lower() or (len(words) > 1 and words <= telling_terms(stated))
        return is_part or error_signature(stated) == signature

    failures = _teaching_events(ctx).where(kinds=[TOOL_RESULT], error=True, searchable=True)
    results = list(filter(is_it, failures.newest_first(_FAILURES_SEARCHED)))
    return len(results), [fix for result in results[:_FAILURES_FOLLOWED] if (fix := _fix_after(ctx, result))]


def _fix_after(ctx: Context, result: Event) -> Fix | None:
    tool_events = _teaching_events(ctx).where(session=result.session, kinds=(TOOL_CALL, TOOL_RESULT))
    before = list(tool_events.where(before=result.id + 1).newest_first(20))
    after = list(tool_events.where(after=result.id).oldest_first(_EVENTS_AHEAD))
    steps = [step for step in steps_in(before[::-1] + after) if step.result.id >= result.id]
    return fix_for(steps[0], steps[1:]) if steps and steps[0].result.id == result.id else None
