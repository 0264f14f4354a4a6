"""The lines that a call writes to a file."""

from collections.abc import Iterable, Iterator
from typing import Any

from core.text.toolcalls import patch_text

DISTINCT_CHARS = 12  # a shorter line, such as `return nil`, could come from anywhere


def packed(line: str) -> str:
    """The form in which lines are compared. A formatter may have changed their spaces."""
    return "".join(line.split())


def comparable(lines: Iterable[str]) -> set[str]:
    return {line for line in map(packed, lines) if len(line) >= DISTINCT_CHARS}


def lines_changed(arguments: Any) -> tuple[set[str], set[str]]:
    """The lines that a call adds to a file, and those that it takes out."""
    if (patch := patch_text(arguments)) and "\n" in patch:
        new, old = ([line[1:] for line in patch.split("\n") if line[:1] == sign] for sign in "+-")
    else:
        texts = list(_texts(arguments, ""))
        old = [line for name, text in texts if name.startswith("old") for line in text.split("\n")]
        new = [line for name, text in texts if not name.startswith("old") for line in text.split("\n")]
    written, replaced = comparable(new), comparable(old)
    return written - replaced, replaced - written


def _texts(value: Any, name: str) -> Iterator[tuple[str, str]]:
    """Each text in a call's arguments with its field's name, which starts with `old` for what an edit replaces."""
    if isinstance(value, str) and "path" not in name.lower():
        yield name, value
    elif isinstance(value, dict):
        for field, inner in value.items():
            yield from _texts(inner, field)
    elif isinstance(value, list):
        for inner in value:
            yield from _texts(inner, name)
