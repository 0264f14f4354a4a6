"""Writing recall's index, a batch of events at a time."""

import sqlite3
from functools import cache
from heapq import merge
from operator import attrgetter

from core.memory.context import Context
from core.memory.digesting.files import paths_of
from core.recall import score, sent
from core.recall.block import OF_A_ROUTINE
from core.recall.names import definition_term, identifiers_in, names_in, routine_of, term_for
from core.recall.visits import ACTIONS, Trail
from core.store.changes import changes_in
from core.store.events import ASSISTANT_MESSAGE, FACT, TOOL_CALL, TOOL_RESULT, USER_MESSAGE, Event, last_event_id
from core.store.lookup import log_stamp
from core.store.queries import MAIN_AGENT, Events
from core.store.records import DECISION, Records
from core.text.common_words import GRAMMAR
from core.text.own_output import without_own_output
from core.text.phrases import command_line
from core.text.tokens import index_text
from core.text.toolcalls import action_of, describe_arguments, touched_paths
from core.text.words import TOKENIZER, is_cjk

_WORDED = ("piece", "finding", "decision", "path", "said", "code")
_WORDS = """CREATE VIRTUAL TABLE {0}_words USING fts5(text, content='', columnsize=0, detail=none, tokenize='{1}');
CREATE VIRTUAL TABLE {0}_holders USING fts5vocab({0}_words, instance);
"""
# A turn is named by the prompt that began it. It is indexed in as many pieces as it was read in.
SCHEMA = f"""{"".join(_WORDS.format(kind, TOKENIZER) for kind in _WORDED)}
CREATE TABLE pieces (id INTEGER PRIMARY KEY, turn INTEGER NOT NULL);
CREATE TABLE turns (prompt INTEGER PRIMARY KEY, session TEXT NOT NULL, size INTEGER NOT NULL, last TEXT NOT NULL,
                    routine INTEGER NOT NULL, previous INTEGER NOT NULL);
CREATE INDEX turns_by_routine ON turns (routine, last);
CREATE INDEX turns_by_previous ON turns (previous);
CREATE TABLE sessions (id TEXT PRIMARY KEY, turn INTEGER NOT NULL);
CREATE TABLE findings (id INTEGER PRIMARY KEY, turn, event, start, end, cues, size);
CREATE INDEX findings_by_turn ON findings (turn);
CREATE TABLE files (id INTEGER PRIMARY KEY, path TEXT NOT NULL UNIQUE, is_gone INTEGER NOT NULL);
CREATE TABLE visits (id INTEGER PRIMARY KEY, file, turn, session, is_first, is_sought, is_found, missed, call, edit);
CREATE INDEX visits_by_file ON visits (file, session);
CREATE INDEX visits_by_turn ON visits (turn);
CREATE TABLE diagnoses (error TEXT, finding INTEGER, errors INTEGER, PRIMARY KEY (error, finding)) WITHOUT ROWID;
CREATE TABLE failures (key TEXT NOT NULL, result INTEGER NOT NULL, PRIMARY KEY (key, result)) WITHOUT ROWID;
CREATE TABLE progress (last INTEGER NOT NULL, stamp TEXT NOT NULL);
INSERT INTO progress VALUES (0, '')"""
_BATCH_EVENTS = 4000
_TEXT_CHARS = 8000  # of one message or edit
_NAMED_FACTS = ("branch", "pull_request", "title", "user_title")


def add_batch(db: sqlite3.Connection, ctx: Context, after: int) -> int:
    """Returns the last id that it looked at."""
    store = ctx.store
    last = min(last_event_id(store), after + _BATCH_EVENTS)
    stamp = log_stamp(store, last)  # taken first, so that an erasure while we read leaves the index out of date
    events = Events(store, None).where(after=after, before=last + 1)
    _add_turns(db, ctx, events)
    _add_decisions(db, events)
    _add_failures(db, events)
    db.execute("UPDATE progress SET last = ?, stamp = ?", (last, stamp))
    return last


class _Piece:
    def __init__(self, session: str, turn: int, previous: int, routine: int, trail: Trail) -> None:
        self.session = session
        self.turn = turn
        self.previous = previous  # the session's turn before this one
        self.routine = routine
        self.trail = trail
        self.last = ""
        self.prose: list[str] = []
        self.terms: list[str] = []


def _add_turns(db: sqlite3.Connection, ctx: Context, events: Events) -> None:
    said = events.where(agent=MAIN_AGENT, kinds=(USER_MESSAGE, ASSISTANT_MESSAGE), searchable=True)
    tools = [tool for tool in events.tools() if action_of(tool) in (*ACTIONS, "plan")]
    done = events.where(kinds=[TOOL_CALL, TOOL_RESULT], tools=tools, searchable=True)
    log = Events(events.store, None)
    naming = cache(lambda session: cache(paths_of(ctx, log, session)))
    pieces: list[_Piece] = []
    current: dict[str, _Piece] = {}
    for event in merge(said, done, events.where(kinds=[FACT]), key=attrgetter("id")):
        if event.is_rewound or (event.kind == USER_MESSAGE and command_line(event.body)):
            continue
        piece = current.get(event.session)
        begins_turn = event.kind == USER_MESSAGE and event.via not in ("answer", "choice")
        if piece is None or begins_turn:
            last_turn = piece.turn if piece else _open_turn(db, event.session)
            turn, previous = (event.id, last_turn) if begins_turn else (last_turn, 0)
            asked = prompt.body if (prompt := event if begins_turn else log.get(turn)) else ""
            begun = _Piece(event.session, turn, previous, routine_of(asked), Trail(asked, naming(event.session)))
            if piece and not piece.turn:  # what was noted before the first prompt belongs to it
                begun.prose = piece.prose
            pieces.append(piece := begun)
            current[event.session] = piece
        _take(piece, event)
        piece.trail.take(event)
        if piece.turn and event.kind in (USER_MESSAGE, ASSISTANT_MESSAGE):
            _add_findings(db, log, piece.turn, event)
    told = cache(lambda session: _told_for_routines(ctx, session))
    for piece in pieces:
        if piece.turn and piece.prose:
            _insert(db, piece)
        if piece.turn and (piece.trail.visits or piece.trail.missing):
            _add_visits(db, piece, told(piece.session))


def _told_for_routines(ctx: Context, session: str) -> str:
    return "".join(one.text.partition(OF_A_ROUTINE)[2] for one in sent.to_session(ctx, session))


def _open_turn(db: sqlite3.Connection, session: str) -> int:
    row = db.execute("SELECT turn FROM sessions WHERE id = ?", (session,)).fetchone()
    return row[0] if row else 0


def _take(piece: _Piece, event: Event) -> None:
    if event.kind == FACT:
        if event.meta.get("name") in _NAMED_FACTS and "about" not in event.meta:
            piece.prose.append(event.body)
        return
    piece.last = max(piece.last, event.ts)
    if event.kind in (USER_MESSAGE, ASSISTANT_MESSAGE):
        piece.prose.append(without_own_output(event.body[:_TEXT_CHARS]))
    elif event.kind == TOOL_CALL and action_of(event.tool) == "plan":
        piece.prose.append(describe_arguments(event.input)[:_TEXT_CHARS])
    elif event.kind == TOOL_CALL and action_of(event.tool) == "write":
        paths = [path.replace("\\", "/").split("/") for path in touched_paths(event.tool or "", event.input)]
        piece.prose += ["/".join(parts[-2:]) for parts in paths]
        piece.terms += [term_for(parts[-1].lower()) for parts in paths]


def _add_findings(db: sqlite3.Connection, log: Events, turn: int, event: Event) -> None:
    # Most batches at a session's start hold no message.
    from core.recall.diagnoses import errors_explained
    from core.recall.findings import findings_in

    for start, end, cues in findings_in(event):
        text = event.body[start:end]
        words = set(text.lower().split()) - GRAMMAR
        size = len(words) + (0 if text.isascii() else sum(map(is_cjk, text)) // 3)
        sql = "INSERT INTO findings VALUES (NULL, ?, ?, ?, ?, ?, ?)"
        number = db.execute(sql, (turn, event.id, start, end, cues, size)).lastrowid
        _add_words(db, "finding", number, index_text(text), *map(term_for, names_in(text)))
        if cues & (score.CAUSE | score.OLDER) and not cues & score.USER:
            keys = errors_explained(log, turn, event, text, cues)
            db.executemany("INSERT INTO diagnoses VALUES (?, ?, ?)", [(key, number, len(keys)) for key in keys])


def _add_words(db: sqlite3.Connection, kind: str, number: int | None, words: bytes, *terms: str) -> None:
    text = b" ".join([words, *map(str.encode, terms)])
    db.execute(f"INSERT INTO {kind}_words (rowid, text) VALUES (?, CAST(? AS TEXT))", (number, text))


def _insert(db: sqlite3.Connection, piece: _Piece) -> None:
    prose = "\n".join(piece.prose)
    words = set(index_text(prose).lower().split())
    names = names_in(prose).union(*(visit.names for visit in piece.trail.visits.values() if visit.edit))
    number = db.execute("INSERT INTO pieces (turn) VALUES (?)", (piece.turn,)).lastrowid
    _add_words(db, "piece", number, b" ".join(words), *map(term_for, names), *piece.terms)
    db.execute(
        """INSERT INTO turns VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (prompt) DO UPDATE
           SET size = size + excluded.size, last = max(last, excluded.last)""",
        (piece.turn, piece.session, len(words) + len(names), piece.last, piece.routine, piece.previous),
    )
    db.execute("REPLACE INTO sessions VALUES (?, ?)", (piece.session, piece.turn))


def _add_visits(db: sqlite3.Connection, piece: _Piece, told: str) -> None:
    """A file that the session was `told` of counts as found, or else a note that works would soon cease."""
    for path, visit in piece.trail.visits.items():
        if known := db.execute("SELECT id FROM files WHERE path = ?", (path,)).fetchone():
            db.execute("UPDATE files SET is_gone = 0 WHERE id = ? AND is_gone", known)
            (file,) = known
        else:
            file = db.execute("INSERT INTO files VALUES (NULL, ?, 0)", (path,)).lastrowid
            ending = "/".join(path.split("/")[-2:])
            words, name = ending.rpartition(".")[0] or ending, ending.rpartition("/")[2].lower()
            _add_words(db, "path", file, index_text(words), term_for(name), term_for(name.rpartition(".")[0]))
        sql = "SELECT 1 FROM visits WHERE file = ? AND session = ?"
        is_first = not db.execute(sql, (file, piece.session)).fetchone()
        is_found = is_first and (visit.is_found or f"- {path} (" in told)
        row = (file, piece.turn, piece.session, is_first, is_first and visit.is_sought, is_found, visit.missed)
        sql = "INSERT INTO visits VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
        number = db.execute(sql, (*row, visit.call, visit.edit)).lastrowid
        if said := "\n".join(visit.said):
            _add_words(db, "said", number, index_text(said), *map(term_for, identifiers_in(said)))
        if visit.names:
            defined = {name.lower() for name in visit.written | visit.defined}
            terms = (*map(term_for, visit.names | defined), *map(definition_term, defined))
            _add_words(db, "code", number, index_text(" ".join(visit.written)), *terms)
    db.executemany("UPDATE files SET is_gone = 1 WHERE path = ?", zip(piece.trail.missing))


def _add_decisions(db: sqlite3.Connection, events: Events) -> None:
    """By number. The shared events of a decision begin with one in which it is recorded, or else shared."""
    shared = Records(events.store, None)
    for change in changes_in(events):
        is_new = change.kind == DECISION and change.action in ("recorded", "shared")
        if is_new and (decision := shared.get(DECISION, change.number)):
            terms = map(term_for, names_in(decision.text))
            _add_words(db, "decision", decision.number, index_text(decision.text), *terms)


def _add_failures(db: sqlite3.Connection, events: Events) -> None:
    log = Events(events.store, None)
    for result in events.where(kinds=[TOOL_RESULT], error=True, searchable=True):
        from core.recall.errors import keys_of  # most batches hold no failure

        if call := log.call_of(result):
            rows = [(key, result.id) for key in keys_of(call, result)]
            db.executemany("INSERT OR IGNORE INTO failures VALUES (?, ?)", rows)
