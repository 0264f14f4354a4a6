"""index-recall.db: what each turn was about, what it found, and which calls failed. A hook can afford to ask it.

It is made from shared events alone, holds no text, and can be deleted at any time.
"""

import json
import os
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from typing import NamedTuple

from core.memory.context import Context
from core.search.index_file import IndexFile, bring_up_to_date, is_damage, make_anew
from core.store.database import Store, connect_read_only

FILE = IndexFile("index-recall.db", 2)
_FINDINGS = """SELECT id, event, start, end, cues, findings.size, prompt, session, turns.size, last
               FROM findings JOIN turns ON prompt = turn"""


class Turn(NamedTuple):
    prompt: int  # the event that began it
    session: str
    size: int  # in distinct words
    last: str


class Finding(NamedTuple):
    number: int
    event: int
    start: int
    end: int
    cues: int
    size: int  # in distinct words
    turn: Turn


class RecallIndex:
    """In each look-up, a term that more than `most` rows hold tells nothing, and is left out."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def session_count(self, but: str) -> int:
        count: int = self._db.execute("SELECT count(*) FROM sessions WHERE id != ?", (but,)).fetchone()[0]
        return count

    def turns_holding(self, terms: Iterable[str], most: int) -> dict[str, set[Turn]]:
        pieces = self._holders("piece", terms, most)
        rows = self._db.execute(
            """SELECT pieces.id, prompt, session, size, last FROM json_each(?) JOIN pieces ON pieces.id = value
               JOIN turns ON prompt = turn""",
            (json.dumps(list(set().union(*pieces.values()))),),
        )
        turn_of = {piece: Turn(*turn) for piece, *turn in rows}
        return {term: {turn_of[piece] for piece in held} for term, held in pieces.items()}

    def findings_holding(self, terms: Iterable[str], most: int) -> dict[int, list[str]]:
        """The terms that each holds, by its number."""
        return _by_holder(self._holders("finding", terms, most))

    def decisions_holding(self, terms: Iterable[str], most: int) -> dict[int, list[str]]:
        return _by_holder(self._holders("decision", terms, most))

    def _holders(self, kind: str, terms: Iterable[str], most: int) -> dict[str, list[int]]:
        # One long string crosses into Python far faster than many rows.
        rows = f"SELECT doc FROM {kind}_holders WHERE term = ? LIMIT {most + 1}"
        found = {
            term: self._db.execute(f"SELECT count(*), group_concat(doc) FROM ({rows})", (term,)).fetchone()
            for term in terms
        }
        return {term: json.loads(f"[{held or ''}]") for term, (count, held) in found.items() if count <= most}

    def findings(self, numbers: list[int], turns: list[int], most: int) -> list[Finding]:
        """Those with these numbers and the last `most` of each of these turns, in the order in which they were said."""
        rows = set(
            self._db.execute(f"{_FINDINGS} WHERE id IN (SELECT value FROM json_each(?))", (json.dumps(numbers),))
        )
        for turn in turns:
            rows.update(self._db.execute(f"{_FINDINGS} WHERE turn = ? ORDER BY id DESC LIMIT ?", (turn, most)))
        return [Finding._make((*row[:6], Turn(*row[6:]))) for row in sorted(rows)]

    def diagnoses(self, errors: Iterable[str], most: int) -> list[tuple[int, int]]:
        """For each error, the latest findings that explain it, each with the number of errors that it explains."""
        sql = "SELECT finding, errors FROM diagnoses WHERE error = ? ORDER BY finding DESC LIMIT ?"
        return [row for error in errors for row in self._db.execute(sql, (error, most))]

    def failures(self, keys: Iterable[str], most: int) -> list[int]:
        """The failed results under any of these keys, the latest first."""
        sql = """SELECT DISTINCT result FROM failures WHERE key IN (SELECT value FROM json_each(?))
                 ORDER BY result DESC LIMIT ?"""
        return [result for (result,) in self._db.execute(sql, (json.dumps(list(keys)), most))]


def _by_holder(holders: dict[str, list[int]]) -> dict[int, list[str]]:
    terms = defaultdict(list)
    for term, numbers in holders.items():
        for number in numbers:
            terms[number].append(term)
    return terms


@contextmanager
def opened(ctx: Context) -> Iterator[RecallIndex | None]:
    """None where it is missing, damaged or from before an erasure. Recall is silent until it has been made anew."""
    if not os.path.exists(path := FILE.path(ctx)):
        yield None
        return
    with closing(connect_read_only(path)) as db:
        try:
            db.execute("BEGIN")
            is_usable = FILE.reached(db, ctx.store) > 0
        except sqlite3.DatabaseError as error:
            if not is_damage(error):
                raise
            is_usable = False
        yield RecallIndex(db) if is_usable else None


def update(ctx: Context, seconds: float | None = None) -> None:
    bring_up_to_date(ctx, FILE.path(ctx), FILE.reached, _advance, seconds)


def _advance(db: sqlite3.Connection, store: Store, deadline: float | None) -> int:
    from core.recall import indexing  # a hook that only asks has no use for it

    if not (after := FILE.reached(db, store)):
        make_anew(db, indexing.SCHEMA)
        db.execute(f"PRAGMA user_version = {FILE.format}")
    return indexing.add_batch(db, store, after)
