"""Importing many files: each session goes to the project of its recorded folder."""

import io
import os
from collections.abc import Callable
from functools import partial
from typing import IO, Any

from core.config import is_excluded
from core.errors import BusyError, StoreError, ThreadError
from core.harnesses.claude_code import spills
from core.history.ingest import Ingest, Tally
from core.history.lines import MAX_LINE_BYTES, open_lines, parse_line
from core.history.reader import Reader
from core.history.sources import EXPORT_MARK, UTF16_ADVICE, Source, inspect, is_utf16, reader_for
from core.memory.context import Context
from core.project import find_project
from core.store.events import Event

Progress = Callable[[int], None]
Restore = Callable[[IO[bytes], str], None]
_EXCLUDED = "its folder is excluded by the `exclude` setting"


class Importer:
    def __init__(self, ctx: Context, restore: Restore, *, into_this_project: bool = False) -> None:
        self.ctx = ctx
        self.tally = Tally()
        self.files = 0
        self.has_failed = False
        self.passed_over: list[dict[str, str]] = []
        self._restore = restore
        self._into_this_project = into_this_project
        self._by_folder: dict[str | None, Context | None] = {}
        self._folder_of_session: dict[str | None, str | None] = {}
        self._folder_of_neighbours: dict[str, str] = {}

    def import_files(self, paths: list[str], progress: Progress) -> None:
        for path in [path for path in paths if not os.path.isfile(path)]:  # a pipe, as in <(zcat log.gz), reads once
            paths.remove(path)
            with open(path, "rb") as stream:
                self.import_stream(stream)
        sources = [source for path in paths if not spills.is_spill(path) and (source := self._inspect(path, progress))]
        # Parents before their subagents, and a session before its forks, which repeat its events.
        sources.sort(key=lambda source: (source.depth, source.first_time, os.path.getmtime(source.path)))
        for source in sources:
            if source.cwd and source.reader and source.reader.harness:
                self._folder_of_session.setdefault(source.session, source.cwd)
                self._folder_of_neighbours.setdefault(os.path.dirname(source.path), source.cwd)
        sources.sort(key=self._project_key)  # one project at a time, so that few stores are open
        for source in sources:
            self._attempt(source.path, progress, partial(self._import, source))
        for path in filter(spills.is_spill, paths):
            self._attempt(path, progress, partial(self._import_spill, path))

    def import_stream(self, stream: IO[bytes]) -> None:
        head: list[bytes] = []
        while (
            len(head) < 1000 and sum(map(len, head)) < 2 * MAX_LINE_BYTES and (line := stream.readline(MAX_LINE_BYTES))
        ):
            head.append(line)
            try:
                records = parse_line(line)
            except ThreadError:
                continue
            if records and (EXPORT_MARK in records[0] or reader_for(records[0])):
                whole = io.BufferedReader(_Rejoined(b"".join(head), stream))
                self.attempt("-", partial(self._import_piped, whole, reader_for(records[0])))
                return
        reason = "not a transcript" if any(map(bytes.strip, head)) else "empty"
        self.passed_over.append({"file": "-", "reason": UTF16_ADVICE if head and is_utf16(head[0]) else reason})

    def _import_piped(self, stream: IO[bytes], reader: type[Reader] | None) -> None:
        if reader is None:
            self._restore(stream, "-")
        else:
            Ingest(self.ctx, "-", reader, self.tally, self._route_by_event()).read_stream(stream)

    def _inspect(self, path: str, progress: Progress) -> Source | None:
        try:
            return inspect(path)
        except (ThreadError, OSError) as error:
            self.passed_over.append({"file": path, "reason": str(getattr(error, "strerror", None) or error)})
            progress(os.path.getsize(path))
            return None

    def _attempt(self, path: str, progress: Progress, work: Callable[[Progress], None]) -> None:
        left = os.path.getsize(path)

        def report(done: int) -> None:
            nonlocal left
            progress(step := min(done, left))
            left -= step

        self.attempt(path, lambda: work(report))
        progress(left)

    def attempt(self, path: str, work: Callable[[], None]) -> None:
        """One bad file does not stop the others; trouble with the store does."""
        try:
            work()
            self.files += 1
        except (BusyError, StoreError):
            raise
        except (ThreadError, OSError) as error:
            self.has_failed = self.has_failed or str(error) != _EXCLUDED
            self.passed_over.append({"file": path, "reason": str(getattr(error, "strerror", None) or error)})

    def _import(self, source: Source, progress: Progress) -> None:
        if source.reader is None:
            with open_lines(source.path) as stream:
                self._restore(stream, source.path)
            return
        if source.reader.harness is None:
            ctx, route = self._context_of(source.cwd) or self.ctx, self._route_by_event()
        else:
            ctx, route = self.required_context(self._recorded_folder(source)), None
        ingest = Ingest(ctx, source.path, source.reader, self.tally, route)
        ingest.read_file(progress)
        if ingest.events and not ingest.messages:
            self.tally.problem(source.path, None, "holds no messages; its records were kept raw")

    def _project_key(self, source: Source) -> str:
        ctx = self._context_of(self._recorded_folder(source)) if source.reader and source.reader.harness else None
        return ctx.project.key if ctx else ""

    def _recorded_folder(self, source: Source) -> str | None:
        """A subagent may work elsewhere, and a file of titles names no folder: both follow their session."""
        if source.depth and source.session not in self._folder_of_session:
            folder = os.path.dirname(os.path.abspath(source.path))
            for parent in (os.path.join(folder, f"{source.session}.jsonl"), os.path.dirname(folder) + ".jsonl"):
                if cwd := _folder_in(parent):
                    return _anchored(cwd)
        own = self._folder_of_session.get(source.session, source.cwd) if source.depth else source.cwd
        return _anchored(own or self._folder_of_neighbours.get(os.path.dirname(source.path)))

    def _import_spill(self, path: str, progress: Progress) -> None:
        session, _ = spills.identity(path)
        folder = self._folder_of_session.get(session) or _folder_in(spills.transcript_of(path))
        ctx = self.required_context(_anchored(folder))
        spills.store_spill(ctx, path, self.tally)

    def _route_by_event(self) -> Callable[[Event], Context | None]:
        return lambda event: self._context_of(event.cwd)

    def required_context(self, folder: str | None) -> Context:
        if (ctx := self._context_of(folder)) is None:
            raise ThreadError(_EXCLUDED)
        return ctx

    def _context_of(self, folder: str | None) -> Context | None:
        if folder not in self._by_folder:
            is_placed = folder and not self._into_this_project
            ctx = self.ctx.in_project(find_project(self.ctx.home, folder)) if folder and is_placed else self.ctx
            self._by_folder[folder] = None if is_excluded(ctx.settings, folder or ctx.cwd, ctx.project.root) else ctx
        return self._by_folder[folder]


def _anchored(folder: str | None) -> str | None:
    """A recorded folder that is not absolute here, such as another system's, must not depend on the current one."""
    return folder and os.path.join(os.sep, os.path.expanduser(folder))


def _folder_in(transcript: str) -> str | None:
    try:
        return inspect(transcript).cwd
    except (ThreadError, OSError):
        return None


class _Rejoined(io.RawIOBase):
    """A pipe with the lines that were read to recognise it put back in front."""

    def __init__(self, head: bytes, rest: IO[bytes]) -> None:
        self._parts = [io.BytesIO(head), rest]

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._parts[0].read(len(buffer)) or self._parts[1].read(len(buffer))
        buffer[: len(data)] = data
        return len(data)
