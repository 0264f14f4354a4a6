"""The index of what happened to each record. Every entry belongs to an event of kind `change`."""

from typing import NamedTuple

from core.store.database import Store
from core.store.queries import Events
from core.store.records import Actor, Record, RecordKind
from core.store.visibility import visible


class Change(NamedTuple):
    event: int
    session: str
    kind: RecordKind
    number: int
    action: str
    actor: Actor


def note_change(store: Store, event: int, record: Record, action: str, actor: Actor) -> None:
    store.db.execute("INSERT INTO changes VALUES (?, ?, ?, ?, ?)", (event, record.kind, record.number, action, actor))


def last_change(store: Store) -> int:
    """The event of the latest change to any record."""
    return store.value("SELECT max(event) FROM changes") or 0


def changes_in(events: Events) -> list[Change]:
    """The changes that these events stand for, oldest first."""
    columns = "event, session, what, number, action, actor"
    joined = "JOIN (SELECT event, kind AS what, number, action, actor FROM changes) ON event = id"
    return [Change(*row) for row in events.rows(columns, "ORDER BY event", joined)]


def change_notes(
    events: Events, *, record: Record | None = None, holding: str = ""
) -> list[tuple[RecordKind, int, str]]:
    """Kind, number and the JSON noted with each change that has a note: of one record, or where it holds a text."""
    sql = f"""SELECT changes.kind, number, meta FROM changes CROSS JOIN events ON id = event
              WHERE (:number IS NULL OR (changes.kind = :kind AND number = :number))
              AND instr(meta, :holding) AND {visible("events")} ORDER BY event"""
    values = {"kind": record and record.kind, "number": record and record.number, "holding": holding or "{"}
    return events.store.db.execute(sql, values | {"viewer": events.viewer}).fetchall()


def untold_overrulings(events: Events, session: str | None) -> list[tuple[int, int]]:
    """Event and number of each decision that an agent recorded in place of the user's, until it is marked applied."""
    sql = """SELECT event, new.number FROM records new
             CROSS JOIN records old ON old.kind = new.kind AND old.number = new.replaces
             CROSS JOIN changes ON changes.kind = new.kind AND changes.number = new.number
             WHERE new.replaces IS NOT NULL AND new.author = 'agent' AND old.author IN ('user', 'teammate')
             AND action = 'recorded' AND (:session IS NULL OR new.session = :session)
             AND event NOT IN (SELECT event FROM applied)"""
    numbers = dict(events.store.db.execute(sql, {"session": session}))
    return [(event, numbers[event]) for (event,) in events.where(ids=numbers).rows("id")] if numbers else []
