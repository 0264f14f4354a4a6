"""Distillation that nobody asked for. It sends this project's material only, within the daily cap."""

from contextlib import suppress

from core.errors import BusyError, ThreadError
from core.learning.distill import distillation, gates, plain, routes
from core.learning.distill.routes import Ask
from core.memory.context import Context
from core.privacy.hiding import follow_exclusions, is_shown
from core.store.session_state import heard_sessions

_MOST_WAITING = 20


def distil(ctx: Context, lent: Ask | None = None, at: gates.Occasion = "turn end") -> None:
    """`lent` is the session's own model. Unless capture.with names it, it reads no other harness's conversations."""
    settings = ctx.settings
    is_lent = lent is not None and settings.capture_with in ("", ctx.state.harness)
    route = None if is_lent else routes.configured(settings)
    ask = route.ask if route else lent
    follow_exclusions(ctx)
    if ask is None or not is_shown(ctx, ctx.project) or gates.refusal(ctx, at):
        return
    reads_all = route or settings.capture_with
    live = [one.id for one in heard_sessions(ctx.store) if reads_all or one.harness == ctx.state.harness]
    run = distillation.Run(ctx, ask, limit=_MOST_WAITING - plain.count_waiting(ctx), is_capped=True)
    with suppress(BusyError):
        if (planned := distillation.plan(ctx, live)).batches or planned.kept:
            run.distil(planned.batches[:1])
        # Half of each day's calls are kept for what is still to be typed.
        spare = gates.calls_left(ctx) - settings.capture_max_daily_calls // 2
        reads_history = reads_all and settings.capture_history and spare > 1 and not run.problems
        if reads_history and (planned := distillation.plan(ctx)).batches:
            run.distil(planned.batches[: spare - 1])
    if run.problems:
        raise ThreadError(f"{run.problems[0]} Nothing was lost.")
