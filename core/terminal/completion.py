"""What Tab offers in a shell and in the REPL: fixed words, and live ids with their text."""

from collections.abc import Iterable
from contextlib import closing
from typing import assert_never

from core.commands.acting import shell_context
from core.commands.declaration import Offers
from core.commands.records import visible_rows
from core.config import SETTINGS
from core.errors import ThreadError
from core.harnesses.registry import live_harnesses
from core.learning.entries import drafts, library
from core.learning.entries.entry import Entry
from core.learning.guard import rules
from core.memory import digests
from core.memory.context import Context
from core.memory.ids import parse_kind
from core.search.filters import KINDS
from core.store.records import CANDIDATE, FEEDBACK, RECORD_KINDS, TODO
from core.text.escaping import shorten

Choices = list[tuple[str, str]]  # a word, and what it means

_RECORD_KINDS = [("ast", "a document"), ("dec", "a decision"), ("fdb", "a preference or correction"), ("gol", "a goal")]
_MOST_CHOICES = 100
_MEANING_CHARS = 50
# zsh evaluates what it is offered, and Typer reads it as Rich markup.
_INERT = str.maketrans("\\$`\"'[]", "⧵＄ʼ”’()")


def in_shell(offers: Offers, incomplete: str, first_argument: str, project: str | None, session: str | None) -> Choices:
    """Choices from the store of the command line being typed. Tab never shows an error."""
    try:
        with closing(shell_context(project, session)) as ctx:
            matching = [choice for choice in choices(ctx, offers, first_argument) if choice[0].startswith(incomplete)]
    except (ThreadError, OSError):
        return []
    harmless = [(word, meaning.translate(_INERT)) for word, meaning in matching if word == word.translate(_INERT)]
    return harmless[:_MOST_CHOICES]


def choices(ctx: Context, offers: Offers, first_argument: str) -> Choices:
    return [(word, shorten(meaning, _MEANING_CHARS)) for word, meaning in _look_up(ctx, offers, first_argument)]


def _look_up(ctx: Context, offers: Offers, first_argument: str) -> Choices:
    match offers:
        case tuple():
            return _words(offers)
        case "record kinds":
            return _RECORD_KINDS
        case "event kinds":
            return _words(KINDS)
        case "settings":
            return [(setting.name, setting.help) for setting in SETTINGS]
        case "harnesses":
            return _words(live_harnesses())
        case "records" | "private records":
            rows = [row for row in visible_rows(ctx, parse_kind(first_argument or "dec")) if row.is_open]
            # A bare #3 would start a comment in a shell.
            return [(row.short_id.removeprefix("#"), row.text) for row in rows if row.private or offers == "records"]
        case "inbox":
            return [(row.short_id, row.text) for kind in (TODO, CANDIDATE) for row in ctx.records.open(kind)]
        case "typed ids":
            rows = [row for kind in RECORD_KINDS for row in ctx.records.open(kind)] + ctx.global_records.open(FEEDBACK)
            return [(row.typed_id, row.text) for row in rows]
        case "sessions":
            return [(digest.name, digest.title.text) for digest in digests.latest(ctx, _MOST_CHOICES)]
        case "entries":
            return _titled(library.here(ctx, library.all_entries(ctx.home)))
        case "drafts":
            return _titled(library.reachable(ctx, (draft.entry for draft in drafts.pending(ctx.home))))
        case "entries and drafts":
            return _look_up(ctx, "entries", "") + _look_up(ctx, "drafts", "")
        case "rules":
            return [(rule["id"], rule.get("argsHint", "")) for rule in rules.current(ctx)]
        case _:
            assert_never(offers)


def _words(words: Iterable[str]) -> Choices:
    return [(word, "") for word in words]


def _titled(entries: Iterable[Entry]) -> Choices:
    return [(entry.id, entry.title) for entry in entries]
