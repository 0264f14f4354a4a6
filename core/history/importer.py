"""Importing many files: each session goes to the project of its recorded folder."""

import io
import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from shutil import copyfileobj
from tempfile import TemporaryFile
from typing import IO, Any, Literal, NamedTuple

from core.errors import BusyError, StoreError, ThreadError
from core.files import make_private_folder
from core.history.discovery import EXPORT_MARK, NoSourceError, Readers, advice_on, discover, reader_for
from core.history.event_lines import EventLineReader, as_lines, is_array
from core.history.ingest import HERE, ingest
from core.history.line_source import PipeSource
from core.history.lines import MAX_LINE_BYTES, open_lines, parse_line
from core.history.placing import Placer, project_of_session
from core.history.reader import Reader
from core.history.record_source import MAX_DOCUMENT_BYTES
from core.history.source import Clues, Heading, Source
from core.history.tally import Tally
from core.memory.context import Context
from core.memory.session_names import contexts_holding
from core.privacy.admission import Gate
from core.store import tombstones
from core.store.cursors import saved_cursor
from core.store.events import Event
from core.store.homes import has_conversation
from core.store.privacy import switch_in
from core.windows_paths import as_seen_here, is_foreign

Progress = Callable[[int], None]
Restore = Callable[[IO[bytes], str], None]
Cause = Literal["empty", "foreign", "unreadable", "excluded", "unplaced", "failed"]
_LINES_TO_TELL_AN_ARRAY = 20
_NO_CLUES = Clues()


class ExcludedError(ThreadError):
    def __init__(self) -> None:
        super().__init__("its folder is excluded by the `exclude` setting")


class PassedOver(NamedTuple):
    file: str
    cause: Cause
    reason: str


class Job(NamedTuple):
    source: Source
    heading: Heading
    folder: str | None
    clues: Clues
    project: str  # the key of the one that its folder leads to

    @property
    def session(self) -> str | None:
        return self.heading.session


class Importer:
    def __init__(
        self,
        ctx: Context,
        readers: Readers,
        restore: Restore,
        *,
        into_this_project: bool = False,
        needs_folder: bool = False,
    ) -> None:
        """A session that recorded no folder goes to this project, or with `needs_folder` is passed over."""
        self._gate = Gate(ctx)  # saves reading what `Intake` would refuse
        self._gate.require(otherwise="Nothing was imported")
        self.ctx = ctx
        self.tally = Tally()
        self.files: set[str] = set()  # those that were read
        self.destinations: dict[str, Context] = {}  # by folder: the projects of those, even if they gained nothing
        self.passed_over: list[PassedOver] = []
        self.feed = HERE
        self._readers = readers
        self._restore = restore
        self.into_this_project = into_this_project
        self._needs_folder = needs_folder and not into_this_project
        self._by_place: dict[tuple[str | None, str, str], tuple[Context, tuple[str | None, ...]]] = {}
        self._of_excluded_repository: dict[str, str] = {}
        self._clues: dict[str | None, Clues] = {}
        self._folder_of_session: dict[str | None, str | None] = {}
        self._folder_of_neighbours: dict[str, str] = {}
        self._spellings: dict[str, str] = {}

    def plan(self, paths: list[str], progress: Progress = lambda _: None) -> list[Job]:
        """In the order in which to run them. Exports and pipes cannot wait, and are taken in here."""
        found: list[tuple[Source, Heading]] = []
        for path in paths:
            if os.path.isfile(path) or not os.path.exists(path):
                found += self._discover(path, progress)
            else:  # a pipe, as in <(zcat log.gz), reads once
                with open(path, "rb") as stream:
                    self.import_stream(stream)
        return self._in_order(found + self._isolating_parents(found))

    def run(self, job: Job, progress: Progress = lambda _: None, deadline: float | None = None) -> bool:
        """False if the deadline cut it short."""
        source, self._gate = job.source, Gate(self.ctx)
        with _reporting(progress, source.size) as report:
            if self._needs_folder and not job.folder:
                reason = "it does not say which folder it ran in; name it to import it into this project"
                self.passed_over.append(PassedOver(source.path, "unplaced", reason))
                return True
            with self.attempt(source.path):
                if source.harness is None:
                    ctx, route = self._context_of(job.folder) or self.ctx, self._route
                else:
                    ctx, route = self._home_of(job.session, self.required_context(job.folder, job.clues)), None
                self.destinations.setdefault(ctx.project.folder, ctx)
                may_copy = self.into_this_project
                return ingest(
                    ctx,
                    source,
                    self.tally,
                    route=route,
                    progress=report,
                    deadline=deadline,
                    may_copy=may_copy,
                    feed=self.feed,
                )
        return True

    def is_new(self, job: Job) -> bool:
        """Whether it will be read from its start, into a store that never forgot anything.

        What format 1 forgot is found by comparing its rows with the source's unmasked text.
        """
        ctx = self._context_of(job.folder, job.clues)
        return bool(ctx and not tombstones.any_in(ctx.store) and not saved_cursor(ctx.store, job.source.key))

    def unreadable_files(self) -> dict[str, str]:
        return {one.file: one.reason for one in self.passed_over if one.cause in ("unreadable", "failed")}

    def import_stream(self, stream: IO[bytes]) -> None:
        head: list[bytes] = []
        while (
            len(head) < 1000 and sum(map(len, head)) < 2 * MAX_LINE_BYTES and (line := stream.readline(MAX_LINE_BYTES))
        ):
            head.append(line)
            if len(head) <= _LINES_TO_TELL_AN_ARRAY and is_array(opening := b"".join(head)):
                with self.attempt("-"):
                    self._import_piped(as_lines(opening + stream.read(MAX_DOCUMENT_BYTES)), EventLineReader)
                return
            try:
                records = parse_line(line)
            except ThreadError:
                continue
            if records and (EXPORT_MARK in records[0] or reader_for(records[0], self._readers)):
                whole = io.BufferedReader(_Rejoined(b"".join(head), stream))
                with self.attempt("-"):
                    self._import_piped(whole, reader_for(records[0], self._readers))
                return
        if any(map(bytes.strip, head)):
            self.passed_over.append(PassedOver("-", "foreign", advice_on(head[0]) or "not a transcript"))
        else:
            self.passed_over.append(PassedOver("-", "empty", "empty"))

    def _import_piped(self, stream: IO[bytes], reader: type[Reader] | None) -> None:
        if reader is None:
            # A restore holds the write lock, so it must not wait for a pipe.
            make_private_folder(self.ctx.home.data)
            with TemporaryFile(dir=self.ctx.home.data) as whole:
                copyfileobj(stream, whole)
                whole.seek(0)
                self._restore(whole, "-")
        else:
            ingest(self.ctx, PipeSource(reader, stream), self.tally, route=self._route, may_copy=self.into_this_project)

    @contextmanager
    def attempt(self, path: str) -> Iterator[None]:
        """One bad file does not stop the others; trouble with the store does."""
        try:
            yield
            self.files.add(path)
        except (BusyError, StoreError):
            raise
        except (ThreadError, OSError) as error:
            self._pass_over(path, "excluded" if isinstance(error, ExcludedError) else "failed", error)

    def _pass_over(self, path: str, cause: Cause, error: Exception) -> None:
        self.passed_over.append(PassedOver(path, cause, str(getattr(error, "strerror", None) or error)))

    def _discover(self, path: str, progress: Progress) -> list[tuple[Source, Heading]]:
        """An export has no sources: it is restored here."""
        try:
            return [(source, source.heading()) for source in discover(path, self._readers)]
        except NoSourceError as error:
            if error.found == "an export":
                with self.attempt(path), open_lines(path) as stream:
                    self._restore(stream, path)
            else:
                self._pass_over(path, "empty" if error.found == "nothing" else "foreign", error)
        except (ThreadError, OSError) as error:
            self._pass_over(path, "unreadable", error)
        progress(size_and_age(path)[0])
        return []

    def _isolating_parents(self, found: list[tuple[Source, Heading]]) -> list[tuple[Source, Heading]]:
        """A subagent's file does not show isolation. So its session's transcript is imported too, if that does."""
        present = {heading.session for _, heading in found if not heading.depth}
        alone = {heading.session: source for source, heading in found if heading.session not in present}
        parents = []
        for path in (path for session, source in alone.items() if session for path in source.parent_files(session)):
            with suppress(ThreadError, OSError):
                for source in discover(path, self._readers):
                    if any(switch_in(event) for batch in source.read(None, Tally()) for _, event in batch.events):
                        parents.append((source, source.heading()))
        return parents

    def _in_order(self, found: list[tuple[Source, Heading]]) -> list[Job]:
        """Parents come before their subagents, and a session before its forks."""
        found.sort(key=lambda pair: (pair[1].depth, pair[1].first_time, size_and_age(pair[0].path)[1]))
        for source, heading in found:
            if heading.cwd and source.harness and not heading.depth:
                self._folder_of_session.setdefault(heading.session, heading.cwd)
                self._clues.setdefault(heading.session, heading.clues)
                self._folder_of_neighbours.setdefault(os.path.dirname(source.path), heading.cwd)
        placed = [
            (source, self._recorded_folder(source, heading), self._clues.get(heading.session, heading.clues))
            for source, heading in found
        ]
        sessions_in = defaultdict(list)
        for _, folder, clues in placed:
            if folder:
                sessions_in[folder].append(clues)
        if self._gate.terms or not self.into_this_project:
            placer = Placer(self.ctx, sessions_in)
            self._of_excluded_repository |= placer.settle_gone_folders(only_exclusion=self.into_this_project)
        for (source, folder, clues), (_, heading) in zip(placed, found, strict=True):
            if source.harness and heading.session:  # a refusal must be on record before its forks are read
                self._gate.admits(heading.session, *self._place(folder, clues)[1])
        jobs = [
            Job(source, heading, folder, clues, self._place(folder, clues)[0].project.key)
            for (source, folder, clues), (_, heading) in zip(placed, found, strict=True)
        ]
        # This project first, and one at a time, so that few stores are open. A script may be another session's call.
        scripted = {heading.session for _, heading in found if heading.is_scripted and not heading.depth}
        return sorted(jobs, key=lambda job: (job.session in scripted, job.project != self.ctx.project.key, job.project))

    def _recorded_folder(self, source: Source, heading: Heading) -> str | None:
        """A subagent may work elsewhere, and a file of titles names no folder: both follow their session."""
        if source.harness is None:
            return heading.cwd
        if heading.depth and heading.session and heading.session not in self._folder_of_session:
            for parent in source.parent_files(heading.session):
                if cwd := self._folder_in(parent):
                    return self._anchored(cwd)
        own = self._folder_of_session.get(heading.session, heading.cwd) if heading.depth else heading.cwd
        return self._anchored(own or self._folder_of_neighbours.get(os.path.dirname(source.path)))

    def _anchored(self, folder: str | None) -> str | None:
        """A recorded folder that is not absolute here, such as another system's, must not depend on the current one."""
        if folder and is_foreign(folder):
            return self._spellings.setdefault((here := as_seen_here(folder)).lower(), here)
        return folder and os.path.join(os.sep, os.path.expanduser(folder))

    def _folder_in(self, transcript: str) -> str | None:
        with suppress(ThreadError, OSError):
            for source in discover(transcript, self._readers):
                return source.heading().cwd
        return None

    def _route(self, event: Event) -> Context | None:
        return self._context_of(event.cwd)

    def _home_of(self, session: str | None, recorded: Context) -> Context:
        """A session stays in the project that has it, though its folder may lead elsewhere by now."""
        if self.into_this_project or session is None:
            return recorded
        holding = [one for one in contexts_holding(recorded, session) if has_conversation(one.store, session)]
        if not holding or recorded in holding:
            return recorded
        if self._gate.excluded(holding[0].project.root):
            raise ExcludedError
        return holding[0]

    def required_context(self, folder: str | None, clues: Clues = _NO_CLUES) -> Context:
        if (ctx := self._context_of(folder, clues)) is None:
            raise ExcludedError
        return ctx

    def _context_of(self, folder: str | None, clues: Clues = _NO_CLUES) -> Context | None:
        ctx, folders = self._place(folder, clues)
        return None if self._gate.excluded(*folders) else ctx

    def _place(self, folder: str | None, clues: Clues) -> tuple[Context, tuple[str | None, ...]]:
        """Where a session goes, and the folders whose exclusion would keep it out."""
        key = (folder, clues.remote, clues.commit)
        if key not in self._by_place:
            own = self.ctx.in_project(project_of_session(self.ctx, folder, clues)) if folder else self.ctx
            ctx = self.ctx if self.into_this_project else own
            former_root = self._of_excluded_repository.get(folder or "")
            self._by_place[key] = ctx, (former_root, folder or ctx.cwd, own.project.root, ctx.project.root)
        ctx, folders = self._by_place[key]
        return ctx, (*folders, *map(self._gate.folder_of, clues.folders))


def size_and_age(path: str) -> tuple[int, float]:
    """A harness may delete a file at any time."""
    try:
        status = os.stat(path)
    except OSError:
        return 0, 0
    return status.st_size, status.st_mtime


@contextmanager
def _reporting(progress: Progress, size: int) -> Iterator[Progress]:
    """Reports exactly `size` in all, though a compressed source has more to read and a known one less."""
    left = size

    def report(done: int) -> None:
        nonlocal left
        progress(step := min(done, left))
        left -= step

    try:
        yield report
    finally:
        progress(left)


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
