"""Wiring harnesses, settings and health."""

from typing import Annotated

import typer

from core.config import SETTINGS
from core.errors import UsageError
from core.terminal.arguments import Json, Project, Session, Yes, acting, finish
from core.terminal.completion import complete_words

Harnesses = Annotated[
    list[str] | None,
    typer.Argument(
        help="dsh, claude-code or codex. None: ask about each one found.",
        autocompletion=complete_words("dsh", "claude-code", "codex"),
    ),
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show the changes without making them.")]


def install(harnesses: Harnesses = None, dry_run: DryRun = False, yes: Yes = False, as_json: Json = False) -> None:
    """Wire memory into DeepSeek Harness, Claude Code or Codex."""
    _wire(harnesses, True, dry_run, yes, as_json)


def uninstall(harnesses: Harnesses = None, dry_run: DryRun = False, yes: Yes = False, as_json: Json = False) -> None:
    """Take the wiring out again. The memory stays."""
    _wire(harnesses, False, dry_run, yes, as_json)


def _wire(names: list[str] | None, installing: bool, dry_run: bool, yes: bool, as_json: bool) -> None:
    from core.commands import install as command
    from core.terminal.prompts import confirm_harnesses

    with acting(None, None, mending=True) as ctx:
        names = names or confirm_harnesses(installing=installing, yes=yes or dry_run)
        finish(command.run(ctx, names, installing=installing, dry_run=dry_run), as_json)


def doctor(
    repair: Annotated[bool, typer.Option("--repair", help="Rebuild the index, and salvage a damaged store.")] = False,
    as_json: Json = False,
    project: Project = None,
    session: Session = None,
) -> None:
    """Check the store, the index and each harness's wiring."""
    from core.commands import doctor as command

    with acting(project, session, mending=True) as ctx:
        finish(command.run(ctx, repair=repair), as_json)


def config(
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[NAME [VALUE]]", autocompletion=complete_words(*(setting.name for setting in SETTINGS))
        ),
    ] = None,
    reset: Annotated[bool, typer.Option("--reset", help="Go back to the default.")] = False,
    as_json: Json = False,
) -> None:
    """Show the settings, or change one."""
    from core.commands import config as command

    # `config set NAME VALUE` and `config NAME=VALUE` are what many people type.
    words = words[1:] if words and words[0] in ("set", "get", "show", "list") else words or []
    if len(words) == 1 and "=" in words[0]:
        words = words[0].split("=", 1)
    if len(words) > 2:
        raise UsageError("A setting takes one value; quote it, and separate folders with commas.")
    with acting(None, None, mending=True) as ctx:
        finish(command.run(ctx, *words, reset=reset), as_json)


def mcp(project: Project = None, session: Session = None) -> None:
    """Serve the memory tools to an MCP client over stdio."""
    from core.commands.acting import harness_session
    from core.config import Home
    from core.serve.mcp_server import serve

    if session and harness_session():
        with acting(project, session):  # refuses an agent another session's private rows
            pass
    serve(Home.find(), project, session)
