"""index-traps.db. It is made from shared events alone, and can be deleted at any time.

The hook before every shell call reads it, so this file loads nothing that learns.
"""

import json
import sqlite3
from typing import TYPE_CHECKING

from core.memory.context import Context
from core.recall.answers import answered
from core.recall.traps.trap import Trap, WayOut, trap_from
from core.search.index_file import IndexFile, bring_up_to_date
from core.store.database import Store

if TYPE_CHECKING:
    from core.recall.traps.mishaps import Mishap

FILE = IndexFile("index-traps.db", 5)
_MISHAPS_READ = 100


def every_trap(ctx: Context, least_times: int = 0) -> list[Trap]:
    return [*map(trap_from, FILE.read(ctx, "SELECT trap FROM traps WHERE times >= ? ORDER BY rowid", least_times))]


def listed(ctx: Context, least_times: int = 0) -> list[Trap]:
    """The worst first, without those that the user has confirmed or silenced."""
    traps = every_trap(ctx, least_times)
    settled = answered(ctx.store) if traps else set()
    return [_brought_here(ctx, trap) for trap in traps if trap.key not in settled]


def _brought_here(ctx: Context, trap: Trap) -> Trap:
    if not trap.way_out or not trap.way_out.commands[-1].startswith("cd "):
        return trap
    from core.recall.checkout import in_this_checkout

    return trap._replace(line=in_this_checkout(ctx, trap.line), way_out=way_out_here(ctx, trap.way_out))


def way_out_here(ctx: Context, way_out: WayOut) -> WayOut:
    from core.recall.checkout import in_this_checkout

    return way_out._replace(commands=[in_this_checkout(ctx, command) for command in way_out.commands])


def stopping(ctx: Context) -> list[Trap]:
    threshold = ctx.settings.enforcement_threshold
    return [trap for trap in listed(ctx, threshold) if trap.stops(threshold)]


def mishaps(ctx: Context, error: str, results: list[int] | None = None) -> "list[Mishap]":
    """The latest with this error or among these results, in time order."""
    from core.recall.traps.mishaps import mishap_from

    sql = """SELECT mishap FROM mishaps WHERE error = ? OR result IN (SELECT value FROM json_each(?))
             ORDER BY ts DESC LIMIT ?"""
    return [*map(mishap_from, FILE.read(ctx, sql, error, json.dumps(results or []), _MISHAPS_READ))][::-1]


def update(ctx: Context, seconds: float | None = None) -> None:
    bring_up_to_date(ctx, FILE.path(ctx), FILE.reached, _advance, seconds)


def _advance(db: sqlite3.Connection, store: Store, deadline: float | None) -> int:
    from core.recall.traps.learning import add_batch

    last = add_batch(db, store, FILE.reached(db, store))
    db.execute(f"PRAGMA user_version = {FILE.format}")
    return last
