"""Writing index.db, the full-text index of the log. It holds no text, and can be deleted at any time.

Hooks import this module, so it must stay light.
"""

import os
import re
import sqlite3
import time
from array import array
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import NamedTuple
from zlib import crc32

from core.clock import epoch_ms
from core.memory.context import Context
from core.search.index_file import bring_up_to_date, make_anew
from core.store.database import Store, connect_read_only
from core.store.events import SEARCHABLE_KINDS, TOOL_CALL, TOOL_RESULT, last_event_id, unpack
from core.store.lookup import last_indexable_id, log_stamp, rows_to_index
from core.text.own_output import without_own_output
from core.text.tokens import index_text
from core.text.toolcalls import action_of, describe_arguments
from core.text.words import TOKENIZER

INDEX_FILE = "index.db"
FORMAT = 8

# A dialogue is what one agent did in one session, either shared or in isolation. Its id is its first event's.
_SCHEMA = f"""
CREATE VIRTUAL TABLE words USING fts5(text, content='', columnsize=0, tokenize='{TOKENIZER}');
CREATE VIRTUAL TABLE instances USING fts5vocab(words, instance);
CREATE TABLE facts (first INTEGER PRIMARY KEY, packed BLOB NOT NULL);
CREATE TABLE dialogues (
    id INTEGER PRIMARY KEY, session TEXT NOT NULL, agent TEXT NOT NULL, private INTEGER NOT NULL,
    events INTEGER NOT NULL, length INTEGER NOT NULL, UNIQUE (private, session, agent)
);
CREATE TABLE progress (build TEXT, last INTEGER, stamp TEXT, events INTEGER, length INTEGER, dialogues INTEGER);
INSERT INTO words (words, rank) VALUES ('hashsize', 16777216);
INSERT INTO words (words, rank) VALUES ('automerge', 8);
PRAGMA user_version = {FORMAT}
"""

# What ranking needs to know of every event is packed into `facts`, as this many unsigned integers for each id:
# its dialogue (0 if it is not searchable), its length, its hour since 1970, and its traits.
FACTS = 4
KIND_BITS = 0xFF
ASKS, ONLY_ASKS = 1 << 8, 1 << 9
STATES = 1 << 10  # a tool call or result that is written for people: a plan, a commit, a pull request
OPENING_SHIFT = 14  # the bits above these hold a hash of the first word

_BATCH_EVENTS = 100_000
_BATCH_BYTES = 24 * 1024 * 1024
_SHORT_TURN = 300
_COMMAND_BYTES = 2000
_PUBLISHING = rb"git (?:-C \S+ )?commit |[pm]r create "
_COMMITTED = rb" [0-9a-f]{7,40}\] "  # as in [main 1a2b3c4] Fix it
_WORD = re.compile(rb"[A-Za-z0-9\x80-\xff]+")
_KIND_CODES = {kind: code for code, kind in enumerate(SEARCHABLE_KINDS)}

_DialogueKey = tuple[int, str, str]  # private, session, agent


class Progress(NamedTuple):
    build: str  # differs after every rebuild
    last: int  # the last id that was looked at
    stamp: str  # of the log up to there
    events: int
    length: int
    dialogues: int


def index_path(ctx: Context) -> str:
    return os.path.join(ctx.project.folder, INDEX_FILE)


def update_index(ctx: Context, *, seconds: float | None = None) -> None:
    bring_up_to_date(ctx, index_path(ctx), _reached, _advance, seconds)


def backlog(ctx: Context) -> int:
    """How many ids of the log the index has not seen."""
    progress = None
    if os.path.exists(path := index_path(ctx)):
        with suppress(sqlite3.DatabaseError), closing(connect_read_only(path)) as db:
            progress = progress_of(db, ctx.store)
    return max(0, last_indexable_id(ctx.store) - (progress.last if progress else 0))


def progress_of(db: sqlite3.Connection, store: Store) -> Progress | None:
    """How far the index has come; None unless it is of this format and was built from this very log."""
    if db.execute("PRAGMA user_version").fetchone()[0] != FORMAT:
        return None
    progress = next(map(Progress._make, db.execute("SELECT * FROM progress")), None)
    return progress if progress and progress.stamp == _stamp(store, progress.last) else None


def _stamp(store: Store, last: int) -> str:
    """Identifies the log and the list of kinds, since the index stores a kind as its position in that list."""
    return f"{log_stamp(store, last)}/{','.join(SEARCHABLE_KINDS)}"


def start(db: sqlite3.Connection, store: Store, after: int = 0) -> Progress:
    """Make an empty index, for the events that follow an id."""
    make_anew(db, _SCHEMA)
    progress = Progress(os.urandom(8).hex(), after, _stamp(store, after), 0, 0, 0)
    db.execute("INSERT INTO progress VALUES (?, ?, ?, ?, ?, ?)", progress)
    return progress


def _reached(db: sqlite3.Connection, store: Store) -> int:
    progress = progress_of(db, store)
    return progress.last if progress else 0


def _advance(db: sqlite3.Connection, store: Store, deadline: float | None) -> int:
    return add_batch(db, store, progress_of(db, store) or start(db, store), deadline).last


def add_batch(db: sqlite3.Connection, store: Store, progress: Progress, deadline: float | None = None) -> Progress:
    """Index the next events. The caller holds the transaction."""
    epoch = store.epoch
    first, last = progress.last + 1, min(last_event_id(store), progress.last + _BATCH_EVENTS)
    if last < first:
        return progress
    batch = _Batch(db, first, last)
    batch.read(store, deadline)
    stamp = _stamp(store, batch.last) if store.epoch == epoch else ""  # rows were erased while we read them
    totals = (progress.events + batch.events, progress.length + batch.length, progress.dialogues + batch.new_dialogues)
    progress = Progress(progress.build, batch.last, stamp, *totals)
    db.execute("UPDATE progress SET (build, last, stamp, events, length, dialogues) = (?, ?, ?, ?, ?, ?)", progress)
    return progress


def _is_statement(kind: str, tool: str, words: bytes) -> bool:
    action = action_of(tool)
    if action == "shell":
        return re.search(_PUBLISHING if kind == TOOL_CALL else _COMMITTED, words[:_COMMAND_BYTES]) is not None
    return action in ("plan", "report") and kind == TOOL_CALL


def opening_of(words: bytes) -> int:
    first = _WORD.search(words, 0, 64)
    return crc32(first[0].lower()) >> OPENING_SHIFT if first else 0


class _Tally:
    """The size of a dialogue so far."""

    def __init__(self, id: int, events: int = 0, length: int = 0) -> None:
        self.id, self.events, self.length = id, events, length


class _Batch:
    """The events from one id to another, or fewer if they are large or time runs out. Its loop is kept lean."""

    def __init__(self, db: sqlite3.Connection, first: int, last: int) -> None:
        self._db = db
        self._first = first
        self.last = last
        self.events = self.length = self.new_dialogues = 0
        self._facts = array("I")
        self._dialogues: dict[_DialogueKey, _Tally] = {}

    def read(self, store: Store, deadline: float | None) -> None:
        with closing(rows_to_index(store, self._first, self.last)) as rows:
            sql = "INSERT INTO words (rowid, text) VALUES (?, CAST(? AS TEXT))"
            self.events = self._db.executemany(sql, self._words(rows, deadline)).rowcount
        self._pad_to(self.last + 1)
        self._db.execute("INSERT INTO facts VALUES (?, ?)", (self._first, self._facts.tobytes()))
        sql = "INSERT OR REPLACE INTO dialogues (private, session, agent, id, events, length) VALUES (?, ?, ?, ?, ?, ?)"
        self._db.executemany(sql, [(*key, one.id, one.events, one.length) for key, one in self._dialogues.items()])

    def _words(self, rows: sqlite3.Cursor, deadline: float | None) -> Iterator[tuple[int, bytes]]:
        hours: dict[str, int] = {}
        expected = self._first
        for event, private, session, agent, hour, kind, tool, packed in rows:
            text, arguments = unpack(kind, packed)
            if kind == TOOL_CALL:
                text = f"{tool or ''} {text} {'' if arguments is None else describe_arguments(arguments)}"
            words = index_text(without_own_output(text))
            yield event, words
            length = len(words)
            traits = _KIND_CODES.get(kind, 0) | opening_of(words) << OPENING_SHIFT
            if kind not in (TOOL_CALL, TOOL_RESULT) and b"?" in words:
                traits |= ASKS
                if length < _SHORT_TURN and text.endswith(("?", "？")):
                    traits |= ONLY_ASKS
            if tool and _is_statement(kind, tool, words):
                traits |= STATES
            key = (private, session, agent)
            dialogue = self._dialogues.get(key) or self._join(key, event)
            dialogue.events += 1
            dialogue.length += length
            if hour not in hours:
                hours[hour] = max(0, epoch_ms(f"{hour}:00Z") // 3_600_000)
            if event != expected:
                self._pad_to(event)
            self._facts.extend((dialogue.id, length, hours[hour], traits))
            self.length += length
            expected = event + 1
            if self.length > _BATCH_BYTES or (deadline and time.monotonic() > deadline):
                self.last = event
                return

    def _join(self, key: _DialogueKey, event: int) -> _Tally:
        sql = "SELECT id, events, length FROM dialogues WHERE private = ? AND session = ? AND agent = ?"
        known = self._db.execute(sql, key).fetchone()
        if known is None:
            self.new_dialogues += 1
        self._dialogues[key] = _Tally(*known) if known else _Tally(event)
        return self._dialogues[key]

    def _pad_to(self, event: int) -> None:
        self._facts.frombytes(bytes(((event - self._first) * FACTS - len(self._facts)) * self._facts.itemsize))
