"""Applying the commands that a user typed in a transcript, each only once."""

import os
from collections.abc import Iterator

from core.commands.confirm import pending
from core.commands.reply import Reply
from core.commands.slash import parse_line, run_line
from core.config import is_excluded
from core.errors import NotFoundError, ThreadError, UsageError
from core.history.ingest import Ingest, Tally
from core.history.sources import inspect
from core.memory.context import Context
from core.memory.ids import GLOBAL, parse_kind, parse_reference
from core.project import find_project
from core.store.events import USER_MESSAGE, Event, get_event, is_applied, mark_applied
from core.store.records import DECISION, FEEDBACK, Record
from core.text.phrases import command_line

_HONOURED_ON_READING = ("/thread-iso", "/thread-uniso")


class Replay:
    """Reading stores the transcript too, so that each row has its source event and its isolation."""

    def __init__(self, ctx: Context, path: str, *, into_this_project: bool, following: bool) -> None:
        if not os.path.isfile(path):
            raise NotFoundError(f"There is no file {path}; check the path.")
        self.ctx = ctx
        self.tally = Tally()
        self._path = path
        self._into_this_project = into_this_project
        self._following = following
        self._ingest: Ingest | None = None
        self._commands: list[Event] = []
        self._sessions: set[str] = set()
        self._size = -1

    def new_commands(self) -> Iterator[tuple[Event, str]]:
        """The commands that the file has gained and that nothing has applied yet."""
        if self._size == (size := os.path.getsize(self._path)) or not self._open():
            return
        assert self._ingest
        self._size = size
        self._ingest.read_on(whole_lines_only=self._following)
        found, self._commands = self._commands, []
        for seen in found:
            event = get_event(self.ctx.store, seen.session, seen.id)
            if event and not is_applied(self.ctx.store, event.id) and (line := command_line(event.body)):
                self._sessions.add(event.session)
                yield event, line

    def _open(self) -> bool:
        if self._ingest:
            return True
        try:
            source = inspect(self._path)
        except ThreadError as error:
            if self._following and os.path.getsize(self._path) < 65_536:  # it may not have been written yet
                return False
            raise ThreadError(f"{self._path}: {error}.") from None
        if source.reader is None:
            raise UsageError(f"{self._path} is an export; restore it with `thread import`.")
        if source.cwd and os.path.isdir(source.cwd) and not self._into_this_project:
            self.ctx = self.ctx.in_project(find_project(self.ctx.home, source.cwd))
        if is_excluded(self.ctx.settings, source.cwd or self.ctx.cwd, self.ctx.project.root):
            raise ThreadError("That session's folder is excluded by the `exclude` setting.")
        self._ingest = Ingest(self.ctx, self._path, source.reader, self.tally, self._note)
        return True

    def _note(self, event: Event) -> Context:
        if event.kind == USER_MESSAGE and not event.agent and command_line(event.body):
            self._commands.append(event)
        return self.ctx

    def _acting(self, event: Event) -> Context:
        return self.ctx.but(
            viewer=event.session, source_event=event.id, isolated_then=event.private, cwd=self.ctx.project.worktree
        )

    def apply(self, event: Event, line: str) -> Reply:
        ctx = self._acting(event)
        with ctx.store.transaction():
            if not mark_applied(ctx.store, event.id):
                raise ThreadError("Another process has just applied this line.")
            if line in _HONOURED_ON_READING:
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
