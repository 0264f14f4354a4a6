"""A second process that decodes, reads and masks sources while this one stores those before them."""

import gc
import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from copy import copy
from operator import attrgetter
from typing import IO, Any

from core.history.ingest import Feed
from core.history.source import Batch, Source
from core.history.tally import Tally
from core.store.cursors import Cursor
from core.store.database import Store
from core.store.events import Event

_arguments_of = attrgetter(*Event.__init__.__code__.co_varnames[1:])
_PIPE_BYTES = 1024 * 1024
_BUNDLE_EVENTS, _BUNDLE_BYTES, _BUNDLES_AHEAD = 2000, 4 * 1024 * 1024, 3

# A source's position, its next batch or None at its end, and what reading has counted or None if it failed.
_Message = tuple[int, Batch | None, Tally | None]


@contextmanager
def helper(module: str, *arguments: str, may_stay: bool = False) -> Iterator["subprocess.Popen[bytes]"]:
    """A process that takes pickles. If it fails or is killed, this process does the rest of its work."""
    command = [sys.executable, "-I", "-m", module, *arguments]
    pipe, quiet = subprocess.PIPE, subprocess.DEVNULL
    process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=quiet, pipesize=_PIPE_BYTES)
    stays = False
    try:
        yield process
        stays = may_stay
    finally:
        if not stays:
            process.kill()
            with suppress(OSError), process:  # which closes the pipes and waits
                pass


def send(stream: IO[bytes] | None, message: object) -> None:
    assert stream
    with suppress(OSError):
        pickle.dump(message, stream, pickle.HIGHEST_PROTOCOL)
        stream.flush()


def received(stream: IO[bytes] | None) -> Iterator[Any]:
    """Unpickling is safe here: the stream comes from our own parent or child."""
    assert stream
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            yield pickle.load(stream)


class ReadAhead(Feed):
    """The sources are read from their start, and must be asked for in their order. Any may be skipped.

    The batches that arrive together share a transaction, since a commit of a few events rewrites hundreds of index
    pages. It is kept in `uncommitted`, and never stays open while anything is being read.
    """

    def __init__(self, process: "subprocess.Popen[bytes]", sources: list[Source], uncommitted: ExitStack) -> None:
        self._positions = {source: position for position, source in enumerate(sources)}
        self._messages = self._each_of(received(process.stdout))
        self._uncommitted = uncommitted
        self._open_in: Store | None = None
        self._may_share = False
        send(process.stdin, sources)

    def _each_of(self, bundles: Iterator[list[_Message]]) -> Iterator[_Message]:
        for bundle in bundles:
            yield from bundle
            self._commit()

    def _commit(self) -> None:
        self._open_in = None
        self._uncommitted.close()

    def read(self, source: Source, cursor: Cursor | None, tally: Tally) -> Iterator[Batch]:
        self._may_share = source.harness is not None  # event lines are written to several stores at once
        if not self._may_share:
            self._commit()
        if cursor is None and source in self._positions:
            for position, batch, counted in self._messages:
                if position != self._positions[source]:
                    continue
                if counted is None:  # the helper failed; reading it here reports why
                    break
                tally.add(counted)
                if batch is None:
                    return
                batch.events = [(line, Event(*one) if isinstance(one, tuple) else one) for line, one in batch.events]
                cursor = batch.cursor or cursor
                yield batch
        self._may_share = False
        self._commit()
        yield from source.read(cursor, tally)

    def transaction(self, store: Store) -> AbstractContextManager[None]:
        """No savepoint, which would cost more than sharing saves. A batch that fails has not moved its cursor."""
        if not self._may_share:
            return store.transaction()
        if store is not self._open_in:
            self._commit()
            self._uncommitted.enter_context(store.transaction())
            self._open_in = store
        return nullcontext()


def _packed(event: Event) -> Event | tuple[Any, ...]:
    """A tuple crosses a pipe several times faster than an object."""
    event.mask()
    event.is_masked = True
    return event if event.has_more_than_arguments else _arguments_of(event)


def _messages(sources: list[Source]) -> Iterator[_Message]:
    for position, source in enumerate(sources):
        tally = Tally()
        try:
            for batch in source.read(None, tally):
                batch.events = [(line, _packed(event)) for line, event in batch.events]  # type: ignore[misc]
                yield position, batch, copy(tally)
                tally.reset()
        except Exception:
            yield position, None, None
        else:
            yield position, None, tally


def _bundles(messages: Iterator[_Message]) -> Iterator[list[_Message]]:
    bundle, fullness = [], 0.0
    for message in messages:
        bundle.append(message)
        if batch := message[1]:
            fullness += max(len(batch.events) / _BUNDLE_EVENTS, batch.size / _BUNDLE_BYTES)
        if fullness >= 1:
            yield bundle
            bundle, fullness = [], 0
    yield bundle


def _serve(sources: list[Source], output: IO[bytes]) -> None:
    """A thread does the sending, so that reading goes on while the store is busy with a slow bundle."""
    sending: deque[Future[None]] = deque()
    with suppress(BrokenPipeError), ThreadPoolExecutor(1) as sender:
        for bundle in _bundles(_messages(sources)):
            sending.append(sender.submit(_write, output, pickle.dumps(bundle, pickle.HIGHEST_PROTOCOL)))
            if len(sending) > _BUNDLES_AHEAD:
                sending.popleft().result()


def _write(output: IO[bytes], data: bytes) -> None:
    output.write(data)
    output.flush()


if __name__ == "__main__":
    gc.set_threshold(100_000)
    _serve(next(received(sys.stdin.buffer)), sys.stdout.buffer)
