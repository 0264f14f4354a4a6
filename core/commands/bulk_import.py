"""Running an import's jobs. A large one has helpers: one reads ahead of the store, and three derive behind it."""

import gc
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from subprocess import Popen

from core.commands.upkeep import settle
from core.history.importer import Importer, size_and_age
from core.history.line_source import LineSource
from core.history.lines import expected_bytes
from core.history.read_ahead import ReadAhead, helper, send
from core.history.source import Source
from core.live import derived
from core.memory import digests
from core.memory.context import Context
from core.recall import index as recall
from core.recall.standing import index as standing
from core.recall.team import index as team
from core.recall.traps import index as traps
from core.search.indexing import update_index

Step = Callable[[Context], object]

_HELPED_FROM_BYTES = 8 * 1024 * 1024
# Up to here, a hook or a search that comes before the helpers have finished has only seconds to make up for.
_UNAWAITED_UP_TO_BYTES = 128 * 1024 * 1024
_INDEX_EVERY_EVENTS = 8000
# For each helper: what a session's start needs, and the rest.
_SHARES: tuple[tuple[list[Step], list[Step]], ...] = (
    ([standing.update, team.update, digests.refresh], []),
    ([traps.update], [recall.update]),
    ([], [update_index]),
)
# These can follow a growing log. Digests would need its lock, and each update of standing words ranks them all again.
_FOLLOWING = (traps.update, recall.update, update_index)


class Derivers:
    """The processes that make digests and indexes. Each starts when it is first given work."""

    def __init__(self, importer: Importer, stack: ExitStack, *, may_stay: bool) -> None:
        self._importer = importer
        self._stack = stack
        self._may_stay = may_stay  # they go on after the command has returned
        self._processes: list[Popen[bytes]] = []
        self._followed_to = 0

    def _started(self) -> list[Popen[bytes]]:
        for urgent, _ in _SHARES[len(self._processes) :]:
            leisure = ["at leisure"] if self._may_stay and not urgent else []
            process = helper("core.live.indexer", *leisure, may_stay=self._may_stay)
            self._processes.append(self._stack.enter_context(process))
        return self._processes

    def follow(self) -> None:
        """Two cores are busy with reading and writing, and those are what the user waits for."""
        tally = self._importer.tally
        if tally.added - self._followed_to >= _INDEX_EVERY_EVENTS and (_cores() > 2 or not self._may_stay):
            self._followed_to, growing = tally.added, next(reversed(tally.projects.values()))
            with suppress(OSError):
                for process, (urgent, rest) in zip(self._started(), _SHARES, strict=True):
                    send(process.stdin, _work([step for step in urgent + rest if step in _FOLLOWING], [growing]))

    def take_over(self, projects: list[Context]) -> bool:
        """False if they were waited for, or could not be started: the caller then makes whatever is missing."""
        try:
            processes = self._started()
        except OSError:
            return False
        for ctx in projects:
            settle(ctx, self._importer)
            ctx.store.close()
        for process, (urgent, rest) in zip(processes, _SHARES, strict=True):
            done = [derived.announce_work(self._importer.ctx.home)] if urgent and self._may_stay else []
            send(process.stdin, [*_work(urgent, projects), *done, *_work(rest, projects)])
            with suppress(OSError):
                assert process.stdin
                process.stdin.close()
        for process in [] if self._may_stay else processes:
            process.wait()
        return self._may_stay


def _work(steps: list[Step], projects: list[Context]) -> list[Callable[[], object]]:
    return [partial(derived.run_apart, step, ctx.home, ctx.project) for ctx in projects for step in steps]


def import_files(
    importer: Importer, files: list[str], progress: Callable[[int], None], stack: ExitStack
) -> Derivers | None:
    """The helpers that it returns, if the import was large, last as long as `stack`."""
    with ExitStack() as reading:
        reader = None
        if _cores() > 1 and sum(expected_bytes(path, size_and_age(path)[0]) for path in files) >= _HELPED_FROM_BYTES:
            with suppress(OSError):  # no process can be started
                reader = reading.enter_context(helper("core.history.read_ahead"))  # it loads while we plan
        jobs = importer.plan(files, progress)
        unread: list[Source] = [
            j.source for j in jobs if reader and isinstance(j.source, LineSource) and importer.is_new(j)
        ]
        size, derivers = sum(expected_bytes(one.path, one.size) for one in unread), None
        if reader and size >= _HELPED_FROM_BYTES:
            reading.enter_context(_few_collections())
            importer.feed = ReadAhead(reader, unread, reading.enter_context(ExitStack()))
            may_stay = importer.ctx.settings.auto_import and size <= _UNAWAITED_UP_TO_BYTES
            derivers = Derivers(importer, stack, may_stay=may_stay)

        def report(done: int) -> None:
            progress(done)
            if derivers:
                derivers.follow()

        for job in jobs:
            importer.run(job, report)
    return derivers


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def _few_collections() -> Iterator[None]:
    """Events make no cycles, and looking for some costs a twentieth of the time."""
    usual = gc.get_threshold()
    gc.set_threshold(100_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)
