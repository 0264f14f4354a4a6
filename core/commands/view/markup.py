"""Stored text enters the page through here alone."""

from html import escape

from core.text.escaping import printable, shorten


def text(stored: str, limit: int | None = None) -> str:
    return escape(shorten(stored, limit) if limit else printable(stored))


def badge(word: str) -> str:
    return f'<span class="badge" data-state="{text(word)}">{text(word)}</span>'
