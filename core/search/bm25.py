"""BM25 scores for a query from the index, at a cost that does not grow with the log."""

from collections import Counter
from collections.abc import Callable, Collection
from math import log
from typing import NamedTuple

from core.search.postings import LogIndex
from core.search.query import Query
from core.search.terms import Term

K1, B = 0.6, 0.75  # a low K1: holding more of the words matters more than repeating one
# BM25+, with a floor: a word at the end of a huge tool result still counts for half as much as it can anywhere.
_PRESENCE, _LEAST = 0.5, 0.5
_BUDGET = 12_000  # events whose counts are read in full, the rarest terms first
_COMMON_TERMS = 6  # of the rest, this many are looked for beside the rare ones

Narrow = Callable[[Collection[int]], list[int]]


def rarity(holders: float, total: float) -> float:
    return log(1 + (max(total, holders) - holders + 0.5) / (holders + 0.5))


class Scale(NamedTuple):
    """The size of one log or of several, and how many of their events hold each term."""

    events: int
    length: int
    holders: dict[Term, int]

    @classmethod
    def of(cls, index: LogIndex, query: Query) -> "Scale":
        return cls(index.events, index.length, {term: index.estimate(term, _BUDGET + 1) for term in query.terms})

    def plus(self, other: "Scale") -> "Scale":
        holders = {term: count + other.holders[term] for term, count in self.holders.items()}
        return Scale(self.events + other.events, self.length + other.length, holders)


class TermMatch:
    """One term, and how strongly each event holds it."""

    def __init__(self, index: LogIndex, term: Term, holders: int, scale: Scale | None) -> None:
        self._index = index
        self._scale = scale
        self.term = term
        self.holders = holders
        self.is_complete = False
        self.strengths: dict[int, float] = {}

    @property
    def weight(self) -> float:
        if self._scale:
            return self.term.weight * rarity(self._scale.holders[self.term], self._scale.events)
        return self.term.weight * rarity(self.holders, self._index.events)

    def read_all(self) -> None:
        self._add(self._index.counts(self.term))
        self.holders, self.is_complete = len(self.strengths), True

    def read_among(self, events: Collection[int]) -> None:
        self._add(dict.fromkeys(self._index.among(self.term.expression, events, self.holders), 1))

    def read_beside(self, expression: str) -> None:
        self._add(dict.fromkeys(self._index.holding(f"({expression}) AND {self.term.expression}"), 1))

    def _add(self, counts: dict[int, int]) -> None:
        lengths, whole = self._index.lengths, self._scale or self._index
        base, slope = K1 * (1 - B), K1 * B * whole.events / max(1, whole.length)
        for event, count in counts.items():
            strength = (K1 + 1) * count / (count + base + slope * lengths[event - 1])
            self.strengths[event] = _PRESENCE + (strength if strength > _LEAST else _LEAST)


class Retrieval:
    """The terms of a query that the log holds, and the events that may be hits."""

    def __init__(self, index: LogIndex, query: Query, narrow: Narrow | None, scale: Scale | None = None) -> None:
        self._index = index
        self._query = query
        self._narrow = narrow
        self._needs_common_terms = False
        self._ranked: list[int] | None = None
        self._required = set(index.holding(_joined(query.required, "AND"))) if query.required else None
        self._excluded = set(index.holding(_joined(query.excluded, "OR"))) if query.excluded else set()
        self._excluded.update(index.ignored)
        self.matches = [
            TermMatch(index, term, held, scale) for term, held in Scale.of(index, query).holders.items() if held
        ]

    def allowed(self, events: Collection[int]) -> list[int]:
        required, excluded = self._required, self._excluded
        kept = [event for event in events if event not in excluded and (required is None or event in required)]
        return self._narrow(kept) if self._narrow else kept

    def all_hits(self) -> list[int]:
        terms = [match.term for match in self.matches if match.term.suffices]
        return self.allowed(self._index.holding(_joined(terms, "OR"))) if terms else []

    def best(self, count: int, boost: Callable[[int], float] | None, per_dialogue: int | None) -> list[int]:
        """The hits with the highest plain BM25 scores. A common term is read only where a rare one is too."""
        if self._ranked is None:
            self._read_rare_terms()
            self._ranked = self._by_score(boost)
        found = self._first_allowed(self._ranked, count, per_dialogue)
        common = [match for match in self.matches if not match.is_complete and match.term.suffices]
        if len(found) < count and common:
            found = list(dict.fromkeys(found + self._holding_most(common, count, per_dialogue)))
            self._needs_common_terms = True
        return found

    def _read_rare_terms(self) -> None:
        spent = 0
        for match in sorted(self.matches, key=lambda match: match.holders / match.term.weight):
            spent += match.holders
            if spent <= _BUDGET:
                match.read_all()
        if rare := [match.term for match in self.matches if match.is_complete and match.term.suffices]:
            for match in self._weightiest_unread():
                match.read_beside(_joined(rare, "OR"))

    def _weightiest_unread(self) -> list[TermMatch]:
        unread = (match for match in self.matches if not match.is_complete)
        return sorted(unread, key=lambda match: match.weight, reverse=True)[:_COMMON_TERMS]

    def _by_score(self, boost: Callable[[int], float] | None) -> list[int]:
        """Among equals, the newest first."""
        holders = set().union(*(match.strengths for match in self.matches if match.term.suffices))
        scores = dict.fromkeys(sorted(holders, reverse=True), 0.0)
        for match in self.matches:
            weight = match.weight
            for event, strength in match.strengths.items():
                if event in scores:
                    scores[event] += weight * strength
        if boost:
            scores = {event: score * boost(event) for event, score in scores.items()}
        return sorted(scores, key=scores.__getitem__, reverse=True)

    def _first_allowed(self, ranked: list[int], count: int, per_dialogue: int | None) -> list[int]:
        found: list[int] = []
        taken: Counter[int] = Counter()
        start, size = 0, count
        while start < len(ranked) and len(found) < count:
            batch = ranked[start : start + size]
            allowed = set(self.allowed(batch))
            for event in (event for event in batch if event in allowed):
                dialogue = self._index.dialogues[event - 1]
                taken[dialogue] += 1
                if per_dialogue is None or taken[dialogue] <= per_dialogue:
                    found.append(event)
            start, size = start + size, size * 4
        return found[:count]

    def _holding_most(self, common: list[TermMatch], count: int, per_dialogue: int | None) -> list[int]:
        """When every term is common: the newest events that hold them all, then all but the commonest, and so on."""
        terms = [match.term for match in sorted(common, key=lambda match: match.holders)]
        is_narrowed = per_dialogue or self._narrow or self._query.required or self._query.excluded
        tiers = [
            _joined(terms[:size], "AND")
            for size in dict.fromkeys((len(terms), min(3, len(terms)), min(2, len(terms)), 1))
        ]
        found: dict[int, None] = {}
        for expression in (*tiers, _joined(terms, "OR")):
            events = self._index.holding(expression, -1 if is_narrowed else count)
            found |= dict.fromkeys(self._first_allowed(sorted(events, reverse=True), count, per_dialogue))
            if len(found) >= count:
                break
        return list(found)

    def complete(self, events: Collection[int]) -> None:
        """Look for the common terms in these events. The commonest cost much and say little, so may be left out."""
        for match in self._weightiest_unread():
            if self._needs_common_terms or match.holders <= 3 * _BUDGET:
                match.read_among(events)


def _joined(terms: list[Term], operator: str) -> str:
    return f" {operator} ".join(term.expression for term in terms)
