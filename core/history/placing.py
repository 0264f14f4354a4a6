"""Which project a session's history belongs to, when its folder is gone or now holds another repository."""

import os
import re
from collections.abc import Iterable, Mapping
from functools import cache, cached_property

from core.files import is_within, names_in, real_path
from core.git import Repository, remote_name, repository_around, repository_at
from core.history.source import Clues
from core.memory.context import Context
from core.memory.kinship import Identity, is_named_after, project_from_elsewhere
from core.privacy.admission import Gate
from core.privacy.hiding import is_shown
from core.project import Project, describe, description, find_project, known_projects, remember, repository_of

# Most repositories have these branches, so they identify none.
_COMMON_BRANCHES = {"main", "master", "trunk", "develop", "development", "dev", "staging", "production", "HEAD"}
_NESTED_WORKTREE = r"[/\\](?:\.[\w-]+[/\\])?\.?worktrees[/\\]"  # as in api/.worktrees/1 or api/.agent/worktrees/fix


class Placer:
    def __init__(self, ctx: Context, sessions_in: Mapping[str, list[Clues]]) -> None:
        """`sessions_in` has every folder of one import."""
        self._ctx = ctx
        self._sessions_in = sessions_in
        self._branches = cache(Repository.branches)
        self._remotes = cache(Repository.remotes)
        self._worktrees = cache(Repository.linked_worktrees)

    def settle_gone_folders(self, *, only_exclusion: bool) -> dict[str, str]:
        """Note each removed worktree with its repository, where that is sure.

        Returns those that may be of an excluded repository, each with its root.
        """
        excluded: dict[str, str] = {}
        for folder in sorted(self._sessions_in, key=len):  # a worktree before the folders in it
            gone = real_path(folder)
            if os.path.isdir(gone) or repository_around(gone):
                continue
            inherited = next((root for other, root in excluded.items() if is_within(folder, other)), None)
            if root := inherited or self._settle(gone, folder, only_exclusion):
                excluded[folder] = root
        return excluded

    def _settle(self, gone: str, recorded: str, only_exclusion: bool) -> str | None:
        home, sessions = self._ctx.home, self._sessions_in[recorded]
        own = find_project(home, gone)
        if own.root != gone:
            return None  # known already
        remotes = {remote_name(one.remote) for one in sessions} - {""}
        branches = {one.branch for one in sessions} - _COMMON_BRANCHES - {""}
        commits = [one.commit for one in sessions if one.commit][-3:]
        sure, possible = self._living_owners(gone, remotes, branches, commits)
        sure = sure or self._gone_owners(recorded, remotes)
        for project in sure or possible:
            if not is_shown(self._ctx, project):
                return project.root
        if only_exclusion or not is_shown(self._ctx, own):
            return None
        if len(sure) == 1 and not description(own):
            remember(home, sure[0])
            seen = description(sure[0]).get("worktrees", [])
            describe(sure[0], {"worktrees": [*seen, _top_of(gone, sure[0].root)]})
        elif remotes and not description(own).get("remotes"):  # so that `link` is offered to the right repository
            describe(own, {"remotes": sorted(remotes)})
        elif branches:
            describe(own, {"branches": sorted(branches)})
        return None

    def _living_owners(
        self, gone: str, remotes: set[str], branches: set[str], commits: list[str]
    ) -> tuple[list[Project], list[Project]]:
        """The repositories that the folder certainly belonged to, and those that it may have."""
        sure: list[Project] = []
        possible: list[Project] = []
        for project, repository in self._candidates(gone).items():
            is_named = is_named_after(gone, project.root)
            if any(is_within(gone, listed) for listed in self._worktrees(repository)):
                return [project], []
            if remotes and remotes <= set(self._remotes(repository)):
                sure.append(project)
            elif commits:
                is_worth_asking = is_named or not (remotes or self._remotes(repository))
                if is_worth_asking and any(map(repository.has_commit, commits)):
                    sure.append(project)
            elif not remotes:
                has_branch = bool(branches) and not branches.isdisjoint(self._branches(repository))
                if is_named and has_branch:
                    sure.append(project)
                elif is_named or has_branch:
                    possible.append(project)
        namesakes = [project for project in sure if is_named_after(gone, project.root)]  # decides between clones
        return namesakes or sure, possible

    def _gone_owners(self, recorded: str, remotes: set[str]) -> list[Project]:
        """The repository may be gone too, or lie on another machine. Its worktrees often lay inside it."""
        home = self._ctx.home
        if nested := re.search(_NESTED_WORKTREE, recorded):
            outer = recorded[: nested.start()]
            if not os.path.isdir(outer) and any(one.branch for one in self._sessions_in.get(outer, ())):
                return [find_project(home, outer)]
        lost = [project for project in known_projects(home) if remotes and not os.path.isdir(project.root)]
        return [project for project in lost if remotes <= set(description(project).get("remotes", ()))]

    def _candidates(self, gone: str) -> dict[Project, Repository]:
        beside = gone
        while not os.path.isdir(beside) and beside != os.path.dirname(beside):
            beside = os.path.dirname(beside)
        namesakes = [os.path.join(beside, name) for name in _names_if_readable(beside)]
        namesakes = [folder for folder in namesakes if is_named_after(gone, folder) and repository_at(folder)]
        return self._repositories(find_project(self._ctx.home, folder) for folder in namesakes) | self._known

    @cached_property
    def _known(self) -> dict[Project, Repository]:
        ctx = self._ctx
        folders = [*filter(os.path.isdir, self._sessions_in), *Gate(ctx).excluded_repositories()]
        found = [find_project(ctx.home, folder) for folder in folders]
        return self._repositories([ctx.project, *known_projects(ctx.home), *found])

    @staticmethod
    def _repositories(projects: Iterable[Project]) -> dict[Project, Repository]:
        distinct = {project._replace(worktree=project.root) for project in projects}
        return {project: repository for project in distinct if (repository := repository_of(project))}


def project_of_session(ctx: Context, folder: str, clues: Clues) -> Project:
    """The folder's project, unless the session's remote and its commit both say that it was in another repository."""
    project = find_project(ctx.home, folder)
    remote = remote_name(clues.remote)
    if not (remote and clues.commit) or (repository := repository_of(project)) is None:
        return project
    if remote in repository.remotes() or repository.has_commit(clues.commit) is not False:
        return project
    if not is_shown(ctx, project):
        return project
    earlier = project_from_elsewhere(ctx.home, project.worktree, Identity(remotes=(remote,)))
    return earlier._replace(worktree=project.worktree)


def _names_if_readable(folder: str) -> list[str]:
    try:
        return names_in(folder)
    except (OSError, ValueError):
        return []


def _top_of(gone: str, root: str) -> str:
    """The worktree that a session's folder was in, as far as names tell."""
    folder = gone
    while not os.path.isdir(parent := os.path.dirname(folder)) and parent != folder:
        if os.path.basename(folder).startswith(os.path.basename(root)):
            break
        folder = parent
    name = os.path.basename(folder)
    return folder if name.startswith(os.path.basename(root)) and "worktrees" not in name else gone
