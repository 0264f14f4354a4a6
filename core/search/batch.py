"""Turning a stretch of the log into rows of the index. This loop runs for every event, so it is kept lean."""

import re
import sqlite3
import time
from array import array
from collections.abc import Iterator
from contextlib import closing
from zlib import crc32

from core.clock import epoch_ms
from core.search.tokens import index_text, without_own_blocks
from core.store.database import Store
from core.store.events import SEARCHABLE_KINDS, TOOL_CALL, TOOL_RESULT, unpack
from core.text.toolcalls import describe_arguments

# What ranking needs to know of every event is packed into `facts`, as this many unsigned integers for each id:
# its thread (0 if it is not searchable), its length, its hour since 1970, and its traits.
FACTS = 4
KIND_BITS = 0xFF
ASKS, ONLY_ASKS = 1 << 8, 1 << 9
OPENING_SHIFT = 14  # the bits above these hold a hash of the first word

_BATCH_BYTES = 24 * 1024 * 1024
_SHORT_TURN = 300
_WORD = re.compile(rb"[A-Za-z0-9\x80-\xff]+")
_KIND_CODES = {kind: code for code, kind in enumerate(SEARCHABLE_KINDS)}
_EVENTS = """SELECT id, private, session, coalesce(agent, ''), substr(ts, 1, 13), kind, tool, body FROM events
             WHERE id BETWEEN ? AND ? AND searchable ORDER BY id"""

_ThreadKey = tuple[int, str, str]


def opening_of(words: bytes) -> int:
    first = _WORD.search(words, 0, 64)
    return crc32(first[0].lower()) >> OPENING_SHIFT if first else 0


class Batch:
    """The events from one id to another, or fewer if they are large or time runs out."""

    def __init__(self, db: sqlite3.Connection, first: int, last: int) -> None:
        self._db = db
        self._first = first
        self.last = last
        self.events = self.length = self.new_threads = 0
        self._facts = array("I")
        self._threads: dict[_ThreadKey, list[int]] = {}  # id, events, length

    def read(self, store: Store, deadline: float | None) -> None:
        with closing(store.db.execute(_EVENTS, (self._first, self.last))) as rows:
            sql = "INSERT INTO words (rowid, text) VALUES (?, CAST(? AS TEXT))"
            self.events = self._db.executemany(sql, self._words(rows, deadline)).rowcount
        self._pad_to(self.last + 1)
        self._db.execute("INSERT INTO facts VALUES (?, ?)", (self._first, self._facts.tobytes()))
        sql = "INSERT OR REPLACE INTO threads (private, session, agent, id, events, length) VALUES (?, ?, ?, ?, ?, ?)"
        self._db.executemany(sql, [(*key, *row) for key, row in self._threads.items()])

    def _words(self, rows: sqlite3.Cursor, deadline: float | None) -> Iterator[tuple[int, bytes]]:
        hours: dict[str, int] = {}
        expected = self._first
        for event, private, session, agent, hour, kind, tool, packed in rows:
            text, arguments = unpack(kind, packed)
            if kind == TOOL_CALL:
                text = f"{tool or ''} {text} {'' if arguments is None else describe_arguments(arguments)}"
            words = index_text(without_own_blocks(text))
            yield event, words
            length = len(words)
            traits = _KIND_CODES.get(kind, 0) | opening_of(words) << OPENING_SHIFT
            if kind not in (TOOL_CALL, TOOL_RESULT) and b"?" in words:
                traits |= ASKS | ONLY_ASKS * (length < _SHORT_TURN and text.endswith(("?", "？")))
            thread = self._threads.get(key := (private, session, agent)) or self._join(key, event)
            thread[1] += 1
            thread[2] += length
            if hour not in hours:
                hours[hour] = max(0, epoch_ms(f"{hour}:00Z") // 3_600_000)
            if event != expected:
                self._pad_to(event)
            self._facts.extend((thread[0], length, hours[hour], traits))
            self.length += length
            expected = event + 1
            if self.length > _BATCH_BYTES or (deadline and time.monotonic() > deadline):
                self.last = event
                return

    def _join(self, key: _ThreadKey, event: int) -> list[int]:
        sql = "SELECT id, events, length FROM threads WHERE private = ? AND session = ? AND agent = ?"
        known = self._db.execute(sql, key).fetchone()
        self.new_threads += known is None
        return self._threads.setdefault(key, list(known or (event, 0, 0)))

    def _pad_to(self, event: int) -> None:
        self._facts.frombytes(bytes(((event - self._first) * FACTS - len(self._facts)) * self._facts.itemsize))
