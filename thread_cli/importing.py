"""thread import, with a progress bar."""

from core.commands import importing
from core.terminal.call import Call
from core.terminal.progress import progress_bar


def run(call: Call, paths: list[str]) -> None:
    with call.acting() as ctx:
        with progress_bar() as progress:
            reply = importing.run(ctx, paths, into_this_project=bool(call.project), progress=progress)
        call.finish(reply)
