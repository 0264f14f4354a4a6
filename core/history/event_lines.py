"""Event lines: the format that any script can write, and that `thread export --events` prints."""

import io
import json
import re
from typing import IO, Any, cast

from core import clock
from core.errors import UsageError
from core.hashing import hash_of
from core.history.fields import Json, name_of, path_of, text_of
from core.history.lines import decode_document, open_lines
from core.history.reader import Reader
from core.history.record_source import DocumentSource, load_document
from core.history.source import Source
from core.store.events import EVENT_KINDS, RAW, TOOL_CALL, Event, EventKind, Meta

_OPENING_BYTES = 4096
_FIELDS = frozenset(
    {"session", "origin", "ts", "kind", "body", "call", "tool", "input", "error", "cwd"}
    | {"id", "uid", "agent", "isolated", "searchable", "meta", "images"}
)


class EventLineReader(Reader):
    @staticmethod
    def recognises(record: Json) -> bool:
        return (
            len({"session", "origin", "kind", "ts"} & {key.strip().lower() for key in record}) >= 3
            or {"session", "kind"} <= record.keys()
        )

    @classmethod
    def sources_in(cls, path: str, session: str | None = None) -> list[Source] | None:
        """Event lines that were saved as one JSON array."""
        with open_lines(path, only_its_start=True) as stream:
            return [DocumentSource(cls, path, _records_in)] if is_array(stream.read(_OPENING_BYTES)) else None

    def read(self, record: Json, line: int) -> list[Event]:
        event = parse_event(record)
        if event.kind not in EVENT_KINDS:
            self.tally.kept_raw[f"unknown kind {event.kind[:40]}"] += 1
            event.meta["type"], event.kind = event.kind, RAW
        return [event]

    def salvage(self, record: Json) -> list[Event]:
        raise UsageError("a field has the wrong type")


def is_array(opening: bytes) -> bool:
    start = rb'(?is)(?:\xef\xbb\xbf)?\s*\[\s*\{.*" ?(?:session|kind) ?"'
    return re.match(start, opening[:_OPENING_BYTES]) is not None


def as_lines(array: bytes) -> IO[bytes]:
    return io.BytesIO("".join(json.dumps(record) + "\n" for record in _as_records(decode_document(array))).encode())


def _records_in(path: str) -> list[Json]:
    return _as_records(load_document(path))


def _as_records(document: object) -> list[Json]:
    return document if isinstance(document, list) else []


def parse_event(record: Json) -> Event:
    if not record.keys() <= _FIELDS:
        record = {plain if (plain := key.strip().lower()) in _FIELDS else key: value for key, value in record.items()}
    for required in ("session", "kind"):
        if record.get(required) in (None, ""):
            raise UsageError(f'"{required}" is missing')
    images: list[tuple[str, bytes]] = []
    body, arguments = text_of(record.get("body"), images), record.get("input")
    text_of(record.get("images"), images)
    kind = name_of(name_of(record["kind"]).strip().lower())
    meta = {key: value for key, value in record.items() if key not in _FIELDS} | (record.get("meta") or {})
    if arguments is not None and kind != TOOL_CALL:
        meta["input"], arguments = arguments, None
    return Event(
        _name(record["session"]) or "",
        _name(record.get("origin")) or hash_of(json.dumps(record, sort_keys=True)),
        clock.parse_time(record["ts"]) if record.get("ts") else clock.now(),
        cast(EventKind, kind),  # the reader keeps an unknown kind raw
        body,
        uid=_name(record.get("uid")),
        agent=_name(record.get("agent")),
        tool=_name(record.get("tool")),
        call=_name(record.get("call")),
        input=arguments,
        error=_flag(record, "error", default=False),
        private=_flag(record, "isolated", default=False),
        searchable=_flag(record, "searchable", default=True),
        meta=cast(Meta, meta),
        images=images,
        cwd=path_of(record.get("cwd")),
    )


def _name(value: Any) -> str | None:
    return None if value is None or value == "" else name_of(str(value) if isinstance(value, int) else value)


def _flag(record: Json, field: str, *, default: bool) -> bool:
    value = record.get(field)
    if value is None or isinstance(value, bool):
        return default if value is None else value
    if (word := str(value).strip().lower()) not in ("true", "false", "1", "0", "yes", "no", ""):
        raise UsageError(f'"{field}" must be true or false')
    return word in ("true", "1", "yes")
