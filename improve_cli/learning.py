"""Commands on drafts and rules, and those that make drafts."""

import sys
from typing import Annotated

import typer

from core.errors import UsageError
from core.terminal.arguments import Json, Project, Session, acting, finish, run, text_of
from core.terminal.completion import complete_words
from core.terminal.output import is_interactive
from improve_cli.completion import complete_drafts, complete_rules
from improve_cli.entries import AllProjects, Everywhere

DraftId = Annotated[str, typer.Argument(metavar="ID", help="A draft's id, or its end.", autocompletion=complete_drafts)]
OnlyProject = Annotated[
    str | None, typer.Option("--project", metavar="DIR", help="Only this folder's project, instead of all.")
]


def review(as_json: Json = False, project: OnlyProject = None, session: Session = None) -> None:
    """Step through the drafts: approve, edit, reject or skip."""
    if as_json or not (is_interactive() and sys.stdout.isatty()):
        drafts(as_json, project, session)
        return
    from core.terminal import review

    with acting(project, session) as ctx:
        review.review(ctx, all_projects=not project)


def drafts(as_json: Json = False, project: OnlyProject = None, session: Session = None) -> None:
    """List the drafts that wait for review."""
    from core.commands.improve import review

    run(lambda ctx: review.listing(ctx, all_projects=not project), project, session, as_json)


def approve(
    draft: DraftId,
    everywhere: Everywhere = False,
    as_json: Json = False,
    project: Project = None,
    session: Session = None,
) -> None:
    """Put a draft in force, or write the skill that it proposes."""
    from core.commands.improve import review

    run(lambda ctx: review.approve(ctx, draft, everywhere=everywhere), project, session, as_json)


def reject(
    draft: DraftId,
    words: Annotated[list[str] | None, typer.Argument(metavar="reason", help="Why; - for stdin.")] = None,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="The same, as an option.")] = "",
    as_json: Json = False,
    project: Project = None,
    session: Session = None,
) -> None:
    """Reject a draft, so that its idea is not offered again."""
    from core.commands.improve import review

    if reason and words:
        raise UsageError("Give the reason once: after the id, or with --reason.")
    why = reason or text_of(words)
    run(lambda ctx: review.reject(ctx, draft, why), project, session, as_json)


def distill(
    plain: Annotated[bool, typer.Option("--plain", help="Use no model, even if one is configured.")] = False,
    as_json: Json = False,
    project: Project = None,
    session: Session = None,
) -> None:
    """Turn the queued candidates into drafts, with or without a model."""
    from core.commands.improve import learn

    run(lambda ctx: learn.distill(ctx, plainly=plain), project, session, as_json)


def mine(
    limit: Annotated[int, typer.Option(metavar="N", help="The most mined drafts that may wait at once.")] = 20,
    as_json: Json = False,
    project: OnlyProject = None,
    session: Session = None,
) -> None:
    """Make drafts from the corrections and fixes in stored history."""
    from core.commands.improve import learn

    run(lambda ctx: learn.mine(ctx, limit, all_projects=not project), project, session, as_json)


def rules(
    action: Annotated[
        str, typer.Argument(help="remove or mode.", autocompletion=complete_words("remove", "mode"), show_default=False)
    ] = "",
    rule: Annotated[
        str, typer.Argument(metavar="id", help="A rule.", autocompletion=complete_rules, show_default=False)
    ] = "",
    mode: Annotated[
        str, typer.Argument(help="warn or deny.", autocompletion=complete_words("warn", "deny"), show_default=False)
    ] = "",
    all_projects: AllProjects = False,
    as_json: Json = False,
    project: Project = None,
    session: Session = None,
) -> None:
    """List the guard's rules, remove one, or change its mode."""
    from core.commands.improve import rules

    run(lambda ctx: rules.run(ctx, action, rule, mode, all_projects=all_projects), project, session, as_json)


def backtest(
    paths: Annotated[
        list[str] | None,
        typer.Argument(metavar="files", help="Transcripts or event lines. None: this project's history."),
    ] = None,
    as_json: Json = False,
    project: Project = None,
    session: Session = None,
) -> None:
    """Replay history through a fresh guard, changing nothing."""
    from core.commands.acting import shell_context
    from core.commands.improve import rules

    ctx = shell_context(project, session)  # without catching up, which would write
    try:
        finish(rules.backtest(ctx, paths or []), as_json)
    finally:
        ctx.close()


def stats(as_json: Json = False, project: Project = None, session: Session = None) -> None:
    """Count entries, uses and rules, and what distillation has used."""
    from core.commands.improve import stats

    run(stats.run, project, session, as_json)


def import_original(
    folder: Annotated[str, typer.Argument(help="Its folder. None: the one in dsh's home.", show_default=False)] = "",
    as_json: Json = False,
    project: Project = None,
    session: Session = None,
) -> None:
    """Import the data of the dsh Error Improvement plugin."""
    from core.commands.improve import learn

    run(lambda ctx: learn.import_original(ctx, folder), project, session, as_json)
