"""What the two Typer apps share: common options, and running a command in its context."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from core.commands.acting import shell_context
from core.commands.reply import Reply
from core.config import APP_NAME
from core.errors import LimitError, UsageError
from core.memory.context import Context
from core.terminal.boundary import leave_closed_pipe
from core.terminal.coercion import QuickGroup
from core.terminal.output import show

_MAX_STDIN_CHARS = 1_000_000

Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Project = Annotated[str | None, typer.Option("--project", metavar="DIR", help="Act in this folder's project.")]
Session = Annotated[str | None, typer.Option("--session", metavar="ID", help="Act as this session.")]
Yes = Annotated[bool, typer.Option("--yes", help="Do not ask.")]

# For commands whose words may start with a dash, as in `thread search auth -jwt`.
FREE_TEXT = {"ignore_unknown_options": True}


def new_app(help: str = "", epilog: str | None = None) -> typer.Typer:
    return typer.Typer(
        cls=QuickGroup,
        help=help,
        epilog=epilog,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )


def example(*lines: str) -> str:
    """A help epilog. Click rewraps any paragraph that does not start with a backspace."""
    return "\b\nExample:\n" + "\n".join(f"  {line}" for line in lines)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"{APP_NAME} {version(APP_NAME)}")
        raise typer.Exit


def add_root(app: typer.Typer, overview: Callable[[Context], Reply], misplaced: str) -> None:
    """What an app does without a command. `misplaced` answers options that came before one, named by its `{}`."""

    @app.callback(invoke_without_command=True)
    def root(
        line: typer.Context,
        version: Annotated[
            bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
        ] = False,
        as_json: Json = False,
        project: Project = None,
        session: Session = None,
    ) -> None:
        if line.invoked_subcommand is None:
            run(overview, project, session, as_json)
        elif as_json or project or session:
            line.fail(misplaced.format(line.invoked_subcommand))


def text_of(words: list[str] | None) -> str:
    """The rest of the line, or stdin for `-`."""
    if words != ["-"]:
        if words and not "".join(words).strip():
            raise UsageError("The text is empty; write it, or leave the argument out.")
        return " ".join(words or ())
    text = sys.stdin.read(_MAX_STDIN_CHARS + 1)
    if len(text) > _MAX_STDIN_CHARS:
        raise LimitError(f"Standard input is over the limit of {_MAX_STDIN_CHARS:,} characters.")
    if not text.strip():
        raise UsageError("Standard input is empty; pipe the text in, or write it as an argument.")
    return text


def stdin_lines() -> Iterator[str | LimitError]:
    """A line over the limit is passed over without being held, and its error takes its place."""
    while line := sys.stdin.readline(_MAX_STDIN_CHARS):
        is_whole = len(line) < _MAX_STDIN_CHARS or line[-1] == "\n"
        while len(line) == _MAX_STDIN_CHARS and line[-1] != "\n":
            line = sys.stdin.readline(_MAX_STDIN_CHARS)
        yield line if is_whole else LimitError(f"The line is over the limit of {_MAX_STDIN_CHARS:,} characters.")


@contextmanager
def acting(project: str | None, session: str | None, *, mending: bool = False) -> Iterator[Context]:
    """A context that has caught up with live sessions. `mending` is for commands that must run on a broken setup."""
    ctx = shell_context(project, session, check_settings=not mending)
    try:
        if not mending:
            from core.commands.catch_up import catch_up

            catch_up(ctx)
        yield ctx
    except BrokenPipeError:  # Click would turn this into exit code 1
        leave_closed_pipe()
    finally:
        ctx.close()


def finish(reply: Reply, as_json: bool) -> None:
    show(reply, as_json=as_json)
    if not reply.ok:
        raise typer.Exit(1)


def run(command: Callable[[Context], Reply], project: str | None, session: str | None, as_json: bool) -> None:
    with acting(project, session) as ctx:
        finish(command(ctx), as_json)
