"""A second process that decodes, reads and masks sources while this one stores those before them."""

import gc
import pickle
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from operator import attrgetter
from typing import IO, Any

from core.history.source import Batch, Source
from core.history.tally import Tally
from core.store.cursors import Cursor
from core.store.events import Event

_arguments_of = attrgetter(*Event.__init__.__code__.co_varnames[1:])
_PIPE_BYTES = 1024 * 1024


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


class ReadAhead:
    """The sources are read from their start, and must be asked for in their order. Any may be skipped."""

    def __init__(self, process: "subprocess.Popen[bytes]", sources: list[Source]) -> None:
        self._positions = {source: position for position, source in enumerate(sources)}
        self._messages = received(process.stdout)
        send(process.stdin, sources)

    def read(self, source: Source, cursor: Cursor | None, tally: Tally) -> Iterator[Batch]:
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
        yield from source.read(cursor, tally)


def _packed(event: Event) -> Event | tuple[Any, ...]:
    """A tuple crosses a pipe several times faster than an object."""
    event.mask()
    event.is_masked = True
    return event if event.has_more_than_arguments else _arguments_of(event)


def _serve(sources: list[Source], output: IO[bytes]) -> None:
    def tell(*message: object) -> None:
        pickle.dump(message, output, pickle.HIGHEST_PROTOCOL)
        output.flush()

    for position, source in enumerate(sources):
        tally = Tally()
        try:
            for batch in source.read(None, tally):
                batch.events = [(line, _packed(event)) for line, event in batch.events]  # type: ignore[misc]
                tell(position, batch, tally)
                tally.reset()
        except BrokenPipeError:
            return
        except Exception:
            tell(position, None, None)
        else:
            tell(position, None, tally)


if __name__ == "__main__":
    gc.set_threshold(100_000)
    _serve(next(received(sys.stdin.buffer)), sys.stdout.buffer)
