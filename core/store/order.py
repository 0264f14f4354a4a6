"""The order of a session's events.

It is the order in which they were stored, since a clock may step back. The exception is an event that is stored after
others which its source knew nothing of, as when a session went on on two machines. Only time can place such a late
event, and never before the one that it followed in its source.
"""

from collections.abc import Container, Iterable

from core.store.database import Store
from core.store.events import BOOKKEEPING_KINDS, CHANGE, Event


def is_ordered(event: Event) -> bool:
    """A subagent runs beside the conversation, and the times of other rows may be the time of reading."""
    return not event.agent and event.kind not in (*BOOKKEEPING_KINDS, CHANGE)


def latest_unknown(store: Store, session: str, known_to: int, known: Container[int] = ()) -> str:
    """The time of the session's latest answer that a source has not come to. A new event before that is late."""
    if known_to and store.value("SELECT 1 FROM late_events WHERE event = ?", (known_to,)):
        known_to = 0
    sql = """SELECT id, ts FROM events WHERE session = ? AND id > ? AND agent IS NULL
             AND kind = 'assistant_message' AND origin NOT LIKE 'live/%'"""
    return max((ts for number, ts in store.db.execute(sql, (session, known_to)) if number not in known), default="")


def note_late(store: Store, event: Event, follows: int) -> None:
    store.db.execute("INSERT OR REPLACE INTO late_events VALUES (?, ?)", (event.id, follows))
    store.db.execute("DELETE FROM digests WHERE session = ?", (event.session,))  # it can only be carried on at its end


def late_in(store: Store, session: str) -> dict[int, int]:
    sql = "SELECT event, follows FROM late_events CROSS JOIN events ON id = event WHERE session = ?"
    return dict(store.db.execute(sql, (session,)).fetchall())


def in_order(events: Iterable[Event], late: dict[int, int]) -> list[Event]:
    """`events` are one session's, by id."""
    placed: list[Event] = []
    passed: list[Event] = []  # those that the last late event went before, the earliest last
    for event in events:
        is_late = event.id in late
        while passed and (not is_late or not is_ordered(passed[-1]) or passed[-1].ts <= event.ts):
            placed.append(passed.pop())
        while is_late and placed and placed[-1].id != late[event.id]:
            if is_ordered(placed[-1]) and placed[-1].ts <= event.ts:
                break
            passed.append(placed.pop())
        placed.append(event)
    return placed + passed[::-1]
