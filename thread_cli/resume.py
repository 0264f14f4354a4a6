"""thread resume, which may ask for the session, and then becomes the harness."""

import os
import signal
import subprocess
import sys

import typer

from core.commands.sessions import resume
from core.commands.sessions.choosing import named_or_latest
from core.errors import ThreadError, UsageError
from core.memory import digests
from core.memory.context import Context
from core.programs import find_program
from core.terminal.call import Call
from core.terminal.output import is_interactive, say


def run(call: Call, session: str, *, harness: str | None = None, only_print: bool = False) -> None:
    only_print = only_print or call.as_json
    with call.acting() as ctx:
        if not only_print:
            ctx.require_user(f"thread resume {session}".strip())
        launch = resume.plan(*named_or_latest(ctx, session or _picked(ctx)), harness)
        if only_print:
            call.finish(resume.printed(launch))
            return
    _start(launch)


def _picked(ctx: Context) -> str:
    _, latest = named_or_latest(ctx, "")
    if not is_interactive():
        raise UsageError(f"Name a session, as in `thread resume {latest.name}`, which is the latest.")
    from core.terminal.picker import pick_session

    if (picked := pick_session(digests.latest(ctx))) is None:
        raise typer.Exit(130)
    return picked.session


def _start(launch: resume.Launch) -> None:
    if (program := find_program(launch.words[0])) is None:
        raise ThreadError(
            f"{launch.words[0]} is not on the PATH; install {launch.harness.title}, or add --with HARNESS."
        )
    for note in launch.notes:
        say(note)
    os.chdir(launch.folder)
    os.environ["PWD"] = launch.folder
    if sys.platform != "win32":
        os.execv(program, launch.words)
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is the harness's; it would make us end it
    raise typer.Exit(subprocess.run([program, *launch.words[1:]]).returncode)
