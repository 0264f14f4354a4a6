"""thread repl: slash lines from a terminal, a pipe or a transcript."""

import sys

import typer

from core.errors import UsageError
from core.terminal import lines
from core.terminal.call import Call
from core.terminal.typed_commands import TypedCommands


def run(call: Call, *, transcript: str = "", follow: bool = False, yes: bool = False) -> None:
    if follow and not transcript:
        raise UsageError("--follow goes with --transcript FILE.")
    with call.acting() as ctx:
        if yes:
            ctx.require_user("thread repl --yes" + (f" --transcript {transcript}" if transcript else ""))
        if transcript:
            commands = TypedCommands(ctx, transcript, into_this_project=bool(call.project), following=follow)
            succeeded = lines.run_transcript(commands, follow=follow, yes=yes, as_json=call.as_json)
        elif sys.stdin.isatty():
            from core.terminal.repl import run_repl  # click-repl takes a third of a second to import

            run_repl(ctx, as_json=call.as_json, session_is_named=bool(call.session))
            succeeded = True
        else:
            succeeded = lines.run_pipe(ctx, as_json=call.as_json)
    if not succeeded:
        raise typer.Exit(1)
