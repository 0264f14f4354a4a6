"""What the model is sent, lineage, and the REPL."""

import sys
from typing import Annotated

import typer

from core.errors import UsageError
from core.terminal.arguments import Json, Project, Session, Yes, acting, run
from core.terminal.completion import complete_typed_ids

Budget = Annotated[int | None, typer.Option(metavar="CHARS", help="Instead of the budget_chars setting.")]


def card(
    after_compaction: Annotated[
        bool, typer.Option("--after-compaction", help="The form sent after a compaction.")
    ] = False,
    budget: Budget = None,
    as_json: Json = False,
    project: Project = None,
    session: Session = None,
) -> None:
    """Print the card that a session is sent on its first turn."""
    from core.commands import delivery

    run(lambda ctx: delivery.card(ctx, after_compaction=after_compaction, budget=budget), project, session, as_json)


def delta(budget: Budget = None, as_json: Json = False, project: Project = None, session: Session = None) -> None:
    """Print what other sessions changed since this one last heard."""
    from core.commands import delivery

    run(lambda ctx: delivery.delta(ctx, budget=budget), project, session, as_json)


def why(
    target: Annotated[
        list[str],
        typer.Argument(
            metavar="ID", help="Such as dec-3, event-12 or a lesson's id.", autocompletion=complete_typed_ids
        ),
    ],
    as_json: Json = False,
    project: Project = None,
    session: Session = None,
) -> None:
    """Show where something came from, and what came of it."""
    from core.commands import why as command

    run(lambda ctx: command.run(ctx, " ".join(target)), project, session, as_json)


def stats(as_json: Json = False, project: Project = None, session: Session = None) -> None:
    """Show sizes, activity, and what injections cost."""
    from core.commands import stats as command

    run(command.run, project, session, as_json)


def view(
    output: Annotated[str | None, typer.Option(metavar="FILE", help="Where to write it; - for stdout.")] = None,
    as_json: Json = False,
    project: Project = None,
    session: Session = None,
) -> None:
    """Write this project's memory as one HTML page."""
    from core.commands.view import page

    run(lambda ctx: page.run(ctx, output), project, session, as_json)


def repl(
    transcript: Annotated[
        str | None, typer.Option(metavar="FILE", help="Apply the commands that the user typed in it.")
    ] = None,
    follow: Annotated[bool, typer.Option("--follow", help="Keep reading as the transcript grows.")] = False,
    yes: Yes = False,
    as_json: Json = False,
    project: Project = None,
    session: Session = None,
) -> None:
    """Take slash lines from a terminal, a pipe or a transcript."""
    from core.commands.replay import Replay
    from core.terminal import lines

    if follow and not transcript:
        raise UsageError("--follow goes with --transcript FILE.")
    with acting(project, session) as ctx:
        if yes:
            ctx.require_user("thread repl --yes" + (f" --transcript {transcript}" if transcript else ""))
        if transcript:
            replay = Replay(ctx, transcript, into_this_project=bool(project), following=follow)
            succeeded = lines.run_transcript(replay, follow=follow, yes=yes, as_json=as_json)
        elif sys.stdin.isatty():
            from core.terminal.repl import run_repl

            run_repl(ctx, as_json=as_json, session_is_named=bool(session))
            succeeded = True
        else:
            succeeded = lines.run_pipe(ctx, as_json=as_json)
    if not succeeded:
        raise typer.Exit(1)
