"""Storing events that the log may already hold in another form: under an earlier name, misfiled, or since rewritten."""

from typing import Literal

from core.store import sessions
from core.store.database import Store
from core.store.events import (
    ASSISTANT_MESSAGE,
    BOOKKEEPING_KINDS,
    COLUMNS,
    NOTICE,
    TOOL_RESULT,
    USER_MESSAGE,
    Event,
    from_row,
    pack,
    to_json,
)
from core.store.log import Appender
from core.text.redaction import FORGOTTEN

Outcome = Literal["added", "corrected", "known", "forgotten"]


class Reviser:
    """Appends a source's events in their order, within one transaction."""

    def __init__(self, store: Store, appender: Appender, *, follows_rewrites: bool = False) -> None:
        self._store = store
        self._appender = appender
        self._follows_rewrites = follows_rewrites
        self._was_private = False  # the last message that the log already held

    def append(self, event: Event) -> Outcome:
        if event.part_of and self._appender.is_forgotten(event.part_of):
            return "forgotten"
        if event.formerly:
            self._take_former_name(event, event.formerly)
        # What an earlier reading left out is as private as its place in the conversation, however late it arrives.
        event.private = event.private or (self._was_private and event.kind == USER_MESSAGE)
        if self._appender.append(event):
            return "added"
        if not event.id:
            return "forgotten"
        if event.kind in BOOKKEEPING_KINDS or (stored := self._stored("id = ?", event.id)) is None:
            return "known"
        if stored.kind in (USER_MESSAGE, ASSISTANT_MESSAGE):
            self._was_private = stored.private
        return "corrected" if stored.session == event.session and self._correct(stored, event) else "known"

    def _stored(self, where: str, *values: object) -> Event | None:
        row = self._store.db.execute(f"SELECT {COLUMNS} FROM events WHERE {where}", values).fetchone()
        return from_row(row) if row else None

    def _take_former_name(self, event: Event, former: str) -> None:
        """A row keeps its origin for good, since exports and tombstones know it by that."""
        session = sessions.root_of(self._store, event.session)
        stored = self._stored("session = ? AND origin = ?", session, former)
        stand_in = Event(session, former, event.ts, event.kind)
        if stored or self._appender.is_forgotten(stand_in):
            event.origin = former

    def _correct(self, stored: Event, event: Event) -> bool:
        if not self._may_differ(stored, event) or FORGOTTEN in stored.text or self._appender.is_forgotten(stored):
            return False
        event.mask()
        if not self._may_differ(stored, event):
            return False
        self._appender.classify(event)
        meta = (stored.meta if stored.kind == event.kind else None) or {}
        meta |= event.meta or {}
        self._store.db.execute(
            "UPDATE events SET (kind, tool, call, error, searchable, meta, body) = (?, ?, ?, ?, ?, ?, ?) WHERE id = ?",
            (
                *(event.kind, event.tool, event.call, event.error, event.searchable),
                *(to_json(meta) if meta else None, pack(event), stored.id),
            ),
        )
        self._store.new_epoch()
        return True

    def _may_differ(self, stored: Event, event: Event) -> bool:
        if stored.kind != event.kind or stored.via != event.via:
            return True
        if event.kind == TOOL_RESULT and event.error and not stored.error and not stored.meta:
            return True
        # A hook's copy of a tool call differs from the transcript's in small ways, and either will do.
        is_compared = self._follows_rewrites or event.kind in (USER_MESSAGE, NOTICE)
        return is_compared and (stored.body.strip(), stored.input) != (event.body.strip(), event.input)


def mark_rewound(store: Store, session: str, since: str, until: str) -> list[int]:
    """Mark what was said and done in a stretch that the user took back. Returns the ids."""
    rows = store.db.execute(
        """SELECT id FROM events WHERE session = ? AND ts BETWEEN ? AND ?
           AND kind NOT IN ('raw', 'fact', 'change') AND origin NOT LIKE 'live/%'""",
        (session, since, until),
    ).fetchall()
    sql = "UPDATE events SET meta = json_set(coalesce(meta, '{}'), '$.rewound', json('true')) WHERE id = ?"
    store.db.executemany(sql, rows)
    return [number for (number,) in rows]
