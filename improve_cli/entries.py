"""Commands on lessons and recipes."""

from typing import Annotated

import typer

from core.errors import UsageError
from core.terminal.arguments import Json, Project, Session, acting, finish, run, text_of
from core.terminal.completion import complete_words
from improve_cli.completion import complete_entries, complete_entries_and_drafts

_KINDS = complete_words("lesson", "recipe")
EntryId = Annotated[str, typer.Argument(metavar="ID", help="An id, or its end.", autocompletion=complete_entries)]
AnyId = Annotated[
    str,
    typer.Argument(
        metavar="ID", help="An entry's or a draft's id, or its end.", autocompletion=complete_entries_and_drafts
    ),
]
Title = Annotated[str | None, typer.Option(metavar="TEXT", help="What it says, in a few words.")]
Mistake = Annotated[str | None, typer.Option(metavar="TEXT", help="Lesson: what went wrong.")]
Prevention = Annotated[str | None, typer.Option(metavar="TEXT", help="Lesson: the rule to follow; - for stdin.")]
Problem = Annotated[str | None, typer.Option(metavar="TEXT", help="Recipe: the symptom or the error.")]
Solution = Annotated[str | None, typer.Option(metavar="TEXT", help="Recipe: what works; - for stdin.")]
AppliesWhen = Annotated[str | None, typer.Option(metavar="TEXT", help="The situation that it is for.")]
Keywords = Annotated[str | None, typer.Option(metavar="WORDS", help="Any one of them in a prompt brings it in.")]
Here = Annotated[bool, typer.Option("--here", help="Limit it to this project.")]
Everywhere = Annotated[bool, typer.Option("--everywhere", help="Let it apply in every project.")]
AllProjects = Annotated[bool, typer.Option("--all-projects", help="Include those limited to other projects.")]


def _wording(**given: str | None) -> dict[str, str]:
    return {
        name: text_of([text]).rstrip("\r\n") if text == "-" else text
        for name, text in given.items()
        if text is not None
    }


def add(
    kind: Annotated[str, typer.Argument(help="lesson or recipe.", autocompletion=_KINDS)],
    title: Title = None,
    mistake: Mistake = None,
    prevention: Prevention = None,
    problem: Problem = None,
    solution: Solution = None,
    applies_when: AppliesWhen = None,
    keywords: Keywords = None,
    supersedes: Annotated[
        str, typer.Option(metavar="ID", help="The entry that it replaces.", autocompletion=complete_entries)
    ] = "",
    here: Here = False,
    as_json: Json = False,
    project: Annotated[str | None, typer.Option(metavar="DIR", help="Limit it to this folder's project.")] = None,
    session: Session = None,
) -> None:
    """Add a lesson or a recipe."""
    from core.commands.improve import entries

    wording = _wording(title=title, applies_when=applies_when, keywords=keywords)
    wording |= _wording(mistake=mistake, prevention=prevention, problem=problem, solution=solution)
    with acting(project, session) as ctx:
        finish(entries.add(ctx, kind, wording, here=here or bool(project), supersedes=supersedes), as_json)


def list_entries(
    kind: Annotated[str, typer.Argument(help="lesson or recipe.", autocompletion=_KINDS, show_default=False)] = "",
    all_projects: AllProjects = False,
    as_json: Json = False,
    project: Project = None,
    session: Session = None,
) -> None:
    """List the lessons and recipes of this project."""
    from core.commands.improve import entries

    run(lambda ctx: entries.listing(ctx, kind, all_projects=all_projects), project, session, as_json)


def show(entry: AnyId, as_json: Json = False, project: Project = None, session: Session = None) -> None:
    """Show an entry or a draft, with its evidence."""
    from core.commands.improve import entries

    run(lambda ctx: entries.show(ctx, entry), project, session, as_json)


def edit(
    entry: AnyId,
    title: Title = None,
    mistake: Mistake = None,
    prevention: Prevention = None,
    problem: Problem = None,
    solution: Solution = None,
    applies_when: AppliesWhen = None,
    keywords: Keywords = None,
    here: Here = False,
    everywhere: Everywhere = False,
    as_json: Json = False,
    project: Project = None,
    session: Session = None,
) -> None:
    """Reword an entry or a draft, in $EDITOR or by options."""
    from core.commands.improve import entries

    if here and everywhere:
        raise UsageError("--here and --everywhere exclude each other.")
    changes = _wording(title=title, applies_when=applies_when, keywords=keywords)
    changes |= _wording(mistake=mistake, prevention=prevention, problem=problem, solution=solution)
    with acting(project, session) as ctx:
        if here or everywhere:
            changes["project"] = ctx.project.root if here else ""
        if changes:
            finish(entries.edit(ctx, entry, changes), as_json)
        else:
            from core.terminal.review import edit_in_editor

            finish(edit_in_editor(ctx, entry), as_json)


def enable(entry: EntryId, as_json: Json = False, project: Project = None, session: Session = None) -> None:
    """Put an entry in force."""
    from core.commands.improve import entries

    run(lambda ctx: entries.switch(ctx, entry, enabled=True), project, session, as_json)


def disable(entry: EntryId, as_json: Json = False, project: Project = None, session: Session = None) -> None:
    """Stop injecting an entry. It stays in its file."""
    from core.commands.improve import entries

    run(lambda ctx: entries.switch(ctx, entry, enabled=False), project, session, as_json)


def inject(
    prompt: Annotated[list[str], typer.Argument(help="The rest of the line, or - for stdin.")],
    as_json: Json = False,
    project: Project = None,
    session: Session = None,
) -> None:
    """Print the block that a prompt would get."""
    from core.commands.improve import recall

    text = text_of(prompt)
    run(lambda ctx: recall.inject(ctx, text), project, session, as_json)


def fix(
    error: Annotated[list[str], typer.Argument(help="The rest of the line, or - for stdin.")],
    as_json: Json = False,
    project: Project = None,
    session: Session = None,
) -> None:
    """Show what is known about an error, and what ended it before."""
    from core.commands.improve import recall

    text = text_of(error)
    run(lambda ctx: recall.fix(ctx, text), project, session, as_json)
