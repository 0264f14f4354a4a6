"""Who was at work at a time, and on which files."""

from typing import NamedTuple

from core.store.database import Store
from core.store.events import BOOKKEEPING_KINDS, Event
from core.store.queries import Events


class Touch(NamedTuple):
    """A call that names a file."""

    path: str  # as it is stored: relative where the session ran in this checkout
    event: int
    session: str
    ts: str
    tool: str | None


def sessions_between(store: Store, since: str, until: str) -> list[str]:
    """Those with a stored digest that had begun by `until` and had not ended before `since`, the latest first."""
    sql = f"""SELECT session FROM digests INDEXED BY digests_by_time WHERE last >= ? AND ? >= (
                 SELECT min(ts) FROM (SELECT ts FROM events WHERE session = digests.session
                                      AND kind NOT IN {BOOKKEEPING_KINDS} ORDER BY id LIMIT 5)
             ) ORDER BY last DESC"""
    return [session for (session,) in store.db.execute(sql, (since, until))]


def touches_of(events: Events, files: list[str]) -> list[Touch]:
    """The calls among these events whose path ends in the name of one of the files, the latest first."""
    names = {file.rpartition("/")[2] for file in files}
    stored = events.store.db.execute("SELECT DISTINCT path FROM touches")
    paths = [path for (path,) in stored if path.replace("\\", "/").rpartition("/")[2] in names]
    named = Events(events.store, events.viewer, events.conditions.one_of("path", paths))
    rows = named.rows("path, id, session, ts, tool", "ORDER BY ts DESC", joined="JOIN touches ON event = id")
    return [Touch(*row) for row in rows]


def calls_under_way(events: Events, since: str, until: str) -> list[tuple[int, int | None]]:
    """Of one session: the ids of each call that ran at some time in this span, and of its result if that is stored."""
    waiting: dict[tuple[str | None, str | None], int] = {}
    found: list[tuple[int, int | None]] = []
    of_tools = events.where(kinds=["tool_call", "tool_result"])
    for number, kind, agent, call, ts in of_tools.rows("id, kind, agent, call, ts", "ORDER BY id"):
        if kind == "tool_call" and ts <= until:
            waiting[agent, call] = number
        elif kind == "tool_result" and (started := waiting.pop((agent, call), None)) and ts >= since:
            found.append((started, number))
    return found + [(number, None) for number in waiting.values()]


def times_of(events: Events) -> dict[int, str]:
    return dict(events.rows("id, ts"))


def answers_to_questions(events: Events) -> list[Event]:
    replies = Events(events.store, events.viewer, events.conditions.flag("call IS NOT NULL", True))
    return list(replies.where(kinds=["user_message"]))


def failed_calls(events: Events) -> set[str]:
    return {call for (call,) in events.where(kinds=["tool_result"], error=True).rows("call")}
