"""index-standing.db: the typed sentences of shared messages, and which of them stand. It can be deleted at any time."""

import json
import sqlite3
from functools import partial

from core.memory.context import Context
from core.recall.standing.lines import FILE, Line
from core.search.index_file import bring_up_to_date, make_anew
from core.store import picks
from core.store.database import Store
from core.store.events import USER_MESSAGE, last_event_id
from core.store.lookup import log_stamp
from core.store.queries import MAIN_AGENT, Events

_SCHEMA = f"""
CREATE TABLE sayings (
    event INTEGER NOT NULL, start INTEGER NOT NULL, end INTEGER NOT NULL, session TEXT NOT NULL, ts TEXT NOT NULL,
    key TEXT NOT NULL, message TEXT NOT NULL, whole TEXT NOT NULL, wording REAL NOT NULL, share REAL NOT NULL,
    bulk REAL NOT NULL, may_be_quoted INTEGER NOT NULL, is_plain INTEGER NOT NULL, terms TEXT NOT NULL,
    distinctive TEXT NOT NULL, refused TEXT NOT NULL, triggers TEXT NOT NULL
);
CREATE INDEX sayings_by_time ON sayings (ts);
CREATE INDEX sayings_by_wording ON sayings (wording);
CREATE TABLE progress (last INTEGER NOT NULL, stamp TEXT NOT NULL, picks TEXT NOT NULL, lines TEXT NOT NULL);
INSERT INTO progress VALUES (0, '', '', '[]');
PRAGMA user_version = {FILE.format}
"""
_BATCH_EVENTS, _FEW_MESSAGES = 50_000, 3
_PUT_OFF = "+"  # after the stamp of the picks, it leaves the index out of date
# The ranking reads the latest sentences and the best worded of all time, so its cost does not grow with the years.
_LATEST, _BEST_WORDED = 4000, 1000


def update(ctx: Context, seconds: float | None = None, *, in_haste: bool = False) -> None:
    """In haste, a few new messages that hold no wish wait for the next update to be counted."""
    bring_up_to_date(ctx, FILE.path(ctx), _reached_with_picks, partial(_advance, in_haste=in_haste), seconds)


def _reached_with_picks(db: sqlite3.Connection, store: Store) -> int:
    last = FILE.reached(db, store)
    return last if last and db.execute("SELECT picks FROM progress").fetchone()[0] == picks.stamp(store) else 0


def _advance(db: sqlite3.Connection, store: Store, deadline: float | None, *, in_haste: bool) -> int:
    if not (after := FILE.reached(db, store)):
        make_anew(db, _SCHEMA)
    last = min(last_event_id(store), after + _BATCH_EVENTS)
    # Taken first, so that an erasure or a pick while we read leaves the index out of date.
    stamp, picks_stamp = log_stamp(store, last), picks.stamp(store)
    shared = Events(store, None).where(after=after, before=last + 1, agent=MAIN_AGENT, searchable=True)
    (ranked_with,) = db.execute("SELECT picks FROM progress").fetchone()
    may_wait = in_haste and ranked_with.removesuffix(_PUT_OFF) == picks_stamp
    if messages := list(shared.where(kinds=[USER_MESSAGE])):
        from core.recall.standing.sayings import Saying, sayings_in

        sayings = sayings_in(messages)
        db.executemany(f"INSERT INTO sayings VALUES ({', '.join('?' * len(Saying._fields))})", sayings)
        may_wait = may_wait and len(messages) <= _FEW_MESSAGES and all(one.wording <= 0 for one in sayings)
    if messages or ranked_with != picks_stamp:
        if may_wait:
            picks_stamp += _PUT_OFF
        else:
            db.execute("UPDATE progress SET lines = ?", (json.dumps(_chosen(db, store)),))
    db.execute("UPDATE progress SET last = ?, stamp = ?, picks = ?", (last, stamp, picks_stamp))
    return last


def _chosen(db: sqlite3.Connection, store: Store) -> list[Line]:
    from core.recall.standing.choosing import choose
    from core.recall.standing.sayings import Saying

    rows = db.execute(
        f"""SELECT * FROM sayings WHERE rowid IN (SELECT rowid FROM sayings ORDER BY ts DESC LIMIT {_LATEST})
            OR rowid IN (SELECT rowid FROM sayings ORDER BY wording DESC LIMIT {_BEST_WORDED})
            ORDER BY ts, session, start"""
    )
    return choose([*map(Saying._make, rows)], picks.shared(store), picks.read_messages(store))
