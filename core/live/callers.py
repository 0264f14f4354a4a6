"""Which session calls us. An MCP server or a shell is not always told, so the hook before the call leaves a note."""

import json
import os
import time
from contextlib import suppress

from core.config import Home
from core.files import names_in, read_text, remove, write_atomically
from core.hashing import hash_of
from core.memory.context import Context

_KEPT_SECONDS = 86_400


def arguments_key(harness: str, tool: str, arguments: object) -> str:
    """Names a call of one of our tools where the harness gives it no id."""
    return json.dumps([harness, tool, arguments or {}], sort_keys=True)


def shell_key(harness: str, project: str) -> str:
    """Names the latest shell call of a harness that does not always tell its shell the session."""
    return json.dumps([harness, project])


def note_caller(ctx: Context, key: str) -> None:
    note = json.dumps({"session": ctx.session, "folder": ctx.project.worktree})
    write_atomically(ctx.home.path("callers", hash_of(key)), note, durable=False)


def find_caller(home: Home, key: str) -> tuple[str, str] | None:
    """The session and folder that the hook before this call noted."""
    note = json.loads(read_text(home.path("callers", hash_of(key))) or "null")
    return (note["session"], note["folder"]) if note else None


def forget_old_calls(home: Home) -> None:
    for name in names_in(home.path("callers")):
        with suppress(OSError):
            if os.path.getmtime(path := home.path("callers", name)) < time.time() - _KEPT_SECONDS:
                remove(path)
