"""thread link: join the memory of a moved folder, a removed worktree or another clone to this project."""

import os
from typing import TypedDict

from core.commands.catch_up import catch_up
from core.commands.reply import Reply
from core.errors import ConsentError, NotFoundError, ThreadError, UsageError
from core.files import names_in, real_path, remove_file_or_folder
from core.history.event_lines import parse_event
from core.memory.context import Context
from core.memory.kinship import identity_of, is_clone, link_advice
from core.privacy.admission import Gate
from core.privacy.hiding import follow_exclusions
from core.project import (
    DESCRIPTION_FILE,
    Project,
    address_of,
    describe,
    descriptions,
    find_project,
    known_projects,
    remember,
)
from core.store.exports import store_items
from core.store.restoring import Restorer
from core.store.session_state import SessionState, heard_sessions
from core.text.escaping import plural, shorten

LinkReply = TypedDict("LinkReply", {"from": str, "project": str, "events": int, "records": int})


def run(ctx: Context, folder: str, *, yes: bool = False) -> Reply:
    if not folder:
        raise UsageError(link_advice(ctx) or "Name the folder where the project used to be.")
    ctx.require_user(f"thread link {folder}")
    _finish_earlier_links(ctx)
    path = real_path(os.path.join(ctx.cwd, os.path.expanduser(folder)))
    olds = _gone_worktrees_in(ctx, path) or [_old_project(ctx, path)]
    for old in olds:
        Gate(ctx).require(old.root, old.worktree, otherwise=f"{old.root} is not linked")
    if not yes:
        _require_evident(ctx, olds, path)
    joined = [_join(ctx, ctx.in_project(old)) for old in olds]
    events, records = sum(one.added for one in joined), sum(one.records for one in joined)
    source = olds[0].root if len(olds) == 1 else path
    text = f"Joined {plural(events, 'event')} and {plural(records, 'record')} from {source} to {ctx.project.root}."
    data: LinkReply = {"from": source, "project": ctx.project.root, "events": events, "records": records}
    return Reply(data, text)


def _is_in_use(ctx: Context, project: Project) -> bool:
    return os.path.isdir(project.root) and address_of(ctx.home, project) == project.root


def _require_evident(ctx: Context, olds: list[Project], path: str) -> None:
    if len(olds) > 1:
        names = shorten(", ".join(os.path.basename(old.root) for old in olds), 300)
        facts = f"{len(olds)} folders in {path} are gone and have memory: {names}."
    elif _is_in_use(ctx, olds[0]) and not is_clone(identity_of(olds[0]), identity_of(ctx.project)):
        facts = f"{olds[0].root} is still there, and is not a clone of the same repository as {ctx.project.root}."
    else:
        return
    raise ConsentError(f"{facts} Linking cannot be undone.", "Go on?")


def _join(ctx: Context, old: Context) -> Restorer:
    is_in_use = _is_in_use(ctx, old.project)
    catch_up(old)
    # Copy, redirect, then delete: after an interruption at any point, running it again finishes the job.
    with ctx.store.transaction():
        joined = Restorer(ctx.store, parse_event, is_from_this_machine=True)
        joined.take(store_items(old.store))
        for heard in heard_sessions(old.store):
            if not (state := SessionState(ctx.store, heard.id)).heard_at:
                state.live_since = ctx.now()  # its history has been through detection
        follow_exclusions(ctx)
    remember(ctx.home, ctx.project)
    describe(old.project, {"linked_to": ctx.project.label, "even_if_present": "yes" if is_in_use else ""})
    _empty(old)
    return joined


def _empty(old: Context) -> None:
    old.store.close()
    for name in names_in(old.project.folder):
        if name != DESCRIPTION_FILE:
            remove_file_or_folder(os.path.join(old.project.folder, name))


def _finish_earlier_links(ctx: Context) -> None:
    for project, facts in descriptions(ctx.home):
        if facts.get("linked_to") == ctx.project.label and project.folder != ctx.project.folder:
            _empty(ctx.in_project(project))


def _gone_worktrees_in(ctx: Context, folder: str) -> list[Project]:
    """Some tools make a worktree for every task, all in one folder."""
    others = [project for project in known_projects(ctx.home) if project.folder != ctx.project.folder]
    if any(project.root == folder for project in others):
        return []
    gone = [one for one in others if os.path.dirname(one.root) == folder and not os.path.isdir(one.root)]
    return gone if len(gone) > 1 else []


def _old_project(ctx: Context, folder: str) -> Project:
    """The project that the folder has now, else the latest that had it."""
    others = [project for project in known_projects(ctx.home) if project.folder != ctx.project.folder]
    found = find_project(ctx.home, folder)
    named = [project for project in others if os.path.normcase(folder) == os.path.normcase(project.root)]
    # A moved repository's path may have gone to another, whose memory is not the one that is meant.
    if same := [project for project in named if identity_of(project).is_shared_with(identity_of(ctx.project))]:
        return same[0]
    is_found_known = any(project.folder == found.folder for project in named or others)
    if is_found_known and (os.path.isdir(folder) or folder.startswith(f"{found.root}#")):
        return found
    if named:
        return max(named, key=lambda project: (len(project.label), project.label))
    if found.folder == ctx.project.folder:
        raise ThreadError(f"{folder} already belongs to this project; there is nothing to link.")
    lost = [project.root for project in others if not os.path.isdir(project.root)]
    hint = f"these folders are gone but have memory: {', '.join(lost[:5])}" if lost else "check the path"
    raise NotFoundError(f"There is no memory for {folder}; {hint}.")
