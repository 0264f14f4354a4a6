"""How much of the pipeline a moment gets, by the `exclude` setting."""

from typing import Literal

from core.harnesses.moment import SESSION_START, Moment
from core.memory.context import Context
from core.privacy.exclusion import excluding_folder, keep_out, kept_out_by

Admission = Literal["everything", "answers only", "nothing"]


def admission_of(ctx: Context, moment: Moment) -> Admission:
    """A session of a project that is not excluded always has its card and its bans, even when nothing is kept."""
    home, settings = ctx.home, ctx.settings
    if settings.exclusion_problem:
        return "answers only"
    if moment.kind == SESSION_START:
        from core.privacy.hiding import follow_exclusions

        follow_exclusions(ctx)  # the file may have been edited by hand
    if not settings.exclude:
        return "everything"
    if folder := excluding_folder(home, settings, ctx.cwd):
        keep_out(home, moment.session, folder)
        return "nothing"
    if kept_out_by(home, settings, moment.session):
        return "answers only"
    entered = moment.cwd not in (None, ctx.cwd) and excluding_folder(home, settings, moment.cwd or "")
    if folder := entered or (moment.parent and kept_out_by(home, settings, moment.parent)):
        keep_out(home, moment.session, folder)
        return "answers only"
    return "everything"
