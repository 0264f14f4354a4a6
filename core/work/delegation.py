"""Agents that a session had at work at some time, where only their task and their report are stored."""

from collections.abc import Iterator
from typing import NamedTuple

from core import clock
from core.memory.context import Context
from core.store.activity import sessions_between
from core.store.events import NOTICE, TOOL_CALL, TOOL_RESULT, Event
from core.store.queries import MAIN_AGENT, Events
from core.text.toolcalls import action_of

_LONGEST_SECONDS = 6 * 3600
_LAUNCH_SECONDS = 15  # a result that comes this soon only says that the agent has started
_LATEST_CALLS = 20


class Errand(NamedTuple):
    call: Event
    report: Event | None  # None if the transcript ends before it


def errands_at(ctx: Context, time: str) -> Iterator[Errand]:
    """Each session's latest first."""
    since = clock.shifted(time, -_LONGEST_SECONDS)
    for place, session in enumerate(dict.fromkeys([*sessions_between(ctx.store, since, time), ctx.session])):
        events = ctx.events.where(session=session)
        calls = events.where(kinds=[TOOL_CALL], since=since, until=time)
        tools = [tool for tool in calls.tools() if action_of(tool) == "subagent"]
        for call in calls.where(tools=tools, agent=MAIN_AGENT).newest_first(_LATEST_CALLS) if tools else ():
            report = _report_on(events.where(agent=MAIN_AGENT, after=call.id), call)
            # A session that fell silent and was followed by another has most likely been closed.
            is_at_work = report.ts >= time if report else not place or events.where(since=time).first_id()
            if is_at_work and not _has_stored_agent(calls.where(since=call.ts)):
                yield Errand(call, report)


def _report_on(later: Events, call: Event) -> Event | None:
    """An agent in the background reports in a notice that quotes the call's id."""
    notices = later.where(kinds=[NOTICE], until=clock.shifted(call.ts, 4 * _LONGEST_SECONDS))
    if notice := next((one for one in notices if call.call and call.call in one.body), None):
        return notice
    result = later.where(kinds=[TOOL_RESULT], call=call.call).first()
    return result if result and (result.error or result.ts > clock.shifted(call.ts, _LAUNCH_SECONDS)) else None


def _has_stored_agent(calls: Events) -> bool:
    """Then its own calls show what it did."""
    return calls.count() > calls.where(agent=MAIN_AGENT).count()
