"""Taking in an export or the original's store. Each project arrives whole or not at all."""

import sqlite3
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import IO

from core.commands.export import FORMAT
from core.commands.pointers import damage_notice
from core.errors import ThreadError
from core.history.discovery import EXPORT_MARK
from core.history.event_lines import parse_event
from core.history.fields import Json
from core.history.importer import Importer
from core.history.lines import parse_line, read_lines
from core.learning.syncing import restore_files, without
from core.learning.upgrade import take_old_export
from core.memory.context import Context
from core.memory.counterparts import counterpart, labels_of, paths_of
from core.originals.thread import GLOBAL, original_projects
from core.privacy.admission import Gate
from core.privacy.erasure.erasing import apply_tombstones, remove_traces
from core.privacy.hiding import follow_exclusions
from core.project import known_projects
from core.store.database import UNREADABLE
from core.store.quotations import Forgetting
from core.store.restoring import Restorer
from core.store.salvage import damage_in

_SECTIONS = ("project", "global", "improve", "end")
_FIRST_FILED_RIGHTLY = 3  # the format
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


def _restore(importer: Importer, ctx: Context | None, items: Iterator[Json], *, misfiles: bool = False) -> Restorer:
    """`misfiles`: the release that wrote them took some of a harness's own text for the user's."""
    store = ctx.store if ctx else importer.ctx.global_store
    with store.transaction():
        if ctx:
            Gate(ctx).require(ctx.project.root, otherwise="was not restored")
        restorer = Restorer(store, parse_event, is_from_this_machine=False)
        restorer.take(items)
        if misfiles:
            restorer.mend_messages()
        if ctx:
            follow_exclusions(ctx)
    tally = importer.tally
    tally.added += restorer.added
    tally.known += restorer.known
    tally.records += restorer.records
    tally.updated += restorer.updated
    tally.sessions |= restorer.sessions
    tally.dropped += Counter(forgotten=restorer.forgotten)
    if ctx:
        tally.projects.setdefault(ctx.project.folder, ctx)
    if restorer.has_cut:
        remove_traces(store)
    return restorer


class ExportReader:
    def __init__(self, importer: Importer, stream: IO[bytes], name: str) -> None:
        self._importer = importer
        self._ctx = importer.ctx
        self._name = name
        self._line = 0
        self._items = self._read(stream)
        self._section: Json = {}
        self._labels: dict[str, str] = {}  # entries that are limited to a project follow it
        self._is_one_of_all = self._misfiles = False
        self._left_out: list[str] = []
        self._excluded_labels: set[str] = set()
        self._restored: list[tuple[Context | None, Forgetting]] = []

    def restore(self) -> None:
        self._ctx.require_user(f"thread import {self._name}")
        try:
            header = next(self._items)
            if header[EXPORT_MARK] > FORMAT:
                raise ThreadError("was exported by a newer version; upgrade thread-memory")
            self._misfiles = header[EXPORT_MARK] < _FIRST_FILED_RIGHTLY
            self._is_one_of_all, self._section = header["all"], next(self._items)
            while (kind := self._section["type"]) != "end":
                if kind == "improve":
                    files = without(self._section["files"], lambda label, _: label in self._excluded_labels)
                    self._importer.tally.entries += restore_files(self._ctx, files, self._labels)
                    take_old_export(self._ctx, files, self._labels, self._excluded_labels)
                    self._section = next(self._items)
                elif kind == "global":
                    self._restore_section(None)
                else:
                    self._restore_project()
        except _MALFORMED:
            raise ThreadError(f"line {self._line} is not what an export holds; its project was not restored") from None
        finally:
            self._erase_what_was_forgotten()
        if self._left_out:
            raise ThreadError(f"was taken in, but not all of it. {' '.join(self._left_out)}".rstrip("."))

    def _restore_project(self) -> None:
        """One project goes to this one, wherever it was. Of several, each goes to its counterpart here."""
        portrait, ctx = self._section, self._ctx
        if not Gate(ctx).excluded(*paths_of(portrait)):
            if self._is_one_of_all and not self._importer.into_this_project:
                ctx = ctx.in_project(counterpart(ctx.home, portrait, ctx.project))
            else:
                ctx = self._importer.required_context(None)
            if not Gate(ctx).excluded(ctx.project.root):
                self._labels |= dict.fromkeys(labels_of(portrait), ctx.project.label)
                self._restore_section(ctx)
                return
        self._excluded_labels.update(labels_of(portrait))
        self._importer.tally.dropped["excluded"] += sum(1 for _ in self._until_next_section())

    def _restore_section(self, ctx: Context | None) -> None:
        items = self._until_next_section()
        if not (first := next(items, None)):
            return
        if ctx and self._is_one_of_all and damage_in(ctx.store):
            self._left_out.append(damage_notice(ctx))
            deque(items, maxlen=0)
        else:
            restorer = _restore(self._importer, ctx, chain([first], items), misfiles=self._misfiles)
            self._restored.append((ctx, restorer.refused))

    def _erase_what_was_forgotten(self) -> None:
        """Always, since an earlier import may have been cut short after it took in the tombstones."""
        for ctx, refused in self._restored:
            store = ctx.store if ctx else self._ctx.global_store
            self._importer.tally.erased += apply_tombstones(ctx or self._ctx, store, refused)
        if any(ctx is None for ctx, _ in self._restored):  # its forgotten texts hold in projects that it lacks, too
            done = {ctx.project.folder for ctx, _ in self._restored if ctx}
            for ctx in (self._ctx.in_project(one) for one in known_projects(self._ctx.home) if one.folder not in done):
                with suppress(*UNREADABLE):
                    self._importer.tally.erased += apply_tombstones(ctx, ctx.store)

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
