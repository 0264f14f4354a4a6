"""Search and navigation."""

import re
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from core.commands.reply import Reply
from core.errors import LimitError, UsageError
from core.memory.context import Context
from core.terminal.arguments import Json, Project, Session, acting, finish, run, stdin_lines, text_of
from core.terminal.completion import complete_typed_ids, complete_words
from core.terminal.output import print_json


def _complete_kinds(incomplete: str) -> list[str]:
    from core.search.filters import KINDS

    return [kind for kind in KINDS if kind.startswith(incomplete)]


Limit = Annotated[int | None, typer.Option("--limit", metavar="N", help="Show at most this many.")]
Kind = Annotated[
    str | None,
    typer.Option(
        "--kind", metavar="KIND", help="Such as user_message, tool_result or decision.", autocompletion=_complete_kinds
    ),
]
Since = Annotated[str | None, typer.Option("--since", metavar="DATE", help="From this date or time on.")]
Until = Annotated[str | None, typer.Option("--until", metavar="DATE", help="Up to this date or time.")]
Target = Annotated[
    str,
    typer.Argument(
        help="An id such as event-12 or dec-3, a session or a path.",
        autocompletion=complete_typed_ids,
        show_default=False,
    ),
]

_FILTER_OPTIONS = ["--limit", "--kind", "--since", "--until", "--json", "--project", "--session", "--help"]


def search(
    query: Annotated[
        list[str] | None,
        typer.Argument(help='Words, "a phrase", -word, kind:, tool: or file:. With -, a query per line of stdin.'),
    ] = None,
    limit: Limit = None,
    kind: Kind = None,
    since: Since = None,
    until: Until = None,
    by: Annotated[
        str | None,
        typer.Option(
            metavar="session", help="Each session once, as its best hit.", autocompletion=complete_words("session")
        ),
    ] = None,
    all_projects: Annotated[bool, typer.Option("--all-projects", help="Search every project.")] = False,
    as_json: Json = False,
    project: Project = None,
    session: Session = None,
) -> None:
    """Search decisions, lessons and everything that was said and done."""
    from core.commands import search as command

    def ask(ctx: Context, text: str) -> Reply:
        return command.run(
            ctx, text, limit=limit, kind=kind, since=since, until=until, by=by, all_projects=all_projects
        )

    words = _without_options(query, [*_FILTER_OPTIONS, "--by", "--all-projects"])
    with acting(project, session) as ctx:
        if words == ["-"]:
            command.check_options(limit, kind, since, until, by)
            _answer_lines(ctx, ask)
        else:
            finish(ask(ctx, " ".join(words)), as_json)


def _answer_lines(ctx: Context, ask: Callable[[Context, str], Reply]) -> None:
    """A JSON line for every line, so that answers can be paired with queries."""
    is_any_found = False
    for line in stdin_lines():
        ctx.refresh()
        try:
            if isinstance(line, LimitError):
                raise line
            data = ask(ctx, line).data if line.strip() else {"status": "not-found", "results": []}
        except (UsageError, LimitError) as error:
            data = {"status": "error", "results": [], "error": str(error)}
        is_any_found = is_any_found or bool(data["results"])
        print_json(data)
        sys.stdout.flush()
    if not is_any_found:
        raise typer.Exit(1)


def _without_options(words: list[str] | None, known: list[str]) -> list[str]:
    """Click lets unknown options through for the sake of -word. After `--` they are words like any other."""
    escaped = sys.argv[sys.argv.index("--") :] if "--" in sys.argv else []
    for word in words or ():
        if word not in escaped and (option := re.fullmatch(r"(--[A-Za-z][\w-]*)(=\S*)?", word)):
            from core.commands.slash import closest

            meant = closest(option[1], known, 0.75)
            advice = f"did you mean {meant}?" if meant else "to search for it, put -- before the words."
            raise UsageError(f"{option[1][:40]} is not an option; {advice}")
    return words or []


def ls(
    target: Target = "",
    limit: Limit = None,
    offset: Annotated[int, typer.Option(metavar="N", help="Skip this many rows.", show_default=False)] = 0,
    as_json: Json = False,
    project: Project = None,
    session: Session = None,
) -> None:
    """List the sessions, what one holds, or which ones touched a file."""
    from core.commands import navigate

    _without_options([target], [*_FILTER_OPTIONS, "--offset"])
    run(lambda ctx: navigate.ls(ctx, target, limit=limit, offset=offset), project, session, as_json)


def cd(target: Target = "", as_json: Json = False, project: Project = None, session: Session = None) -> None:
    """Show one thing with its neighbours and links."""
    from core.commands import navigate

    _without_options([target], _FILTER_OPTIONS)
    run(lambda ctx: navigate.cd(ctx, target), project, session, as_json)


def cat(
    target: Target = "",
    offset: Annotated[int, typer.Option(metavar="N", help="Start at this character.", show_default=False)] = 0,
    limit: Annotated[int | None, typer.Option(metavar="N", help="Print at most this many characters.")] = None,
    as_json: Json = False,
    project: Project = None,
    session: Session = None,
) -> None:
    """Print an event, record, document, lesson, image or session whole."""
    from core.commands import navigate

    _without_options([target], [*_FILTER_OPTIONS, "--offset"])
    with acting(project, session) as ctx:
        if not as_json and not sys.stdout.isatty() and (image := navigate.image_bytes(ctx, target)) is not None:
            sys.stdout.buffer.write(image)
        else:
            finish(navigate.cat(ctx, target, offset=offset, limit=limit), as_json)


def grep(
    text: Annotated[list[str] | None, typer.Argument(help="Literal text; case matters if it has a capital.")] = None,
    limit: Limit = None,
    kind: Kind = None,
    since: Since = None,
    until: Until = None,
    as_json: Json = False,
    project: Project = None,
    session: Session = None,
) -> None:
    """Find literal text, the newest first."""
    from core.commands import navigate

    literal = text_of(_without_options(text, _FILTER_OPTIONS)).rstrip("\r\n")
    run(
        lambda ctx: navigate.grep(ctx, literal, limit=limit, kind=kind, since=since, until=until),
        project,
        session,
        as_json,
    )
