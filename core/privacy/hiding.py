"""Bringing stored memory in line with the `exclude` setting. Nothing is erased, and it can be undone."""

from contextlib import suppress

from core.errors import ThreadError
from core.hashing import hash_of
from core.memory.context import Context
from core.privacy.exclusion import is_excluded, is_project_excluded, keep_out, kept_out_by, why_excluded
from core.project import Project, known_projects
from core.store.database import UNREADABLE
from core.store.hiding import applied_exclusions, folders_of_sessions, hide_only


def shown_projects(ctx: Context) -> list[Project]:
    """Those that may be listed, searched or sent from here."""
    return [project for project in known_projects(ctx.home) if not is_project_excluded(ctx.settings, project)]


def require_open_to_agent(ctx: Context, *, to_record: bool) -> None:
    """An agent may still read while the setting is in doubt, or after it has merely been in an excluded folder."""
    settings = ctx.settings
    if settings.exclusion_problem and not to_record:
        return
    if is_excluded(settings, ctx.cwd, ctx.project.root) or (to_record and kept_out_by(ctx.home, settings, ctx.session)):
        raise ThreadError(f"Memory is off here, because {why_excluded(settings)}")


def excluded_sessions(ctx: Context) -> dict[str, str]:
    """This project's sessions that have been in an excluded folder, each with that folder."""
    if not ctx.settings.exclude:
        return {}
    visits = folders_of_sessions(ctx.store)
    excluded = {folder for folder in {folder for _, folder in visits} if is_excluded(ctx.settings, folder)}
    return {session: folder for session, folder in visits if folder in excluded}


def follow_exclusions(ctx: Context) -> None:
    """Costs one query while the setting is as it was. A store that cannot be written now is tried again later."""
    settings = ctx.settings
    if settings.exclusion_problem or not ctx.store.exists:
        return
    mark = int(hash_of("\0".join(settings.exclude))[:15], 16) if settings.exclude else 0
    with suppress(ThreadError, *UNREADABLE):
        if applied_exclusions(ctx.store) != mark:
            sessions = excluded_sessions(ctx)
            for session, folder in sessions.items():
                keep_out(ctx.home, session, folder)
            # An excluded project is hidden as a whole, and stays readable to the user who opens it.
            hide_only(ctx.store, () if is_excluded(settings, ctx.project.root) else sessions, mark)
