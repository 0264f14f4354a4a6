"""Guessing which known name was meant."""

from collections.abc import Iterable


def closest(word: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    from difflib import get_close_matches  # only a mistake pays for it

    return next(iter(get_close_matches(word[:40], list(known), n=1, cutoff=cutoff)), None)
