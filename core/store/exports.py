"""The lossless stream of a store's contents, which `export` prints and `import` and `link` take back in."""

from binascii import b2a_base64
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from core import clock
from core.hashing import digest
from core.store import isolation, sessions, tombstones
from core.store.database import Store
from core.store.events import SEARCHABLE_KINDS, TOOL_CALL, TOOL_RESULT, Event, every_event, images_of, name_of
from core.store.log import Appender
from core.store.records import (
    DECISION,
    RECORD_KINDS,
    STORED_FIELDS,
    TYPED_PREFIXES,
    Record,
    every_record,
    insert_record,
    update_record,
)
from core.text.masking import mask

_KIND_OF_PREFIX = {prefix: kind for kind, prefix in TYPED_PREFIXES.items()}

Json = dict[str, Any]


def event_line(store: Store, event: Event) -> Json:
    pictures = [
        {"media_type": media_type, "data": b2a_base64(data, newline=False).decode()}
        for _, media_type, data in images_of(store, event)
    ]
    optional = {
        "call": event.call,
        "tool": event.tool,
        "input": event.input,
        "error": event.error if event.error or event.kind == TOOL_RESULT else None,
        "body": event.body if event.body or event.kind != TOOL_CALL else None,
        "agent": event.agent,
        "uid": event.uid,
        "isolated": event.private or None,
        "searchable": False if not event.searchable and event.kind in SEARCHABLE_KINDS else None,
        "meta": event.meta,
        "images": pictures or None,
    }
    line = {"session": event.session, "origin": event.origin, "ts": clock.brief(event.ts), "kind": event.kind}
    return line | {name: value for name, value in optional.items() if value is not None}


def store_items(store: Store) -> Iterator[Json]:
    """Everything in a store, from one snapshot, in an order that is the same every time."""
    db = store.db
    db.execute("BEGIN")
    try:
        for session, harness, parent in db.execute("SELECT id, harness, parent FROM sessions ORDER BY id"):
            spans = [list(span) for span in isolation.spans(store, session)]
            yield {"type": "session", "id": session, "harness": harness, "parent": parent, "isolation": spans}
        for event in every_event(store):
            yield {"type": "event", "id": event.id, "event": event_line(store, event)}
        for path, event_id in db.execute("SELECT path, event FROM touches ORDER BY event, path"):
            yield {"type": "touch", "event": event_id, "path": path}
        for (event_id,) in db.execute("SELECT event FROM applied ORDER BY event"):
            yield {"type": "applied", "event": event_id}
        for record in every_record(store):
            yield {"type": "record", **dict(zip(STORED_FIELDS, record, strict=False))}
        for event_id, kind, number, action, actor in db.execute("SELECT * FROM changes ORDER BY event"):
            yield {
                "type": "change",
                "event": event_id,
                "kind": kind,
                "number": number,
                "action": action,
                "actor": actor,
            }
        # Last, since an event that had text forgotten from it is among them, and still has to be restored.
        yield from tombstones.items(store)
    finally:
        db.execute("COMMIT")


class Restorer:
    """Takes items into a store inside the caller's transaction. A row keeps its id unless that id was ever used."""

    def __init__(self, store: Store, parse_event: Callable[[Json], Event]) -> None:
        self.added = self.known = self.forgotten = self.records = 0
        self.sessions: set[str] = set()
        self._store = store
        self._db = store.db
        self._parse_event = parse_event
        self._appender = Appender(store, in_bulk=True)
        self._last_event: int = store.value("SELECT seq FROM sqlite_sequence WHERE name = 'events'") or 0
        self._moved_events: dict[int, int] = {}  # only those whose id changed; 0 for a forgotten one
        self._known_events: set[int] = set()  # ours stand as they are, since text may have been forgotten from them
        self._numbers: dict[tuple[str, int], int] = {}
        self._records: list[Record] = []

    def take(self, items: Iterable[Json]) -> None:
        for item in items:
            if item["type"] != "record":
                self._store_records()
            getattr(self, f"_take_{item['type']}")(item)
        self._store_records()

    def _event(self, number: int | None) -> int | None:
        if not isinstance(number, int | None):
            raise TypeError("not an event's id")
        return self._moved_events.get(number, number) or None if number else None

    def _take_forgotten(self, item: Json) -> None:
        tombstones.take(self._store, item)

    _take_forgotten_text = _take_forgotten

    def _take_session(self, item: Json) -> None:
        session = name_of(item["id"])
        sessions.note_session(self._store, session, item.get("harness"), item.get("parent"))
        for since, until, from_message in item["isolation"]:
            span = isolation.Span(clock.parse_time(since), until and clock.parse_time(until), bool(from_message))
            isolation.merge_span(self._store, session, span)

    def _take_event(self, item: Json) -> None:
        event, number = self._parse_event(item["event"]), int(item["id"])
        if self._appender.restore(event, number if number > self._last_event else None):
            self._last_event = event.id
            self.added += 1
            self.sessions.add(event.session)
        elif event.id:
            self._known_events.add(number)
            self.known += 1
        else:
            self.forgotten += 1
        if event.id != number:
            self._moved_events[number] = event.id

    def _take_touch(self, item: Json) -> None:
        if item["event"] not in self._known_events and (event := self._event(item["event"])):
            self._db.execute("INSERT OR IGNORE INTO touches VALUES (?, ?)", (mask(item["path"]), event))

    def _take_applied(self, item: Json) -> None:
        if event := self._event(item["event"]):
            self._db.execute("INSERT OR IGNORE INTO applied VALUES (?)", (event,))

    def _take_change(self, item: Json) -> None:
        if (event := self._event(item["event"])) and (number := self._numbers.get((item["kind"], item["number"]))):
            change = (event, item["kind"], number, name_of(item["action"]), name_of(item["actor"]))
            self._db.execute("INSERT OR IGNORE INTO changes VALUES (?, ?, ?, ?, ?)", change)

    def _take_record(self, item: Json) -> None:
        record = Record(*(item.get(field) for field in STORED_FIELDS))  # type: ignore[arg-type]
        if record.kind not in RECORD_KINDS:
            raise ValueError(record.kind)
        times: dict[str, Any] = {
            "created": clock.parse_time(record.created),
            "updated": clock.parse_time(record.updated),
        }
        cleaned: dict[str, Any] = {
            "text": mask(record.text),
            "path": record.path and mask(record.path),
            "number": int(record.number),
        }
        self._records.append(record._replace(private=bool(record.private), **times, **cleaned))

    def _store_records(self) -> None:
        """Numbers are settled for all records first, because they point at each other in both directions."""
        if not self._records:
            return
        known = {record.uid: record for record in every_record(self._store)}
        used = dict(self._db.execute("SELECT name, value FROM counters").fetchall())
        forgotten = "SELECT 1 FROM forgotten WHERE hash = ?"
        arriving, self._records = (
            [one for one in self._records if not self._store.value(forgotten, (digest(one.uid),))],
            [],
        )
        for record in arriving:
            if record.uid not in known:
                used[record.kind] = max(record.number, used.get(record.kind, 0) + 1)
            self._numbers[record.kind, record.number] = (
                known[record.uid].number if record.uid in known else used[record.kind]
            )
        for record in map(self._renumbered, arriving):
            if (mine := known.get(record.uid)) is None:
                insert_record(self._store, record)
                self.records += 1
            elif record.updated > mine.updated:  # a record only ever moves on: to closed, or to shared
                later = record if mine.is_open else mine
                fields = {
                    "status": later.status,
                    "replaced_by": later.replaced_by,
                    "private": mine.private and record.private,
                }
                update_record(self._store, mine, updated=record.updated, **fields)

    def _renumbered(self, record: Record) -> Record:
        prefix, _, number = (record.basis or "").partition("-")
        basis = self._numbers.get((_KIND_OF_PREFIX.get(prefix, ""), int(number or 0)))
        return record._replace(
            number=self._numbers[record.kind, record.number],
            source_event=self._event(record.source_event),
            basis=f"{prefix}-{basis}" if basis else None,
            replaces=self._numbers.get((DECISION, record.replaces or 0)),
            replaced_by=self._numbers.get((DECISION, record.replaced_by or 0)),
        )
