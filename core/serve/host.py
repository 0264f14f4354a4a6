"""What a hook or the bridge lends to the live pipeline. Each loads its machinery on first use."""

import os
from collections.abc import Callable

from core.harnesses import registry
from core.harnesses.moment import SESSION_END, SESSION_START, TURN_END, Answer, Moment
from core.live.pipeline import respond
from core.live.situation import Host
from core.memory.context import Context


def is_switched_off() -> bool:
    """THREAD_OFF is set, as it is for a harness that we run as a plain model."""
    return os.environ.get("THREAD_OFF") == "1"


def answer_moment(ctx: Context, moment: Moment, distil: Callable[[], None] | None = None) -> Answer:
    live = registry.live_harness(moment.harness)
    host = Host(
        live.context_limit,
        live.measure,
        run_command,
        distil or (lambda: distil_in_another_process(ctx, moment)),
        sends_events=live.streams_events,
        has_steps=live.has_steps,
        reports_compaction=live.reports_compaction,
    )
    answer = respond(ctx, moment, host)
    if moment.kind in (SESSION_START, TURN_END, SESSION_END) and not moment.agent:
        from core.live.background import start_if_due

        start_if_due(ctx, moment.kind)
    return answer


def run_command(ctx: Context, line: str) -> str:
    from core.commands.slash import answer_text

    return answer_text(ctx, line)


def distil_in_another_process(ctx: Context, moment: Moment) -> None:
    if ctx.settings.capture_with or (ctx.settings.capture_base_url and ctx.settings.capture_model):
        from core.live.background import start_detached

        where = (*ctx.home, ctx.project.worktree, ctx.session)
        start_detached(ctx.home, "core.serve.distiller", moment.harness, *where, moment.kind)
