"""Which project a folder belongs to: a git repository with all its worktrees, else the folder itself.

Memory is kept under the project's path. A note beside it says which repository it is the memory of, so that an
unrelated one at the same path gets memory of its own: the path's next generation.
"""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from typing import NamedTuple, TypedDict, cast

from core.config import Home
from core.files import as_spelt_on_disk, is_within, names_in, read_text, real_path, write_atomically
from core.git import Repository, bare_repository_at, repository_around, repository_at
from core.hashing import hash_of
from core.windows_paths import as_seen_here, is_foreign

MEMORY_FILE = "memory.db"
DESCRIPTION_FILE = "project.json"
_WORKTREES_KEPT = 500


class Project(NamedTuple):
    root: str  # the main worktree
    worktree: str  # the checkout in use; stored paths are relative to it
    folder: str  # where its memory lives
    label: str  # names it for good, as in a lesson's scope: the root, with #2 for that path's second generation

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
        for resolve in (str, real_path):
            candidate = os.path.join(resolve(os.path.dirname(absolute)), os.path.basename(absolute))
            for top in (self.worktree, self.root):
                if candidate != top and is_within(candidate, top):
                    return candidate[len(os.path.join(top, "")) :].replace(os.sep, "/")
        return absolute


class Description(TypedDict, total=False):
    root: str
    label: str
    first_commit: str
    remotes: list[str]
    birth: str  # see git.Repository
    stamp: str  # while the repository's is the same, git need not be asked
    worktrees: list[str]  # every one that was seen, to place its history once it is removed
    linked_to: str  # the label of the project that took over its memory
    even_if_present: str  # the folder was there when it was linked
    branches: list[str]  # of sessions in a folder that was gone when they were imported
    offers: dict[str, int]  # how often a session's start has offered `link`, for each reason


def find_project(home: Home, folder: str) -> Project:
    """The project of a folder, which need not exist any more. A linked folder leads to the project that it joined."""
    as_given = real_path(_as_first_spelt(home, folder) if is_foreign(folder) else os.path.expanduser(folder))
    if numbered := _numbered(home, as_given):
        return _following_links(home, numbered)
    path = as_spelt_on_disk(as_given)
    repository = repository_around(path) or bare_repository_at(path)
    if repository is None:
        worktree, roots = path, [path]
    else:
        worktree, roots = repository.worktree, _possible_roots(repository)
    if path != as_given:  # memory may have been kept under the other spelling
        roots += [as_given[: len(root)] for root in roots if is_within(path, root)]
    for root in roots:
        if kept := _kept_at(home, root, repository):
            return _following_links(home, kept)._replace(worktree=worktree)
    if repository is None and not os.path.isdir(path) and (former := _once_holding(home, path)):
        return former
    root = repository.main_worktree() if repository else path
    unused = unused_project(home, root)
    made_meanwhile = _kept_at(home, root, repository)  # by another process, which would else get a project of its own
    return (_following_links(home, made_meanwhile) if made_meanwhile else unused)._replace(worktree=worktree)


def _as_first_spelt(home: Home, foreign: str) -> str:
    """Windows ignores letter case, so its folder joins a project that differs only in that."""
    if not is_foreign(here := as_seen_here(foreign)):
        return here
    roots = [project.root for project, _ in descriptions(home) if as_seen_here(project.root).lower() == here.lower()]
    return min(roots, key=lambda root: root != os.path.join(os.sep, foreign), default=here)


def _numbered(home: Home, path: str) -> Project | None:
    """PATH#1 names a generation that the path alone no longer leads to."""
    root, _, number = path.rpartition("#")
    if not (root and number.isdecimal()) or os.path.exists(path):
        return None
    project = project_at(home, root if number == "1" else path)
    return _described(project.folder, facts) if (facts := description(project)) else None


def address_of(home: Home, project: Project) -> str:
    """What to pass to --project."""
    if find_project(home, project.root).folder == project.folder:
        return project.root
    return f"{project.root}#1" if project.label == project.root else project.label


def unused_project(home: Home, root: str) -> Project:
    return next(project for project in _generations(home, root) if not description(project))


def _possible_roots(repository: Repository) -> list[str]:
    """Where git's folder lies apart, memory may be under its path, and a checkout that has some there stays with it."""
    main = repository.main_worktree()
    if repository.git_dir == os.path.join(main, ".git"):
        return [main]
    return [repository.git_dir, main] if repository.is_linked else [main, repository.git_dir]


def project_at(home: Home, label: str) -> Project:
    name = "".join(letter if letter.isalnum() else "_" for letter in os.path.basename(label)[:32]) or "root"
    return Project(label, label, home.path("projects", f"{name}-{hash_of(os.path.normcase(label))}"), label)


def project_labelled(home: Home, label: str) -> Project:
    """The project that a stored label means today. A path that never had memory of its own is taken as a folder."""
    project = project_at(home, label)
    facts = description(project)
    if not facts or ("linked_to" not in facts and not _is_of_a_repository(facts) and os.path.isdir(label)):
        return find_project(home, label)
    return _following_links(home, _described(project.folder, facts))


def _generations(home: Home, root: str) -> Iterator[Project]:
    for generation in count(1):
        label = root if generation == 1 else f"{root}#{generation}"
        yield project_at(home, label)._replace(root=root, worktree=root)


def _kept_at(home: Home, root: str, repository: Repository | None) -> Project | None:
    """Of the projects that have had this root, the one that is the memory of what lies there now."""
    kept: list[tuple[Project, Description]] = []
    for project in _generations(home, root):
        if not (facts := description(project)):
            break
        if os.path.normcase(facts.get("root", root)) == os.path.normcase(root):
            kept.append((project, facts))
    if not os.path.isdir(root):
        return kept[-1][0] if kept else None
    # A new folder at a path that was linked while it was gone is a project of its own.
    kept = [(project, facts) for project, facts in kept if "linked_to" not in facts or facts.get("even_if_present")]
    if repository is None:
        return next((project for project, facts in kept if not _is_of_a_repository(facts)), None)
    stamp = repository.stamp()
    for project, facts in sorted(kept, key=lambda pair: pair[1].get("stamp") != stamp):
        is_unchanged = facts.get("stamp") == stamp
        if is_unchanged or _is_the_same(facts, repository):
            if not is_unchanged or (repository.is_linked and repository.worktree not in facts.get("worktrees", ())):
                with suppress(OSError):  # a read-only store is still found
                    _describe_repository(project, repository)
            return project
    return None


def _is_of_a_repository(facts: Description) -> bool:
    return bool(facts.get("first_commit") or facts.get("birth") or facts.get("remotes"))


def _is_the_same(facts: Description, repository: Repository) -> bool:
    """A plain folder that becomes a repository keeps its memory, and so does one that git cannot judge."""
    if not _is_of_a_repository(facts) or (facts.get("birth") and facts["birth"] == repository.birth()):
        return True
    if set(facts.get("remotes", ())) & set(repository.remotes()):
        return True
    return repository.has_commit(facts.get("first_commit", "")) is not False


def _following_links(home: Home, project: Project) -> Project:
    seen = {project.label}
    while (target := description(project).get("linked_to")) and target not in seen:
        seen.add(target)
        project = project_at(home, target)
        if facts := description(project):
            project = _described(project.folder, facts)
    return project


def _once_holding(home: Home, gone: str) -> Project | None:
    """The one repository that a folder is known to have been part of, as in a worktree that was removed."""
    holders = {}
    for project, facts in descriptions(home):
        checkouts = [*facts.get("worktrees", ()), *([project.root] if _is_of_a_repository(facts) else [])]
        for checkout in checkouts:
            if is_within(gone, checkout) and not os.path.isdir(checkout):
                holder = _following_links(home, project)
                holders[holder.folder] = holder._replace(worktree=checkout)
    return next(iter(holders.values())) if len(holders) == 1 else None


def description(project: Project) -> Description:
    return _description_in(project.folder)


def _description_in(folder: str) -> Description:
    try:
        found = json.loads(read_text(os.path.join(folder, DESCRIPTION_FILE)) or "{}")
    except (ValueError, NotADirectoryError):
        return {}
    return cast(Description, found) if isinstance(found, dict) and "root" in found else {}


def _described(folder: str, facts: Description) -> Project:
    return Project(facts["root"], facts["root"], folder, facts.get("label", facts["root"]))


def describe(project: Project, facts: Description) -> None:
    """Add to what is noted about a project."""
    known = description(project)
    whole = {**known, "root": project.root, "label": project.label, **facts}
    if whole != known:
        write_atomically(os.path.join(project.folder, DESCRIPTION_FILE), json.dumps(whole) + "\n")


def repository_of(project: Project) -> Repository | None:
    """None for a plain folder, one that is gone, and a project whose path another repository has taken."""
    repository = repository_at(project.root) or bare_repository_at(project.root)
    facts = description(project)
    if repository and (facts.get("stamp") == repository.stamp() or _is_the_same(facts, repository)):
        return repository
    return None


def remember(home: Home, project: Project) -> None:
    """Note what the project is: when its store is made, and again whenever that may have become known."""
    if (repository := repository_of(project)) is None:
        describe(project, {})
        return
    _describe_repository(project, repository)
    # The other worktrees of a separate git folder know only that folder, so it has to lead here.
    if repository.root_for_worktrees() != project.root and not _kept_at(home, repository.git_dir, repository):
        signpost = unused_project(home, repository.git_dir)
        describe(signpost, {"linked_to": project.label, "even_if_present": "yes"})
        _describe_repository(signpost, repository)


def _describe_repository(project: Project, repository: Repository) -> None:
    known, stamp = description(project), repository.stamp()
    first_commit = known.get("first_commit", "")
    if not first_commit or (known.get("stamp") != stamp and repository.has_commit(first_commit) is False):
        first_commit = repository.first_commit() or first_commit
    worktrees = [*known.get("worktrees", ()), *repository.linked_worktrees()]
    if repository.is_linked:
        worktrees.append(repository.worktree)
    facts: Description = {
        "first_commit": first_commit,
        "remotes": repository.remotes(),
        "birth": repository.birth(),
        "stamp": stamp,
        "worktrees": list(dict.fromkeys(worktrees))[-_WORKTREES_KEPT:],
    }
    describe(project, facts)


def descriptions(home: Home) -> Iterator[tuple[Project, Description]]:
    for name in names_in(home.path("projects")):
        if facts := _description_in(folder := home.path("projects", name)):
            yield _described(folder, facts), facts


def known_projects(home: Home) -> list[Project]:
    """Every project that has memory, excluded or not."""
    return [project for project, facts in descriptions(home) if "linked_to" not in facts]


def nameless_projects(home: Home) -> list[Project]:
    """Those that have a store, but have lost the description which says whose it is."""
    folders = (home.path("projects", name) for name in names_in(home.path("projects")))
    lost = (one for one in folders if os.path.exists(os.path.join(one, MEMORY_FILE)) and not _description_in(one))
    return [Project(folder, folder, folder, folder) for folder in lost]
