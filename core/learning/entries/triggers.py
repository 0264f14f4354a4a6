"""Whether a tool call uses the tool, command or file that an entry is about. A hook asks this after every call."""

import json
from contextlib import suppress
from typing import TYPE_CHECKING

from core.config import Home
from core.files import write_atomically
from core.learning import layout
from core.shell.lines import possible_commands
from core.store.events import Event
from core.text.toolcalls import action_of, shell_command, touched_paths

if TYPE_CHECKING:
    from core.learning.entries.entry import Entry

# Every session runs these for every purpose.
_EVERYDAY = "git cd ls cat grep rg find sed awk echo head tail test file which sh bash time"
_ON_CHANGE = ">"  # before a stored pattern that reading a file does not match


def listed(when_using: str) -> list[str]:
    return [" ".join(part.strip(" `").lower().split()) for part in when_using.split(",") if part.strip(" `")]


def specific(when_using: str) -> str:
    """For triggers that the user did not write: without those that say nothing about the subject of a call."""
    return ", ".join(trigger for trigger in dict.fromkeys(listed(when_using)) if is_specific(trigger))


def is_specific(trigger: str) -> bool:
    is_basic_tool = action_of(trigger) in ("shell", "read", "search", "write")
    return trigger not in _EVERYDAY.split() and not is_basic_tool and any(map(str.isalnum, trigger))


def store(home: Home, entries: "list[Entry]") -> None:
    """A file of its own, since the index is too large to read after every call. The caller holds the memory lock."""
    ids: dict[str, list[str]] = {}
    for entry in entries:
        for trigger in _triggers_of(entry):
            ids.setdefault(trigger, []).append(entry.id)
    write_atomically(layout.triggers_file(home), json.dumps(ids, ensure_ascii=False), durable=False)


def _triggers_of(entry: "Entry") -> list[str]:
    """Without `when_using`, a keyword of the user's serves if it turns out to name a program, a tool or a file."""
    if entry.is_distilled:  # an agent that explores reads many of the files that a model's pattern fits
        return [_ON_CHANGE + trigger if "*" in trigger else trigger for trigger in listed(entry.when_using)]
    if entry.when_using or entry.attributed_to not in ("", "user"):
        return listed(entry.when_using)
    return list(filter(is_specific, entry.keywords.lower().replace(",", " ").replace(";", " ").split()))


def _stored(home: Home) -> dict[str, list[str]]:
    with suppress(OSError, ValueError), open(layout.triggers_file(home), "rb") as file:
        return dict(json.loads(file.read()))
    return {}


def cues(home: Home) -> list[str]:
    """A program is found by its name, whatever folder the trigger gives."""
    return [
        " ".join([first if "*" in first or first.endswith("/") else first.rpartition("/")[2], *rest])
        for first, *rest in (trigger.split(" ") for trigger in _stored(home))
    ]


def ids_for(home: Home, calls: list[Event]) -> list[str]:
    """The entries, of any project, that these calls call for, as of the index's last build."""
    ids = _stored(home)
    uses = [_Use(call) for call in calls] if ids else []
    return [name for trigger, names in ids.items() if any(use.matches(trigger) for use in uses) for name in names]


class _Use:
    """What one call uses."""

    def __init__(self, call: Event) -> None:
        self._tool = (call.tool or "").lower()
        self._commands = list(possible_commands((shell_command(call.tool or "", call.input) or "").lower()))
        self._paths = [path.lower().replace("\\", "/") for path in touched_paths(call.tool or "", call.input)]
        self._text = " ".join([self._tool, *self._paths, *(word for words in self._commands for word in words)])

    def matches(self, trigger: str) -> bool:
        if trigger.startswith(_ON_CHANGE):
            return action_of(self._tool) == "write" and self._touches(trigger[1:])
        if "*" not in trigger and trigger.partition(" ")[0].removeprefix("./") not in self._text:
            return False
        if " " in trigger:
            return self._runs(trigger.split())
        return self._is_tool(trigger) or self._runs([trigger]) or self._touches(trigger)

    def _is_tool(self, name: str) -> bool:
        """A tool's own name, or that of the server which provides it."""
        return name == self._tool or name in self._tool.split("__")[1:]

    def _runs(self, words: list[str]) -> bool:
        """The program, with the other words among its arguments in this order. `uv run pytest` runs pytest too."""
        program, *wanted = words
        for name, *rest in self._commands:
            arguments = iter(word.partition("=")[0] for word in rest)
            if name == program.rpartition("/")[2] and all(word in arguments for word in wanted):
                return True
        return False

    def _touches(self, pattern: str) -> bool:
        if not self._paths:
            return False
        pattern = pattern.removeprefix("./")
        if "*" not in pattern:
            return any(
                f"/{path}".endswith(f"/{pattern}") or (pattern[-1] == "/" and f"/{pattern}" in f"/{path}")
                for path in self._paths
            )
        from fnmatch import fnmatchcase

        return any(fnmatchcase(f"/{path}", f"*/{pattern.replace('**/', '*')}") for path in self._paths)
