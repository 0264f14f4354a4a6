"""The six commands. Each is also installed under its own name, such as thread-reg."""

from typing import Annotated

import typer

from core.memory.context import Context
from core.terminal.arguments import Json, Project, Session, acting, finish, run, text_of
from core.terminal.completion import complete_ids, complete_inbox, complete_kinds, complete_words

Kind = Annotated[
    str, typer.Argument(metavar="KIND", help="ast, dec, fdb or gol.", autocompletion=complete_kinds, show_default=False)
]
Ids = Annotated[
    list[str] | None, typer.Argument(metavar="IDS", help="Such as 3, 3,4 or all.", autocompletion=complete_ids)
]


def reg(
    kind: Kind = "",
    text: Annotated[
        list[str] | None, typer.Argument(help="The rest of the line, a path for ast, or - for stdin.")
    ] = None,
    supersedes: Annotated[
        str, typer.Option(metavar="ID", help="The decision that this one replaces.", autocompletion=complete_ids)
    ] = "",
    propose: Annotated[bool, typer.Option("--propose", help="Make a candidate to confirm later.")] = False,
    is_global: Annotated[bool, typer.Option("--global", help="Feedback for every project.")] = False,
    as_json: Json = False,
    project: Project = None,
    session: Session = None,
) -> None:
    """Record a decision, goal, preference or document, or list them."""
    from core.commands import register

    words = text_of(text)
    run(
        lambda ctx: register.run(ctx, kind, words, supersedes=supersedes, propose=propose, is_global=is_global),
        project,
        session,
        as_json,
    )


def rev(
    kind: Kind = "", ids: Ids = None, as_json: Json = False, project: Project = None, session: Session = None
) -> None:
    """Revoke rows or abandon goals. They stay in the lineage."""
    from core.commands import revoke

    run(lambda ctx: revoke.run(ctx, kind, " ".join(ids or ())), project, session, as_json)


def cfm(
    action: Annotated[
        str, typer.Argument(help="do or cnl.", autocompletion=complete_words("do", "cnl"), show_default=False)
    ] = "",
    target: Annotated[
        str, typer.Argument(help="t#N, c#N, or all after cnl.", autocompletion=complete_inbox, show_default=False)
    ] = "",
    text: Annotated[list[str] | None, typer.Argument(help="A candidate's corrected text.")] = None,
    as_json: Json = False,
    project: Project = None,
    session: Session = None,
) -> None:
    """List, finish, confirm or drop todos and candidates."""
    from core.commands import confirm

    run(lambda ctx: confirm.run(ctx, action, target, text_of(text)), project, session, as_json)


def iso(as_json: Json = False, project: Project = None, session: Session = None) -> None:
    """Keep what a session says and records to itself."""
    from core.commands import isolation

    run(lambda ctx: isolation.isolate(_meant(ctx, session)), project, session, as_json)


def uniso(as_json: Json = False, project: Project = None, session: Session = None) -> None:
    """Share a session's new work again. Earlier rows stay private."""
    from core.commands import isolation

    run(lambda ctx: isolation.unisolate(_meant(ctx, session)), project, session, as_json)


def pub(
    kind: Kind = "", ids: Ids = None, as_json: Json = False, project: Project = None, session: Session = None
) -> None:
    """Share rows that were recorded in isolation, or list them."""
    from core.commands import isolation

    with acting(project, session) as ctx:
        finish(isolation.publish(_meant(ctx, session), kind, " ".join(ids or ())), as_json)


def _meant(ctx: Context, named: str | None) -> Context:
    from core.terminal.prompts import choose_session

    return choose_session(ctx, named)
