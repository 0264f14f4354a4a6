"""Secrets in rows that were stored under the masking rules of format 1, which caught fewer.

Migration changes no text. Instead such rows are masked as they are read, before anything can cut a secret off from the
name that gives it away, until the user has them erased.
"""

from core.store.database import Store
from core.store.events import COLUMNS, Event, from_row
from core.store.records import Record, every_record


def events_with_secrets(store: Store) -> list[Event]:
    """Masked, in memory only. Isolated events are among them."""
    found = []
    for row in store.db.execute(f"SELECT {COLUMNS} FROM events WHERE id <= ?", (store.last_old_event,)):
        event = from_row(row)
        before = (event.body, event.input, event.meta)
        event.mask()
        if (event.body, event.input, event.meta) != before:
            found.append(event)
    return found


def records_with_secrets(store: Store) -> list[Record]:
    """Likewise."""
    return [masked for record in every_record(store) if (masked := record.masked()) != record]


def note_none_left(store: Store) -> None:
    with store.transaction():
        store.db.execute("DELETE FROM counters WHERE name = 'last old event'")
