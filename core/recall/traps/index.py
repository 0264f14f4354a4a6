"""Reading index-traps.db. It is made from shared events alone, and can be deleted at any time.

The hook before every shell call reads it, so this file loads nothing that learns.
"""

import json
import os
import sqlite3
from contextlib import closing
from typing import Any

from core.memory.context import Context
from core.recall.traps.trap import Trap, trap_from
from core.search.index_file import is_damage
from core.store.database import Store, connect_read_only
from core.store.lookup import log_stamp

FORMAT = 1


def path_of(ctx: Context) -> str:
    return os.path.join(ctx.project.folder, "index-traps.db")


def reached(db: sqlite3.Connection, store: Store) -> int:
    if db.execute("PRAGMA user_version").fetchone()[0] != FORMAT:
        return 0
    last, stamp = db.execute("SELECT last, stamp FROM progress").fetchone()
    return int(last) if stamp == log_stamp(store, last) else 0


def listed(ctx: Context) -> list[Trap]:
    """The worst first."""
    return [*map(trap_from, read(ctx, "SELECT trap FROM traps ORDER BY rowid"))]


def stopping(ctx: Context) -> list[Trap]:
    threshold = ctx.settings.enforcement_threshold
    often = map(trap_from, read(ctx, "SELECT trap FROM traps WHERE times >= ? ORDER BY rowid", threshold))
    return [trap for trap in often if trap.stops(threshold)]


def read(ctx: Context, sql: str, *values: object) -> list[Any]:
    """One column of JSON. Empty while the file is missing, damaged or from before an erasure."""
    if not os.path.exists(path := path_of(ctx)):
        return []
    with closing(connect_read_only(path)) as db:
        try:
            db.execute("BEGIN")
            return [json.loads(row) for (row,) in db.execute(sql, values)] if reached(db, ctx.store) else []
        except sqlite3.DatabaseError as error:
            if not is_damage(error):
                raise
            return []
