"""A bare `improve`. On a terminal, what it finds is settled on single keys."""

from core.commands.improve import findings, stats
from core.memory.context import USER
from core.terminal.call import Call
from core.terminal.output import is_on_screen


def run(call: Call) -> None:
    with call.acting() as ctx:
        held = findings.held(ctx)
        if call.as_json or not (held["findings"] and is_on_screen() and ctx.actor == USER and not ctx.isolated):
            call.finish(stats.status(ctx, held))
            return
        from core.terminal.findings import step_through, summary  # loads Rich

        call.finish(stats.status(ctx, None))
        print()
        summary(ctx, held)
        step_through(ctx, held)
