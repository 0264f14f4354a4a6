"""Running an import's jobs. A large one has helpers: one reads ahead of the store, and two index behind it."""

import gc
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from core.errors import BusyError
from core.history.importer import Importer, Job
from core.history.line_source import LineSource
from core.history.lines import expected_bytes
from core.history.read_ahead import ReadAhead, helper, send
from core.history.source import Source
from core.memory import digests
from core.memory.context import Context
from core.recall.standing import index as standing

_HELPED_FROM_BYTES = 8 * 1024 * 1024
# Up to here, a search that comes before its index is finished can make up for the rest in a few seconds.
_UNAWAITED_UP_TO_BYTES = 128 * 1024 * 1024
_INDEX_EVERY_EVENTS = 8000


def run_jobs(importer: Importer, jobs: list[Job], progress: Callable[[int], None]) -> bool:
    """True if a helper is left to finish the search index."""
    unread: list[Source] = [job.source for job in jobs if isinstance(job.source, LineSource) and importer.is_new(job)]
    size = sum(expected_bytes(one.path, one.size) for one in unread)
    with ExitStack() as stack:
        follow, leaves_helper = progress, False
        if _cores() > 1 and size >= _HELPED_FROM_BYTES:
            may_leave = importer.ctx.settings.auto_import and size <= _UNAWAITED_UP_TO_BYTES
            with suppress(OSError):  # no process can be started
                follow = stack.enter_context(_helped(importer, unread, progress, leaves_helper=may_leave))
                leaves_helper = may_leave
        for job in jobs:
            importer.run(job, follow)
    return leaves_helper


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def _helped(
    importer: Importer, unread: list[Source], progress: Callable[[int], None], *, leaves_helper: bool
) -> Iterator[Callable[[int], None]]:
    tally, indexed = importer.tally, 0
    with (
        helper("core.history.read_ahead") as reader,
        helper("core.live.indexer", "recall") as for_recall,
        helper("core.live.indexer", "search", *["at leisure"] * leaves_helper, may_stay=leaves_helper) as for_search,
        _few_collections(),
    ):

        def index(ctx: Context) -> None:
            for indexer in (for_recall, for_search):
                send(indexer.stdin, (ctx.home, ctx.project))

        def follow(done: int) -> None:
            nonlocal indexed
            progress(done)
            if tally.added - indexed >= _INDEX_EVERY_EVENTS:
                indexed = tally.added
                index(next(reversed(tally.projects.values())))

        importer.read = ReadAhead(reader, unread).read
        yield follow
        for ctx in tally.projects.values():
            index(ctx)
        for indexer in (for_recall, for_search):
            with suppress(OSError):
                assert indexer.stdin
                indexer.stdin.close()
        for ctx in tally.projects.values():
            digests.refresh(ctx)
            with suppress(BusyError):
                standing.update(ctx)  # once, since each update ranks all the sentences again
        for_recall.wait()
        if not leaves_helper:
            for_search.wait()


@contextmanager
def _few_collections() -> Iterator[None]:
    """Events make no cycles, and looking for some costs a twentieth of the time."""
    usual = gc.get_threshold()
    gc.set_threshold(100_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)
