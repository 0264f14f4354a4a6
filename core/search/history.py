"""Writing index.db, the full-text index of the log. It holds no text, and can be deleted at any time.

Hooks import this module, so it must stay light.
"""

import os
import re
import sqlite3
import time
from array import array
from contextlib import closing
from typing import NamedTuple
from zlib import crc32

from core.clock import epoch_ms
from core.files import is_busy, remove, touch_private
from core.memory.context import Context
from core.search.tokens import TOKENIZER, index_text, without_own_blocks
from core.store.database import Store, connect_read_only, explain
from core.store.events import COLUMNS, SEARCHABLE_KINDS, TOOL_CALL, TOOL_RESULT, Event, from_row, last_event_id

INDEX_FILE = "index.db"
FORMAT = 2

# What ranking needs to know of every event is packed into `facts`, as this many unsigned integers for each id:
# its thread (0 if it is not searchable), its length, its hour since 1970, and its traits.
FACTS = 4
KIND_BITS, ASKS, ONLY_ASKS = 0b00111, 0b01000, 0b10000
OPENING_SHIFT = 8  # the bits above these hold a hash of the first word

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
_BATCH_BYTES, _BATCH_EVENTS = 24 * 1024 * 1024, 100_000
_SHORT_TURN = 300
_WORD = re.compile(rb"[A-Za-z0-9\x80-\xff]+")
_KIND_CODES = {kind: code for code, kind in enumerate(SEARCHABLE_KINDS)}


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
    """A restored backup has the same epoch as the log that it replaced, but not the same event under this id."""
    event = store.value("SELECT ts || kind || length(CAST(body AS BLOB)) FROM events WHERE id = ?", (last,))
    return f"{store.epoch}/{event}"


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
    with closing(sqlite3.connect(path, wait, isolation_level=None)) as db:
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


def searchable_text(event: Event) -> str:
    text = without_own_blocks(event.text)
    return f"{event.tool} {text}" if event.kind == TOOL_CALL and event.tool else text


def add_batch(db: sqlite3.Connection, store: Store, progress: Progress, deadline: float | None = None) -> Progress:
    """Index the next events. The caller holds the transaction."""
    epoch = store.epoch
    first, last = progress.last + 1, min(last_event_id(store), progress.last + _BATCH_EVENTS)
    if last < first:
        return progress
    facts, threads = array("I"), _Threads(db)
    length = events = 0
    columns = COLUMNS.replace("meta", "NULL")
    sql = f"SELECT {columns} FROM events WHERE id BETWEEN ? AND ? AND searchable ORDER BY id"
    with closing(store.db.execute(sql, (first, last))) as rows:
        for event in map(from_row, rows):
            text = searchable_text(event)
            words = index_text(text)
            db.execute("INSERT INTO words (rowid, text) VALUES (?, CAST(? AS TEXT))", (event.id, words))
            if skipped := (event.id - first) * FACTS - len(facts):
                facts.frombytes(bytes(skipped * facts.itemsize))
            traits = _traits(event, text, words)
            facts.extend((threads.add(event, len(words)), len(words), threads.hour_of(event.ts), traits))
            events, length = events + 1, length + len(words)
            if length > _BATCH_BYTES or (deadline and time.monotonic() > deadline):
                last = event.id
                break
    facts.frombytes(bytes(((last + 1 - first) * FACTS - len(facts)) * facts.itemsize))
    db.execute("INSERT INTO facts VALUES (?, ?)", (first, facts.tobytes()))
    threads.save()
    seal = _seal(store, last) if store.epoch == epoch else ""  # rows were erased while we read them
    totals = (progress.events + events, progress.length + length, progress.threads + threads.new)
    progress = Progress(progress.build, last, seal, *totals)
    db.execute("UPDATE progress SET (build, last, seal, events, length, threads) = (?, ?, ?, ?, ?, ?)", progress)
    return progress


def opening_of(words: bytes) -> int:
    first = _WORD.search(words, 0, 64)
    return crc32(first[0].lower()) >> OPENING_SHIFT if first else 0


def _traits(event: Event, text: str, words: bytes) -> int:
    traits = _KIND_CODES.get(event.kind, 0) | opening_of(words) << OPENING_SHIFT
    if event.kind not in (TOOL_CALL, TOOL_RESULT) and b"?" in words:
        traits |= ASKS | ONLY_ASKS * (len(words) < _SHORT_TURN and text.endswith(("?", "？")))
    return traits


class _Threads:
    """The threads that one batch adds to."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._rows: dict[tuple[bool, str, str], list[int]] = {}
        self._hours: dict[str, int] = {}
        self.new = 0

    def add(self, event: Event, length: int) -> int:
        key = (event.private, event.session, event.agent or "")
        if (row := self._rows.get(key)) is None:
            sql = "SELECT id, events, length FROM threads WHERE private = ? AND session = ? AND agent = ?"
            known = self._db.execute(sql, key).fetchone()
            row = self._rows[key] = list(known or (event.id, 0, 0))
            self.new += known is None
        row[1] += 1
        row[2] += length
        return row[0]

    def hour_of(self, ts: str) -> int:
        if (hour := self._hours.get(ts[:13])) is None:
            hour = self._hours[ts[:13]] = max(0, epoch_ms(ts) // 3_600_000)
        return hour

    def save(self) -> None:
        sql = "INSERT OR REPLACE INTO threads (private, session, agent, id, events, length) VALUES (?, ?, ?, ?, ?, ?)"
        self._db.executemany(sql, [(*key, *row) for key, row in self._rows.items()])
