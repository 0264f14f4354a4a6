"""Starting the process that reads history in the background. Hooks call this, so it only looks at two files."""

import os
import sys
import time
from contextlib import suppress

from core.config import Home
from core.errors import ThreadError
from core.files import locked, remove, touch_private
from core.harnesses import moment as moments
from core.history.survey import FOLDER, ask_for_more, request_file
from core.memory.context import Context
from core.privacy.admission import Gate

_PAUSE_SECONDS, _PAUSE_AT_A_START_SECONDS, _PAUSE_WHEN_ASKED_SECONDS = 900, 60, 10
_STOPPING_SECONDS = 5
_EVENTS_FOR_A_HOOK = 2000


def started_file(home: Home) -> str:
    """Its time is that of the last start. The process stops when it is gone."""
    return home.path(FOLDER, "started")


def start_if_due(ctx: Context, moment_kind: str) -> None:
    pause = _PAUSE_AT_A_START_SECONDS if moment_kind == moments.SESSION_START else _PAUSE_SECONDS
    if os.path.exists(request_file(ctx.home)):
        pause = _PAUSE_WHEN_ASKED_SECONDS
    with suppress(OSError):
        if abs(time.time() - os.path.getmtime(started_file(ctx.home))) < pause:
            return
    start(ctx)


def start(ctx: Context) -> bool:
    """False if the settings or the system do not allow it."""
    if not ctx.settings.auto_import or Gate(ctx).is_shut:
        return False
    try:
        touch_private(started := started_file(ctx.home))
        os.utime(started)
        start_detached(ctx.home, "core.serve.background", *ctx.home, ctx.project.worktree)
    except OSError:
        return False
    return True


def stop(home: Home) -> None:
    """The process stores nothing from now on. It gets a few seconds to close its files, which may be deleted next."""
    with suppress(OSError, ThreadError):
        remove(started_file(home))
        if os.path.exists(lock := home.path(FOLDER, "lock")):
            with locked(lock, _STOPPING_SECONDS):
                pass


def takes_over_indexing(ctx: Context) -> bool:
    """Whether the indexes are so far behind, as after an erasure, that hooks leave them to the background process."""
    from core.search.indexing import backlog

    if takes_over := ctx.settings.auto_import and backlog(ctx) > _EVENTS_FOR_A_HOOK:
        ask_for_more(ctx.home)
    return takes_over


def start_detached(home: Home, module: str, *arguments: str) -> None:
    """Start a process that shares no pipe or terminal with us, so that the harness does not wait for it."""
    import subprocess

    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.IDLE_PRIORITY_CLASS
    subprocess.Popen(
        [sys.executable, "-I", "-m", module, *arguments],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=home.data,
        start_new_session=True,
        creationflags=flags,
    )
