"""Text from standard input, within a limit."""

import sys
from collections.abc import Iterator

from core.errors import LimitError, UsageError

_MAX_CHARS = 1_000_000


def or_stdin(text: str) -> str:
    """The text as typed, or standard input for `-`."""
    if text != "-":
        return text
    piped = sys.stdin.read(_MAX_CHARS + 1)
    if len(piped) > _MAX_CHARS:
        raise LimitError(f"Standard input is over the limit of {_MAX_CHARS:,} characters.")
    if not piped.strip():
        raise UsageError("Standard input is empty; pipe the text in, or write it as an argument.")
    return piped.rstrip("\r\n")


def stdin_lines() -> Iterator[str | LimitError]:
    """A line over the limit is passed over without being held, and its error takes its place."""
    while line := sys.stdin.readline(_MAX_CHARS):
        is_whole = not _goes_on(line)
        while _goes_on(line):
            line = sys.stdin.readline(_MAX_CHARS)
        yield line if is_whole else LimitError(f"The line is over the limit of {_MAX_CHARS:,} characters.")


def _goes_on(piece: str) -> bool:
    return len(piece) == _MAX_CHARS and not piece.endswith("\n")
