"""Bringing up to date all that is derived from the log: the digests and the indexes."""

import os
import time
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial

from core.config import Home, load_settings
from core.errors import BusyError, ThreadError
from core.files import names_in, remove, touch_private
from core.memory import digests
from core.memory.context import Context
from core.project import Project
from core.recall.standing import index as standing
from core.recall.team import index as team
from core.recall.traps import index as traps

_ANNOUNCED = ("background", "deriving")
_AWAITED_SECONDS = 4  # from the end of an import


def for_findings(ctx: Context, seconds: float | None = None, *, in_haste: bool = False) -> None:
    """Each of these gets half of `seconds`; seldom is more than one of them behind."""
    _await_announced_work(ctx.home)
    digests.refresh(ctx, float("inf") if seconds is None else seconds / 2)
    for update in (partial(standing.update, in_haste=in_haste), team.update, traps.update):
        _run(update, ctx, seconds)


def for_recall(ctx: Context, seconds: float | None = None) -> None:
    from core.recall import index  # not at the top: a session's start has no use for it

    for_findings(ctx, seconds)
    _run(index.update, ctx, seconds)


def _run(update: Callable[[Context, float | None], None], ctx: Context, seconds: float | None) -> None:
    if ctx.store.writable:
        with suppress(BusyError):  # another process is already building it
            update(ctx, seconds and seconds / 2)


def everything(ctx: Context) -> None:
    from core.search.indexing import update_index  # not at the top: a session's start has no use for it

    for_recall(ctx)
    with suppress(BusyError):
        update_index(ctx)


def run_apart(step: Callable[[Context], object], home: Home, project: Project) -> None:
    """In an import's helper. Whatever it fails to make is made later, by whoever needs it."""
    with suppress(ThreadError), closing(Context(home, load_settings(home), project, None)) as ctx:
        ctx.patience = ctx.patience._replace(durable=False)
        step(ctx)


def announce_work(home: Home) -> Callable[[], None]:
    """Until the function that it returns is called, in any process, a session's start waits for that work."""
    with suppress(OSError):
        touch_private(path := home.path(*_ANNOUNCED, os.urandom(4).hex()))
    return partial(remove, path)


def _await_announced_work(home: Home) -> None:
    for name in names_in(folder := home.path(*_ANNOUNCED)):
        with suppress(OSError):  # which ends the wait, when the file is gone
            while abs(time.time() - os.path.getmtime(path := os.path.join(folder, name))) < _AWAITED_SECONDS:
                time.sleep(0.02)
            remove(path)
