"""Writing index.db, the full-text index of the log. It holds no text, and can be deleted at any time.

Hooks import this module, so it must stay light.
"""

import os
import sqlite3
import time
from contextlib import closing
from typing import NamedTuple

from core.files import is_busy, remove, touch_private
from core.memory.context import Context
from core.search.batch import Batch
from core.store.database import Store, connect_read_only, explain
from core.store.events import SEARCHABLE_KINDS, last_event_id
from core.text.words import TOKENIZER

INDEX_FILE = "index.db"
FORMAT = 4

# A thread is what one agent did in one session, either shared or in isolation. It is named by its first event.
_SCHEMA = f"""
CREATE VIRTUAL TABLE words USING fts5(text, content='', columnsize=0, tokenize='{TOKENIZER}');
CREATE VIRTUAL TABLE instances USING fts5vocab(words, instance);
CREATE TABLE facts (first INTEGER PRIMARY KEY, packed BLOB NOT NULL);
CREATE TABLE threads (
    id INTEGER PRIMARY KEY, session TEXT NOT NULL, agent TEXT NOT NULL, private INTEGER NOT NULL,
    events INTEGER NOT NULL, length INTEGER NOT NULL, UNIQUE (private, session, agent)
);
CREATE TABLE progress (build TEXT, last INTEGER, seal TEXT, events INTEGER, length INTEGER, threads INTEGER);
INSERT INTO words (words, rank) VALUES ('hashsize', 16777216);
INSERT INTO words (words, rank) VALUES ('automerge', 8);
PRAGMA user_version = {FORMAT}
"""
_BATCH_EVENTS = 100_000


class Progress(NamedTuple):
    build: str  # differs after every rebuild
    last: int  # the last id that was looked at
    seal: str
    events: int
    length: int
    threads: int


def index_path(ctx: Context) -> str:
    return os.path.join(ctx.project.folder, INDEX_FILE)


def update_index(ctx: Context, *, seconds: float | None = None) -> None:
    """Catch up from the log, for at most about `seconds`. What is done by then is kept."""
    if not ctx.store.exists:
        return
    deadline = None if seconds is None else time.monotonic() + seconds
    wait = ctx.patience.total if seconds is None else min(seconds, ctx.patience.total)
    path = index_path(ctx)
    try:
        try:
            _catch_up(path, ctx.store, wait, deadline)
        except sqlite3.DatabaseError as error:
            if not is_damage(error):
                raise
            discard(path)
            _catch_up(path, ctx.store, wait, deadline)
    except sqlite3.DatabaseError as error:
        raise explain(error, ctx.store.path if is_damage(error) else path) from None


def backlog(ctx: Context) -> int:
    """How many ids of the log the index has not seen."""
    progress = None
    if os.path.exists(path := index_path(ctx)):
        try:
            with closing(connect_read_only(path)) as db:
                progress = progress_of(db, ctx.store)
        except sqlite3.DatabaseError:
            pass
    return max(0, last_event_id(ctx.store) - (progress.last if progress else 0))


def is_damage(error: sqlite3.Error) -> bool:
    # A plain error is a table that is missing, or that FTS5 cannot make sense of.
    damage = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in damage


def discard(path: str) -> None:
    for suffix in ("-wal", "-shm", ""):
        remove(path + suffix)


def progress_of(db: sqlite3.Connection, store: Store) -> Progress | None:
    """How far the index has come; None unless it is of this format and was built from this very log."""
    if db.execute("PRAGMA user_version").fetchone()[0] != FORMAT:
        return None
    progress = next(map(Progress._make, db.execute("SELECT * FROM progress")), None)
    return progress if progress and progress.seal == _seal(store, progress.last) else None


def _seal(store: Store, last: int) -> str:
    """A restored backup has the same epoch as the log that it replaced, but not the same event under this id.

    The index knows a kind by its position, so it does not outlast a change to their list either.
    """
    event = store.value("SELECT ts || kind || length(CAST(body AS BLOB)) FROM events WHERE id = ?", (last,))
    return f"{store.epoch}/{event}/{','.join(SEARCHABLE_KINDS)}"


def start(db: sqlite3.Connection, store: Store, after: int = 0) -> Progress:
    """Make an empty index, for the events that follow an id."""
    db.execute("PRAGMA secure_delete = ON")  # the old one may hold words that were forgotten
    for table in ("instances", "words", "facts", "threads", "progress"):
        db.execute(f"DROP TABLE IF EXISTS {table}")
    for statement in _SCHEMA.split(";\n"):
        db.execute(statement)
    progress = Progress(os.urandom(8).hex(), after, _seal(store, after), 0, 0, 0)
    db.execute("INSERT INTO progress VALUES (?, ?, ?, ?, ?, ?)", progress)
    return progress


def _catch_up(path: str, store: Store, wait: float, deadline: float | None) -> None:
    touch_private(path)
    newest = last_event_id(store)
    with closing(sqlite3.connect(path, timeout=wait, isolation_level=None)) as db:
        progress = progress_of(db, store)
        if progress and progress.last >= newest:
            return
        _use_wal(db, wait)
        while True:
            db.execute("BEGIN IMMEDIATE")
            progress = add_batch(db, store, progress_of(db, store) or start(db, store), deadline)
            db.execute("COMMIT")
            if progress.last >= min(newest, last_event_id(store)) or (deadline and time.monotonic() > deadline):
                return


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


def add_batch(db: sqlite3.Connection, store: Store, progress: Progress, deadline: float | None = None) -> Progress:
    """Index the next events. The caller holds the transaction."""
    epoch = store.epoch
    first, last = progress.last + 1, min(last_event_id(store), progress.last + _BATCH_EVENTS)
    if last < first:
        return progress
    batch = Batch(db, first, last)
    batch.read(store, deadline)
    seal = _seal(store, batch.last) if store.epoch == epoch else ""  # rows were erased while we read them
    totals = (progress.events + batch.events, progress.length + batch.length, progress.threads + batch.new_threads)
    progress = Progress(progress.build, batch.last, seal, *totals)
    db.execute("UPDATE progress SET (build, last, seal, events, length, threads) = (?, ?, ?, ?, ?, ?)", progress)
    return progress
