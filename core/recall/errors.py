"""Which path a failed call missed, so that the same mistake can be known again."""

import re

from core.hashing import hash_of
from core.memory.calls import command_of, is_failure
from core.shell.errors import error_line, paths_in, says_missing
from core.shell.lines import simple_commands
from core.store.events import Event
from core.text.toolcalls import action_of, touched_paths

_COMMAND_CHARS = 4000


def missing_path(call: Event, error: str) -> str | None:
    """The path that a call named and that is not there, as the call wrote it."""
    if not says_missing(error):
        return None
    if (command := command_of(call)) is None:
        named = touched_paths(call.tool or "", call.input) if action_of(call.tool) != "other" else []
        # Where the error names a path of its own, that one is missing. Later sentences name the folder, or a guess.
        stated = error.partition(". ")[0]
        return named[0] if len(named) == 1 and ("/" not in stated or file_name(named[0]) in stated) else None
    arguments = [word for words in simple_commands(command[:_COMMAND_CHARS]) for word in words[1:]]
    in_error = set(paths_in(error))
    return next((word for word in arguments if word.rstrip("/") in in_error), None)


def file_name(path: str) -> str:
    return re.split(r"[/\\]", path.rstrip("/\\"))[-1]


def path_keys(path: str) -> list[str]:
    """A path shares a key with the same path in any checkout, and with what lies in or beside it."""
    return [hash_of(f"path {name}") for name in re.split(r"[/\\]", path.rstrip("/\\"))[-2:]]


def keys_of(call: Event, result: Event) -> list[str]:
    """Empty unless a path was missing."""
    if not is_failure(result) or not (error := error_line(result.body)):
        return []
    return path_keys(path) if (path := missing_path(call, error)) else []
