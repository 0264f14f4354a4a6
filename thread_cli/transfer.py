"""Bringing memory in, taking it out, and erasing it."""

import os
from typing import Annotated

import typer

from core.errors import UsageError
from core.terminal.arguments import Json, Project, Session, Yes, acting, finish, run, text_of
from core.terminal.completion import complete_typed_ids
from core.terminal.output import print_json


def import_(
    paths: Annotated[
        list[str] | None, typer.Argument(help="Files or folders, or - for stdin. None: your agents' own folders.")
    ] = None,
    as_json: Json = False,
    project: Annotated[
        str | None, typer.Option("--project", metavar="DIR", help="Put every session in this project.")
    ] = None,
    session: Session = None,
) -> None:
    """Import transcripts, event lines, exports or a shared folder."""
    from core.commands import importing
    from core.terminal.progress import progress_bar

    with acting(project, session) as ctx:
        with progress_bar() as progress:
            reply = importing.run(ctx, paths or [], into_this_project=bool(project), progress=progress)
        finish(reply, as_json)


def export(
    events: Annotated[
        bool, typer.Option("--events", help="Only the log that this session can see, as event lines.")
    ] = False,
    markdown: Annotated[bool, typer.Option("--markdown", help="A readable decision log.")] = False,
    all_projects: Annotated[
        bool, typer.Option("--all", help="Every project, global feedback and the improve files.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", hidden=True)] = False,
    project: Project = None,
    session: Session = None,
) -> None:
    """Print a project's memory as one stream that import restores."""
    from core.commands import export as command

    if events + markdown + all_projects > 1:
        raise UsageError("Choose one of --events, --markdown and --all.")
    with acting(project, session) as ctx:
        if markdown:
            (print_json if as_json else print)({"text": command.markdown(ctx)} if as_json else command.markdown(ctx))
            return
        for item in command.event_lines(ctx) if events else command.everything(ctx, all_projects=all_projects):
            print_json(item)


def share(
    folder: Annotated[str, typer.Argument(help="Default: .thread-memory in the project.", show_default=False)] = "",
    as_json: Json = False,
    project: Project = None,
    session: Session = None,
) -> None:
    """Write decisions, feedback and lessons to a folder for git."""
    from core.commands import share as command

    run(lambda ctx: command.run(ctx, folder and os.path.abspath(folder)), project, session, as_json)


def link(
    old: Annotated[str, typer.Argument(help="Where the project, or its worktree, used to be.")],
    as_json: Json = False,
    project: Project = None,
    session: Session = None,
) -> None:
    """Join the memory of a moved folder to this project."""
    from core.commands import link as command

    run(lambda ctx: command.run(ctx, os.path.abspath(os.path.expanduser(old))), project, session, as_json)


def forget(
    target: Annotated[
        str, typer.Argument(metavar="[ID|SESSION]", autocompletion=complete_typed_ids, show_default=False)
    ] = "",
    text: Annotated[
        str | None, typer.Option(help="This text, in every project unless --project is given; - for stdin.")
    ] = None,
    everything: Annotated[bool, typer.Option("--everything", help="The whole project.")] = False,
    yes: Yes = False,
    as_json: Json = False,
    project: Project = None,
    session: Session = None,
) -> None:
    """Erase an event, a record, a session or a text for good."""
    from core.commands import forget as command
    from core.terminal.prompts import confirm_forgetting

    with acting(project, session) as ctx:
        literal = None if text is None else text_of([text])
        plan = command.plan(ctx, target, text=literal, everything=everything, this_project_only=bool(project))
        finish(command.carry_out(plan) if yes else confirm_forgetting(plan), as_json)
