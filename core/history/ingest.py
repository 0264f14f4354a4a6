"""Reading a transcript into the log: in batches, from where the last reading stopped."""

import json
import os
import time
from collections import Counter
from collections.abc import Callable, Iterator
from typing import IO, Any
from zlib import crc32

from core.errors import BusyError, LimitError, StoreError, ThreadError
from core.history.lines import is_compressed, open_lines, parse_line, read_lines
from core.history.reader import Json, Reader
from core.memory.context import Context
from core.store.events import BOOKKEEPING_KINDS, Event
from core.store.log import Appender

# Says which project an event belongs to; None for an excluded folder.
Router = Callable[[Event], Context | None]

_BATCH_BYTES, _BATCH_EVENTS = 4 * 1024 * 1024, 4000
_BULK_FROM_EVENTS = 20
_CHECKED_BYTES = 4096
_NAMED_PROBLEMS = 200


class Tally:
    """What a reading added, already knew and passed over."""

    def __init__(self) -> None:
        self.added = 0
        self.known = 0
        self.records = 0
        self.bad_lines = 0
        self.dropped: Counter[str] = Counter()
        self.kept_raw: Counter[str] = Counter()
        self.problems: list[dict[str, Any]] = []
        self.sessions: set[str] = set()
        self.projects: dict[str, Context] = {}

    def problem(self, path: str, line: int | None, reason: str) -> None:
        if len(self.problems) < _NAMED_PROBLEMS:
            self.problems.append({"file": path, "line": line, "reason": reason})

    def bad_line(self, path: str, line: int | None, reason: str) -> None:
        self.bad_lines += 1
        self.problem(path, line, reason)


def events_in(reader: Reader, record: Json, line: int) -> list[Event]:
    """A record of an unexpected shape is kept raw, so that a new harness version loses nothing."""
    try:
        try:
            return reader.read(record, line)
        except (AttributeError, IndexError, KeyError, TypeError, ValueError, OverflowError):
            return reader.salvage(record)
        except LimitError:
            raise
        except ThreadError:
            if reader.harness is None:
                raise
            return reader.salvage(record)
    except RecursionError:
        raise LimitError("nested too deeply") from None


def read_events(stream: IO[bytes], reader: Reader, tally: Tally) -> Iterator[Event]:
    """Every event of a stream, with nothing stored."""
    for number, (line, _, _) in enumerate(read_lines(stream), 1):
        try:
            yield from [event for record in parse_line(line) for event in events_in(reader, record, number)]
        except ThreadError as error:
            tally.bad_line(reader.path, number, str(error))


def store_events(ctx: Context, reader: Reader, events: list[tuple[int | None, Event]], tally: Tally) -> None:
    """Append events, each with the line that it came from. The caller holds the transaction."""
    appender = Appender(ctx.store, ctx.project, reader.harness, in_bulk=len(events) >= _BULK_FROM_EVENTS)
    if events and (parent := reader.state.pop("forked_from", None)):
        appender.inherit_isolation(reader.state["session"], parent, events[0][1].ts)
    tally.projects.setdefault(ctx.project.folder, ctx)
    for line, event in events:
        try:
            is_new = appender.append(event)
        except LimitError as error:
            tally.bad_line(reader.path, line, str(error))
            continue
        if is_new:
            tally.added += 1
            if event.kind not in BOOKKEEPING_KINDS:
                tally.sessions.add(event.session)
        elif event.id:
            tally.known += 1
        else:
            tally.dropped["forgotten"] += 1


class Ingest:
    """One file. Its cursor commits with the events that it covers, so an interrupted reading resumes exactly."""

    def __init__(
        self, ctx: Context, path: str, reader: type[Reader], tally: Tally, route: Router | None = None
    ) -> None:
        self.ctx = ctx
        self.path = path
        self.tally = tally
        self.route = route
        self.reader = reader(path)
        self.offset = self.line = self.events = self.messages = 0
        self._batch: list[tuple[int | None, Event]] = []
        self._source: str | None = None  # the cursor's key; None for a pipe, or once something was excluded
        self._size = 0

    def read_file(self, progress: Callable[[int], None] | None = None, deadline: float | None = None) -> None:
        self._source = os.path.realpath(self.path).encode(errors="replace").decode()
        self._size = os.path.getsize(self.path)
        if not self._resume():
            self.read_on(progress, deadline)

    def read_on(
        self,
        progress: Callable[[int], None] | None = None,
        deadline: float | None = None,
        *,
        whole_lines_only: bool = False,
    ) -> None:
        with open_lines(self.path) as stream:
            if is_compressed(self.path) or not stream.seekable():
                left = self.offset
                while left and (skipped := len(stream.read(min(left, _BATCH_BYTES)))):
                    left -= skipped
            else:
                stream.seek(self.offset)
            self.read_stream(stream, progress, deadline, whole_lines_only=whole_lines_only)

    def read_stream(
        self,
        stream: IO[bytes],
        progress: Callable[[int], None] | None = None,
        deadline: float | None = None,
        *,
        whole_lines_only: bool = False,
    ) -> None:
        committed, finished = self.offset, False
        try:
            for line, size, is_ended in read_lines(stream):
                if not is_ended:  # it may still grow, so the cursor stays before it
                    if whole_lines_only:
                        break
                    self._commit()
                    self._source = None
                self._take(line, is_ended)
                self.offset += size
                if self.offset - committed >= _BATCH_BYTES or len(self._batch) >= _BATCH_EVENTS:
                    self._commit()
                    if progress:
                        progress(self.offset - committed)
                    committed = self.offset
                    if deadline and time.monotonic() > deadline:
                        return
            finished = True
        except (BusyError, StoreError):
            raise
        except ThreadError as error:  # the file cannot be decompressed any further
            self.tally.bad_lines += 1  # named first, however many single lines were bad
            self.tally.problems.insert(0, {"file": self.path, "line": self.line + 1, "reason": str(error)})
        self._commit(finished)

    def _take(self, line: bytes | None, is_ended: bool) -> None:
        self.line += 1
        try:
            for record in parse_line(line):
                for event in events_in(self.reader, record, self.line):
                    self._batch.append((self.line, event))
                    self.messages += event.kind not in BOOKKEEPING_KINDS
        except ThreadError as error:
            unfinished = not is_ended and self.path != "-" and str(error).startswith(("not valid JSON", "not UTF-8"))
            self.tally.bad_line(
                self.path, self.line, "half written; it is read once it is complete" if unfinished else str(error)
            )

    def _commit(self, finished: bool = False) -> None:
        own, self._batch = self._batch, []
        self.events += len(own)
        if self.route:
            own = self._commit_elsewhere(own, self.route)
        if own or (self._source and self.offset):
            with self.ctx.store.transaction() as db:
                store_events(self.ctx, self.reader, own, self.tally)
                if self._source:
                    db.execute("INSERT OR REPLACE INTO cursors VALUES (?, ?)", (self._source, self._position(finished)))
        for name in ("dropped", "kept_raw"):
            getattr(self.tally, name).update(getattr(self.reader, name))
            getattr(self.reader, name).clear()

    def _commit_elsewhere(self, batch: list[tuple[int | None, Event]], route: Router) -> list[tuple[int | None, Event]]:
        groups: dict[str, tuple[Context, list[tuple[int | None, Event]]]] = {}
        for line, event in batch:
            if ctx := route(event):
                groups.setdefault(ctx.project.folder, (ctx, []))[1].append((line, event))
            else:
                self.tally.dropped["excluded folder"] += 1
                self._source = None
        own = groups.pop(self.ctx.project.folder, (self.ctx, []))[1]
        for ctx, events in groups.values():
            with ctx.store.transaction():
                store_events(ctx, self.reader, events, self.tally)
        return own

    def _position(self, finished: bool) -> str:
        place = {"offset": self.offset, "line": self.line, "events": self.events, "messages": self.messages}
        stamp = self._stamp() if finished else None
        return json.dumps(
            place
            | {
                "size": self._size,
                "stamp": stamp,
                "check": self._check(self.offset, self._size),
                "state": self.reader.state,
            }
        )

    def _stamp(self) -> list[int]:
        return [self._size, os.stat(self.path).st_mtime_ns]

    def _check(self, offset: int, size: int) -> int:
        """Of the file's start and of the bytes before the cursor: it differs once the file was rewritten."""
        end = size if is_compressed(self.path) else offset
        with open(self.path, "rb", buffering=0) as file:
            head = file.read(min(end, _CHECKED_BYTES))
            file.seek(max(0, end - _CHECKED_BYTES))
            return crc32(head + file.read(min(end, _CHECKED_BYTES)))

    def _resume(self) -> bool:
        """Move to the saved cursor if the file has only grown since. True if there is nothing new."""
        saved = json.loads(
            self.ctx.store.value("SELECT position FROM cursors WHERE source = ?", (self._source,)) or "null"
        )
        if not saved or saved["check"] != self._check(saved["offset"], saved["size"]):
            return False
        is_unchanged: bool = saved["stamp"] == self._stamp()
        if saved["stamp"] and saved["size"] == self._size and not is_unchanged:  # edited in place
            return False
        self.offset, self.line, self.events, self.messages = (
            saved[name] for name in ("offset", "line", "events", "messages")
        )
        self.reader.state = saved["state"]
        self.tally.known += self.events
        return is_unchanged
