"""How likely a finding or a file is to save a step. `python -m tests.benchmarks.recall_fit` fits the weights."""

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
    shared=0.5, answers=1.86, covers=0.02, files=0.74, names_file=0.63, hours=-0.11, opening=0.31, size=0.47,
    cause=0.05, known=0.51,
)  # fmt: skip
BIAS = -3.81
CUT_OFF = 0.2


RELATIVE = ("path", "said", "code", "opened", "sought")


class FileFeatures(NamedTuple):
    """The first five are relative to the best file for the prompt. Sums and counts are on a log scale."""

    path: float  # the prompt's words in its path
    said: float  # those in the searches that led to it, and in the agent's lines that name it
    code: float  # those in the names that agents defined in it
    opened: float  # the turns that are most like the prompt opened it
    sought: float  # they had to search for it
    names: float  # the prompt's identifiers and file names that go with it more than with other files
    defines: float  # it defines one of them
    named: float  # the prompt has its name, without the extension, as a word
    hours: float  # since an agent had it in hand
    hidden: float  # the share of its sessions that had to search for it
    paths_given: float  # by the prompt, which then leaves little to search for


FILE_WEIGHTS = FileFeatures(
    path=0.87, said=1.28, code=1.04, opened=1.64, sought=0.94, names=1.9, defines=0.01, named=1.59,
    hours=-0.26, hidden=1.73, paths_given=-1.34,
)  # fmt: skip
FILE_BIAS = -4.84
FILES_CUT_OFF = 0.45  # for the sum of the chances of those that are sent


def is_status(cues: int) -> bool:
    """It only reports what was done, which git knows."""
    return cues & (STATUS | CAUSE | LIMIT | KNOWN | USER) == STATUS


def is_warning(cues: int) -> bool:
    """The user objects, or an agent says why it is meant so. An old failure waits until it is met again."""
    return bool(cues & USER) or cues & (KNOWN | CAUSE | OLDER) == KNOWN | CAUSE


def chance(features: Features) -> float:
    return _logistic(BIAS, WEIGHTS, features)


def chance_of_file(features: FileFeatures) -> float:
    """That the agent will search for it, and then open it."""
    return _logistic(FILE_BIAS, FILE_WEIGHTS, features)


def _logistic(bias: float, weights: tuple[float, ...], features: tuple[float, ...]) -> float:
    return 1 / (1 + exp(-bias - sum(weight * value for weight, value in zip(weights, features, strict=True))))
