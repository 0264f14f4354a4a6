"""Stored text enters the page through here alone. The filter searches what has the class `stored`, and nothing else."""

import re
from functools import cache
from html import escape
from typing import TYPE_CHECKING, NamedTuple

from core.hashing import hash_of
from core.text.escaping import printable, shorten

if TYPE_CHECKING:
    from markdown_it import MarkdownIt


class Section(NamedTuple):
    anchor: str
    title: str
    items: list[str]  # each is one thing that the filter shows or hides
    if_empty: str
    lead: str = ""


def text(value: str, limit: int | None = None) -> str:
    return escape(shorten(value, limit) if limit else printable(value))


def stored(value: str, limit: int | None = None, tag: str = "p") -> str:
    return f'<{tag} class="stored">{text(value, limit)}</{tag}>'


@cache
def _parser() -> "MarkdownIt":
    """HTML stays text, and so do links and images, which would lead wherever the text says."""
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"html": False, "breaks": True}).enable(["table", "strikethrough"])
    return parser.disable(["link", "image", "autolink", "reference", "entity"])


def markdown(value: str) -> str:
    if not re.search(r"[\n`*#]", value):
        return stored(value)
    return f'<div class="stored prose">{_parser().render(printable(value))}</div>'


def labelled(parts: list[tuple[str, str]]) -> str:
    """Our own labels, each with markup that is already safe."""
    return "<dl>" + "".join(f"<dt>{label}</dt><dd>{markup}</dd>" for label, markup in parts) + "</dl>"


def badge(word: str) -> str:
    return f'<span class="badge" data-state="{text(word)}">{text(word)}</span>'


def command(line: str) -> str:
    return f"<kbd>{text(line)}</kbd>"


def session_anchor(session: str) -> str:
    return f"session-{hash_of(session)[:12]}"
