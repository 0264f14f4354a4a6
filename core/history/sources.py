"""Finding the transcripts among a user's files, and telling their format, session and folder."""

import os
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from core.errors import NotFoundError, ThreadError
from core.harnesses.registry import harnesses
from core.history.event_lines import EventLineReader
from core.history.ingest import events_in
from core.history.lines import open_lines, parse_line, read_lines
from core.history.reader import Json, Reader

EXPORT_MARK = "thread_export"
UTF16_ADVICE = "UTF-16 text; save it as UTF-8"
_LINES_TO_RECOGNISE, _LINES_TO_LOCATE = 50, 500


class Source(NamedTuple):
    path: str
    reader: type[Reader] | None  # None for one of our own exports
    session: str | None = None
    cwd: str | None = None
    depth: int = 0  # above zero for a subagent
    first_time: str = ""


def files_under(paths: Iterable[str]) -> Iterator[str]:
    for path in paths:
        if os.path.isdir(path):
            for parent, folders, names in os.walk(path):
                folders[:] = sorted(name for name in folders if name != ".git")
                yield from filter(os.path.isfile, (os.path.join(parent, name) for name in sorted(names)))
        elif os.path.exists(path):
            yield path
        else:
            raise NotFoundError(f"There is no file or folder {path}; check the path.")


def reader_for(record: Json) -> type[Reader] | None:
    readers: list[type[Reader]] = [*(harness.reader() for harness in harnesses()), EventLineReader]
    return next((reader for reader in readers if reader.recognises(record)), None)


def is_utf16(first_line: bytes) -> bool:
    return first_line.startswith((b"\xff\xfe", b"\xfe\xff"))


def inspect(path: str) -> Source:
    """Read just enough of a file to place it. Raises, with the reason, if it is no transcript."""
    reader: Reader | None = None
    reason, first_time = "empty", ""
    with open_lines(path) as stream:
        for number, (line, _, _) in enumerate(islice(read_lines(stream), _LINES_TO_LOCATE), 1):
            if reader is None and number > _LINES_TO_RECOGNISE and reason != "empty":
                break
            try:
                for record in parse_line(line):
                    if EXPORT_MARK in record:
                        return Source(path, None)
                    reason = "not a transcript"
                    if reader is None and (found := reader_for(record)):
                        reader = found(path)
                    events = events_in(reader, record, number) if reader else []
                    first_time = first_time or (reader.state.get("ts", "") if reader else "")
                    if events and reader and (events[0].cwd or reader.harness is None):
                        event, depth = events[0], reader.state.get("depth", 1) if events[0].agent else 0
                        return Source(path, type(reader), event.session, event.cwd, depth, first_time)
            except ThreadError as error:
                if reason == "empty":
                    reason = UTF16_ADVICE if line and is_utf16(line) else f"not a transcript: line {number} is {error}"
    if reader is None:
        raise ThreadError(reason)
    return Source(path, type(reader), reader.state.get("session"), reader.state.get("cwd"), 0, first_time)
