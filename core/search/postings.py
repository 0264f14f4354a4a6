"""Reading the index as one viewer: which events hold a word, and what is known of each."""

import json
import os
import sqlite3
from array import array
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from contextlib import ExitStack, closing, suppress
from typing import Any, NamedTuple, TypeVar

from core.errors import ThreadError
from core.memory.context import Context
from core.search import indexing
from core.search.index_file import discard, is_damage
from core.search.indexing import FACTS, Progress
from core.search.terms import Term
from core.store.database import Patience, connect_read_only, is_writable
from core.store.events import last_event_id
from core.store.lookup import last_indexable_id
from core.store.visibility import can_see

Answer = TypeVar("Answer")

_BRIEFLY = Patience(wait=0.2, retries=0)
_CACHED_PROJECTS = 8
_SEEK_COST = 200  # finding one row in a word's list costs about as much as stepping over this many


class Dialogue(NamedTuple):
    session: str
    events: int
    length: int


class Part(NamedTuple):
    db: sqlite3.Connection
    progress: Progress


# A long-lived process keeps each index's facts. Rows are only ever added to them, and they hold no text.
_known_facts: dict[str, bytes] = {}


def _facts_of(part: Part, after: int) -> bytes:
    size = FACTS * array("I").itemsize
    known = _known_facts.get(part.progress.build, b"")
    rows = part.db.execute("SELECT packed FROM facts WHERE first > ? ORDER BY first", (after + len(known) // size,))
    if added := [packed for (packed,) in rows]:
        known = b"".join((known, *added))
        if len(_known_facts) >= _CACHED_PROJECTS:
            _known_facts.clear()
        _known_facts[part.progress.build] = known
    if len(known) < (part.progress.last - after) * size:
        raise _Damaged
    return known[: (part.progress.last - after) * size]


class _Damaged(sqlite3.DatabaseError):
    sqlite_errorcode = sqlite3.SQLITE_CORRUPT


class LogIndex:
    """The file, followed by an index in memory of any events that could not be added to it.

    No method returns an event that the viewer may not see. The lists of facts are indexed by id - 1.
    """

    def __init__(self, parts: list[Part], viewer: str | None) -> None:
        self._parts = parts
        starts = [0, *(part.progress.last for part in parts)]
        facts = memoryview(b"".join(map(_facts_of, parts, starts))).cast("I")
        self.dialogues, self.lengths, self.hours, self.traits = (facts[column::FACTS] for column in range(FACTS))
        self.events = sum(part.progress.events for part in parts)
        self.length = sum(part.progress.length for part in parts)
        self.dialogue_count = sum(part.progress.dialogues for part in parts)
        self.ignored: Collection[int] = ()  # events that count as holding nothing
        self._hidden = set()
        sql = "SELECT id, session, private, events, length FROM dialogues WHERE private"
        for dialogue, session, private, events, length in self._rows(sql, ()):
            if not can_see(viewer, session, private):
                self._hidden.add(dialogue)
                self.events -= events
                self.length -= length
                self.dialogue_count -= 1

    def _rows(self, sql: str, values: Any) -> list[Any]:
        return [row for part in self._parts for row in part.db.execute(sql, values)]

    def _ids(self, sql: str, *values: object) -> list[int]:
        """One long string crosses into Python far faster than many rows."""
        lists = self._rows(f"SELECT group_concat(id) FROM ({sql})", values)
        ids: list[int] = json.loads("[" + ",".join(text for (text,) in lists if text) + "]")
        if ignored := self.ignored:
            ids = [event for event in ids if event not in ignored]
        hidden, dialogues = self._hidden, self.dialogues
        return [event for event in ids if dialogues[event - 1] not in hidden] if hidden else ids

    def holding(self, expression: str, newest: int = -1) -> list[int]:
        """The events that match an FTS5 expression, or only the newest of them."""
        order = "ORDER BY rowid DESC LIMIT ?" if newest >= 0 else "LIMIT ?"
        return self._ids(f"SELECT rowid AS id FROM words WHERE words MATCH ? {order}", expression, newest)

    def estimate(self, term: Term, sample: int) -> int:
        """How many events hold a term: exact below `sample`, else judged by how densely the first of them lie."""
        total = 0
        holders = "SELECT rowid FROM words WHERE words MATCH ?"
        for db, _ in self._parts:
            sql = f"SELECT count(*), min(rowid), max(rowid) FROM ({holders} LIMIT ?)"
            count, first, reached = db.execute(sql, (term.expression, sample)).fetchone()
            if count == sample:
                (last,) = db.execute(f"{holders} ORDER BY rowid DESC LIMIT 1", (term.expression,)).fetchone()
                count = count * (last + 1 - first) // (reached + 1 - first)
            total += count
        return total

    def counts(self, term: Term) -> dict[int, int]:
        """How often each event holds a term. A phrase counts once."""
        ids = []
        for form in term.forms:
            if len(form.stems) == 1 and not form.is_prefix:
                ids += self._ids("SELECT doc AS id FROM instances WHERE term = ?", form.stems[0])
            else:
                ids += self.holding(form.expression)
        return Counter(ids)

    def among(self, expression: str, events: Collection[int], expected: int) -> list[int]:
        """Which of a few events match an expression that about `expected` do."""
        rowid = "rowid" if expected > len(events) * _SEEK_COST else "+rowid"
        sql = f"SELECT rowid AS id FROM words WHERE words MATCH ? AND {rowid} IN (SELECT value FROM json_each(?))"
        return self._ids(sql, expression, json.dumps(list(events)))

    def describe(self, dialogues: Iterable[int]) -> dict[int, Dialogue]:
        sql = "SELECT id, session, events, length FROM dialogues WHERE id IN (SELECT value FROM json_each(?))"
        return {row[0]: Dialogue(*row[1:]) for row in self._rows(sql, (json.dumps(list(dialogues)),))}


def ask_index(ctx: Context, question: Callable[[LogIndex], Answer]) -> Answer:
    """Answer from an index of the whole log, whether its file is behind, locked, read-only, damaged or missing."""
    for _ in range(2):
        try:
            return _ask(ctx, question, use_file=True)
        except sqlite3.DatabaseError as error:
            if not is_damage(error):
                break
            with suppress(OSError):
                discard(indexing.index_path(ctx))
    return _ask(ctx, question, use_file=False)


def _ask(ctx: Context, question: Callable[[LogIndex], Answer], *, use_file: bool) -> Answer:
    # Nothing stays open between questions, so a long-lived process never reads a file that was deleted.
    with ExitStack() as stack:
        newest = last_indexable_id(ctx.store)
        part = _open_file(ctx, stack) if use_file and newest else None
        if use_file and newest > (part.progress.last if part else 0) and ctx.store.writable:
            stack.close()
            with suppress(ThreadError, OSError):
                indexing.update_index(ctx.but(patience=_BRIEFLY))
            part = _open_file(ctx, stack)
        parts, indexed = ([part], part.progress.last) if part else ([], 0)
        if indexed < newest:
            db = stack.enter_context(closing(sqlite3.connect(":memory:")))
            progress = indexing.start(db, ctx.store, indexed)
            while progress.last < min(newest, last_event_id(ctx.store)):
                progress = indexing.add_batch(db, ctx.store, progress)
            db.commit()
            parts.append(Part(db, progress))
        return question(LogIndex(parts, ctx.viewer))


def _open_file(ctx: Context, stack: ExitStack) -> Part | None:
    if not os.path.exists(path := indexing.index_path(ctx)):
        return None
    db = (
        sqlite3.connect(path, timeout=_BRIEFLY.wait, isolation_level=None)
        if is_writable(path)
        else connect_read_only(path)
    )
    stack.enter_context(closing(db))
    db.execute("BEGIN")  # one snapshot for facts and words
    progress = indexing.progress_of(db, ctx.store)
    return Part(db, progress) if progress else None
