"""What may be shown, listed or sent of all that was stored before its folder was excluded. Nothing is erased."""

from collections.abc import Iterable
from contextlib import suppress

from core.config import load_settings
from core.errors import ThreadError
from core.hashing import hash_of
from core.memory.context import Context
from core.privacy.exclusion import SWITCHED_OFF, excluded_reading, is_excluded, keep_out, kept_out_by, why_excluded
from core.project import Project, known_projects, project_labelled
from core.store.database import UNREADABLE
from core.store.hiding import applied_exclusions, folders_of_sessions, hide_only


def is_shown(ctx: Context, project: Project) -> bool:
    return not is_excluded(ctx.settings, project.root, project.worktree)


def shown_projects(ctx: Context) -> list[Project]:
    return [project for project in known_projects(ctx.home) if is_shown(ctx, project)]


def is_label_shown(ctx: Context, label: str) -> bool:
    """For an entry or a rule, which names its project by a label, or has none."""
    return not (label and ctx.settings.exclude) or is_shown(ctx, project_labelled(ctx.home, label))


def readable_projects(ctx: Context) -> list[Context]:
    """This project, and those shown whose stores open."""
    found = [ctx]
    for inside in map(ctx.in_project, shown_projects(ctx)):
        with suppress(*UNREADABLE):
            found += [inside] if inside is not ctx and inside.store.epoch else []
    return found


def is_any_hidden(ctx: Context, sessions: Iterable[str]) -> bool:
    causes = (kept_out_by(ctx.home, ctx.settings, session) for session in sessions)
    return bool(ctx.settings.exclude) and any(cause not in (None, SWITCHED_OFF) for cause in causes)


def require_agent_may_read(ctx: Context) -> None:
    """An agent may still read while the setting is in doubt, or after it has only passed through an excluded folder."""
    if not ctx.settings.exclusion_problem and is_excluded(ctx.settings, ctx.cwd, ctx.project.root):
        raise ThreadError(f"Memory is off here, because {why_excluded(ctx.settings)}")


def hidden_sessions(ctx: Context) -> dict[str, str]:
    """This project's sessions that have been in an excluded folder, each with that folder."""
    if not ctx.settings.exclude:
        return {}
    visits = [
        (session, (is_guess and excluded_reading(ctx.settings, folder)) or folder)
        for session, folder, is_guess in folders_of_sessions(ctx.store)
    ]
    excluded = {folder for folder in {folder for _, folder in visits} if is_excluded(ctx.settings, folder)}
    return {session: folder for session, folder in visits if folder in excluded}


def follow_exclusions(ctx: Context) -> None:
    """Costs one query while the setting is as it was. A store that cannot be written now is tried again later."""
    with suppress(ThreadError, *UNREADABLE):
        if ctx.store.exists and not ctx.settings.exclusion_problem and applied_exclusions(ctx.store) != _mark_of(ctx):
            with ctx.store.transaction():
                _hide(ctx.but(settings=load_settings(ctx.home)))


def _mark_of(ctx: Context) -> int:
    return int(hash_of("\0".join(ctx.settings.exclude))[:15], 16) if ctx.settings.exclude else 0


def _hide(ctx: Context) -> None:
    if ctx.settings.exclusion_problem:
        return
    sessions = hidden_sessions(ctx)
    for session, folder in sessions.items():
        keep_out(ctx.home, session, folder)
    # An excluded project is hidden as a whole, and stays readable to the user who opens it.
    hide_only(ctx.store, () if is_excluded(ctx.settings, ctx.project.root) else sessions, _mark_of(ctx))
