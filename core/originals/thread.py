"""Reading the databases of the original Thread, as the items of an export. The originals are never written."""

import json
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

from core import clock
from core.errors import ThreadError
from core.files import names_in
from core.hashing import hash_of
from core.history.fields import Json, arguments_of
from core.memory.bans import banned_names, classify_feedback
from core.shell.own_calls import is_own_call
from core.store.database import connect_read_only
from core.store.events import EVENT_KINDS, RAW, TOOL_CALL, TOOL_RESULT
from core.store.records import ASSET, CANDIDATE, DECISION, FEEDBACK, GOAL, TODO
from core.text.phrases import command_line

_MAIN_FILES = ("structured.db", "sms.db")
_TABLES = {"goals": GOAL, "decisions": DECISION, "feedback": FEEDBACK, "pending_candidates": CANDIDATE}
_TABLES |= {"knowledge_assets": ASSET, "todos": TODO}
_ARGUMENTS_FOLLOW = " 调用参数："
GLOBAL = "\0global"  # stands in for a project's key


def original_store_at(path: str) -> str | None:
    """The main database, given the original's folder or that file."""
    candidates = [path] if os.path.basename(path) in _MAIN_FILES else [os.path.join(path, name) for name in _MAIN_FILES]
    return next(filter(os.path.isfile, candidates), None)


@contextmanager
def _untouched(path: str) -> Iterator[sqlite3.Connection]:
    """Even reading beside a write-ahead log changes its index file, so such a database is read from a copy."""
    with ExitStack() as stack:
        if os.path.exists(path + "-wal"):
            copy = os.path.join(stack.enter_context(tempfile.TemporaryDirectory()), "copy.db")
            for suffix in ("", "-wal"):
                shutil.copyfile(path + suffix, copy + suffix)
            db = stack.enter_context(closing(sqlite3.connect(copy)))
        else:
            db = stack.enter_context(closing(connect_read_only(os.path.abspath(path))))
        db.row_factory = sqlite3.Row
        try:
            db.execute("SELECT count(*) FROM sqlite_master")
        except sqlite3.Error as error:
            raise ThreadError(f"{path} is not a readable database ({error})") from None
        yield db


def _rows(db: sqlite3.Connection, table: str) -> Iterator[Json]:
    """Older files lack whole tables."""
    if db.execute("SELECT 1 FROM sqlite_master WHERE name = ?", (table,)).fetchone():
        yield from map(dict, db.execute(f"SELECT * FROM {table} ORDER BY rowid"))


def original_projects(main_file: str) -> Iterator[tuple[str | None, Iterator[Json]]]:
    """Each project's folder (None if the file is too old to say, or GLOBAL) with its items."""
    projects = os.path.join(os.path.dirname(main_file), "projects")
    event_files = [
        path for name in names_in(projects) if os.path.isfile(path := os.path.join(projects, name, "events.db"))
    ]
    with ExitStack() as stack:
        main = stack.enter_context(_untouched(main_file))
        logs = [main, *(stack.enter_context(_untouched(path)) for path in event_files)]
        folder_of: dict[str, str | None] = {}
        logs_of: dict[str | None, dict[sqlite3.Connection, None]] = {}
        for log in logs:
            for row in _rows(log, "events"):
                logs_of.setdefault(_folder(row, folder_of), {})[log] = None
        records: dict[str | None, list[Json]] = {}
        for table, kind in _TABLES.items():
            for row in _rows(main, table):
                is_global = kind == FEEDBACK and row.get("scope") == "global" and not row.get("isolation")
                records.setdefault(GLOBAL if is_global else _folder(row, folder_of), []).append(_record(kind, row))
        isolated = {row["session_id"]: row["updated_at"] for row in _rows(main, "session_isolation") if row["isolated"]}
        for folder in dict.fromkeys([*logs_of, *records]):
            spans = {
                session: [[isolated[session], None, True]] if session in isolated else []
                for session, own in folder_of.items()
                if own == folder
            }
            yield folder, _items(folder, list(logs_of.get(folder, ())), records.get(folder, []), spans, folder_of)


def _folder(row: Json, folder_of: dict[str, str | None]) -> str | None:
    """Assets and older rows name no project: they follow their session."""
    of_session = folder_of.setdefault(row["session_id"], row.get("project_key"))
    return row.get("project_key") or of_session


def _items(
    folder: str | None,
    logs: list[sqlite3.Connection],
    records: list[Json],
    spans: Json,
    folder_of: dict[str, str | None],
) -> Iterator[Json]:
    for session, isolation in spans.items():
        yield {"type": "session", "id": session, "harness": "original", "isolation": isolation}
    stored = set()
    for log in logs:
        in_isolation: dict[str, bool] = {}
        tools: dict[tuple[str, object], tuple[str, bool]] = {}
        for row in _rows(log, "events"):
            if _folder(row, folder_of) == folder:
                stored.add(row["id"])
                yield from _event_items(log, row, in_isolation, tools)
    predecessors = {record["replaced_by"]: record["number"] for record in records if record["replaced_by"]}
    for record in records:
        replaces = predecessors.get(record["number"]) if record["kind"] == DECISION else None
        yield record | {
            "replaces": replaces,
            "source_event": record["source_event"] if record["source_event"] in stored else None,
        }


def _event_items(
    log: sqlite3.Connection, row: Json, in_isolation: dict[str, bool], tools: dict[tuple[str, object], tuple[str, bool]]
) -> Iterator[Json]:
    session, kind, body = row["session_id"], row["kind"], row["body"] or ""
    if row.get("spilled"):
        body = (log.execute("SELECT blob FROM spills WHERE event_id = ?", (row["id"],)).fetchone() or [None])[0] or body
        body = body.decode(errors="replace") if isinstance(body, bytes) else body
    meta = arguments_of(row.get("meta"))
    meta = (meta if isinstance(meta, dict) else {"original": meta} if meta else {}) | (
        {"truncated": True} if row.get("truncated") else {}
    )
    # The original shared an isolated session's tool events; here they are as private as the messages around them.
    if kind not in (TOOL_CALL, TOOL_RESULT):
        in_isolation[session] = bool(row.get("isolation"))
    origin = row.get("origin") or f"original/{row['id']}"
    event = {
        "session": session,
        "origin": origin,
        "ts": row["ts"],
        "kind": kind if kind in EVENT_KINDS else RAW,
        "body": body,
        "meta": meta,
        "isolated": in_isolation.get(session, False) or bool(row.get("isolation")),
        "call": meta.get("call_id") or meta.get("tool_use_id"),
    }
    if origin.startswith("dsh://msg#") and len(identity := origin.partition("#")[2]) >= 32:
        event["uid"] = identity  # dsh's own log gives the message this id too
    if kind == TOOL_CALL and _ARGUMENTS_FOLLOW in body:
        tool, _, arguments = body.partition(_ARGUMENTS_FOLLOW)
        event |= {"tool": tool, "input": arguments_of(arguments), "body": ""}
        tools[session, event["call"]] = (tool, is_own_call(tool, event["input"]))
    if known := tools.get((session, event["call"])):
        event |= {"tool": known[0], "searchable": not known[1]}
    yield {"type": "event", "id": row["id"], "event": event}
    if isinstance(path := meta.get("file_path"), str):
        root = os.path.join(row.get("project_key") or "\0", "")
        yield {"type": "touch", "event": row["id"], "path": path.removeprefix(root)}
    if command_line(body):
        yield {"type": "applied", "event": row["id"]}


def _record(kind: str, row: Json) -> Json:
    text, created = row.get("text") or row.get("title") or row.get("path") or "", clock.parse_time(row["created_at"])
    basis, _, number = (row.get("basis") or "").partition(":")
    record = {
        "type": "record",
        "kind": kind,
        "number": row["id"],
        "session": row["session_id"],
        "text": text,
        "author": "user",
        "status": {"proposed": "active"}.get(row.get("status") or "active", row.get("status") or "active"),
        "private": bool(row.get("isolation")) or row.get("scope") == "session",
        "path": row.get("path"),
        "source_event": row.get("source_event"),
        "basis": f"gol-{number}" if basis == "goal" else None,
        "replaced_by": row.get("superseded_by"),
        "created": created,
        "updated": row.get("updated_at") or created,
        "uid": hash_of(json.dumps(["original", kind, row["id"], row["session_id"], created])),
    }
    if kind == FEEDBACK:
        record |= {"label": classify_feedback(text), "bans": "\n".join(banned_names(text)) or None}
    elif kind == CANDIDATE:
        record["label"] = DECISION if row.get("kind") == "decision" else FEEDBACK
    return record
