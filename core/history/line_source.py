"""Sources that are JSON lines: a file, which is expected to grow at its end, or a pipe."""

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import IO
from zlib import crc32

from core.errors import ThreadError
from core.history.fields import Json
from core.history.lines import UndecodableError, is_compressed, open_lines, parse_line, read_lines
from core.history.reader import Reader
from core.history.source import BATCH_EVENTS, Batch, Heading, Source
from core.history.tally import Tally
from core.store.cursors import Cursor, file_stamp
from core.store.events import BOOKKEEPING_KINDS, USER_MESSAGE

_BATCH_BYTES = 4 * 1024 * 1024
_CHECKED_BYTES = 4096
_LINES_TO_LOCATE = 500


class LineSource(Source):
    def __init__(self, reader: type[Reader], path: str) -> None:
        super().__init__(reader.harness, path)
        self._reader = reader
        self.is_rewritten = reader.rewrites

    def heading(self) -> Heading:
        with open_lines(self.path, only_its_start=True) as stream:
            return self._reader(self.path).heading(_first_records(stream))

    def parent_files(self, session: str) -> list[str]:
        return self._reader.parent_files(os.path.abspath(self.path), session)

    def read(self, cursor: Cursor | None, tally: Tally) -> Iterator[Batch]:
        status = os.stat(self.path)
        stamp = file_stamp(status)
        reading = _Reading(self._reader(self.path, tally))
        if cursor and self._has_only_grown(cursor, stamp):
            reading.resume(cursor)
        if not (cursor and reading.offset and cursor["stamp"] == stamp):
            with self._open_at(reading.offset) as stream:
                for batch in reading.batches(stream, may_grow=True):
                    if batch.cursor is not None:
                        check = self._check(reading.offset, status.st_size)
                        finished = stamp if reading.is_finished else None
                        batch.cursor |= {"size": status.st_size, "stamp": finished, "check": check}
                    yield batch
        if reading.events and not reading.messages:
            tally.no_messages(self.path)

    def _has_only_grown(self, cursor: Cursor, stamp: list[int]) -> bool:
        is_edited_in_place = cursor["stamp"] and cursor["size"] == stamp[0] and cursor["stamp"] != stamp
        return not is_edited_in_place and cursor["check"] == self._check(cursor["offset"], cursor["size"])

    def _check(self, offset: int, size: int) -> int:
        """A checksum of the file's start and of the bytes before the cursor, to notice a rewritten file."""
        end = size if is_compressed(self.path) else offset
        with open(self.path, "rb", buffering=0) as file:
            head = file.read(min(end, _CHECKED_BYTES))
            file.seek(max(0, end - _CHECKED_BYTES))
            return crc32(head + file.read(min(end, _CHECKED_BYTES)))

    def _open_at(self, offset: int) -> IO[bytes]:
        stream = open_lines(self.path)
        if is_compressed(self.path):
            while offset and (skipped := len(stream.read(min(offset, _BATCH_BYTES)))):
                offset -= skipped
        else:
            stream.seek(offset)
        return stream


def _first_records(stream: IO[bytes]) -> Iterator[Json]:
    with suppress(ThreadError):
        for line, _, _ in islice(read_lines(stream), _LINES_TO_LOCATE):
            with suppress(ThreadError):
                yield from parse_line(line)


def first_prompt_in(reader: type[Reader], path: str) -> str | None:
    """The uid of a transcript's first prompt."""
    reading = reader(path)
    with suppress(OSError, ThreadError), open_lines(path, only_its_start=True) as stream:
        for number, record in enumerate(_first_records(stream), 1):
            for event in reading.events_in(record, number):
                if event.kind == USER_MESSAGE and event.uid:
                    return event.uid
    return None


class PipeSource(Source):
    """It can be read only once, so it has no cursor."""

    def __init__(self, reader: type[Reader], stream: IO[bytes]) -> None:
        super().__init__(reader.harness, "-")
        self._reader = reader
        self._stream = stream

    def read(self, cursor: Cursor | None, tally: Tally) -> Iterator[Batch]:
        for batch in _Reading(self._reader(self.path, tally)).batches(self._stream, may_grow=False):
            batch.cursor = None
            yield batch


class _Reading:
    """One pass over a stream of lines."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._tally = reader.tally
        self._batch = Batch()
        self.offset = self.line = self.events = self.messages = 0
        self.is_finished = False

    def resume(self, cursor: Cursor) -> None:
        self.offset, self.line = cursor["offset"], cursor["line"]
        self.events, self.messages = cursor["events"], cursor["messages"]
        self._reader.state = cursor["state"]
        self._tally.known += self.events

    def batches(self, stream: IO[bytes], *, may_grow: bool) -> Iterator[Batch]:
        try:
            for line, size, is_ended in read_lines(stream):
                if may_grow and not is_ended:  # the cursor stays before a line that is still being written
                    yield self._close_batch()
                    self._take(line, size, is_unfinished=True)
                    yield self._batch
                    return
                self._take(line, size)
                if self._is_full(1) and (self._is_full(3) or not self._reader.awaits_copy):
                    self._batch.is_last = False
                    yield self._close_batch()
            self.is_finished = True
        except ThreadError as error:  # it cannot be decompressed any further
            self._tally.unreadable_from(self._reader.path, self.line + 1, str(error))
        yield self._close_batch()

    def _is_full(self, times: int) -> bool:
        return self._batch.size >= _BATCH_BYTES * times or len(self._batch.events) >= BATCH_EVENTS * times

    def _take(self, line: bytes | None, size: int, *, is_unfinished: bool = False) -> None:
        self.line += 1
        self.offset += size
        self._batch.size += size
        try:
            for record in parse_line(line):
                for event in self._reader.events_in(record, self.line):
                    self._batch.events.append((self.line, event))
                    self.events += 1
                    self.messages += event.kind not in BOOKKEEPING_KINDS
        except ThreadError as error:
            is_cut = is_unfinished and isinstance(error, UndecodableError)
            reason = "half written; it is read once it is complete" if is_cut else str(error)
            self._tally.bad_line(self._reader.path, self.line, reason, may_pass=is_cut)

    def _close_batch(self) -> Batch:
        batch, self._batch = self._batch, Batch()
        batch.usage = self._reader.take_usage()
        if batch.events:
            batch.forked_from = self._reader.state.pop("forked_from", None)
        if self.offset:
            counts = {"offset": self.offset, "line": self.line, "events": self.events, "messages": self.messages}
            batch.cursor = counts | {"state": self._reader.saved_state()}
        return batch
