"""Letting an installed package reorder the best hits.

A reranker is a function `(query: str, texts: list[str]) -> Iterable[float]` under the entry point group below.
"""

from collections.abc import Callable, Iterable
from functools import cache
from math import isfinite

from core.errors import ThreadError

GROUP = "thread_memory.rerankers"
RERANKED = 30
RERANKED_CHARS = 1000

Reranker = Callable[[str, list[str]], Iterable[float]]


@cache
def _load(name: str) -> Reranker:
    from importlib.metadata import entry_points  # slow, and most searches have no reranker

    installed = entry_points(group=GROUP)
    if name not in installed.names:
        raise LookupError(f"it is not installed; installed: {', '.join(sorted(installed.names)) or 'none'}")
    reranker: Reranker = installed[name].load()
    return reranker


def rerank(name: str, query: str, texts: list[str]) -> list[float]:
    """A score for each text; higher is better."""
    try:
        scores = [float(score) for score in _load(name)(query, texts)]
        if len(scores) != len(texts) or not all(map(isfinite, scores)):
            raise ValueError("it did not return one finite score for each text")
    except Exception as error:  # someone else's code, and search must still answer
        raise ThreadError(f"The reranker {name!r} was skipped ({error}); see `thread config reranker`.") from None
    return scores
