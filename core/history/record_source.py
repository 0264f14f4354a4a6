"""Sources that their harness rewrites: one JSON document, or one session of a SQLite database."""

import json
import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from zlib import crc32

from core.errors import LimitError, ThreadError
from core.history.fields import Json
from core.history.lines import decode_document, is_compressed, open_lines
from core.history.reader import MALFORMED, Reader
from core.history.source import BATCH_EVENTS, Batch, Heading, Source
from core.history.tally import Tally
from core.store.cursors import Cursor
from core.store.database import connect_read_only
from core.store.events import BOOKKEEPING_KINDS

MAX_DOCUMENT_BYTES = 256 * 1024 * 1024
_SQLITE_MAGIC = b"SQLite format 3\0"


@contextmanager
def _named_trouble() -> Iterator[None]:
    """Another program's file may be damaged, or of a version that came after us."""
    try:
        yield
    except sqlite3.Error as error:
        raise ThreadError(f"its database cannot be read ({error}); it may be from a newer version") from None
    except MALFORMED as error:
        raise ThreadError(f"has an unknown layout ({type(error).__name__}); it may be from a newer version") from None


def opening_of(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read(4096)


def load_document(path: str) -> object:
    if os.path.getsize(path) <= MAX_DOCUMENT_BYTES:
        with open_lines(path) as stream:
            data = stream.read(MAX_DOCUMENT_BYTES + 1 if is_compressed(path) else -1)
        if len(data) <= MAX_DOCUMENT_BYTES:
            return decode_document(data)
    raise LimitError(f"larger than the limit of {MAX_DOCUMENT_BYTES >> 20} MB for one JSON document")


def side_file(path: str) -> Json:
    """A harness's settings, or its notes beside a transcript. Empty if unreadable, which is the harness's to report."""
    try:
        document = load_document(path)
    except (ThreadError, OSError):
        return {}
    return document if isinstance(document, dict) else {}


def _take(reader: Reader, record: Json, number: int, batch: Batch) -> None:
    try:
        if not isinstance(record, dict):
            raise ThreadError("not a JSON object")
        batch.events += [(None, event) for event in reader.events_in(record, number)]
    except ThreadError as error:
        reader.tally.bad_line(reader.path, None, f"record {number}: {error}")


class DocumentSource(Source):
    """Read whole whenever it has changed. `records` lays the file out as records for the reader."""

    is_rewritten = True

    def __init__(self, reader: type[Reader], path: str, records: Callable[[str], Iterable[Json]]) -> None:
        super().__init__(reader.harness, path)
        self._reader = reader
        self._records = records

    def heading(self) -> Heading:
        with _named_trouble():
            return self._reader(self.path).heading(self._records(self.path))

    def read(self, cursor: Cursor | None, tally: Tally) -> Iterator[Batch]:
        status = os.stat(self.path)
        stamp = [status.st_size, status.st_mtime_ns]
        if cursor and cursor["stamp"] == stamp:
            tally.known += cursor["events"]
            return
        reader, batch = self._reader(self.path, tally), Batch()
        with _named_trouble():
            for number, record in enumerate(self._records(self.path), 1):
                _take(reader, record, number, batch)
        if batch.events and all(event.kind in BOOKKEEPING_KINDS for _, event in batch.events):
            tally.no_messages(self.path)
        batch.usage = reader.take_usage()
        batch.cursor, batch.size = {"stamp": stamp, "events": len(batch.events)}, status.st_size
        yield batch


def is_database(path: str) -> bool:
    return opening_of(path).startswith(_SQLITE_MAGIC)


@contextmanager
def database(path: str) -> Iterator[sqlite3.Connection]:
    """One snapshot of another program's database, which it may be writing to."""
    with _named_trouble(), closing(connect_read_only(os.path.abspath(path))) as db:
        db.execute("BEGIN")
        yield db


class DatabaseSource(Source):
    """One session. Its cursor counts the rows that were read, and tells whether any of those has changed since."""

    is_rewritten = True

    def __init__(self, reader: type[Reader], path: str, name: str, header: Json, share: float) -> None:
        super().__init__(reader.harness, path)
        self.name = name
        self._reader = reader
        self._header = header  # the record that introduces the session to the reader
        self._share = share  # of the file

    def versions(self, db: sqlite3.Connection) -> list[object]:
        """For each row, in order, something that changes whenever the row does."""
        raise NotImplementedError

    def rows(self, db: sqlite3.Connection, start: int) -> Iterator[tuple[Json, bool]]:
        """Each row from this position on, as a record, and whether the harness has finished with it."""
        raise NotImplementedError

    @property
    def key(self) -> str:
        return f"{super().key}#{self.name}"

    @property
    def size(self) -> int:
        return int(super().size * self._share)

    def heading(self) -> Heading:
        return self._reader(self.path).heading([self._header])

    def read(self, cursor: Cursor | None, tally: Tally) -> Iterator[Batch]:
        reader, batch, settled, events = self._reader(self.path, tally), Batch(), 0, 0
        with database(self.path) as db:
            versions = self.versions(db)
            if cursor and cursor["check"] == _check(versions[: cursor["rows"]]):
                reader.state, settled, events = cursor["state"], cursor["rows"], cursor["events"]
                tally.known += events
                if settled == len(versions) and cursor["header"] == _check(self._header):
                    return

            def close(batch: Batch) -> Batch:
                checks = {"check": _check(versions[:settled]), "header": _check(self._header)}
                batch.cursor = checks | {"rows": settled, "events": events, "state": reader.saved_state()}
                batch.usage = reader.take_usage()
                batch.forked_from = reader.state.get("forked_from")
                return batch

            _take(reader, self._header, 0, batch)
            for position, (record, is_finished) in enumerate(self.rows(db, settled), settled):
                before = len(batch.events)
                _take(reader, record, position + 1, batch)
                if is_finished and position == settled:
                    settled, events = settled + 1, events + len(batch.events) - before
                if len(batch.events) >= BATCH_EVENTS:
                    batch.is_last = False
                    yield close(batch)
                    batch = Batch()
        yield close(batch)


def _check(value: object) -> int:
    return crc32(json.dumps(value).encode())
