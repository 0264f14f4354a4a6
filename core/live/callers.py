"""Which session made an MCP call. The server is not told reliably, so the hook before the call leaves a note."""

import json
import os
import time
from contextlib import suppress

from core.config import Home
from core.files import names_in, read_text, remove, write_atomically
from core.hashing import digest
from core.memory.context import Context
from core.store.events import Event

_KEPT_SECONDS = 86_400


def note_caller(ctx: Context, call: Event) -> None:
    if (call.tool or "").startswith("mcp__"):
        note = json.dumps({"session": ctx.session, "folder": ctx.project.worktree})
        write_atomically(ctx.home.path("callers", digest(call.call or "")), note, durable=False)


def find_caller(home: Home, call: str) -> tuple[str, str] | None:
    """Session and folder."""
    note = json.loads(read_text(home.path("callers", digest(call))) or "null")
    return (note["session"], note["folder"]) if note else None


def forget_old_calls(home: Home) -> None:
    for name in names_in(home.path("callers")):
        with suppress(OSError):
            if os.path.getmtime(path := home.path("callers", name)) < time.time() - _KEPT_SECONDS:
                remove(path)
