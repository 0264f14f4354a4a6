"""Stored text enters the page through here alone."""

import re
from functools import cache
from html import escape
from typing import TYPE_CHECKING, NamedTuple

from core.hashing import hash_of
from core.text.escaping import printable, shorten

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_core import StateCore


class Section(NamedTuple):
    anchor: str
    title: str
    items: list[str]  # each is one thing that the filter shows or hides
    if_empty: str
    markup: str = ""  # the items as they are laid out, where they do not simply follow each other


def text(value: str, limit: int | None = None) -> str:
    return escape(shorten(value, limit) if limit else printable(value))


def stored(value: str, limit: int | None = None, tag: str = "p") -> str:
    return f'<{tag} class="stored">{text(value, limit)}</{tag}>'


@cache
def _parser(has_tables: bool) -> "MarkdownIt":
    """HTML stays text, and so do links and images, which would lead wherever the text says.

    So does a backslash, which in an answer is far more often part of a path than an escape.
    """
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"html": False, "breaks": True}).enable(["table"] * has_tables)
    parser.core.ruler.after("inline", "only_bold", _keep_signs)
    return parser.disable(["link", "image", "autolink", "reference", "entity", "escape", "lheading"])


def _keep_signs(state: "StateCore") -> None:
    """Only **bold** between words is emphasis. `__init__.py`, `2*3*4` and `src/**/a/**` keep their signs."""
    for block in state.tokens:
        before, is_bold = "", []
        for token in block.children or ():
            if token.type in ("em_open", "strong_open"):
                is_bold.append(token.markup == "**" and not re.match(r"[A-Za-z0-9/*)]", before[-1:]))
            if token.tag in ("em", "strong") and not (is_bold[-1] if token.nesting > 0 else is_bold.pop()):
                token.type, token.tag, token.nesting, token.content = "text", "", 0, token.markup
            before = token.content or before + " " * (token.type == "softbreak")


def markdown(value: str) -> str:
    if not re.search(r"[\n`*#]", value):
        return stored(value)
    # A row with a bar in one of its cells would lose its last cell.
    tables = re.findall(r"(?m)(?:^ *\|.*\n?)+", value)
    is_regular = all(len({row.count("|") for row in table.splitlines()}) == 1 for table in tables)
    return f'<div class="stored prose">{_parser(is_regular).render(printable(value))}</div>'


def labelled(parts: list[tuple[str, str]]) -> str:
    """Our own labels, each with markup that is already safe."""
    return "<dl>" + "".join(f"<dt>{label}</dt><dd>{markup}</dd>" for label, markup in parts) + "</dl>"


def badge(word: str) -> str:
    return f'<span class="badge" data-state="{text(word)}">{text(word)}</span>'


def command(line: str) -> str:
    return f"<kbd>{text(line)}</kbd>"


def session_anchor(session: str) -> str:
    return f"session-{hash_of(session)[:12]}"


def session_link(session: str, label: str, event: str = "") -> str:
    return f'<a href="#{session_anchor(session)}{"/" * bool(event)}{event}">{text(label)}</a>'


def folded(summary: str, markup: str) -> str:
    """The filter opens it."""
    return f'<details class="more"><summary>{summary}</summary>{markup}</details>'
