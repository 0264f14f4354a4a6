"""Taking in an export or the original's store. Each project arrives whole or not at all."""

import sqlite3
from collections import Counter
from collections.abc import Iterator
from typing import IO

from core.commands.export import FORMAT
from core.errors import ThreadError
from core.history.discovery import EXPORT_MARK
from core.history.event_lines import parse_event
from core.history.importer import Importer
from core.history.lines import parse_line, read_lines
from core.history.reader import Json
from core.memory.context import Context
from core.originals.thread import GLOBAL, original_projects
from core.store.exports import Restorer

_SECTIONS = ("project", "global", "improve", "end")
_MAX_LINE_BYTES = 512 * 1024 * 1024  # above the longest event that a hook takes, with every character escaped
_MALFORMED = (
    AttributeError,
    KeyError,
    TypeError,
    ValueError,
    OverflowError,
    sqlite3.IntegrityError,
    sqlite3.ProgrammingError,
)


def restore_original(importer: Importer, main_file: str) -> None:
    importer.ctx.require_user(f"thread import {main_file}")
    try:
        for folder, items in original_projects(main_file):
            _restore(importer, None if folder == GLOBAL else importer.required_context(folder), items)
    except _MALFORMED as error:
        raise ThreadError(f"does not have the original's layout ({type(error).__name__})") from None


def _restore(importer: Importer, ctx: Context | None, items: Iterator[Json]) -> None:
    store = ctx.store if ctx else importer.ctx.global_store
    with store.transaction():
        restorer = Restorer(store, parse_event)
        restorer.take(items)
    tally = importer.tally
    tally.added += restorer.added
    tally.known += restorer.known
    tally.records += restorer.records
    tally.sessions |= restorer.sessions
    tally.dropped += Counter(forgotten=restorer.forgotten)
    if ctx:
        tally.projects.setdefault(ctx.project.folder, ctx)


class ExportReader:
    def __init__(self, importer: Importer, stream: IO[bytes], name: str) -> None:
        self._importer = importer
        self._name = name
        self._line = 0
        self._items = self._read(stream)
        self._section: Json = {}

    def restore(self) -> None:
        importer = self._importer
        importer.ctx.require_user(f"thread import {self._name}")
        try:
            header = next(self._items)
            if header[EXPORT_MARK] > FORMAT:
                raise ThreadError("was exported by a newer version; upgrade thread-memory")
            self._section = next(self._items)
            roots: dict[str, str] = {}  # lessons that are limited to a project follow it
            while (kind := self._section["type"]) != "end":
                if kind == "improve":
                    from core.learning.transfer import restore_files

                    restore_files(importer.ctx, self._section["files"], roots)
                    self._section = next(self._items)
                elif kind == "global":
                    _restore(importer, None, self._until_next_section())
                else:  # one project goes to this one, wherever it was; several go back to their own folders
                    target = importer.required_context(self._section["root"] if header["all"] else None)
                    roots[self._section["root"]] = target.project.root
                    _restore(importer, target, self._until_next_section())
        except _MALFORMED:
            raise ThreadError(f"line {self._line} is not what an export holds; its project was not restored") from None

    def _until_next_section(self) -> Iterator[Json]:
        for item in self._items:
            if item["type"] in _SECTIONS:
                self._section = item
                return
            yield item

    def _read(self, stream: IO[bytes]) -> Iterator[Json]:
        for self._line, (line, _, _) in enumerate(read_lines(stream, _MAX_LINE_BYTES), 1):
            try:
                yield from parse_line(line, _MAX_LINE_BYTES)
            except ThreadError as error:
                raise ThreadError(f"line {self._line} is {error}; its project was not restored") from None
        raise ThreadError("is cut short; its last project was not restored. Export it again")
