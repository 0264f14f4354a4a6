"""What a store holds, as a hash for each day of each session, so that another can send only what differs."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from core.hashing import hash_of
from core.store.database import Store
from core.store.events import expand

_HASH_CHARS = 16
# Ids and times may differ between machines, and pruning is each machine's own, so none of them counts. An event's
# content does only once it has been changed, since two machines may each have changed it once.
_EVENTS = """SELECT id, session, substr(ts, 1, 10), origin, uid, private = 1, coalesce(number, 0),
                 CASE WHEN number THEN json_remove(coalesce(meta, '{}'), '$.pruned') END,
                 CASE WHEN number AND kind NOT IN ('tool_result', 'raw') THEN body ELSE '' END
             FROM events LEFT JOIN event_versions ON event = id ORDER BY id"""
_ATTACHED = (
    "SELECT event, 'applied' FROM applied",
    "SELECT event, 'read' FROM read_by_model",
    "SELECT event, start, end FROM picks",
    "SELECT event, request, input, output FROM usage",
)
_CITED = "SELECT event FROM changes UNION SELECT source_event FROM records WHERE source_event NOT NULL"


class Lacking(NamedTuple):
    events: set[int]
    named: set[int]  # the other side has these, but must be told their ids, since other rows refer to them


def _days(store: Store) -> Iterator[tuple[str, list[int]]]:
    """The hash of each, with its events."""
    attached: dict[int, list[str]] = {}
    for sql in _ATTACHED:
        for number, *row in store.db.execute(sql):
            attached.setdefault(number, []).append(repr(row))
    days: dict[tuple[str, str], tuple[list[int], list[str]]] = {}
    for number, session, day, *identity, body in store.db.execute(_EVENTS):
        numbers, marks = days.setdefault((session, day), ([], []))
        numbers.append(number)
        marks.append(hash_of(repr((identity, expand(body), sorted(attached.get(number, ()))))))
    for key, (numbers, marks) in days.items():
        yield hash_of(repr((key, sorted(marks))))[:_HASH_CHARS], numbers


def hashes(store: Store) -> list[str]:
    return sorted(name for name, _ in _days(store))


def lacking(store: Store, theirs: Collection[str]) -> Lacking:
    events = {number for name, numbers in _days(store) if name not in theirs for number in numbers}
    named = {number for (number,) in store.db.execute(_CITED)}
    # An arriving event is placed after the one that it follows here.
    named |= {follows for number, follows in store.db.execute("SELECT * FROM late_events") if number in events}
    last: dict[str, int] = {}
    sql = "SELECT id, session FROM events WHERE agent IS NULL AND kind NOT IN ('raw', 'fact', 'change') ORDER BY id"
    for number, session in store.db.execute(sql):
        if number in events and session in last:
            named.add(last[session])
        last[session] = number
    return Lacking(events, named - events)
