"""What Tab offers in a shell and in the REPL: kinds, and live ids with their text."""

from collections.abc import Callable

import typer

from core.commands.acting import shell_context
from core.errors import ThreadError
from core.memory.context import Context
from core.store.records import CANDIDATE, RECORD_KINDS, TODO
from core.text.escaping import shorten

Choices = list[tuple[str, str]]

KINDS = [("ast", "a document"), ("dec", "a decision"), ("fdb", "a preference or correction"), ("gol", "a goal")]
_MOST_CHOICES = 100
# zsh evaluates what it is offered, and Typer reads it as Rich markup.
_INERT = str.maketrans("\\$`\"'[]", "⧵＄ʼ”’()")


def ids_of_kind(ctx: Context, spelling: str, *, private_only: bool = False) -> Choices:
    from core.commands.records import visible_rows
    from core.memory.ids import parse_kind

    rows = [row for row in visible_rows(ctx, parse_kind(spelling)) if row.is_open and (row.private or not private_only)]
    # A bare #3 would start a comment in a shell.
    return [(row.short_id.removeprefix("#"), shorten(row.text, 50)) for row in rows]


def inbox_ids(ctx: Context) -> Choices:
    return [(row.short_id, shorten(row.text, 50)) for kind in (TODO, CANDIDATE) for row in ctx.records.open(kind)]


def typed_ids(ctx: Context) -> Choices:
    rows = [row for kind in RECORD_KINDS for row in ctx.records.open(kind)] + ctx.global_records.open("feedback")
    return [(row.typed_id, shorten(row.text, 50)) for row in rows]


def draft_ids(ctx: Context) -> Choices:
    from core.learning.entries.drafts import pending_here

    return [(draft.entry.id, shorten(draft.entry.title, 50)) for draft in pending_here(ctx)]


def live(line: typer.Context, incomplete: str, choices: Callable[[Context], Choices]) -> Choices:
    """Choices from the store of the command line being typed. Tab never shows an error."""
    try:
        ctx = shell_context(line.params.get("project"), line.params.get("session"))
        try:
            matching = [choice for choice in choices(ctx) if choice[0].startswith(incomplete)][:_MOST_CHOICES]
            return [(name, text.translate(_INERT)) for name, text in matching if name == name.translate(_INERT)]
        finally:
            ctx.close()
    except (ThreadError, OSError):
        return []


def complete_words(*words: str) -> Callable[[str], list[str]]:
    def complete(incomplete: str) -> list[str]:
        return [word for word in words if word.startswith(incomplete)]

    return complete


def complete_kinds(incomplete: str) -> Choices:
    return [kind for kind in KINDS if kind[0].startswith(incomplete)]


def complete_ids(ctx: typer.Context, incomplete: str) -> Choices:
    kind, is_publishing = ctx.params.get("kind") or "dec", ctx.command.name == "pub"
    return live(ctx, incomplete, lambda context: ids_of_kind(context, kind, private_only=is_publishing))


def complete_inbox(ctx: typer.Context, incomplete: str) -> Choices:
    return live(ctx, incomplete, inbox_ids)


def complete_typed_ids(ctx: typer.Context, incomplete: str) -> Choices:
    return live(ctx, incomplete, typed_ids)
