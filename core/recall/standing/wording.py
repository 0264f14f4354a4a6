"""How much a sentence sounds like a lasting wish, by weights that tests/benchmarks/standing/fit.py makes."""

import json
import os
import re
from collections.abc import Iterable
from functools import cache
from itertools import pairwise
from math import log
from typing import TypedDict
from unicodedata import normalize

from core.text.words import is_cjk, split_by_script, stems_of, tokens_in

WEIGHTS_FILE = os.path.join(os.path.dirname(__file__), "weights.json")

# Only the kind of such a token says something about a sentence, so it gives way to a name for the kind.
_KINDS = (
    (r"(?a)https?://\S+", " xurl "),
    (r"`[^`]*`|(?a:\b\w*(?:[a-z][A-Z]|_)\w*)", " xcode "),
    (r"(?a)[@~./\w-]*\w[./]\w[./\w-]*", " xpath "),
    (r"(?a)\w*\d\w*", " xnumber "),
    (r"\?", " xquestion "),
    (r"[:={}]", " xcolon "),
    (r"['’]", ""),
)


class Weights(TypedDict):
    wording: dict[str, float]
    standing: dict[str, float]  # see ranking.py


@cache
def weights() -> Weights:
    with open(WEIGHTS_FILE, "rb") as file:
        loaded: Weights = json.load(file)
    return loaded


def width(text: str) -> float:
    """A length that is fair to Chinese and Japanese, where a character says as much as two or three letters."""
    return len(text) if text.isascii() else len(text) + 1.5 * sum(map(is_cjk, text))


def features_of(sentences: Iterable[str]) -> dict[str, dict[str, float]]:
    """Each sentence's stems and pairs of stems, which count for less in a long one."""
    spelt = {sentence: _spelt(sentence) for sentence in sentences}
    stems = stems_of(spelt.values())
    features = {}
    for sentence, words in spelt.items():
        present = {*stems[words], *map(" ".join, pairwise(["^", *stems[words], "$"]))}
        features[sentence] = dict.fromkeys(present, len(present) ** -0.3) | {
            "": 1,
            "#width": log(width(sentence) / 40),
        }
    return features


def odds_of(sentences: Iterable[str]) -> dict[str, float]:
    """The log odds that each is a lasting wish."""
    return {sentence: weighed(features, weights()["wording"]) for sentence, features in features_of(sentences).items()}


def _spelt(sentence: str) -> str:
    text = normalize("NFKC", sentence)
    for pattern, kind in _KINDS:
        text = re.sub(pattern, kind, text)
    runs = (run for token in tokens_in(text) for run in split_by_script(token))
    return " ".join(" ".join(run) if is_cjk(run) else run for run in runs)


def weighed(features: dict[str, float], by: dict[str, float]) -> float:
    """The log odds."""
    return sum(value * by.get(name, 0) for name, value in features.items())
