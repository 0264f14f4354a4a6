"""Distillation that nobody asked for. It sends one batch, of this project's material only."""

from contextlib import suppress

from core.errors import BusyError, ThreadError
from core.learning.distill import distillation, gates, routes
from core.learning.distill.routes import Ask
from core.memory.context import Context
from core.store.session_state import heard_sessions


def distil(ctx: Context, lent: Ask | None = None) -> None:
    """`lent` is the model of the session whose turn has ended, which reads no other harness's conversations."""
    route = routes.configured(ctx.settings) if ctx.settings.capture_with or not lent else None
    ask = route.ask if route else lent
    if ask is None or gates.refusal(ctx):
        return
    sessions = [one.id for one in heard_sessions(ctx.store) if route or one.harness == ctx.state.harness]
    run = distillation.Run(ctx, ask)
    with suppress(BusyError):
        run.distil(distillation.plan(ctx, sessions).batches[:1], most_writer_calls=1)
    if run.problems:
        raise ThreadError(f"{run.problems[0]} Nothing was lost.")
