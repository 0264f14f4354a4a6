"""Keeps stored text from acting as markup in a terminal or in a model's context."""

import os
import re

# Every block that we inject opens with one of these, which is how its echo is recognised.
OWN_TAGS = ("<thread_memory", "<thread_recall", "<error_improvement_lessons", "<success_recipes")

_ANSI = r"\x1b\[[0-9;?]{0,32}[ -/]?[@-~]|\x1b\][^\x07\x1b\n]{0,2048}(?:\x07|\x1b\\)"
_UNSEEN = r"\xad\u200b-\u200f\u2060-\u2064\ufeff"  # a model reads straight through these
_TAG_START = rf"<(?=[\s{_UNSEEN}]*+/[\s{_UNSEEN}]*+[A-Za-z]|[{_UNSEEN}]*+[A-Za-z_|｜!?])"
_BIDI_OVERRIDES = (*range(0x202A, 0x202F), *range(0x2066, 0x206A))
_CONTROLS: dict[int, str | None] = dict.fromkeys((*range(0x20), *range(0x7F, 0xA0), *_BIDI_OVERRIDES))
_CONTROLS |= {0x09: "\t"} | dict.fromkeys((0x0A, 0x0B, 0x0C, 0x0D, 0x85, 0x2028, 0x2029), "\n")


def shell_word(word: str) -> str:
    """A path for a command that the user will paste. cmd.exe and PowerShell agree only on double quotes."""
    if os.name == "nt":
        return word if re.fullmatch(r"[\w:\\/.~-]+", word) else f'"{word}"'
    import shlex

    return shlex.quote(word)


def printable(text: str) -> str:
    """Without escape sequences and control characters; tabs and line breaks stay."""
    if text.isprintable():
        return text
    if "\x1b" in text:
        text = re.sub(_ANSI, "", text)
    return text.replace("\r\n", "\n").translate(_CONTROLS)


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def tag_safe(text: str) -> str:
    """Anything that could open or close a tag loses its `<`; `a < b` and `cmd > out` stay."""
    return re.sub(_TAG_START, "&lt;", text) if "<" in text else text


def injectable(text: str) -> str:
    """One line that cannot pose as a heading or a role tag, provided that something precedes it on its line."""
    return tag_safe(one_line(text))


def shorten(text: str, limit: int) -> str:
    line = one_line(text[: limit * 8])
    return line if len(line) <= limit and len(text) <= limit * 8 else line[: limit - 1] + "…"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"
