"""The index of what happened to each record. Every entry belongs to an event of kind `change`."""

from core.store.database import Store
from core.store.queries import Events
from core.store.records import Actor, Record, RecordKind


class Change:
    __slots__ = ("action", "actor", "event", "kind", "number", "session")

    def __init__(self, event: int, session: str, kind: RecordKind, number: int, action: str, actor: Actor) -> None:
        self.event = event
        self.session = session
        self.kind = kind
        self.number = number
        self.action = action
        self.actor = actor


def note_change(store: Store, event: int, record: Record, action: str, actor: Actor) -> None:
    store.db.execute("INSERT INTO changes VALUES (?, ?, ?, ?, ?)", (event, record.kind, record.number, action, actor))


def last_change(store: Store) -> int:
    """The event of the latest change to any record."""
    return store.value("SELECT max(event) FROM changes") or 0


def first_change(store: Store, record: Record) -> int:
    """The event that recorded it; 0 if that is gone."""
    return (
        store.value("SELECT min(event) FROM changes WHERE kind = ? AND number = ?", (record.kind, record.number)) or 0
    )


def changes_in(events: Events) -> list[Change]:
    """The changes that these events stand for, oldest first."""
    columns = "event, session, what, number, action, actor"
    joined = "JOIN (SELECT event, kind AS what, number, action, actor FROM changes) ON event = id"
    return [Change(*row) for row in events.rows(columns, "ORDER BY event", joined)]
