"""Erasing rows and text from a store, down to the bytes of its files."""

import json
import re
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from core.errors import BusyError
from core.hashing import digest
from core.store import privacy
from core.store.database import Store, explain
from core.store.events import CHANGE, COLUMNS, FORGOTTEN, RAW, TOOL_RESULT, Event, from_row, pack, to_json
from core.store.log import session_tombstone, tombstones
from core.store.records import DECISION, Record, every_record, insert_record
from core.text.escaping import OWN_TAGS

Redact = Callable[[str], str]


def redactor(texts: Iterable[str]) -> Redact:
    """Replaces the texts in any letter case, also as they stand inside JSON."""
    forms = {
        form for text in texts for form in (text, json.dumps(text)[1:-1], json.dumps(text, ensure_ascii=False)[1:-1])
    }
    if not forms:
        return lambda text: text
    pattern = re.compile("|".join(map(re.escape, sorted(forms, key=len, reverse=True))), re.IGNORECASE)
    return lambda text: pattern.sub(FORGOTTEN, text)


def _redact_json(value: Any, redact: Redact) -> Any:
    if isinstance(value, dict):
        return {redact(name): _redact_json(item, redact) for name, item in value.items()}
    if isinstance(value, list):
        return [_redact_json(item, redact) for item in value]
    if isinstance(value, int | float) and redact(str(value)) != str(value):
        return FORGOTTEN
    return redact(value) if isinstance(value, str) else value


def redact_event(event: Event, redact: Redact) -> bool:
    """Change the event in memory. True if it held the text."""
    before = (event.body, event.input, event.meta)
    event.body, event.input, event.meta = after = tuple(_redact_json(part, redact) for part in before)
    return after != before


def events_where(store: Store, where: str = "1", values: Any = ()) -> Iterator[Event]:
    """In batches, so that the caller may change rows while it reads. Isolated events are included."""
    last = 0
    while rows := store.db.execute(
        f"SELECT {COLUMNS} FROM events WHERE id > {last} AND ({where}) ORDER BY id LIMIT 500", values
    ).fetchall():
        last = rows[-1][0]
        yield from map(from_row, rows)


def holds(store: Store, redact: Redact) -> bool:
    places = store.db.execute("SELECT path FROM touches UNION SELECT source || position FROM cursors").fetchall()
    texts = [f"{record.text} {record.path or ''}" for record in every_record(store)] + [place for (place,) in places]
    return any(redact(text) != text for text in texts) or any(
        redact_event(event, redact) for event in events_where(store)
    )


class Eraser:
    """Works inside the caller's transaction. Follow the commit with `scrub_files`."""

    def __init__(self, store: Store, now: str) -> None:
        self._store = store
        self._db = store.db
        self._now = now
        self._marked: set[str] = set()
        self._db.execute("PRAGMA secure_delete = ON")
        store.new_epoch()

    def _bury(self, *hashes: str) -> None:
        self._db.executemany("INSERT OR REPLACE INTO forgotten VALUES (?, ?)", [(name, self._now) for name in hashes])

    def _keep_out(self, event: Event) -> None:
        """Its source must not bring it in again, here or in another project."""
        if event.session not in self._marked:
            self._marked.add(event.session)
            privacy.mark(self._store, event.session)
        self._bury(*tombstones(event))

    def delete_event(self, event: Event) -> None:
        self._keep_out(event)
        self._db.execute("DELETE FROM events WHERE id = ?", (event.id,))

    def delete_session(self, session: str) -> None:
        """Its isolation stays, since it may still be running."""
        for event in events_where(self._store, "session = ?", (session,)):
            self.delete_event(event)
        self._bury(session_tombstone(session))

    def delete_record(self, record: Record) -> None:
        key = (record.kind, record.number)
        for event in events_where(self._store, "id IN (SELECT event FROM changes WHERE kind = ? AND number = ?)", key):
            self.delete_event(event)
        links = self._db.execute(
            "SELECT replaces, replaced_by FROM records WHERE kind = ? AND number = ?", key
        ).fetchone()
        if record.kind == DECISION and links:  # the chain closes over the gap
            for column, neighbour in zip(("replaces", "replaced_by"), links, strict=True):
                self._db.execute(f"UPDATE records SET {column} = ? WHERE {column} = ?", (neighbour, record.number))
        self._db.execute("UPDATE records SET basis = NULL WHERE basis = ?", (record.typed_id,))
        self._db.execute("DELETE FROM records WHERE kind = ? AND number = ?", key)
        self._bury(digest(record.uid))

    def _rewrite(self, event: Event) -> None:
        meta = to_json(event.meta) if event.meta else None
        self._db.execute("UPDATE events SET body = ?, meta = ? WHERE id = ?", (pack(event), meta, event.id))

    def redact_everywhere(self, redact: Redact) -> None:
        for event in events_where(self._store):
            if redact_event(event, redact):
                self._keep_out(event)
                self._rewrite(event)
        for record in every_record(self._store):
            text, path, bans = (part and redact(part) for part in (record.text, record.path, record.bans))
            if (text, path, bans) != (record.text, record.path, record.bans):
                self._db.execute("DELETE FROM records WHERE uid = ?", (record.uid,))
                kept_bans = "\n".join(name for name in (bans or "").splitlines() if FORGOTTEN not in name)
                insert_record(self._store, record._replace(text=text or "", path=path, bans=kept_bans or None))
        self._db.create_function("redact", 1, redact)
        self._db.execute("DELETE FROM touches WHERE redact(path) != path")
        self._db.execute("DELETE FROM cursors WHERE redact(source || position) != source || position")

    def clear_copies(self, redact: Redact, after: int) -> None:
        """Our own cards and answers may quote anything, so the later ones go. Raw records repeat whole texts."""
        for event in events_where(self._store, f"NOT searchable AND kind != '{CHANGE}'"):
            is_ours = event.kind == TOOL_RESULT or any(tag in event.body for tag in OWN_TAGS)
            is_receipt = event.kind == RAW and (event.meta or {}).get("type") == "command/done"
            if event.id > after and (is_ours or is_receipt):
                event.body = FORGOTTEN
                self._rewrite(event)
            elif redact_event(event, redact):
                self._rewrite(event)

    def tidy(self) -> None:
        """Drop whatever pointed at a deleted event."""
        for table in ("touches", "applied", "changes", "event_images"):
            self._db.execute(f"DELETE FROM {table} WHERE event NOT IN (SELECT id FROM events)")
        self._db.execute("DELETE FROM images WHERE hash NOT IN (SELECT hash FROM event_images)")
        self._db.execute("UPDATE records SET source_event = NULL WHERE source_event NOT IN (SELECT id FROM events)")


def scrub_files(store: Store) -> None:
    """Deleted text lives on in free pages and in the write-ahead log until both are rewritten."""
    try:
        store.db.execute(f"PRAGMA busy_timeout = {int(store.patience.total * 1000)}")
        store.db.execute("VACUUM")
        is_blocked = store.db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
    except sqlite3.Error as error:
        is_blocked = isinstance(explain(error, store.path), BusyError)
        if not is_blocked:
            raise explain(error, store.path) from None
    if is_blocked:
        raise BusyError(
            f"The rows are gone, but another process keeps old pages of {store.path}; "
            f"close it, then run `thread doctor --repair`."
        )
