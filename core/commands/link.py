"""thread link: join the memory of a moved folder or a deleted worktree to this project."""

import os

from core.commands.catch_up import catch_up
from core.commands.reply import Reply
from core.errors import NotFoundError, ThreadError, UsageError
from core.files import names_in, remove_file_or_folder
from core.history.event_lines import parse_event
from core.memory.context import Context
from core.project import Project, describe, find_project, known_projects, link_advice, project_at, remember
from core.store.exports import Restorer, store_items
from core.store.session_state import SessionState, heard_sessions
from core.text.escaping import plural


def run(ctx: Context, folder: str) -> Reply:
    if not folder:
        raise UsageError(link_advice(ctx.home, ctx.project) or "Name the folder where the project used to be.")
    ctx.require_user(f"thread link {folder}")
    old = ctx.in_project(_old_project(ctx, os.path.realpath(os.path.join(ctx.cwd, os.path.expanduser(folder)))))
    catch_up(old)
    # Copy, redirect, then delete: after an interruption at any point, running it again finishes the job.
    with ctx.store.transaction():
        joined = Restorer(ctx.store, parse_event)
        joined.take(store_items(old.store))
        for heard in heard_sessions(old.store):
            if not (state := SessionState(ctx.store, heard.id)).heard_at:
                state.live_since = ctx.now()  # its history has been through detection
    remember(ctx.project)
    describe(
        old.project,
        linked_to=ctx.project.root,
        **({"even_if_present": "yes"} if os.path.isdir(old.project.root) else {}),
    )
    old.store.close()
    for name in set(names_in(old.project.folder)) - {"project.json"}:
        remove_file_or_folder(os.path.join(old.project.folder, name))
    text = (
        f"Joined {plural(joined.added, 'event')} and {plural(joined.records, 'record')} "
        f"from {old.project.root} to {ctx.project.root}."
    )
    return Reply(
        {"from": old.project.root, "project": ctx.project.root, "events": joined.added, "records": joined.records}, text
    )


def _old_project(ctx: Context, folder: str) -> Project:
    known = known_projects(ctx.home)
    exact = project_at(ctx.home, folder)
    found = exact if exact in known else find_project(ctx.home, folder)
    if found.folder == ctx.project.folder:
        raise ThreadError(f"{folder} already belongs to this project; there is nothing to link.")
    if found.folder not in {project.folder for project in known} or (found != exact and not os.path.isdir(folder)):
        lost = [project.root for project in known if not os.path.isdir(project.root)]
        hint = f"these folders are gone but have memory: {', '.join(lost[:5])}" if lost else "check the path"
        raise NotFoundError(f"There is no memory for {folder}; {hint}.")
    return found
