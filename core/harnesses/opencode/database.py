"""The conversation tables of OpenCode's database, versions 1 and 2. Others hold credentials, and are never read."""

import json
import sqlite3
import time
from collections.abc import Iterator
from typing import Any

from core.errors import ThreadError
from core.history.fields import Json
from core.history.reader import Reader
from core.history.record_source import DatabaseSource, database
from core.history.source import Source

_ABANDONED_AFTER_MS = 600_000  # a row that is not finished by then was cut off, and is taken as it is


def sessions_in(reader: type[Reader], path: str, only: str | None) -> list[Source] | None:
    """None for a database that has no such tables."""
    with database(path) as db:
        tables = {name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
        headers: dict[str, tuple[type[_Session], Json]] = {}
        layouts: list[type[_Session]] = [_Version1, _Version2]
        for layout in layouts:  # a session that was carried over to version 2 is read there
            if {layout.sessions_table, layout.rows_table} <= tables:
                headers |= {header["id"]: (layout, header) for header in _headers(db, layout.sessions_table)}
    if not headers and not tables & {"session", "session_v2"}:
        return None
    if not headers and not tables & {"part", "session_message"}:
        raise ThreadError("its database has no messages where we look; it may be from a newer version")
    sources: list[Source] = []
    for name, (layout, header) in headers.items():
        line = [name]
        while (parent := line[-1] in headers and headers[line[-1]][1]["parent_id"]) and parent not in line:
            line.append(parent)
        if only is None or only in line:
            sources.append(layout(reader, path, name, header | {"ancestors": line[1:]}, 1 / len(headers)))
    return sources


def _headers(db: sqlite3.Connection, table: str) -> Iterator[Json]:
    columns = {name for _, name, *_ in db.execute(f"PRAGMA table_info({table})")}
    names = ["id", "parent_id", "directory", "title", "time_created", *(columns & {"fork_session_id"})]
    for row in db.execute(f"SELECT {', '.join(names)} FROM {table} ORDER BY time_created"):
        yield {"type": "session", **dict(zip(names, map(_plain, row), strict=True))}


def _plain(value: Any) -> Any:
    """Any column of a SQLite table may hold bytes."""
    return value.decode(errors="replace") if isinstance(value, bytes) else value


class _Session(DatabaseSource):
    sessions_table: str
    rows_table: str
    _from_rows: str
    _columns: str

    def versions(self, db: sqlite3.Connection) -> list[object]:
        rows = db.execute(f"SELECT own.id, own.time_updated {self._from_rows}", (self.name,))
        return [[_plain(identity), _plain(updated)] for identity, updated in rows]

    def rows(self, db: sqlite3.Connection, start: int) -> Iterator[tuple[Json, bool]]:
        sql = f"SELECT own.id, own.time_created, own.time_updated, own.data, {self._columns} {self._from_rows}"
        for row in db.execute(f"{sql} LIMIT -1 OFFSET ?", (self.name, start)):
            identity, created, updated, data, more = map(_plain, row)
            record: Json = {"id": identity, "time": created}
            try:
                record |= self._record(json.loads(data), more)
                is_finished = not is_open(record) or time.time() * 1000 - updated > _ABANDONED_AFTER_MS
            except (ValueError, TypeError, AttributeError):
                record, is_finished = record | {"type": "unreadable", "data": str(data)}, True
            yield record | {"is_finished": is_finished}, is_finished

    def _record(self, data: Json, more: str) -> Json:
        raise NotImplementedError


class _Version1(_Session):
    """A row is a part of a message."""

    sessions_table, rows_table = "session", "part"
    _columns = "message.data"
    _from_rows = """FROM part AS own JOIN message ON message.id = own.message_id WHERE own.session_id = ?
        ORDER BY message.time_created, message.id, own.id"""

    def _record(self, data: Json, more: str) -> Json:
        return part_record(data, json.loads(more))


class _Version2(_Session):
    """A row is a message."""

    sessions_table, rows_table = "session_v2", "session_message"
    _columns = "own.type"
    _from_rows = "FROM session_message AS own WHERE own.session_id = ? ORDER BY own.seq"

    def _record(self, data: Json, more: str) -> Json:
        return message_record(data, more)


def part_record(part: Json, message: Json) -> Json:
    about = {"role": message.get("role"), "is_summary": message.get("summary") is True, "model": message.get("modelID")}
    return {"type": "part", "data": part, "times": message.get("time") or {}, **about}


def message_record(message: Json, kind: str) -> Json:
    return {"type": kind, "data": message, "times": message.get("time") or {}}


def is_open(record: Json) -> bool:
    """Whether OpenCode is still writing it."""
    data = record["data"]
    if record["type"] == "assistant":
        return "completed" not in record["times"] and not data.get("error")
    if record["type"] != "part":
        return bool(data.get("status") == "running")
    if data.get("type") == "tool":
        return data.get("state", {}).get("status") in ("pending", "running")
    is_streamed = record["role"] == "assistant" and data.get("type") in ("text", "reasoning")
    return is_streamed and "end" not in (data.get("time") or {}) and "completed" not in record["times"]
