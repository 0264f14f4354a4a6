"""Drafts from a shell, where the user sees those of every project unless --project names one."""

from core.commands.improve import learn, review
from core.errors import UsageError
from core.terminal.call import Call
from core.terminal.output import agrees, is_interactive, is_on_screen, say
from core.terminal.progress import say_call


def step_through(call: Call) -> None:
    if call.as_json or not is_on_screen():
        listing(call)
        return
    from core.terminal.review import review as on_single_keys  # loads Rich

    with call.acting() as ctx:
        on_single_keys(ctx, all_projects=not call.project)


def listing(call: Call) -> None:
    call.run(lambda ctx: review.listing(ctx, all_projects=not call.project))


def reject(call: Call, draft: str, words: str, *, reason: str = "") -> None:
    if reason and words:
        raise UsageError("Give the reason once: after the id, or with --reason.")
    call.run(lambda ctx: review.reject(ctx, draft, reason or words))


def distill(call: Call, *, plainly: bool = False) -> None:
    call.run(lambda ctx: learn.distill(ctx, plainly=plainly, say=say))


def mine(call: Call, *, limit: int | None = None, model: str | None = None, yes: bool = False) -> None:
    if model is None:
        call.run(lambda ctx: learn.mine(ctx, limit, all_projects=not call.project))
        return

    def may_send(announcement: str) -> bool:
        say(announcement)
        return yes or (is_interactive() and agrees("Send it?"))

    call.run(lambda ctx: learn.mine_with(ctx, model, limit, may_send, say_call))
