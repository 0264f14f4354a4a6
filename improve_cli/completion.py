"""What Tab offers: the ids of entries, drafts and rules."""

import typer

from core.memory.context import Context
from core.terminal.completion import Choices, live
from core.text.escaping import shorten


def _entries(ctx: Context) -> Choices:
    from core.learning.entries import library

    return [(entry.id, shorten(entry.title, 50)) for entry in library.here(ctx, library.all_entries(ctx.home))]


def _drafts(ctx: Context) -> Choices:
    from core.learning.entries import drafts, library

    waiting = library.reachable(ctx, (draft.entry for draft in drafts.pending(ctx.home)))
    return [(entry.id, shorten(entry.title, 50)) for entry in waiting]


def _rules(ctx: Context) -> Choices:
    from core.learning.guard import rules

    return [(rule["id"], shorten(rule.get("argsHint", ""), 50)) for rule in rules.current(ctx)]


def complete_entries(ctx: typer.Context, incomplete: str) -> Choices:
    return live(ctx, incomplete, _entries)


def complete_drafts(ctx: typer.Context, incomplete: str) -> Choices:
    return live(ctx, incomplete, _drafts)


def complete_entries_and_drafts(ctx: typer.Context, incomplete: str) -> Choices:
    return complete_entries(ctx, incomplete) + complete_drafts(ctx, incomplete)


def complete_rules(ctx: typer.Context, incomplete: str) -> Choices:
    return live(ctx, incomplete, _rules)
