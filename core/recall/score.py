"""How likely a finding is to save the agent a step. `python -m tests.benchmarks.recall_fit` fits the weights."""

from math import exp
from typing import NamedTuple

# What a finding's wording shows, as bits.
CAUSE, LIMIT, STATUS, REVERSAL, USER, KNOWN, OLDER = 1, 2, 4, 8, 16, 32, 64


class Features(NamedTuple):
    """Sums of rarity and counts are on a log scale."""

    shared: float  # the rarity of the terms that the finding shares with the prompt
    answers: float  # the same, times the part of the prompt that they are
    covers: float  # that part alone, if it is several terms: in a long history each of them may be common
    files: float  # the rarity of the files that the agent has opened and that turn named
    names_file: float  # the same, of those that the finding itself names
    hours: float  # since it was said
    opening: float  # this is the session's first turn, so the agent knows nothing yet
    size: float  # in words: a short one seldom stands by itself
    cause: float  # it gives a cause or a reason
    known: float  # it says that something is meant so, or was so before


WEIGHTS = Features(
    shared=0.45, answers=1.65, covers=0.14, files=0.61, names_file=0.61, hours=-0.15, opening=0.27, size=0.51,
    cause=0.09, known=0.51,
)  # fmt: skip
BIAS = -3.82
CUT_OFF = 0.2


def is_status(cues: int) -> bool:
    """It only reports what was done, which git knows."""
    return cues & (STATUS | CAUSE | LIMIT | KNOWN | USER) == STATUS


def chance(features: Features) -> float:
    return 1 / (1 + exp(-BIAS - sum(weight * value for weight, value in zip(WEIGHTS, features, strict=True))))
