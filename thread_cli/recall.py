"""thread recall, with a progress bar for a replay."""

from contextlib import nullcontext

from core.commands import recall
from core.terminal.call import Call
from core.terminal.progress import progress_bar


def run(call: Call, prompt: str, *, told_to: str = "", replays: bool = False) -> None:
    with call.acting() as ctx:
        with progress_bar() if replays else nullcontext() as progress:
            reply = recall.run(ctx, prompt, told_to=told_to, replays=replays, progress=progress)
        call.finish(reply)
