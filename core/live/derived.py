"""Bringing up to date all that is derived from the log: the digests and the two indexes."""

from contextlib import suppress

from core.errors import BusyError
from core.memory import digests
from core.memory.context import Context
from core.recall import index
from core.recall.traps import learning as traps
from core.search.indexing import update_index


def for_recall(ctx: Context, seconds: float | None = None) -> None:
    """`seconds` is shared between the digests and recall's index."""
    digests.refresh(ctx, float("inf") if seconds is None else seconds / 2)
    if ctx.store.writable:
        with suppress(BusyError):  # another process is already building it
            index.update(ctx, seconds and seconds / 2)
        with suppress(BusyError):
            traps.update(ctx, seconds and seconds / 2)


def everything(ctx: Context, seconds: float | None = None) -> None:
    for_recall(ctx, seconds and seconds / 3)
    with suppress(BusyError):
        update_index(ctx, seconds=seconds and seconds * 2 / 3)


def indexes(ctx: Context) -> None:
    """Update the indexes. This only reads the log, so another process may write to it meanwhile."""
    update_index(ctx)
    index.update(ctx)
    traps.update(ctx)
