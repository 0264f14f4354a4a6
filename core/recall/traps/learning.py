"""Bringing index-traps.db up to date: how often each part of a command worked, each failure, and the traps."""

import json
import sqlite3
from collections.abc import Iterator

from core.memory import calls
from core.recall import remedies
from core.recall.remedies import Step
from core.recall.traps.counting import Worked, traps_among
from core.recall.traps.mishaps import hidden_error, key_of, mishap_from, mishap_of
from core.search.index_file import make_anew
from core.store.database import Store
from core.store.events import TOOL_CALL, TOOL_RESULT, Event, last_event_id, to_json
from core.store.lookup import last_indexable_id, log_stamp
from core.store.queries import Events
from core.text.toolcalls import action_of

_SCHEMA = """
CREATE TABLE worked (part INTEGER PRIMARY KEY, times INTEGER NOT NULL, first TEXT NOT NULL, last TEXT NOT NULL);
CREATE TABLE mishaps (result INTEGER PRIMARY KEY, ts TEXT NOT NULL, error TEXT NOT NULL, mishap TEXT NOT NULL);
CREATE INDEX mishaps_by_error ON mishaps (error);
CREATE INDEX mishaps_by_time ON mishaps (ts);
CREATE TABLE awaited (session TEXT NOT NULL, result INTEGER NOT NULL, PRIMARY KEY (session, result)) WITHOUT ROWID;
CREATE TABLE sessions (id TEXT PRIMARY KEY, began TEXT NOT NULL);
CREATE TABLE traps (times INTEGER NOT NULL, trap TEXT NOT NULL);
CREATE TABLE progress (last INTEGER NOT NULL, stamp TEXT NOT NULL, has_news INTEGER NOT NULL);
INSERT INTO progress VALUES (0, '', 0)
"""
_BATCH_EVENTS = 4000
MISHAPS_WEIGHED = 1000  # the latest, so that a turn's end costs the same after years


def add_batch(db: sqlite3.Connection, store: Store, after: int) -> int:
    """From an empty index if `after` is 0. Returns the last id that it looked at."""
    if not after:
        make_anew(db, _SCHEMA)
    last = min(last_event_id(store), after + _BATCH_EVENTS)
    is_whole = last >= last_indexable_id(store)
    stamp = log_stamp(store, last)  # taken first, so that an erasure while we read leaves the index out of date
    log = Events(store, None)
    steps = list(_shell_steps(log, log.where(after=after, before=last + 1, searchable=True)))
    _count(db, steps)
    for session in {step.result.session for step in steps}:
        _read_failures(db, log, session)
    has_news = bool(steps) or db.execute("SELECT has_news FROM progress").fetchone()[0]
    if has_news and is_whole:  # until then, the success that retires a trap may be unread
        _find_traps(db)
    db.execute("UPDATE progress SET last = ?, stamp = ?, has_news = ?", (last, stamp, has_news and not is_whole))
    return last


def _shell_steps(log: Events, events: Events) -> Iterator[Step]:
    shells = [tool for tool in events.tools() if action_of(tool) == "shell"]
    asked: dict[tuple[str, str | None, str | None], Event] = {}
    for event in events.where(kinds=(TOOL_CALL, TOOL_RESULT), tools=shells):
        key = (event.session, event.agent, event.call)
        if event.kind == TOOL_CALL:
            asked[key] = event
        elif not calls.is_unfinished(event) and (call := asked.get(key) or log.call_of(event)):
            yield Step(call, event)


def count_successes(worked: dict[int, Worked], step: Step) -> bool:
    """Counts each part of a call that worked. False if it failed."""
    call, result = step
    commands = remedies.commands_of(call)
    if result.error or hidden_error(commands, result.body):
        return False
    if "2>/dev/null" in (calls.command_of(call) or "") and any(one.is_aside for one in commands):
        return True  # neither its exit code nor its complaint could be seen
    for key in {key_of(part) for command in commands for part in command.parts}:
        times, first, last = worked.get(key) or (0, result.ts, result.ts)
        worked[key] = Worked(times + 1, min(first, result.ts), max(last, result.ts))
    return True


def _count(db: sqlite3.Connection, steps: list[Step]) -> None:
    worked: dict[int, Worked] = {}
    failed = [(step.result.session, step.result.id) for step in steps if not count_successes(worked, step)]
    db.executemany("INSERT OR IGNORE INTO awaited VALUES (?, ?)", failed)
    db.executemany(
        """INSERT INTO worked VALUES (?, ?, ?, ?) ON CONFLICT (part) DO UPDATE
           SET times = times + excluded.times, first = min(first, excluded.first), last = max(last, excluded.last)""",
        [(key, *record) for key, record in sorted(worked.items())],
    )
    began = {result.session: result.ts for _, result in reversed(steps)}
    db.executemany("INSERT OR IGNORE INTO sessions VALUES (?, ?)", began.items())


def _read_failures(db: sqlite3.Connection, log: Events, session: str) -> None:
    """A failure is read again as its session goes on, until no later call could be its way out."""
    ids = [number for (number,) in db.execute("SELECT result FROM awaited WHERE session = ?", (session,))]
    for result in list(log.where(ids=ids)):
        mishap, is_settled = None, True
        if call := log.call_of(result):
            following, is_settled = remedies.steps_after(log, call)
            mishap = mishap_of(Step(call, result), following)
        if mishap:
            row = (result.id, result.ts, mishap.error, to_json(mishap))
            db.execute("INSERT OR REPLACE INTO mishaps VALUES (?, ?, ?, ?)", row)
        if is_settled or (mishap and mishap.way_out and mishap.way_out.is_sure):
            db.execute("DELETE FROM awaited WHERE session = ? AND result = ?", (session, result.id))


def _find_traps(db: sqlite3.Connection) -> None:
    def worked(key: int) -> Worked:
        return Worked(*db.execute("SELECT times, first, last FROM worked WHERE part = ?", (key,)).fetchone() or ())

    rows = db.execute("SELECT mishap FROM mishaps ORDER BY ts DESC, result DESC LIMIT ?", (MISHAPS_WEIGHED,))
    mishaps = [mishap_from(json.loads(row)) for (row,) in rows][::-1]
    starts = [began for (began,) in db.execute("SELECT began FROM sessions ORDER BY began")]
    db.execute("DELETE FROM traps")
    found = traps_among(mishaps, worked, starts)
    db.executemany("INSERT INTO traps VALUES (?, ?)", [(trap.times, to_json(trap)) for trap in found])
