"""Where the files of `improve` live, and the lock that guards the Markdown."""

import os
from collections.abc import Iterable
from contextlib import AbstractContextManager
from typing import Final, Literal

from core.config import Home
from core.files import locked
from core.memory.citations import Citation
from core.memory.context import Context
from core.privacy.hiding import is_any_hidden, is_label_shown
from core.project import project_labelled

EntryKind = Literal["lesson", "recipe", "decision"]
LESSON: Final = "lesson"
RECIPE: Final = "recipe"
REJECTION: Final = "decision"  # as the original plugin's files spell it
ENTRY_KINDS: tuple[EntryKind, ...] = (LESSON, RECIPE)


def folder(home: Home, *parts: str) -> str:
    return home.path("improve", *parts)


def memory_file(home: Home, kind: str) -> str:
    return folder(home, "memory", f"{kind}s.md")


def drafts_folder(home: Home) -> str:
    return folder(home, "memory", "drafts")


def any_text(path: str) -> str:
    """For a file that must be read whatever it holds."""
    with open(path, encoding="utf-8-sig", errors="replace", newline="") as file:
        return file.read()


def index_file(home: Home) -> str:
    return folder(home, "index.json")


def triggers_file(home: Home) -> str:
    return folder(home, "triggers.json")


def memory_lock(ctx: Context, *, wait: bool = True) -> AbstractContextManager[None]:
    """Not reentrant. Take it before any transaction."""
    return locked(folder(ctx.home, "memory.lock"), ctx.patience.total if wait else 0)


def signature(home: Home) -> str:
    """Changes whenever a lesson or a recipe does."""
    return "/".join(_stamp(memory_file(home, kind)) for kind in ENTRY_KINDS)


def _stamp(path: str) -> str:
    try:
        found = os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        return ""
    return f"{found.st_ino}-{found.st_size}-{found.st_mtime_ns}-{found.st_ctime_ns}"


def is_shown(ctx: Context, project: str) -> bool:
    """Whether something limited to this folder may be listed among those of all projects."""
    return is_label_shown(ctx, project) or applies_here(ctx, project)


def rests_on_excluded_session(ctx: Context, sources: Iterable[Citation]) -> bool:
    """What the user has not approved is hidden with the session that it came from."""
    return is_any_hidden(ctx, (session for _, session, _, _ in sources))


def applies_here(ctx: Context, project: str) -> bool:
    """Whether something limited to this folder (empty: to none) belongs to the context's project, links included."""
    return project in ("", ctx.project.label) or project_labelled(ctx.home, project).folder == ctx.project.folder
