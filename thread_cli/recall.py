"""thread recall, with a progress bar for a replay."""

from contextlib import nullcontext

from core.commands import recall
from core.terminal.call import Call
from core.terminal.output import agrees, is_interactive, say
from core.terminal.progress import progress_bar, say_call


def run(
    call: Call, prompt: str, *, told_to: str = "", replays: bool = False, model: str | None = None, yes: bool = False
) -> None:
    def may_send(announcement: str) -> bool:
        say(announcement)
        return yes or not is_interactive() or agrees("Send it?")

    with call.acting() as ctx:
        with progress_bar() if replays and model is None else nullcontext() as progress:
            reply = recall.run(
                ctx,
                prompt,
                told_to=told_to,
                replays=replays,
                progress=progress,
                model=model,
                may_send=may_send,
                reading=say_call,
            )
        call.finish(reply)
