"""From a session's id as people type it to the session, and to the projects that hold it."""

from contextlib import suppress

from core.errors import UsageError
from core.memory.context import Context
from core.project import known_projects
from core.store import homes, sessions
from core.store.database import UNREADABLE

_LISTED_CHARS = 8


def find_session(ctx: Context, name: str, *, by_any_beginning: bool = False) -> str | None:
    """The session with this id or short id, here or else in another project, whether or not it is isolated.

    Only an id that listings shorten is known by its beginning, unless asked: `build` does not mean `build-2`.
    """
    name = name.strip().rstrip("…")
    found: set[str] = set()
    with suppress(*UNREADABLE):  # `doctor` must get to run
        found.update(sessions.named(ctx.store, name, by_any_beginning=by_any_beginning))
    if not found and homes.holders(ctx.store, name):
        return name
    if not found and len(name) >= _LISTED_CHARS and name != homes.TERMINAL:
        for project in known_projects(ctx.home):
            with suppress(*UNREADABLE):
                found.update(sessions.named(ctx.in_project(project).store, name))
    if len(found) > 1:
        raise UsageError(f"{len(found)} sessions start with {name[:80]!r}; give more of the id (`thread ls --json`).")
    return min(found, default=None)


def contexts_holding(ctx: Context, session: str) -> list[Context]:
    """The projects that hold the session, its home first. This project if none is known to."""
    folders = [store.folder for store in homes.holders(ctx.store, session)]
    if folders in ([], [ctx.project.folder]):
        return [ctx]
    projects = {project.folder: project for project in (*known_projects(ctx.home), ctx.project)}
    return [ctx.in_project(projects[folder]) for folder in folders if folder in projects] or [ctx]
