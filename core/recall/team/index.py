"""Bringing index-team.db up to date. The files are read only when their stamps have changed."""

import json
import os
import sqlite3
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from core.cues import stamp_of
from core.git import repository_at
from core.hashing import hash_of
from core.memory.context import Context
from core.recall.standing import lines as standing
from core.recall.team.reminders import FILE, WISHES
from core.search.index_file import bring_up_to_date, make_anew
from core.store.database import Store
from core.store.events import last_event_id
from core.store.lookup import log_stamp

_SCHEMA = f"""
CREATE TABLE progress (
    last INTEGER NOT NULL, stamp TEXT NOT NULL, said TEXT NOT NULL, watched TEXT NOT NULL, told TEXT NOT NULL,
    count INTEGER NOT NULL, known TEXT NOT NULL
);
INSERT INTO progress VALUES (0, '', '', 'null', '{{"readers": {{}}, "reminders": []}}', 0, '{{}}');
PRAGMA user_version = {FILE.format}
"""


def update(ctx: Context, seconds: float | None = None) -> None:
    """After the standing words. With no limit of time it also looks for nested files that git does not yet track."""
    if not ctx.settings.team_files:
        return
    project = ctx.project  # all worktrees share the index, so it follows the main one
    checkout = project.root if os.path.exists(os.path.join(project.root, ".git")) else project.worktree

    def has_same_files(db: sqlite3.Connection) -> bool:
        watched = json.loads(db.execute("SELECT watched FROM progress").fetchone()[0])
        return seconds is not None and bool(watched) and watched == _stamps(checkout, watched["files"])

    def reached(db: sqlite3.Connection, store: Store) -> int:
        """Events matter only through what the user said in them."""
        if not (FILE.reached(db, store) and has_same_files(db)):
            return 0
        count, said = db.execute("SELECT count, said FROM progress").fetchone()
        return last_event_id(store) if not count or said == _what_was_said(ctx) else 0

    def advance(db: sqlite3.Connection, store: Store, deadline: float | None) -> int:
        if not FILE.reached(db, store):
            make_anew(db, _SCHEMA)
        last = last_event_id(store)
        db.execute(
            "UPDATE progress SET last = ?, stamp = ?, said = ?", (last, log_stamp(store, last), _what_was_said(ctx))
        )
        _compare(ctx, db, None if has_same_files(db) else checkout)
        return last

    bring_up_to_date(ctx, FILE.path(ctx), reached, advance, seconds)


def _what_was_said(ctx: Context) -> str:
    """It changes with the standing lines, and with each new sentence that may be a wish."""
    lines = sorted((line.key, line.last, len(line.repeats), line.triggers) for line in standing.every_line(ctx))
    return hash_of(json.dumps([lines, standing.FILE.read(ctx, f"SELECT json_array(count(*)) FROM {WISHES}")]))


def _stamps(checkout: str, paths: Iterable[str]) -> dict[str, Any]:
    files = {path: list(stamp_of(path)) for path in paths}
    return {"files": files, "tracked": _count_tracked(checkout)}


def _count_tracked(checkout: str) -> int:
    """From the header of git's index. It changes when a nested file is added."""
    if repository := repository_at(checkout):
        with suppress(OSError), open(os.path.join(repository.git_dir, "index"), "rb") as file:
            return int.from_bytes(file.read(12)[8:])
    return 0


def _compare(ctx: Context, db: sqlite3.Connection, checkout_to_read: str | None) -> None:
    from core.recall.team.repeats import Repeats

    repeats = Repeats(ctx, json.loads(db.execute("SELECT known FROM progress").fetchone()[0]))
    if checkout_to_read:
        from core.recall.team.files import Found

        found = Found(ctx, checkout_to_read)
        db.execute("UPDATE progress SET watched = ?", (json.dumps(_stamps(checkout_to_read, found.watched)),))
        repeats.read_files(found)
    told = repeats.told()
    values = (json.dumps(told), len(repeats.memory.statements), json.dumps(repeats.known))
    db.execute("UPDATE progress SET told = ?, count = ?, known = ?", values)
