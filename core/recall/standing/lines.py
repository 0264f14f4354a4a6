"""Reading the standing words from their index. Hooks do this, so it loads nothing that made them."""

from typing import NamedTuple

from core.hashing import hash_of
from core.memory.context import Context
from core.recall.answers import answered
from core.search.index_file import IndexFile

FILE = IndexFile("index-standing.db", 4)


class Line(NamedTuple):
    """A place in the log, and not its text, so that what may no longer be seen cannot be quoted."""

    key: str
    event: int
    start: int
    end: int
    last: str
    repeats: dict[str, int]  # the message of each session that says it, the latest first
    alike: list[str]  # the keys of its other wordings; an answer to one is an answer to all
    triggers: list[str]  # the commands and files at which it applies; with none, it may apply at any time
    topics: list[list[str]]  # a prompt that holds all the terms of one of these calls for it
    is_for_start: bool
    file: str = ""  # of the team's, if this is a line of it that the user had to repeat
    written: str = ""  # that line


def key_of(sentence: str) -> str:
    from core.text.words import fingerprint

    return hash_of(fingerprint(sentence))[:16]


def every_line(ctx: Context) -> list[Line]:
    return [Line(*line) for ranked in FILE.read(ctx, "SELECT lines FROM progress") for line in ranked]


def standing_lines(ctx: Context) -> list[Line]:
    """The best first, without those that the user has confirmed or silenced."""
    lines = every_line(ctx)
    settled = answered(ctx.store) if lines else set()
    return [line for line in lines if settled.isdisjoint(line.alike)]
