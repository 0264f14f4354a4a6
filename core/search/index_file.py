"""A SQLite file that is derived from the log. It is built in steps, and made anew when it is damaged or out of date."""

import json
import os
import sqlite3
import time
from collections.abc import Callable
from contextlib import closing
from typing import Any

from core.files import is_busy, remove, touch_private
from core.memory.context import Context
from core.store.database import Store, connect_read_only, explain, lacks_fts5
from core.store.events import last_event_id
from core.store.lookup import last_indexable_id, log_stamp

# The last id of the log that an index has looked at; 0 if it must be made anew.
Reached = Callable[[sqlite3.Connection, Store], int]
# Takes the next events in, until about a deadline, inside a transaction. Returns the last id that it looked at.
Advance = Callable[[sqlite3.Connection, Store, float | None], int]


class IndexFile:
    """One in the project's folder whose table `progress` holds the last event that it has read, and the log's stamp."""

    def __init__(self, name: str, format: int) -> None:
        self._name = name
        self.format = format

    def path(self, ctx: Context) -> str:
        return os.path.join(ctx.project.folder, self._name)

    def reached(self, db: sqlite3.Connection, store: Store) -> int:
        if db.execute("PRAGMA user_version").fetchone()[0] != self.format:
            return 0
        last, stamp = db.execute("SELECT last, stamp FROM progress").fetchone()
        return int(last) if stamp == log_stamp(store, last) else 0

    def read(self, ctx: Context, sql: str, *values: object) -> list[Any]:
        """One column of JSON. Empty while the file is missing, damaged or from before an erasure."""
        if not os.path.exists(path := self.path(ctx)):
            return []
        with closing(connect_read_only(path)) as db:
            try:
                db.execute("BEGIN")
                return [json.loads(row) for (row,) in db.execute(sql, values)] if self.reached(db, ctx.store) else []
            except sqlite3.DatabaseError as error:
                if not is_damage(error):
                    raise explain(error, path) from None
                return []


def bring_up_to_date(ctx: Context, path: str, reached: Reached, advance: Advance, seconds: float | None) -> None:
    """Catch up from the log, for at most about `seconds`. What is done by then is kept."""
    if not ctx.store.exists:
        return
    deadline = None if seconds is None else time.monotonic() + seconds
    wait = ctx.patience.total if seconds is None else min(seconds, ctx.patience.total)

    def catch_up() -> None:
        touch_private(path)
        newest = last_event_id(ctx.store)
        with closing(sqlite3.connect(path, timeout=wait, isolation_level=None)) as db:
            if max(last_indexable_id(ctx.store), 1) <= reached(db, ctx.store):
                return
            _use_wal(db, wait)
            while True:
                db.execute("BEGIN IMMEDIATE")
                last = advance(db, ctx.store, deadline)
                db.execute("COMMIT")
                if last >= min(newest, last_event_id(ctx.store)) or (deadline and time.monotonic() > deadline):
                    return

    try:
        try:
            catch_up()
        except sqlite3.DatabaseError as error:
            if not is_damage(error):
                raise
            discard(path)
            catch_up()
    except sqlite3.DatabaseError as error:
        raise explain(error, ctx.store.path if is_damage(error) else path) from None


def make_anew(db: sqlite3.Connection, schema: str) -> None:
    db.execute("PRAGMA secure_delete = ON")  # the old tables may hold words that were forgotten
    for (table,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY rootpage").fetchall():
        db.execute(f"DROP TABLE IF EXISTS {table}")  # a virtual table comes first, and takes its own tables with it
    for statement in schema.split(";\n"):
        db.execute(statement)


def is_damage(error: sqlite3.Error) -> bool:
    # A plain error is a table that is missing, or that FTS5 cannot make sense of.
    damage = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in damage and not lacks_fts5(error)


def discard(path: str) -> None:
    for suffix in ("-wal", "-shm", ""):
        remove(path + suffix)


def _use_wal(db: sqlite3.Connection, wait: float) -> None:
    db.execute("PRAGMA synchronous = NORMAL")
    db.execute("PRAGMA secure_delete = OFF")
    give_up = time.monotonic() + wait
    while True:
        try:
            db.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:  # this switch reports a lock without waiting for it
            if not is_busy(error) or time.monotonic() > give_up:
                raise
            time.sleep(0.01)
