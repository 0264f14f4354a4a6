"""Which project here is the one that an export from another machine holds."""

import os
from collections.abc import Iterable
from typing import Any

from core.config import Home
from core.files import is_within, real_path
from core.memory.kinship import Identity, identity_of, is_clone, project_from_elsewhere
from core.project import (
    Project,
    describe,
    description,
    descriptions,
    find_project,
    known_projects,
    project_at,
    project_labelled,
)


def portraits(home: Home, projects: list[Project], labels: Iterable[str]) -> list[dict[str, Any]]:
    """A description of each project by which another machine can recognise it. `labels` are those that entries use."""
    user_home, identities = real_path(os.path.expanduser("~")), [identity_of(project) for project in projects]
    linked = (project.label for project, facts in descriptions(home) if "linked_to" in facts)
    leads_to = {label: project_labelled(home, label).folder for label in sorted({*linked, *labels})}
    found = []
    for project, identity in zip(projects, identities, strict=True):
        is_in_home = is_within(project.root, user_home)
        optional = {
            "label": project.label if project.label != project.root else None,
            "other_labels": [
                one for one, folder in leads_to.items() if folder == project.folder and one != project.label
            ],
            "first_commit": identity.first_commit,
            "remotes": list(identity.remotes),
            "has_clones": sum(map(identity.is_shared_with, identities)) > 1,
            "path_in_home": is_in_home and os.path.relpath(project.root, user_home).split(os.sep),
        }
        found.append({"root": project.root} | {name: value for name, value in optional.items() if value})
    return found


def labels_of(portrait: dict[str, Any]) -> list[str]:
    return [portrait.get("label", portrait["root"]), *portrait.get("other_labels", ())]


def paths_of(portrait: dict[str, Any]) -> list[str]:
    """The project's path on the other machine, and the same path under this machine's home folder."""
    in_home = portrait.get("path_in_home")
    return [portrait["root"], *([os.path.join(os.path.expanduser("~"), *in_home)] if in_home else [])]


def counterpart(home: Home, portrait: dict[str, Any], current: Project) -> Project:
    """A link made on either machine comes first, then the repository, then the path."""
    label, *other_labels = (os.path.join(os.sep, one) for one in labels_of(portrait))
    root = os.path.join(os.sep, portrait["root"])  # another system's path must not depend on the current folder
    identity = Identity(str(portrait.get("first_commit", "")), tuple(map(str, portrait.get("remotes", ()))))
    own_facts = description(project_at(home, label))
    linked = [label] if "linked_to" in own_facts else [] if own_facts else other_labels
    for project in (project_labelled(home, one) for one in linked if description(project_at(home, one))):
        if _may_be(identity, project):
            return project
    if portrait.get("has_clones") or (label != root and not any(identity)):
        return _by_path_alone(home, root, label, identity)
    with_memory = [project for project in known_projects(home) if is_clone(identity, identity_of(project))]
    if len(with_memory) == 1:
        return with_memory[0]
    nearby = os.path.join(os.path.expanduser("~"), *portrait.get("path_in_home", ()))
    others = [current, *([find_project(home, nearby)] if os.path.isdir(nearby) else [])]
    return project_from_elsewhere(home, root, identity, others)


def _may_be(identity: Identity, project: Project) -> bool:
    own = identity_of(project)
    return not any(identity) or not any(own) or identity.is_shared_with(own)


def _by_path_alone(home: Home, root: str, label: str, identity: Identity) -> Project:
    """Match by path and not by repository, so that clones that the other machine keeps apart stay apart here."""
    project = (
        project_labelled(home, label) if label == root else project_at(home, label)._replace(root=root, worktree=root)
    )
    if not _may_be(identity, project):
        return project_from_elsewhere(home, root, identity)
    if not description(project) and not os.path.isdir(label):
        describe(project, {"first_commit": identity.first_commit, "remotes": list(identity.remotes)})
    return project
