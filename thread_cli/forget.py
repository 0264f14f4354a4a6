"""thread forget, which asks before it erases."""

from functools import partial

from core.commands import forget
from core.terminal.call import Call
from core.terminal.prompts import asking_consent, confirm_forgetting
from core.terminal.stdin import or_stdin


def run(
    call: Call,
    target: str,
    *,
    text: str | None = None,
    everything: bool = False,
    secrets: bool = False,
    yes: bool = False,
) -> None:
    if secrets:
        erase = partial(forget.run, target=target, text=text, everything=everything, secrets=True, yes=yes)
        call.run(lambda ctx: asking_consent(partial(erase, ctx)))
        return
    with call.acting() as ctx:
        literal = None if text is None else or_stdin(text)
        plan = forget.plan(ctx, target, text=literal, everything=everything, this_project_only=bool(call.project))
        call.finish(forget.carry_out(plan) if yes else confirm_forgetting(plan))
