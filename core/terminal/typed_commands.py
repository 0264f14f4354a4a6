"""Applying the commands that a user typed in a transcript, each only once."""

import os
from collections.abc import Iterator

from core.commands.confirm import pending
from core.commands.reply import Reply
from core.commands.slash import parse_line, run_line
from core.errors import NotFoundError, ThreadError, UsageError
from core.harnesses.registry import readers
from core.history.discovery import NoSourceError, discover
from core.history.ingest import store_batch
from core.history.source import Source
from core.history.tally import Tally
from core.memory.context import Context
from core.memory.ids import GLOBAL, parse_kind, parse_reference
from core.privacy.admission import Gate
from core.project import find_project
from core.store.cursors import Cursor
from core.store.events import USER_MESSAGE, Event, is_applied, mark_applied
from core.store.privacy import switch_in
from core.store.queries import Events
from core.store.records import DECISION, FEEDBACK, Record
from core.text.phrases import command_line


class TypedCommands:
    """Reading stores the transcript too, so that each row has its source event and its isolation."""

    def __init__(self, ctx: Context, path: str, *, into_this_project: bool, following: bool) -> None:
        if not os.path.isfile(path):
            raise NotFoundError(f"There is no file {path}; check the path.")
        self.ctx = ctx
        self.tally = Tally()
        self._path = path
        self._into_this_project = into_this_project
        self._following = following
        self._source: Source | None = None
        self._cursor: Cursor | None = None  # its own: an import may have read the commands without applying them
        self._sessions: set[str] = set()
        self._size = -1

    def new_commands(self) -> Iterator[tuple[Event, str]]:
        """The commands that the file has gained and that nothing has applied yet."""
        if self._size == (size := os.path.getsize(self._path)):
            return
        self._source = self._source or self._open()
        if self._source is None:
            return
        self._size = size
        for seen in self._read_commands(self._source):
            event = Events(self.ctx.store, seen.session).get(seen.id)
            if event and not is_applied(self.ctx.store, event.id) and (line := command_line(event.body)):
                self._sessions.add(event.session)
                yield event, line

    def _read_commands(self, source: Source) -> list[Event]:
        commands = []
        for batch in source.read(self._cursor, self.tally):
            if batch.events:
                with self.ctx.store.transaction():
                    store_batch(self.ctx, source, batch, self.tally)
            self._cursor = batch.cursor or self._cursor
            typed = (event for _, event in batch.events if event.kind == USER_MESSAGE and not event.agent)
            commands += [event for event in typed if command_line(event.body)]
        if self._following:
            self.tally.problems = [problem for problem in self.tally.problems if not problem.may_pass]
        return commands

    def _open(self) -> Source | None:
        try:
            sources = discover(self._path, readers())
        except ThreadError as error:
            if isinstance(error, NoSourceError) and error.found == "an export":
                raise UsageError(f"{self._path} {error}.") from None
            if self._following and os.path.getsize(self._path) < 65_536:  # it may not have been written yet
                return None
            raise ThreadError(f"{self._path}: {error}.") from None
        if len(sources) != 1:
            raise UsageError(f"{self._path} holds {len(sources)} sessions; name the transcript of one.")
        cwd = sources[0].heading().cwd
        if cwd and os.path.isdir(cwd) and not self._into_this_project:
            self.ctx = self.ctx.in_project(find_project(self.ctx.home, cwd))
        Gate(self.ctx).require(cwd or self.ctx.cwd, self.ctx.project.root, otherwise="That session is not read")
        return sources[0]

    def _acting(self, event: Event) -> Context:
        return self.ctx.but(
            viewer=event.session, source_event=event.id, isolated_then=event.private, cwd=self.ctx.project.worktree
        )

    def apply(self, event: Event, line: str) -> Reply:
        ctx = self._acting(event)
        with ctx.store.transaction():
            if not mark_applied(ctx.store, event.id):
                raise ThreadError("Another process has just applied this line.")
            if switch_in(event) is not None:
                return Reply({"session": ctx.session}, f"Followed {line} from that point of session {ctx.session}.")
            return run_line(ctx, line)

    def foreign_id(self, event: Event, line: str) -> str | None:
        """An id in the line that names no row made by this transcript. Its numbers were those of another store."""
        ctx = self._acting(event)
        command, arguments, options = parse_line(line)
        if command.name == "improve-review":
            return arguments[1] or None
        if command.name == "thread-cfm" and arguments[1].lower() == "all":
            return next((row.short_id for row in pending(ctx) if not self._made(row)), None)
        kind, typed = DECISION, str(options.get("supersedes", ""))
        if command.name in ("thread-rev", "thread-pub") and arguments[1]:
            kind, typed = parse_kind(arguments[0]), arguments[1]
        elif command.name == "thread-cfm":
            kind, typed = "", " ".join(arguments[1:])
        for word in typed.replace(",", " ").replace("，", " ").replace("、", " ").split():
            if (reference := parse_reference(word)) and (named := reference.kind or kind):
                row = (
                    ctx.global_records.get(FEEDBACK, reference.number)
                    if named == GLOBAL
                    else ctx.records.get(named, reference.number)
                )
                if not (row and self._made(row)):
                    return word
        return None

    def _made(self, row: Record) -> bool:
        return row.session in self._sessions
