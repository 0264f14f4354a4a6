"""Erasing rows and text from a store, down to the bytes of its files."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from core.errors import BusyError
from core.store import hiding, learned, old_secrets, tables, tombstones
from core.store.database import Store, explain
from core.store.events import every_event, rewrite_event, stored_event
from core.store.quotations import Forgetting, events_quoting
from core.store.reading import forget_unread
from core.store.records import DECISION, Record, every_record, replace_record
from core.text.redaction import Redact

_READER_SECONDS = 2.0  # a hook is done by then, and a pager may stay for hours
_IDENTITIES = "session, origin, uid, first_origin FROM events LEFT JOIN event_versions ON event = id"


def holds(store: Store, redact: Redact) -> bool:
    """Whether there is anything to redact, in isolated rows too."""
    texts = [f"{record.text} {record.path or ''}" for record in every_record(store)]
    texts += [text for *_, row in learned.every_row(store) for text in learned.texts_in(row)]
    for table, columns in tables.WITH_PATHS.items():
        texts += [text for (text,) in store.db.execute(f"SELECT DISTINCT {columns} FROM {table}")]
    return any(redact(text) != text for text in texts) or any(event.redact(redact) for event in every_event(store))


def rows_named_by(store: Store, names: set[str]) -> Forgetting:
    """What the store holds although these tombstones name it."""
    if not names:
        return Forgetting()
    identities = store.db.execute(f"SELECT id, {_IDENTITIES}").fetchall()
    numbers = [number for number, *identity in identities if not names.isdisjoint(tombstones.of_event(*identity))]
    events = filter(None, (stored_event(store, "id = ?", number) for number in numbers))
    return Forgetting(events, [row for row in every_record(store) if tombstones.of_uid(row.uid) in names])


def condemn_session(store: Store, session: str, now: str) -> None:
    """Give each of its rows a tombstone. `rows_named_by` then finds them, even after a crash."""
    for identity in store.db.execute(f"SELECT {_IDENTITIES} WHERE session = ?", (session,)).fetchall():
        tombstones.add(store, tombstones.left_by_event(*identity), now)
    uids = store.db.execute("SELECT uid FROM records WHERE session = ?", (session,)).fetchall()
    tombstones.add(store, (tombstones.of_uid(uid) for (uid,) in uids), now)
    forget_unread(store, session)


def sessions_in(store: Store) -> list[str]:
    sql = "SELECT session FROM events UNION SELECT session FROM records"
    return [session for (session,) in store.db.execute(sql)]


@contextmanager
def _erasing(store: Store) -> Iterator[None]:
    with store.transaction(), hiding.lifted(store):
        store.db.execute("PRAGMA secure_delete = ON")
        store.new_epoch()
        yield


def erase_rows(store: Store, going: Forgetting, now: str) -> None:
    """Delete them for good, with our quotations of them. A session's isolation stays, since it may still be running."""
    with _erasing(store):
        learned.erase(store, going.is_source_of)
        for event in events_quoting(store, going):
            rewrite_event(store, event)
        for event in going.every_event(store):
            _delete_events(store, now, "id = ?", event.id)
        for session in going.sessions:
            times = tombstones.times_forgotten(session, partial(tombstones.has, store))
            tombstones.add(store, [tombstones.of_session(session, times)], now)
            forget_unread(store, session)
        tombstones.add(store, {tombstones.of_loss(event.session) for event in going.events.values()}, now)
        for record in going.records:
            if not record.is_global or store.global_neighbour is None:
                _delete_record(store, record, now)
        _drop_orphans(store)


def erase_text(store: Store, redact: Redact) -> None:
    with _erasing(store):
        for event in every_event(store):
            if event.redact(redact):
                rewrite_event(store, event)
        for record in every_record(store):
            if (redacted := record.redacted(redact)) != record:
                replace_record(store, redacted)
        learned.erase(store, lambda row: any(redact(text) != text for text in learned.texts_in(row)))
        store.db.create_function("redact", 1, redact)
        for table, columns in tables.WITH_PATHS.items():
            store.db.execute(f"DELETE FROM {table} WHERE redact({columns}) != {columns}")


def erase_old_secrets(store: Store) -> None:
    with _erasing(store):
        for event in old_secrets.events_with_secrets(store):
            rewrite_event(store, event)
        for record in old_secrets.records_with_secrets(store):
            replace_record(store, record)
        old_secrets.note_none_left(store)


def _delete_events(store: Store, now: str, where: str, *values: object) -> None:
    for identity in store.db.execute(f"SELECT {_IDENTITIES} WHERE {where}", values).fetchall():
        tombstones.add(store, tombstones.left_by_event(*identity), now)
    store.db.execute(f"DELETE FROM events WHERE {where}", values)


def _delete_record(store: Store, record: Record, now: str) -> None:
    db, key = store.db, (record.kind, record.number)
    _delete_events(store, now, "id IN (SELECT event FROM changes WHERE kind = ? AND number = ?)", *key)
    links = db.execute("SELECT replaces, replaced_by FROM records WHERE kind = ? AND number = ?", key).fetchone()
    if record.kind == DECISION and links:  # the chain closes over the gap
        for column, neighbour in zip(("replaces", "replaced_by"), links, strict=True):
            db.execute(f"UPDATE records SET {column} = ? WHERE {column} = ?", (neighbour, record.number))
    db.execute("UPDATE records SET basis = NULL WHERE basis = ?", (record.typed_id,))
    db.execute("DELETE FROM records WHERE kind = ? AND number = ?", key)
    tombstones.add(store, [tombstones.of_uid(record.uid)], now)


def _drop_orphans(store: Store) -> None:
    for table in tables.OF_EVENTS:
        store.db.execute(f"DELETE FROM {table} WHERE event NOT IN (SELECT id FROM events)")
    store.db.execute("DELETE FROM images WHERE hash NOT IN (SELECT hash FROM event_images)")
    store.db.execute("UPDATE records SET source_event = NULL WHERE source_event NOT IN (SELECT id FROM events)")


def scrub_files(store: Store) -> None:
    """Deleted text lives on in free pages and in the write-ahead log until both are rewritten."""
    try:
        try:
            store.db.execute(f"PRAGMA busy_timeout = {int(store.patience.total * 1000)}")
            store.db.execute("VACUUM")
        finally:  # on a full disk the log can still be emptied, and it holds the pages that were zeroed
            is_emptied = empty_log(store, min(store.patience.total, _READER_SECONDS))
    except sqlite3.Error as error:
        raise explain(error, store.path) from None
    if not is_emptied:
        raise BusyError(f"Another process is reading {store.path}, and keeps its old pages; close that process.")


def empty_log(store: Store, wait: float) -> bool:
    """False while another process reads or writes."""
    store.db.execute(f"PRAGMA busy_timeout = {int(wait * 1000)}")
    try:
        return not store.db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
    finally:
        store.db.execute(f"PRAGMA busy_timeout = {int(store.patience.wait * 1000)}")
