"""What search and navigation ask of the log. Each answer holds only what the viewer may see."""

import json
import sqlite3
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from core.store.database import Store
from core.store.queries import Events
from core.store.visibility import visible

Field = Literal["kind", "tool", "file", "session"]
Direction = Literal["asc", "desc"]  # by time
PathMatch = Literal["whole", "ending", "folder"]

_TOUCHING = """SELECT event FROM touches, json_each({})
               WHERE touches.path = value OR substr(touches.path, -length(value) - 1) = '/' || value"""
_FIELD_TESTS: dict[Field, str] = {
    "kind": "kind IN (SELECT value FROM json_each({}))",
    "tool": "lower(coalesce(tool, '')) IN (SELECT lower(value) FROM json_each({}))",
    "file": f"""id IN ({_TOUCHING}) OR (call IS NOT NULL AND (session, call) IN (
        SELECT session, call FROM events WHERE call IS NOT NULL AND id IN ({_TOUCHING})))""",
    "session": "session IN (SELECT value FROM json_each({}))",
}
_PATH_TESTS: dict[PathMatch, str] = {
    "whole": "path = :name",
    "ending": "substr(path, -length(:name) - 1) = '/' || :name",
    "folder": "instr(path, :name || '/') = 1",
}


def having(events: Events, field: Field, values: Sequence[str], *, negated: bool = False) -> Events:
    """Those with any of these values, or with none of them. A file stands for the calls on it and their results."""
    if not values:
        return events
    test = f"NOT ({_FIELD_TESTS[field]})" if negated else _FIELD_TESTS[field]
    return Events(
        events.store, events.viewer, events.conditions.plus(test, json.dumps(values)), as_stored=events.as_stored
    )


def ids_of(events: Events) -> list[int]:
    return [number for (number,) in events.rows("id")]


def passing(events: Events, ids: Iterable[int]) -> list[int]:
    return ids_of(events.where(ids=ids))


def ids_by_time(events: Events, direction: Direction, count: int, *, one_per_session: bool = False) -> list[int]:
    """The first or last of them. No body passes through the sorter."""
    time, groups = "ts", ""
    if one_per_session:
        time, groups = "min(ts)" if direction == "asc" else "max(ts)", "GROUP BY session"
    tail = f"{groups} ORDER BY time {direction}, id {direction} LIMIT {count:d}"
    return [number for number, _ in events.rows(f"id, {time} AS time", tail)]


class Touch(NamedTuple):
    """What one session did with one file."""

    last_call: int
    session: str
    ts: str
    path: str
    calls: int
    tools: list[str]


def touches_of(events: Events, paths: Sequence[str]) -> list[Touch]:
    """The latest first."""
    sql = f"""SELECT max(id), session, ts, path, count(*), coalesce(group_concat(DISTINCT tool), '')
              FROM touches JOIN events ON id = event
              WHERE path IN (SELECT value FROM json_each(:paths)) AND {visible("events")}
              GROUP BY session, path ORDER BY ts DESC"""
    rows = events.store.db.execute(sql, {"paths": json.dumps(paths), "viewer": events.viewer})
    return [Touch._make((*facts, tools.split(","))) for *facts, tools in rows]


def paths_named(events: Events, name: str, match: PathMatch, others: Sequence[str]) -> list[str]:
    """Of the paths that sessions touched, and of some others, those that a name stands for."""
    test = _PATH_TESTS[match]
    sql = f"""SELECT path FROM touches JOIN events ON id = event WHERE {test} AND {visible("events")}
              UNION SELECT path FROM (SELECT value AS path FROM json_each(:others)) WHERE {test}"""
    return [
        path
        for (path,) in events.store.db.execute(
            sql, {"name": name, "viewer": events.viewer, "others": json.dumps(others)}
        )
    ]


class StoredImage(NamedTuple):
    media_type: str
    data: bytes
    events: list[int]


def image_with_hash(events: Events, digest: str) -> StoredImage | None:
    values = {"hash": digest, "viewer": events.viewer}
    sql = f"SELECT id FROM event_images JOIN events ON id = event WHERE hash = :hash AND {visible('events')}"
    if not (holders := [event for (event,) in events.store.db.execute(sql, values)]):
        return None
    media_type, data = events.store.db.execute(
        "SELECT media_type, data FROM images WHERE hash = :hash", values
    ).fetchone()
    return StoredImage(media_type, data, holders)


def rows_to_index(store: Store, first: int, last: int) -> sqlite3.Cursor:
    """Isolated events too, as plain rows for speed: id, private, session, agent, hour, kind, tool and packed body."""
    sql = """SELECT id, private, session, coalesce(agent, ''), substr(ts, 1, 13), kind, tool, body FROM events
             WHERE id BETWEEN ? AND ? AND searchable ORDER BY id"""
    return store.db.execute(sql, (first, last))


def last_indexable_id(store: Store) -> int:
    """No index reads a raw event, and each session's start leaves some."""
    return store.value("SELECT id FROM events WHERE +kind != 'raw' ORDER BY id DESC LIMIT 1") or 0


def log_stamp(store: Store, event: int) -> str:
    """Changes if the log up to an event is no longer the same.

    A restored backup has the same epoch as the log that it replaced, but not the same event under this id.
    """
    outline = store.value("SELECT ts || kind || length(CAST(body AS BLOB)) FROM events WHERE id = ?", (event,))
    return f"{store.epoch}/{outline}"
