"""Changed files as the project names them, although a session may have run in a checkout that is gone or elsewhere."""

import os
import posixpath
import re

from core.memory.context import Context
from core.memory.digest import FileChange
from core.project import find_project
from core.store.events import FACT
from core.store.queries import Events

_NESTED_WORKTREE = r"(?:^|/)\.?worktrees/[^/]+/"


class ProjectPaths:
    """Gives a path as the project names it, given the folders that a session worked in; None if it lies outside."""

    def __init__(self, ctx: Context, folders: list[str]) -> None:
        self._start = _portable(folders[0] if folders else ctx.project.worktree)
        self._checkouts = _checkouts(ctx, folders) or [self._start, _portable(ctx.project.root)]

    def __call__(self, path: str) -> str | None:
        named = _portable(path)
        absolute = named if re.match(r"/|[A-Z]:/", named) else posixpath.normpath(f"{self._start}/{named}")
        return _relative(absolute, self._checkouts)


def paths_of(ctx: Context, events: Events, session: str) -> ProjectPaths:
    facts = events.where(session=session, kinds=[FACT])
    return ProjectPaths(ctx, [fact.body for fact in facts if fact.meta.get("name") == "folder"])


def in_project(ctx: Context, folders: list[str], changes: list[FileChange]) -> list[FileChange]:
    """Files outside the project, such as a harness's plans and scratch files, are left out."""
    if not changes:
        return []
    named_in_project = ProjectPaths(ctx, folders)
    merged: dict[str, FileChange] = {}
    for change in sorted(changes, key=lambda change: change.event):
        if path := named_in_project(change.path):
            before = merged.get(path, change._replace(edits=0))
            merged[path] = change._replace(path=path, edits=before.edits + change.edits, purpose=before.purpose)
    return sorted(merged.values(), key=lambda change: (-change.edits, change.path))


def _portable(path: str) -> str:
    if re.match(r"[A-Za-z]:[\\/]", path):
        path = path[0].upper() + path[1:]
    return posixpath.normpath(path.replace("\\", "/"))


def _relative(path: str, checkouts: list[str]) -> str | None:
    holding = [checkout for checkout in checkouts if path.startswith(checkout.rstrip("/") + "/")]
    if not holding:
        return None
    inside = re.split(_NESTED_WORKTREE, path[len(max(holding, key=len)) :].lstrip("/"))[-1]
    return None if inside.startswith(".git/") else inside


def _checkouts(ctx: Context, folders: list[str]) -> list[str]:
    """The top of each checkout that the session worked in."""
    checkouts: list[str] = []
    for folder in folders:
        if top := _checkout_here(ctx, folder):
            checkouts.append(top)
            continue
        folder = _portable(folder)
        within = next((top for top in checkouts if folder.startswith(f"{top}/")), None)
        is_worktree = re.search(_NESTED_WORKTREE, f"{folder.removeprefix(within or '')}/")
        is_known = within and re.search(_NESTED_WORKTREE, f"{within}/")
        if not checkouts or (is_worktree and not is_known and not any(map(folder.startswith, checkouts[1:]))):
            checkouts.append(_above_subfolder(ctx, folder))
    return checkouts


def _checkout_here(ctx: Context, folder: str) -> str | None:
    """As the session spelled it, which may be through a symbolic link."""
    if not os.path.isabs(folder) or not os.path.isdir(folder):
        return None
    found = find_project(ctx.home, folder)
    if found.folder != ctx.project.folder:
        return None
    climb = os.path.relpath(found.worktree, os.path.realpath(folder))
    return _portable(os.path.join(folder, climb))


def _above_subfolder(ctx: Context, folder: str) -> str:
    """A session that started in `…/apps/docs` ran in a subfolder if this checkout has an `apps/docs` too."""
    root = _portable(ctx.project.root)
    if folder.startswith(f"{root}/") and not re.search(_NESTED_WORKTREE, f"{folder.removeprefix(root)}/"):
        return root
    parts = folder.split("/")
    for place in range(2, len(parts)):
        # A repository often holds a package of its own name, so that name alone proves nothing.
        is_namesake = parts[place:] == [posixpath.basename(root)]
        if not is_namesake and os.path.isdir(os.path.join(ctx.project.root, *parts[place:])):
            return "/".join(parts[:place])
    return folder
