"""Recognising a project by what it is, where its path does not say: on another machine, moved, cloned or removed."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from core.config import Home
from core.files import is_within
from core.memory.context import Context
from core.privacy.hiding import is_shown
from core.project import (
    Description,
    Project,
    describe,
    description,
    find_project,
    known_projects,
    remember,
    repository_of,
    unused_project,
)
from core.text.escaping import shell_word

_UNASKED_OFFERS = 3
_MAYBE_A_WORKTREE = "A folder that is gone, perhaps a worktree of this repository, has memory of its own."


class Identity(NamedTuple):
    """What is the same in every clone of a repository. Both are empty for a plain folder."""

    first_commit: str = ""
    remotes: tuple[str, ...] = ()  # as git.remote_name gives them

    def is_shared_with(self, other: "Identity") -> bool:
        is_same_history = bool(self.first_commit) and self.first_commit == other.first_commit
        return is_same_history or not set(self.remotes).isdisjoint(other.remotes)


def identity_of(project: Project) -> Identity:
    facts = description(project)
    if not facts.get("first_commit") and (repository := repository_of(project)):
        return Identity(repository.first_commit(), tuple(repository.remotes()))
    return Identity(facts.get("first_commit", ""), tuple(facts.get("remotes", ())))


def project_from_elsewhere(home: Home, root: str, identity: Identity, others: Iterable[Project] = ()) -> Project:
    """The project here for one that lies at `root` on another machine.

    That is the project at the same path, unless it is another repository. Failing that, it is the only clone of that
    repository here, among known projects and `others`. Failing that, it is a new project, and `link` is offered when
    the repository is opened here.
    """
    at_path = find_project(home, root)
    own = identity_of(at_path)
    if not any(identity) or own.is_shared_with(identity) or (not any(own) and description(at_path)):
        return at_path
    here = {project.folder: project for project in (*known_projects(home), *others)}
    same = [project for project in here.values() if is_clone(identity, identity_of(project))]
    if len(same) == 1:
        return same[0]
    if not any(own) and os.path.isdir(root):
        return at_path
    if any(own):
        remember(home, at_path)  # claims the path, even if it has no memory yet
    taken = [project for project in same if project.root == root]
    project = taken[0] if taken else unused_project(home, root)
    describe(project, {"first_commit": identity.first_commit, "remotes": list(identity.remotes)})
    return project


def is_clone(one: Identity, other: Identity) -> bool:
    """Repositories made from one template share their first commit, so remotes decide where both have any."""
    if one.remotes and other.remotes:
        return not set(one.remotes).isdisjoint(other.remotes)
    return one.is_shared_with(other)


def relatives(home: Home, project: Project) -> Iterator[tuple[Project, str]]:
    """Other projects whose memory may be this one's, each with the reason, the surest first."""
    others = [other for other in known_projects(home) if other.folder != project.folder]
    if not others:
        return
    identity = identity_of(project)
    kin = [other for other in others if identity.is_shared_with(_noted_identity(description(other)))]
    living = [other for other in kin if repository_of(other)]
    for other in kin:
        if other not in living and other.root != project.root:
            yield other, "This repository has memory under a folder that is gone."
    for other in others:
        if other.root == project.root:
            yield other, "What lay at this path before has memory of its own."
        elif _may_lie_in(other, project) and find_project(home, other.root).folder == project.folder:
            yield other, "A folder that is now part of this project has memory of its own."
    for other in living:
        yield other, "Another checkout of this repository has memory of its own."
    for other in _possible_worktrees(others, project):
        yield other, _MAYBE_A_WORKTREE


def _noted_identity(facts: Description) -> Identity:
    return Identity(facts.get("first_commit", ""), tuple(facts.get("remotes", ())))


def _may_lie_in(other: Project, project: Project) -> bool:
    is_workspace = os.path.isfile(os.path.join(other.root, ".jj", "repo"))
    return is_workspace or is_within(other.root.casefold(), project.root.casefold())


def _possible_worktrees(others: list[Project], project: Project) -> Iterator[Project]:
    gone = [other for other in others if not os.path.isdir(other.root)]
    if not gone or (repository := repository_of(project)) is None:
        return
    own_branches = cache(repository.branches)
    for other in gone:
        facts = description(other)
        branches = facts.get("branches", [])
        has_branch = bool(branches) and not own_branches().isdisjoint(branches)
        if not any(_noted_identity(facts)) and (has_branch or is_named_after(other.root, project.root)):
            yield other


def is_named_after(folder: str, root: str) -> bool:
    """As worktrees of `api` are: `api-feat` or `api.worktrees/feat` beside it, or `worktrees/4f2a/api` anywhere."""
    parent, name = os.path.split(root)
    if is_within(folder, parent) and folder != parent:
        sibling = os.path.relpath(folder, parent).split(os.sep)[0]
        if sibling.startswith(tuple(name + mark for mark in "-_.")):
            return True
    parts = folder.split(os.sep)
    in_pool = any("worktree" in part.lower() or part == "workspaces" for part in parts[:-1])
    return in_pool and name in parts[-3:]


def link_advice(ctx: Context, *, is_unasked: bool = False) -> str | None:
    """The command that joins related memory to this project. Unasked, it is offered only a few times."""
    found = [pair for pair in relatives(ctx.home, ctx.project) if is_shown(ctx, pair[0])]
    offers = description(ctx.project).get("offers", {})
    for other, reason in found:
        if is_unasked:
            if offers.get(reason, 0) >= _UNASKED_OFFERS:
                continue
            with suppress(OSError):
                describe(ctx.project, {"offers": offers | {reason: offers.get(reason, 0) + 1}})
        pool = os.path.dirname(other.root)
        beside = [one for one, why in found if why == _MAYBE_A_WORKTREE and os.path.dirname(one.root) == pool]
        if other in beside and len(beside) > 1 and os.path.basename(ctx.project.root) in os.path.basename(pool):
            reason = f"{len(beside)} folders that are gone, perhaps worktrees of this repository, have memory."
            return f"{reason} To join them, run: thread link {shell_word(pool)}"
        return f"{reason} To join it, run: thread link {shell_word(other.label)}"
    return None
