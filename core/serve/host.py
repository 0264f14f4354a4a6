"""What a hook or the bridge lends to the live pipeline. Each loads its machinery on first use."""

import os
from collections.abc import Callable

from core.config import BOOLEANS, Home
from core.harnesses import registry
from core.harnesses.moment import MID_TURN, PROGRESS, SESSION_END, SESSION_START, TURN_END, Answer, Moment
from core.live.pipeline import respond
from core.live.situation import Host, Later, at_once
from core.memory.context import Context
from core.privacy import uninstalled
from core.privacy.admission import keep_switched_off


def is_switched_off() -> bool:
    """Set by the user for one run of a harness, and by us for a harness that we start."""
    return BOOLEANS.get(os.environ.get("THREAD_OFF", "").strip().lower(), False)


def leave_out(home: Home, moment: Moment) -> None:
    """Mark a session that is switched off, so that no import stores it either."""
    if moment.kind in MID_TURN and moment.kind != PROGRESS:
        return
    keep_switched_off(home, moment.session)
    if moment.kind in (TURN_END, SESSION_END) and moment.transcripts and not moment.agent:
        from core.history.line_source import first_prompt_in

        if uid := first_prompt_in(registry.harness(moment.harness).reader(), moment.transcripts[0]):
            keep_switched_off(home, uid)


def answer_moment(
    ctx: Context,
    moment: Moment,
    distil: Callable[[], None] | None = None,
    later: Later = at_once,
    *,
    has_cue: bool = True,
) -> Answer:
    if uninstalled.is_uninstalled(ctx.home, moment.harness):
        if (moment.kind, moment.reason) != (SESSION_START, "startup"):
            return Answer()
        uninstalled.note(ctx.home, moment.harness, is_uninstalled=False)  # it was wired again by hand
    live = registry.live_harness(moment.harness)
    host = Host(
        live.context_limit,
        live.measure,
        run_command,
        distil or (lambda: distil_in_another_process(ctx, moment)),
        later=later,
        sends_events=live.streams_events,
        has_steps=live.has_steps,
        reports_compaction=live.reports_compaction,
        has_cue=has_cue,
    )
    answer = respond(ctx, moment, host)
    if moment.kind in (SESSION_START, TURN_END, SESSION_END) and not moment.agent:
        later(lambda: _read_history(ctx, moment))
    return answer


def _read_history(ctx: Context, moment: Moment) -> None:
    from core.live.background import start_if_due

    start_if_due(ctx, moment.kind)


def run_command(ctx: Context, line: str) -> str:
    from core.commands.slash import answer_text

    return answer_text(ctx, line)


def distil_in_another_process(ctx: Context, moment: Moment) -> None:
    if ctx.settings.capture_with or (ctx.settings.capture_base_url and ctx.settings.capture_model):
        from core.live.background import start_detached

        where = (*ctx.home, ctx.project.worktree, ctx.session)
        start_detached(ctx.home, "core.serve.distiller", moment.harness, *where, moment.kind)
