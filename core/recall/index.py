"""index-recall.db: what each turn was about, what it found, which files it opened and which calls failed.

It is made from shared events alone, holds no text but paths, and can be deleted at any time.
"""

import json
import os
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from typing import Literal, NamedTuple

from core.hashing import hash_of
from core.memory.context import Context
from core.search.index_file import IndexFile, bring_up_to_date, is_damage, make_anew
from core.store.database import connect_read_only
from core.store.sessions import short_name

FILE = IndexFile("index-recall.db", 5)
_FINDINGS = """SELECT id, event, start, end, cues, findings.size, prompt, session, turns.size, last
               FROM findings JOIN turns ON prompt = turn"""

Wording = Literal["path", "said", "code"]  # of a file: its path, what the agent searched for or said of it, its names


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


class File(NamedTuple):
    number: int
    path: str
    sessions: int  # that opened or changed it
    sought: int  # those of them that had to search for it
    last: str
    edit: int  # the last call that changed it; 0 if none did
    session: str  # of that call, or else the last that opened it
    event: int  # that call, or the one that opened it

    @property
    def citation(self) -> str:
        """Each line that names the file has it, so that forgetting or hiding the source finds the line."""
        return f"{'changed' if self.edit else 'read'} in {short_name(self.session)}, event-{self.event}"

    @property
    def key(self) -> str:
        """A file is named once in a context window."""
        return f"file-{hash_of(self.path)}"


class Find(NamedTuple):
    """A file that a session had to search for."""

    file: int
    session: str
    call: int  # that opened it
    missed: str  # a wrong path that it tried first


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

    def files_holding(self, kind: Wording, terms: Iterable[str], most: int) -> dict[str, Counter[int]]:
        """For each term, how often it went with each file."""
        holders = self._holders(kind, terms, most)
        if kind == "path":
            return {term: Counter(files) for term, files in holders.items()}
        sql = "SELECT visits.id, file FROM json_each(?) JOIN visits ON visits.id = value"
        file_of = dict(self._db.execute(sql, (json.dumps(list(set().union(*holders.values()))),)))
        return {term: Counter(map(file_of.__getitem__, visits)) for term, visits in holders.items()}

    def visits(self, turn: int) -> dict[int, bool]:
        """The files of a turn, each with whether it had to search for it."""
        return dict(self._db.execute("SELECT file, max(is_sought) FROM visits WHERE turn = ? GROUP BY file", (turn,)))

    def files_of(self, session: str, files: Iterable[int]) -> set[int]:
        """Those of the files that it has had in hand."""
        sql = "SELECT file FROM visits WHERE file IN (SELECT value FROM json_each(?)) AND session = ?"
        return {file for (file,) in self._db.execute(sql, (json.dumps(list(files)), session))}

    def runs(self, routine: int, most: int, but: str) -> dict[str, list[Find]]:
        """The latest sessions with this routine, the latest first, each with its finds in that turn and the next."""
        rows = self._db.execute(
            """SELECT DISTINCT run.session, file, call, missed FROM (
                   SELECT prompt, session, last FROM turns WHERE routine = ? AND session != ? ORDER BY last DESC LIMIT ?
               ) AS run LEFT JOIN turns AS next ON next.previous = run.prompt
               LEFT JOIN visits ON turn IN (run.prompt, next.prompt) AND is_found ORDER BY run.last DESC""",
            (routine, but, most),
        )
        runs: dict[str, list[Find]] = defaultdict(list)
        for session, file, call, missed in rows:
            runs[session] += [Find(file, session, call, missed)] if file else []
        return runs

    def files(self, numbers: list[int]) -> list[File]:
        """Without those that were missing when an agent last tried them."""
        rows = self._db.execute(
            """SELECT file, path, count, sought, last, last_edit, session, max(call, edit) FROM (
                   SELECT file AS number, path, sum(is_first) AS count, sum(is_sought) AS sought, max(last) AS last,
                          max(edit) AS last_edit
                   FROM (SELECT value FROM json_each(?)) JOIN files ON files.id = value JOIN visits ON file = files.id
                   JOIN turns ON prompt = turn WHERE NOT is_gone GROUP BY file)
               JOIN visits ON visits.id = (SELECT max(id) FROM visits WHERE file = number AND edit = last_edit)""",
            (json.dumps(numbers),),
        )
        return [*map(File._make, rows)]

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

    def findings_of(self, session: str, numbers: Iterable[int]) -> list[int]:
        """Those of the numbers that are the session's."""
        sql = """SELECT findings.id FROM json_each(?) JOIN findings ON findings.id = value
                 JOIN turns ON prompt = turn WHERE session = ?"""
        return [number for (number,) in self._db.execute(sql, (json.dumps(list(numbers)), session))]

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
    bring_up_to_date(ctx, FILE.path(ctx), FILE.reached, lambda db, store, deadline: _advance(db, ctx), seconds)


def _advance(db: sqlite3.Connection, ctx: Context) -> int:
    from core.recall import indexing  # a hook that only asks has no use for it

    if not (after := FILE.reached(db, ctx.store)):
        make_anew(db, indexing.SCHEMA)
        db.execute(f"PRAGMA user_version = {FILE.format}")
    return indexing.add_batch(db, ctx, after)
