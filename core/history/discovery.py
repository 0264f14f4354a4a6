"""Finding the sources among a user's files."""

import glob
import os
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from core.errors import NotFoundError, ThreadError
from core.history.event_lines import EventLineReader
from core.history.fields import Json
from core.history.line_source import LineSource
from core.history.lines import open_lines, parse_line, read_lines
from core.history.reader import Reader
from core.history.source import Source

Readers = Sequence[type[Reader]]
Found = Literal["nothing", "an export", "something else"]

EXPORT_MARK = "thread_export"
_LINES_TO_RECOGNISE, _BLANK_LINES = 50, 500


class NoSourceError(ThreadError):
    """A file holds no history that a reader knows."""

    def __init__(self, found: Found, reason: str) -> None:
        super().__init__(reason)
        self.found = found


def files_under(paths: Iterable[str]) -> Iterator[str]:
    for path in paths:
        if os.path.isdir(path):
            yield from _walk(path)
        elif os.path.exists(path):
            yield path
        else:
            raise NotFoundError(f"There is no file or folder {path}; check the path.")


def _walk(folder: str) -> Iterator[str]:
    """Symbolic links are followed, each folder once."""
    visited: set[str] = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        if (real := os.path.realpath(parent)) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if name != ".git")
        yield from filter(os.path.isfile, (os.path.join(parent, name) for name in sorted(names)))


def history_files(places: Sequence[str], reader: type[Reader]) -> Iterator[str]:
    """The files in a harness's own places that may hold its history."""
    yield from filter(os.path.isfile, places)
    for folder in filter(os.path.isdir, places):
        if not reader.patterns:
            yield from _walk(folder)
        for pattern in reader.patterns:
            yield from filter(os.path.isfile, sorted(glob.glob(os.path.join(glob.escape(folder), pattern))))


def reader_for(record: Json, readers: Readers) -> type[Reader] | None:
    return next((reader for reader in _with_event_lines(readers) if reader.recognises(record)), None)


def _with_event_lines(readers: Readers) -> Readers:
    return [*readers, EventLineReader]


def advice_on(first_line: bytes) -> str | None:
    """For a file that may hold history, but was not saved as JSON lines."""
    if first_line.startswith((b"\xff\xfe", b"\xfe\xff")):
        return "UTF-16 text; save it as UTF-8"
    if first_line.removeprefix(BOM_UTF8).strip() in (b"{", b"["):
        return "not a transcript: its JSON is spread over several lines; write one event on each, as `jq -c` does"
    return None


def discover(path: str, readers: Readers) -> list[Source]:
    """The sources in a file, of which just enough is read to tell its format."""
    for reader in _with_event_lines(readers):
        if (sources := reader.sources_in(path)) is not None:
            return sources
    return [LineSource(reader_of_lines(path, readers), path)]


def reader_of_lines(path: str, readers: Readers) -> type[Reader]:
    reason = ""
    with open_lines(path, only_its_start=True) as stream:
        for number, (line, _, _) in enumerate(read_lines(stream), 1):
            if number > (_LINES_TO_RECOGNISE if reason else _BLANK_LINES):
                break
            try:
                records = parse_line(line)
            except ThreadError as error:
                reason = reason or advice_on(line or b"") or f"not a transcript: line {number} is {error}"
                continue
            for record in records:
                if EXPORT_MARK in record:
                    raise NoSourceError("an export", "is an export; restore it with `thread import`")
                if reader := reader_for(record, readers):
                    return reader
                reason = "not a transcript"
    raise NoSourceError("something else", reason) if reason else NoSourceError("nothing", "empty")
