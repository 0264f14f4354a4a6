"""Keeps stored text from acting as markup in a terminal or in a model's context."""

import os
import re

# Every block that we inject opens with one of these, which is how its echo is recognised.
OWN_TAGS = ("<thread_memory", "<thread_recall", "<error_improvement_lessons", "<success_recipes")

_ANSI = r"\x1b\[[0-9;?]{0,32}[ -/]?[@-~]|\x1b\][^\x07\x1b\n]{0,2048}(?:\x07|\x1b\\)"
_UNSEEN = r"\xad\u200b-\u200f\u2060-\u2064\ufeff"  # invisible, and a model reads past them
_TAG_START = rf"<(?=[\s{_UNSEEN}]*+/[\s{_UNSEEN}]*+[A-Za-z]|[{_UNSEEN}]*+[A-Za-z_|｜!?])"
_BIDI_OVERRIDES = (*range(0x202A, 0x202F), *range(0x2066, 0x206A))
_HIDDEN_LETTERS = range(0xE0000, 0xE0080)  # tag characters spell text that a model reads and no screen shows
_CONTROLS: dict[int, str | None] = dict.fromkeys((*range(0x20), *range(0x7F, 0xA0), *_BIDI_OVERRIDES, *_HIDDEN_LETTERS))
_CONTROLS |= {0x09: "\t"} | dict.fromkeys((0x0A, 0x0B, 0x0C, 0x0D, 0x85, 0x2028, 0x2029), "\n")


def shell_word(word: str) -> str:
    """A path for a command that the user will paste. cmd.exe and PowerShell agree only on double quotes."""
    if os.name == "nt":
        return word if re.fullmatch(r"[\w:\\/.~-]+", word) else f'"{word}"'
    import shlex

    return shlex.quote(word)


def printable(text: str) -> str:
    """Without escape sequences and control characters; tabs and line breaks stay."""
    if text.replace("\n", " ").replace("\t", " ").isprintable():
        return text
    if "\x1b" in text:
        text = re.sub(_ANSI, "", text)
    return text.replace("\r\n", "\n").translate(_CONTROLS)


def as_shown(text: str) -> str:
    """Text without its invisible characters, so that what the user approves is all that the model will read.

    Joiners and selectors stay where a script or an emoji needs them: one or two, after a character outside ASCII.
    """
    sometimes_needed = r"\u200c-\u200f\ufe00-\ufe0f\U000e0100-\U000e01ef"
    unseen = r"[\xad\u034f\u115f\u1160\u180e\u200b\u2060-\u2064\u206a-\u206f\u3164\ufeff\uffa0\ufff9-\ufffb]"
    text = re.sub(unseen, "", printable(text))
    return re.sub(rf"(?:^|(?<=[\0-\x7f]))[{sometimes_needed}]+|[{sometimes_needed}]{{3,}}", "", text)


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def tag_safe(text: str) -> str:
    """Anything that could open or close a tag loses its `<`; `a < b` and `cmd > out` stay."""
    return re.sub(_TAG_START, "&lt;", text) if "<" in text else text


def injectable(text: str) -> str:
    """One line that cannot pose as a heading or a role tag, provided that something precedes it on its line."""
    return tag_safe(one_line(text))


def markdown_literal(text: str) -> str:
    """One line that Markdown shows as it is."""
    line = re.sub(r"[\\`*\[\]|~]|(?<!\w)_|_(?!\w)|^[>+-]|^#(?!\d)", r"\\\g<0>", one_line(text))
    return line.replace("&", "&amp;").replace("<", "&lt;")


def shorten(text: str, limit: int) -> str:
    line = one_line(text[: limit * 8])
    return line if len(line) <= limit and len(text) <= limit * 8 else line[: limit - 1] + "…"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def without_quotes(typed: str) -> str:
    """A slash line has no shell to take off the quotes that people put around a path or a value."""
    return typed[1:-1] if len(typed) > 1 and typed[0] == typed[-1] and typed[0] in "'\"" else typed
