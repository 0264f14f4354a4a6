"""The lossless stream of a store's contents, which `export` prints and `import` and `link` take back in."""

from binascii import b2a_base64
from collections.abc import Collection, Iterator
from typing import Any

from core import clock
from core.store import isolation, learned, picks, tombstones
from core.store.database import Store
from core.store.events import SEARCHABLE_KINDS, TOOL_CALL, TOOL_RESULT, Event, every_event, images_of, stored_event
from core.store.hiding import hidden_rows
from core.store.inventory import Lacking, lacking
from core.store.records import STORED_FIELDS, every_record
from core.store.shared_files import written_files
from core.store.usage import Usage

Json = dict[str, Any]
_TOMBSTONES_IN_A_LINE = 1000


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
        "meta": event.meta or None,
        "images": pictures or None,
    }
    line = {"session": event.session, "origin": event.origin, "ts": clock.brief(event.ts), "kind": event.kind}
    return line | {name: value for name, value in optional.items() if value is not None}


def store_items(
    store: Store, without_sessions: Collection[str] = (), theirs: Collection[str] | None = None
) -> Iterator[Json]:
    """Everything in a store, from one snapshot, in an order that is the same every time.

    What only the `exclude` setting hides is not marked as isolated, since that could never be taken back.
    `theirs` is the receiver's inventory: the events that it shows to be there are left out. All else is small, and is
    always sent, so an erasure arrives whatever the inventory says.
    """
    db = store.db
    db.execute("BEGIN")
    try:
        erasures = list(tombstones.items(store))
        deletions = (item for item in erasures if item.get("deleted", True))
        yield from deletions if theirs is None else _packed(deletions)
        for session, harness, parent in db.execute("SELECT id, harness, parent FROM sessions ORDER BY id"):
            spans = [list(span) for span in isolation.spans(store, session)]
            yield {"type": "session", "id": session, "harness": harness, "parent": parent, "isolation": spans}
        yield from _rows(store, without_sessions, None if theirs is None else lacking(store, theirs))
        yield from learned.items(store, without_sessions)
        yield from ({"type": "shared_file", "digest": name} for name in sorted(written_files(store)))
        # These name events that format 1 took a text out of, which still have to be restored.
        yield from (item for item in erasures if not item.get("deleted", True))
    finally:
        db.execute("COMMIT")


def _packed(erasures: Iterator[Json]) -> Iterator[Json]:
    """A forgotten session leaves a tombstone for each of its rows."""
    hashes: dict[str, list[str]] = {}
    for item in erasures:
        if item["type"] == "forgotten":
            hashes.setdefault(item["ts"], []).append(item["hash"])
        else:
            yield item
    for ts, names in hashes.items():
        for start in range(0, len(names), _TOMBSTONES_IN_A_LINE):
            yield {"type": "forgotten_rows", "ts": ts, "hashes": names[start : start + _TOMBSTONES_IN_A_LINE]}


def _rows(store: Store, without_sessions: Collection[str], wanted: Lacking | None) -> Iterator[Json]:
    db, left_out = store.db, set()
    hidden_events, hidden_records = hidden_rows(store)
    versions = {event: version for event, *version in db.execute("SELECT * FROM event_versions")}
    for event in every_event(store) if wanted is None else _events(store, wanted.events | wanted.named):
        if event.session in without_sessions or (without_sessions and event.id in hidden_events):
            left_out.add(event.id)
            continue
        event.private = event.private and event.id not in hidden_events
        item = {"type": "event", "id": event.id, "event": event_line(store, event)}
        changed = zip(("version", "first_origin"), versions.get(event.id, ()), strict=False)
        yield item | {name: value for name, value in changed if value}

    def is_sent(event: int) -> bool:
        return event not in left_out and (wanted is None or event in wanted.events)

    def of_events(kind: str, table: str, columns: str, order: str = "event") -> Iterator[Json]:
        for row in db.execute(f"SELECT {columns} FROM {table} ORDER BY {order}"):
            # A merge counts each record's changes, so it needs them all.
            if is_sent(row[0]) or (kind == "change" and row[0] not in left_out):
                yield {"type": kind, **dict(zip(columns.split(", "), row, strict=True))}

    yield from of_events("touch", "touches", "event, path", order="event, path")
    yield from of_events("applied", "applied", "event")
    yield from of_events("usage", "usage", ", ".join(("event", *Usage._fields)), order="event, request")
    yield from of_events("late", "late_events", "event, follows")
    yield from (item for item in picks.items(store) if is_sent(item["event"]))
    for record in every_record(store):
        if record.session in without_sessions and record.private:
            continue
        source = None if record.source_event in left_out else record.source_event
        record = record._replace(private=record.private and record.uid not in hidden_records, source_event=source)
        yield {"type": "record", **dict(zip(STORED_FIELDS, record, strict=False))}
    yield from of_events("change", "changes", "event, kind, number, action, actor")


def _events(store: Store, numbers: set[int]) -> Iterator[Event]:
    return filter(None, (stored_event(store, "id = ?", number) for number in sorted(numbers)))
