"""Reading index-traps.db. It is made from shared events alone, and can be deleted at any time.

The hook before every shell call reads it, so this file loads nothing that learns.
"""

from core.memory.context import Context
from core.recall.answers import answered
from core.recall.traps.trap import Trap, trap_from
from core.search.index_file import IndexFile

FILE = IndexFile("index-traps.db", 2)


def every_trap(ctx: Context, least_times: int = 0) -> list[Trap]:
    return [*map(trap_from, FILE.read(ctx, "SELECT trap FROM traps WHERE times >= ? ORDER BY rowid", least_times))]


def listed(ctx: Context, least_times: int = 0) -> list[Trap]:
    """The worst first, without those that the user has confirmed or silenced."""
    traps = every_trap(ctx, least_times)
    settled = answered(ctx.store) if traps else set()
    return [trap for trap in traps if trap.key not in settled]


def stopping(ctx: Context) -> list[Trap]:
    threshold = ctx.settings.enforcement_threshold
    return [trap for trap in listed(ctx, threshold) if trap.stops(threshold)]
