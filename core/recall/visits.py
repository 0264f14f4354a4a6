"""The files that a turn opened or changed, which of them it had to search for, and the words that go with each."""

import re
from collections import deque
from collections.abc import Callable
from posixpath import basename, dirname

from core.recall.names import definitions_in, identifiers_in
from core.recall.opened_files import paths_opened
from core.shell.errors import says_missing
from core.store.events import ASSISTANT_MESSAGE, TOOL_CALL, TOOL_RESULT, Event
from core.text.toolcalls import action_of, describe_arguments, shell_command, touched_paths

ACTIONS = ("read", "search", "shell", "write", "subagent")  # of the tools whose calls and results a trail reads

_SEARCHING = r"(?:^|&&|;|\n) *(?:git )?(?:grep|rg|find|fd|ls|tree)\b"
_SEARCHES_KEPT, _OPENING_CALLS = 8, 10  # a later search is for something that the prompt could not have foretold
_FIRST_FILES = 2
_WRITTEN_CHARS, _READ_CHARS, _LINE_CHARS = 8000, 2500, 400


class Visit:
    def __init__(self, call: int, is_found: bool, place: int, said: list[str], missed: str) -> None:
        self.call = call  # the first to name it
        self.is_found = is_found  # by a search
        self.missed = missed  # the path that the agent tried before that search, if it was wrong
        self._place = place  # among the turn's files
        self.edit = 0  # the last call that changed it
        self.said = said  # what the agent searched for, and its lines that name the file
        self.written: set[str] = set()  # the functions and types that the agent's edits defined
        self.defined: set[str] = set()  # those in what it read
        self.names: set[str] = set()  # all in what it read or wrote

    @property
    def is_sought(self) -> bool:
        """A search led to it, and it is what the search was for: one of the first files, or one that was changed."""
        return self.is_found and (self._place < _FIRST_FILES or bool(self.edit))


class Trail:
    """Takes a turn's events in order. `naming` gives a path as the project names it, or None if it lies outside."""

    def __init__(self, prompt: str, naming: Callable[[str], str | None]) -> None:
        self.visits: dict[str, Visit] = {}
        self.missing: set[str] = set()
        self._prompt = prompt
        self._naming = naming
        self._calls = 0
        self._missed = ""  # since the last file was opened
        self._waiting: dict[str | None, tuple[Event, list[str]]] = {}
        self._searches: deque[tuple[Event, str]] = deque(maxlen=_SEARCHES_KEPT)

    def take(self, event: Event) -> None:
        if event.kind == TOOL_CALL:
            self._take_call(event)
        elif event.kind == TOOL_RESULT and event.call in self._waiting:
            self._take_result(*self._waiting.pop(event.call), event)
        elif event.kind == ASSISTANT_MESSAGE:
            for path, visit in self.visits.items():
                if (name := path.rpartition("/")[2]) in event.body:
                    visit.said += [line[:_LINE_CHARS] for line in event.body.split("\n") if name in line]

    def _take_call(self, call: Event) -> None:
        if action_of(call.tool) == "write":
            written = describe_arguments(call.input)[:_WRITTEN_CHARS]
            paths = self._named(touched_paths(call.tool or "", call.input))
            for visit in (self._visit(path, call) for path in paths):
                visit.edit = call.id
                if len(paths) == 1:
                    visit.written |= definitions_in(written)
                    visit.names |= identifiers_in(written)
        elif not call.agent and ((paths := self._named(paths_opened(call))) or is_search(call)):
            self._waiting[call.call] = call, paths
        self._calls += not call.agent

    def _take_result(self, call: Event, paths: list[str], result: Event) -> None:
        if result.error:
            if len(paths) == 1 and says_missing(result.body[:_LINE_CHARS]):
                self.missing.add(paths[0])
                self._missed = paths[0]
            return
        for path in paths:
            is_new, visit = path not in self.visits, self._visit(path, call)
            if is_new and len(paths) == 1:
                visit.defined |= definitions_in(result.body[:_WRITTEN_CHARS])
                visit.names |= identifiers_in(result.body[:_READ_CHARS])
        if is_search(call):
            self._searches.append((call, result.body))

    def _named(self, paths: list[str]) -> list[str]:
        return list(filter(None, map(self._naming, paths)))

    def _visit(self, path: str, call: Event) -> Visit:
        self.missing.discard(path)
        if path not in self.visits:
            name = path.rpartition("/")[2]
            leads = [search for search, found in self._searches if name in found and path not in search.text]
            is_found = bool(leads) and name not in self._prompt and self._calls <= _OPENING_CALLS
            missed = self._missed if is_found and _is_beside(path, self._missed) else ""
            self._missed = ""
            self.visits[path] = Visit(call.id, is_found, len(self.visits), [*map(_wanted_by, leads)], missed)
        return self.visits[path]


def _is_beside(path: str, other: str) -> bool:
    """Either the folder or the name is the same."""
    return (dirname(path) == dirname(other)) != (basename(path) == basename(other))


def is_search(call: Event) -> bool:
    if action_of(call.tool) == "subagent":
        return isinstance(call.input, dict) and "explor" in str(call.input.get("subagent_type")).lower()
    command = shell_command(call.tool or "", call.input)
    return re.search(_SEARCHING, command) is not None if command else action_of(call.tool) == "search"


def _wanted_by(search: Event) -> str:
    arguments = search.input if isinstance(search.input, dict) else {}
    return str(arguments.get("pattern") or arguments.get("description") or "")[:_LINE_CHARS]
