"""Project identity: a git repository with all its worktrees, else a folder."""

import json
import os
from typing import NamedTuple

from core.config import Home
from core.files import names_in, read_text, write_atomically
from core.hashing import digest

_DESCRIPTION = "project.json"


class Project(NamedTuple):
    root: str  # the main worktree, which is the project's identity
    worktree: str  # the checkout in use; stored paths are relative to it
    folder: str  # where its memory lives

    @property
    def key(self) -> str:
        return os.path.basename(self.folder)

    @property
    def tag(self) -> str:
        """The short name that qualifies an id from another project, as in event-12@3fa9c1d2."""
        return self.key.rpartition("-")[2][:8]

    def relative(self, path: str, base: str | None = None) -> str:
        """A path as it is stored: relative to the checkout if inside it, else absolute."""
        absolute = os.path.normpath(os.path.join(base or self.worktree, path))
        for candidate in (absolute, os.path.join(_real(os.path.dirname(absolute)), os.path.basename(absolute))):
            for top in (self.worktree, self.root):
                if candidate.startswith(prefix := os.path.join(top, "")):
                    return candidate.removeprefix(prefix).replace(os.sep, "/")
        return absolute


def _real(path: str) -> str:
    try:
        return os.path.realpath(path)
    except ValueError:  # a NUL or a lone surrogate, from a recorded path
        return path


def find_project(home: Home, folder: str) -> Project:
    """The project of a folder, which need not exist any more. A linked folder leads to the project that it joined."""
    worktree, root = _checkout(_real(os.path.expanduser(folder)))
    project = project_at(home, root)._replace(worktree=worktree)
    seen = {root}
    while (target := _link_target(project)) and target not in seen:
        seen.add(target)
        project = project_at(home, target)._replace(worktree=worktree)
    return project


def _link_target(project: Project) -> str | None:
    """A new folder at a linked path is a project of its own."""
    facts = _description(project.folder)
    return facts.get("linked_to") if "even_if_present" in facts or not os.path.isdir(project.root) else None


def project_at(home: Home, root: str) -> Project:
    name = "".join(letter if letter.isalnum() else "_" for letter in os.path.basename(root)[:32]) or "root"
    return Project(root, root, home.path("projects", f"{name}-{digest(os.path.normcase(root))}"))


def _checkout(start: str) -> tuple[str, str]:
    """The worktree that holds a folder, and its main worktree. Reads git's files, since a hook cannot afford git."""
    folder = start
    while True:
        marker = os.path.join(folder, ".git")
        if os.path.lexists(os.path.join(marker, "HEAD")):  # as for git, an empty .git (a sandbox leaves one) is none
            return folder, folder
        if os.path.isfile(marker) and os.path.getsize(marker):
            git_dir = os.path.join(folder, (read_text(marker) or "").removeprefix("gitdir:").strip())
            common = read_text(os.path.join(git_dir, "commondir"))
            if common is None:  # a submodule is a repository of its own
                return folder, folder
            shared = os.path.realpath(os.path.join(git_dir, common.strip()))
            return folder, os.path.dirname(shared) if os.path.basename(shared) == ".git" else shared
        if folder == (folder := os.path.dirname(folder)):
            return start, start


def _description(folder: str) -> dict[str, str]:
    try:
        found = json.loads(read_text(os.path.join(folder, _DESCRIPTION)) or "{}")
    except (ValueError, NotADirectoryError):
        return {}
    return found if isinstance(found, dict) else {}


def describe(project: Project, **facts: str) -> None:
    write_atomically(os.path.join(project.folder, _DESCRIPTION), json.dumps({"root": project.root, **facts}) + "\n")


def remember(project: Project) -> None:
    """Note the project's root and, once it has one, its first commit."""
    known = _description(project.folder)
    if not known.get("first_commit") and ((commit := _first_commit(project.root)) or "first_commit" not in known):
        describe(project, first_commit=commit)


def _first_commit(root: str) -> str:
    if not os.path.isdir(refs := os.path.join(root, ".git")):
        return ""
    if not names_in(os.path.join(refs, "refs", "heads")) and not os.path.exists(os.path.join(refs, "packed-refs")):
        return ""
    import subprocess

    try:
        git = subprocess.run(["git", "-C", root, "rev-list", "--max-parents=0", "HEAD"], capture_output=True, timeout=5)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return min(git.stdout.decode().split(), default="")


def known_projects(home: Home) -> list[Project]:
    folders = (home.path("projects", name) for name in names_in(home.path("projects")))
    described = ((folder, _description(folder)) for folder in folders)
    return [
        Project(facts["root"], facts["root"], folder)
        for folder, facts in described
        if "root" in facts and "linked_to" not in facts
    ]


def link_advice(home: Home, project: Project) -> str | None:
    """The command that rejoins this repository's memory from a folder that is gone, if there is such memory."""
    lost = {
        commit: other
        for other in known_projects(home)
        if not os.path.isdir(other.root) and (commit := _description(other.folder).get("first_commit"))
    }
    if not lost or not (old := lost.get(_first_commit(project.root))):
        return None
    import shlex

    return (
        f"This repository has memory under a folder that is gone. To join it, run: thread link {shlex.quote(old.root)}"
    )
