"""Bringing up to date all that is derived from the log: the digests and the indexes."""

from contextlib import suppress

from core.errors import BusyError
from core.memory import digests
from core.memory.context import Context
from core.recall import index
from core.recall.standing import index as standing
from core.recall.team import index as team
from core.recall.traps import index as traps

_OF_RECALL = (standing.update, team.update, traps.update, index.update)


def for_recall(ctx: Context, seconds: float | None = None) -> None:
    """Each of these gets half of `seconds`; seldom is more than one of them behind."""
    digests.refresh(ctx, float("inf") if seconds is None else seconds / 2)
    for update in _OF_RECALL if ctx.store.writable else ():
        with suppress(BusyError):  # another process is already building it
            update(ctx, seconds and seconds / 2)


def everything(ctx: Context) -> None:
    from core.search.indexing import update_index  # not at the top: a session's start has no use for it

    for_recall(ctx)
    with suppress(BusyError):
        update_index(ctx)
