"""Where things are: the files that the agent is likely to search for, because earlier sessions had them in hand."""

import re
from collections import Counter, defaultdict
from heapq import nlargest
from math import log1p, sqrt
from typing import NamedTuple

from core import clock
from core.memory.context import Context
from core.recall import score
from core.recall.block import Recall, length_of
from core.recall.index import File, RecallIndex, Wording
from core.recall.matching import MOST_HOLDERS, Query, Weighed
from core.recall.names import definition_term, is_name

_OPENING = "Where earlier sessions found this:"
_WORDINGS: tuple[Wording, ...] = ("path", "said", "code")
_MOST_TERMS, _TURNS_ASKED, _FILES_READ = 60, 8, 16
_MOST_FILES = 4
_BESIDE_BEST = 0.25  # the part of the best file's chance that another must have
_PATH, _WORD = r"\w/[\w.-]+\.\w+", r"[\w-]{4,}"


class Place(NamedTuple):
    file: File
    features: score.FileFeatures
    defined: list[str]  # the prompt's names that it defined, in lower case
    held: list[str]  # its other names that the file held, the rarest first
    is_sure: bool  # it shares more than one word with the prompt: in a short history, the best file may not


def candidates(ctx: Context, index: RecallIndex, prompt: str, query: Query, terms: Weighed) -> list[Place]:
    """Without the files that the prompt names."""
    known = (term for term in terms.rarity if terms.holding[term] or is_name(term) or len(terms.rarity) <= _MOST_TERMS)
    rarest = nlargest(_MOST_TERMS, known, terms.rarity.__getitem__)
    holding = {wording: index.files_holding(wording, rarest, MOST_HOLDERS) for wording in _WORDINGS}
    evidence = _evidence(index, holding, terms)
    total: Counter[int] = Counter()
    for own in evidence.values():
        total.update(own)
    files = index.files(nlargest(_FILES_READ, total, total.__getitem__))
    files = [file for file in files if not _is_given(file.path, prompt)]
    best = {kind: max((evidence[kind][one.number] for one in files), default=0) + 0.1 for kind in score.RELATIVE}
    names = sorted(filter(is_name, rarest), key=lambda term: (len(holding["code"].get(term, ())), term))
    defining = index.files_holding("code", (definition_term(query.terms[term]) for term in names), MOST_HOLDERS)
    paths, now, found = len(re.findall(_PATH, prompt)), clock.epoch_ms(ctx.now()), []
    words = set(re.findall(_WORD, prompt.lower()))
    for file in files:
        held = [query.terms[term] for term in names if file.number in holding["code"].get(term, ())]
        defined = [name for name in held if file.number in defining.get(definition_term(name), ())]
        features = score.FileFeatures(
            **{kind: evidence[kind][file.number] / best[kind] for kind in score.RELATIVE},
            names=log1p(evidence["names"][file.number]),
            defines=bool(defined),
            named=file.path.rpartition("/")[2].partition(".")[0].lower() in words,
            hours=log1p(max(0, now - clock.epoch_ms(file.last)) / 3_600_000),
            hidden=(file.sought + 0.3) / (file.sessions + 1.5),
            paths_given=log1p(paths),
        )
        shared = {term for by_term in holding.values() for term, its in by_term.items() if file.number in its}
        is_sure = len(shared) > 1 or bool(features.names or features.named)
        found.append(Place(file, features, defined, [name for name in held if name not in defined], is_sure))
    return found


def _is_given(path: str, prompt: str) -> bool:
    """A file at the top needs no search, so "the readme" is as good as its path."""
    folder, _, name = path.lower().rpartition("/")
    return (name if folder else name.rpartition(".")[0] or name) in prompt.lower()


def _evidence(
    index: RecallIndex, holding: dict[Wording, dict[str, Counter[int]]], terms: Weighed
) -> dict[str, dict[int, float]]:
    """Of each kind, for each file. A term shares out its weight among the files that it went with."""
    scale = sqrt(sum(terms.rarity.values()) + 1)
    evidence: dict[str, dict[int, float]] = defaultdict(lambda: defaultdict(float))
    for wording, by_term in holding.items():
        for term, files in by_term.items():
            kind, weight = ("names", 1.0) if is_name(term) else (wording, 3 * sqrt(terms.rarity[term]) / scale)
            share = weight / (files.total() + 1)
            for file, times in files.items():
                evidence[kind][file] += times * share
    alike = [(likeness, visits) for likeness, turn in terms.likest if (visits := index.visits(turn.prompt))]
    votes = [((5 * likeness / scale) ** 2, visits) for likeness, visits in alike[:_TURNS_ASKED]]
    all_votes = sum(vote for vote, _ in votes) + 0.05  # so that a few faint likenesses elect nothing
    for vote, visits in votes:
        for file, was_sought in visits.items():
            evidence["opened"][file] += vote / all_votes
            evidence["sought"][file] += vote / all_votes * was_sought
    return evidence


def likeliest(places: list[Place]) -> list[tuple[float, Place]]:
    """The few that come near the best, each with its chance."""
    ranked = nlargest(_MOST_FILES, ((score.chance_of_file(place.features), place) for place in places))
    near = [(chance, place) for chance, place in ranked if chance >= ranked[0][0] * _BESIDE_BEST]
    return near if any(place.is_sure for _, place in near) else []


def to_tell(
    ctx: Context, index: RecallIndex, prompt: str, query: Query, terms: Weighed, room: int, held: set[str]
) -> Recall | None:
    """The likeliest files that are still there and fit, if together they reach the cut-off.

    For a session's first prompt. After that the agent knows its way, and seldom searches for what can be foretold.
    """
    chosen = likeliest([one for one in candidates(ctx, index, prompt, query, terms) if one.file.key not in held])
    if sum(chance for chance, _ in chosen) < score.FILES_CUT_OFF:
        return None
    from core.recall.file_line import line_on  # most prompts get nothing

    files: list[File] = []
    lines, total = [_OPENING], 0.0
    for chance, place in chosen:
        line = line_on(ctx, place.file, place.defined, place.held, prompt, set(query.terms))
        if line and length_of([*lines, line]) <= room:
            lines, files, total = [*lines, line], [*files, place.file], total + chance
    if total < score.FILES_CUT_OFF:
        return None
    sessions = list(dict.fromkeys(file.session for file in files))
    why = f"the agent is likely to search for these files (score {total:.2f})"
    return Recall("prompt", lines, sessions, [file.key for file in files], why)
