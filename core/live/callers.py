"""Which session calls us. An MCP server or a shell is not always told, so the hook before the call leaves a note."""

import json
import os
import time
from contextlib import suppress

from core import cues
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


def note_file(home: Home, key: str) -> str:
    return home.path("callers", hash_of(key))


def note_surroundings(ctx: Context, harness: str, keeps_events: bool) -> None:
    """What a harness tells only a command, through its environment, and the MCP server must know for a hook."""
    path, note = note_file(ctx.home, json.dumps([harness, "session", ctx.session])), json.dumps([ctx.cwd, keeps_events])
    if read_text(path) != note:
        write_atomically(path, note, durable=False)


def find_surroundings(home: Home, harness: str, session: str) -> tuple[str, bool] | None:
    """The folder where the session started, and whether its events are kept."""
    note = json.loads(read_text(note_file(home, json.dumps([harness, "session", session]))) or "null")
    return (note[0], note[1]) if note else None


def is_noted(ctx: Context, key: str) -> bool:
    return read_text(note_file(ctx.home, key)) == _note(ctx)


def note_caller(ctx: Context, key: str) -> None:
    if not is_noted(ctx, key):  # writing it again would outdate the cues
        write_atomically(note_file(ctx.home, key), _note(ctx), durable=False)


def _note(ctx: Context) -> str:
    return json.dumps({"session": ctx.session, "folder": ctx.project.worktree})


def find_caller(home: Home, key: str) -> tuple[str, str] | None:
    """The session and folder that the hook before this call noted."""
    note = json.loads(read_text(note_file(home, key)) or "null")
    return (note["session"], note["folder"]) if note else None


def forget_old_calls(home: Home) -> None:
    """And old sheets of cues."""
    for folder in ("callers", cues.FOLDER):
        for name in names_in(home.path(folder)):
            with suppress(OSError):
                if os.path.getmtime(path := home.path(folder, name)) < time.time() - _KEPT_SECONDS:
                    remove(path)
