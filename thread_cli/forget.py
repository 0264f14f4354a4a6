"""thread forget, which asks before it erases."""

from core.commands import forget
from core.terminal.call import Call
from core.terminal.prompts import confirm_forgetting
from core.terminal.stdin import or_stdin


def run(call: Call, target: str, *, text: str | None = None, everything: bool = False, yes: bool = False) -> None:
    with call.acting() as ctx:
        literal = None if text is None else or_stdin(text)
        plan = forget.plan(ctx, target, text=literal, everything=everything, this_project_only=bool(call.project))
        call.finish(forget.carry_out(plan) if yes else confirm_forgetting(plan))
