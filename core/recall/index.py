"""index-recall.db: what each turn was about, and which calls failed. It is small enough to ask from a hook.

It is made from shared events alone, holds no text, and can be deleted at any time.
"""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from heapq import merge
from operator import attrgetter
from typing import NamedTuple

from core.memory.context import Context
from core.recall.names import identifiers_in, names_in, term_for
from core.search.index_file import bring_up_to_date, is_damage
from core.store.changes import changes_in
from core.store.database import Store, connect_read_only
from core.store.events import ASSISTANT_MESSAGE, FACT, TOOL_CALL, TOOL_RESULT, USER_MESSAGE, Event, last_event_id
from core.store.lookup import log_stamp
from core.store.queries import MAIN_AGENT, Events
from core.store.records import DECISION, Records
from core.text.own_output import without_own_output
from core.text.phrases import command_line
from core.text.tokens import index_text
from core.text.toolcalls import action_of, describe_arguments, touched_paths
from core.text.words import TOKENIZER

INDEX_FILE = "index-recall.db"
_FORMAT = 1
# A turn is named by the prompt that began it. It is indexed in as many pieces as it was read in.
_SCHEMA = f"""
CREATE VIRTUAL TABLE words USING fts5(text, content='', columnsize=0, detail=none, tokenize='{TOKENIZER}');
CREATE VIRTUAL TABLE holders USING fts5vocab(words, instance);
CREATE VIRTUAL TABLE decisions USING fts5(text, content='', columnsize=0, detail=none, tokenize='{TOKENIZER}');
CREATE VIRTUAL TABLE decision_holders USING fts5vocab(decisions, instance);
CREATE TABLE pieces (id INTEGER PRIMARY KEY, turn INTEGER NOT NULL);
CREATE TABLE turns (prompt INTEGER PRIMARY KEY, session TEXT NOT NULL, size INTEGER NOT NULL);
CREATE TABLE sessions (id TEXT PRIMARY KEY, turn INTEGER NOT NULL, size INTEGER NOT NULL, last TEXT NOT NULL);
CREATE INDEX sessions_by_time ON sessions (last);
CREATE TABLE failures (key TEXT NOT NULL, result INTEGER NOT NULL, PRIMARY KEY (key, result)) WITHOUT ROWID;
CREATE TABLE progress (last INTEGER NOT NULL, stamp TEXT NOT NULL);
INSERT INTO progress VALUES (0, '');
PRAGMA user_version = {_FORMAT}
"""
_TABLES = ("holders", "words", "decision_holders", "decisions", "pieces", "turns", "sessions", "failures", "progress")
_BATCH_EVENTS = 4000
_TEXT_CHARS = 8000  # of one message or edit
_NAMED_FACTS = ("branch", "pull_request", "title", "user_title")


class Turn(NamedTuple):
    prompt: int
    session: str
    size: int  # in distinct words


class RecallIndex:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def session_count(self, but: str) -> int:
        count: int = self._db.execute("SELECT count(*) FROM sessions WHERE id != ?", (but,)).fetchone()[0]
        return count

    def turns_holding(self, terms: Iterable[str], most: int) -> dict[str, set[Turn]]:
        """A term that more than `most` turns hold tells nothing, and is left out."""
        pieces = self._holders("holders", terms, most)
        rows = self._db.execute(
            """SELECT pieces.id, prompt, session, size FROM json_each(?) JOIN pieces ON pieces.id = value
               JOIN turns ON prompt = turn""",
            (json.dumps(list(set().union(*pieces.values()))),),
        )
        turn_of = {piece: Turn(*turn) for piece, *turn in rows}
        return {term: {turn_of[piece] for piece in held} for term, held in pieces.items()}

    def decisions_holding(self, terms: Iterable[str], most: int) -> dict[str, list[int]]:
        return self._holders("decision_holders", terms, most)

    def _holders(self, table: str, terms: Iterable[str], most: int) -> dict[str, list[int]]:
        # One long string crosses into Python far faster than many rows.
        sql = f"SELECT count(*), group_concat(doc) FROM (SELECT doc FROM {table} WHERE term = ? LIMIT {most + 1})"
        found = {term: self._db.execute(sql, (term,)).fetchone() for term in terms}
        return {term: json.loads(f"[{held or ''}]") for term, (count, held) in found.items() if count <= most}

    def sessions_by_time(self) -> list[tuple[str, int, str]]:
        """Id, size and last time, the latest first."""
        return self._db.execute("SELECT id, size, last FROM sessions ORDER BY last DESC").fetchall()

    def failures(self, keys: Iterable[str], most: int) -> list[int]:
        """The failed results under any of these keys, the latest first."""
        sql = """SELECT DISTINCT result FROM failures WHERE key IN (SELECT value FROM json_each(?))
                 ORDER BY result DESC LIMIT ?"""
        return [result for (result,) in self._db.execute(sql, (json.dumps(list(keys)), most))]


@contextmanager
def opened(ctx: Context) -> Iterator[RecallIndex | None]:
    """None where it is missing, damaged or from before an erasure. Recall is silent until it has been made anew."""
    if not os.path.exists(path := _path(ctx)):
        yield None
        return
    with closing(connect_read_only(path)) as db:
        try:
            db.execute("BEGIN")
            is_usable = _reached(db, ctx.store) > 0
        except sqlite3.DatabaseError as error:
            if not is_damage(error):
                raise
            is_usable = False
        yield RecallIndex(db) if is_usable else None


def update(ctx: Context, seconds: float | None = None) -> None:
    bring_up_to_date(ctx, _path(ctx), _reached, _advance, seconds)


def _path(ctx: Context) -> str:
    return os.path.join(ctx.project.folder, INDEX_FILE)


def _reached(db: sqlite3.Connection, store: Store) -> int:
    if db.execute("PRAGMA user_version").fetchone()[0] != _FORMAT:
        return 0
    last, stamp = db.execute("SELECT last, stamp FROM progress").fetchone()
    return int(last) if stamp == log_stamp(store, last) else 0


def _advance(db: sqlite3.Connection, store: Store, deadline: float | None) -> int:
    if not (after := _reached(db, store)):
        db.execute("PRAGMA secure_delete = ON")  # the old one may hold words that were forgotten
        for statement in (*(f"DROP TABLE IF EXISTS {table}" for table in _TABLES), *_SCHEMA.split(";\n")):
            db.execute(statement)
    last = min(last_event_id(store), after + _BATCH_EVENTS)
    stamp = log_stamp(store, last)  # taken first, so that an erasure while we read leaves the index out of date
    events = Events(store, None).where(after=after, before=last + 1)
    _add_turns(db, events)
    _add_decisions(db, events)
    _add_failures(db, events)
    db.execute("UPDATE progress SET last = ?, stamp = ?", (last, stamp))
    return last


class _Piece:
    def __init__(self, session: str, turn: int) -> None:
        self.session = session
        self.turn = turn
        self.last = ""
        self.prose: list[str] = []
        self.code: list[str] = []  # only its names count


def _add_turns(db: sqlite3.Connection, events: Events) -> None:
    said = events.where(agent=MAIN_AGENT, kinds=(USER_MESSAGE, ASSISTANT_MESSAGE), searchable=True)
    tools = [tool for tool in events.tools() if action_of(tool) in ("write", "plan")]
    done = events.where(kinds=[TOOL_CALL], tools=tools, searchable=True)
    pieces: list[_Piece] = []
    current: dict[str, _Piece] = {}
    for event in merge(said, done, events.where(kinds=[FACT]), key=attrgetter("id")):
        if event.is_rewound or (event.kind == USER_MESSAGE and command_line(event.body)):
            continue
        piece = current.get(event.session)
        begins_turn = event.kind == USER_MESSAGE and event.via not in ("answer", "choice")
        if piece is None or begins_turn:
            turn = event.id if begins_turn else _open_turn(db, event.session)
            begun = _Piece(event.session, turn)
            if piece and not piece.turn:  # what was noted before the first prompt belongs to it
                begun.prose, begun.code = piece.prose, piece.code
            pieces.append(piece := begun)
            current[event.session] = piece
        _take(piece, event)
    for piece in pieces:
        if piece.turn and (piece.prose or piece.code):
            _insert(db, piece)


def _open_turn(db: sqlite3.Connection, session: str) -> int:
    row = db.execute("SELECT turn FROM sessions WHERE id = ?", (session,)).fetchone()
    return row[0] if row else 0


def _take(piece: _Piece, event: Event) -> None:
    if event.kind == FACT:
        if event.meta.get("name") in _NAMED_FACTS and "about" not in event.meta:
            piece.prose.append(event.body)
        return
    piece.last = max(piece.last, event.ts)
    if event.kind != TOOL_CALL:
        piece.prose.append(without_own_output(event.body[:_TEXT_CHARS]))
    elif action_of(event.tool) == "plan":
        piece.prose.append(describe_arguments(event.input)[:_TEXT_CHARS])
    else:
        piece.prose += ["/".join(path.split("/")[-2:]) for path in touched_paths(event.tool or "", event.input)]
        piece.code.append(describe_arguments(event.input)[:_TEXT_CHARS])


def _insert(db: sqlite3.Connection, piece: _Piece) -> None:
    prose = "\n".join(piece.prose)
    words = set(index_text(prose).lower().split())
    names = names_in(prose) | identifiers_in("\n".join(piece.code))
    number = db.execute("INSERT INTO pieces (turn) VALUES (?)", (piece.turn,)).lastrowid
    text = b" ".join([*words, *(term_for(name).encode() for name in names)])
    db.execute("INSERT INTO words (rowid, text) VALUES (?, CAST(? AS TEXT))", (number, text))
    size = len(words) + len(names)
    db.execute(
        "INSERT INTO turns VALUES (?, ?, ?) ON CONFLICT (prompt) DO UPDATE SET size = size + excluded.size",
        (piece.turn, piece.session, size),
    )
    db.execute(
        """INSERT INTO sessions VALUES (?, ?, ?, ?) ON CONFLICT (id) DO UPDATE
           SET turn = excluded.turn, size = size + excluded.size, last = max(last, excluded.last)""",
        (piece.session, piece.turn, size, piece.last),
    )


def _add_decisions(db: sqlite3.Connection, events: Events) -> None:
    """By number. The shared events of a decision begin with one in which it is recorded, or else shared."""
    shared = Records(events.store, None)
    for change in changes_in(events):
        is_new = change.kind == DECISION and change.action in ("recorded", "shared")
        if is_new and (decision := shared.get(DECISION, change.number)):
            text = b" ".join(
                [index_text(decision.text), *(term_for(name).encode() for name in names_in(decision.text))]
            )
            db.execute("INSERT INTO decisions (rowid, text) VALUES (?, CAST(? AS TEXT))", (decision.number, text))


def _add_failures(db: sqlite3.Connection, events: Events) -> None:
    from core.recall.errors import keys_of  # a prompt hook has no use for it

    log = Events(events.store, None)
    for result in events.where(kinds=[TOOL_RESULT], error=True, searchable=True):
        if call := log.call_of(result):
            db.executemany(
                "INSERT OR IGNORE INTO failures VALUES (?, ?)", [(key, result.id) for key in keys_of(call, result)]
            )
