"""The best candidates of a search: rescoring them from their text, mixing sessions and folding repeats."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from enum import IntEnum
from functools import cached_property
from itertools import pairwise
from typing import Protocol, TypeVar

from core.memory.context import Context
from core.search.commit_messages import commit_message_in, only_commits
from core.search.curated import FAIR_SHARE
from core.search.filters import SESSION
from core.search.items import Item, text_of
from core.search.passages import (
    SNIPPET_CHARS,
    Needle,
    Passage,
    Snippet,
    best_passage,
    cut_snippet,
    excerpt,
    lowered,
    without_colours,
)
from core.search.query import Query
from core.store.events import ASSISTANT_MESSAGE, USER_MESSAGE, Event
from core.text.common_words import GRAMMAR
from core.text.dates import mentions_a_time

_LOOK_FOR_TIME = 2000  # characters
# The share of its score that a text gains for holding the query as typed, its spellings, or a time when asked for one.
_VERBATIM, _SPELLING, _TIME = 0.5, 0.25, 0.5
_SIDE_BY_SIDE = 0.25  # for holding every two words of the query next to each other
_SCATTERED = 0.2  # what a long text loses for the words that lie outside its best passage
_REWOUND = 0.3
_WEAK = 0.55  # a passage with less than this share of the query's weight is probably about something else
_CROWDING = 0.96  # each of a session's first hits counts for this share of the one before
_IF_IT_ADDS_A_WORD = 0.5  # of the query that those hits lack, they hold it back this much
_LONGEST_RUN = 4  # of hits from one session, while another has one that is not weak
_ALIKE = 0.8  # the share of their pairs of words that two excerpts must have in common to be folded
_FEW_WORDS = 8

_NEGATIONS = frozenset({"no", "not", "t"})


class Tier(IntEnum):
    """Where curated memory goes, by the share of the query that it holds."""

    BEFORE_HISTORY = 0
    AMONG_HISTORY = 1
    AFTER_HISTORY = 2

    @classmethod
    def of(cls, share: float) -> "Tier":
        if share >= 0.6:
            return cls.BEFORE_HISTORY
        return cls.AMONG_HISTORY if share >= FAIR_SHARE else cls.AFTER_HISTORY


class Match:
    """An event or an item that may become a hit."""

    def __init__(
        self,
        ctx: Context,
        row: Event | Item,
        score: float,
        needles: list[Needle],
        *,
        tier: Tier | None = None,
        via: int | None = None,
    ) -> None:
        self.ctx = ctx
        self.row = row
        self.score = score * _REWOUND if isinstance(row, Event) and row.is_rewound else score
        self.tier = tier  # of an item
        self.via = via
        self.similar: list[Match] = []  # those that were folded into it
        self._needles = needles

    @property
    def session(self) -> str | None:
        return self.row.session

    @property
    def time(self) -> tuple[str, int]:
        return self.row.ts, self.row.id if isinstance(self.row, Event) else 0

    @cached_property
    def text(self) -> str:
        return without_colours(text_of(self.ctx, self.row))

    @cached_property
    def passage(self) -> Passage:
        return best_passage(self.text, self._needles)

    @property
    def query_weight(self) -> float:
        return sum({needle.word: needle.weight for needle in self._needles if needle.is_term}.values()) or 1

    @property
    def is_weak(self) -> bool:
        is_trusted = self.tier is Tier.BEFORE_HISTORY and self.row.kind != SESSION  # it may match through a typo
        return not is_trusted and self.passage.held < _WEAK * self.query_weight

    @property
    def words(self) -> frozenset[int]:
        return self.passage.words

    @cached_property
    def gist(self) -> "_Gist":
        return _Gist(self)

    def snippet(self, chars: int = SNIPPET_CHARS) -> Snippet:
        if isinstance(self.row, Event) and (message := commit_message_in(self.row, self.text)):
            said = self.text[message]
            passage = best_passage(said, self._needles, chars)
            if passage.words or only_commits(self.row):
                snippet = cut_snippet(said, passage, self._needles, chars)
                return snippet._replace(offset=message.start + snippet.offset)
        passage = self.passage if chars == SNIPPET_CHARS else best_passage(self.text, self._needles, chars)
        return cut_snippet(self.text, passage, self._needles, chars)

    def read_closely(self, query: Query) -> None:
        if not self.via:
            self.score *= self._wording(query) * self._nearness()

    def _wording(self, query: Query) -> float:
        """A factor for exact spelling and word order. A spelling in other letter case counts half."""
        lower = lowered(self.text)

        def held(literal: str) -> float:
            if literal.lower() not in lower:
                return 0
            return 1 if literal in self.text else 0.5

        spelt = sum(map(held, query.literals)) / len(query.literals) if query.literals else 0
        if query.literals == [query.text]:  # the one thing asked for, so its exact form goes first
            return 1 + 2 * spelt
        gain = 1 + _SPELLING * spelt
        if (query.literals or " " in query.text) and held(query.text):
            gain *= 1 + _VERBATIM
        if query.asks_when and mentions_a_time(self.text[:_LOOK_FOR_TIME]):
            gain *= 1 + _TIME
        return gain

    def _nearness(self) -> float:
        """A factor for how close together the words stand, since any long text holds a few of them somewhere."""
        passage = self.passage
        if not passage.held_in_all:
            return 1
        scattered = 1 - passage.held / passage.held_in_all
        return (1 - _SCATTERED * scattered) * (1 + _SIDE_BY_SIDE * passage.side_by_side / self.query_weight)


def best_first(matches: Iterable[Match]) -> list[Match]:
    return sorted(matches, key=lambda match: match.score, reverse=True)


class _Scored(Protocol):
    @property
    def score(self) -> float: ...
    @property
    def session(self) -> str | None: ...
    @property
    def is_weak(self) -> bool: ...
    @property
    def words(self) -> frozenset[int]: ...


Scored = TypeVar("Scored", bound=_Scored)


def spread(ranked: Sequence[Scored]) -> list[Scored]:
    """The best first, except that one session does not fill a page while another has something to say."""
    places: Counter[str | None] = Counter()
    shown: defaultdict[str | None, set[int]] = defaultdict(set)
    worth = []
    for one in ranked:
        crowd = places[one.session] * (1 if one.words <= shown[one.session] else _IF_IT_ADDS_A_WORD)
        worth.append((one.score * _CROWDING ** min(_LONGEST_RUN, crowd), one))
        places[one.session] += 1
        shown[one.session] |= one.words
    ordered = [one for _, one in sorted(worth, key=lambda pair: pair[0], reverse=True)]
    for place in range(_LONGEST_RUN, len(ordered)):
        session = ordered[place].session
        if all(one.session == session for one in ordered[place - _LONGEST_RUN : place]):
            others = (later for later in range(place, len(ordered)) if ordered[later].session != session)
            if (other := next((later for later in others if not ordered[later].is_weak), None)) is None:
                break
            ordered.insert(place, ordered.pop(other))
    return ordered


class _Gist:
    """What a match would show, apart from case, punctuation and numbers."""

    def __init__(self, match: Match) -> None:
        shown = excerpt(match.text, match.passage).lower()
        words = re.findall(r"[^\W\d]+", shown)
        self.pairs = set(pairwise(["", *words, ""]))
        self.is_said = match.row.kind in (USER_MESSAGE, ASSISTANT_MESSAGE)
        self.numbers = re.findall(r"\d+", shown)
        # In a short message a single word or number may be the whole point.
        is_short_message = self.is_said and len(match.text) <= SNIPPET_CHARS
        self.essence = set(words) - GRAMMAR if is_short_message else set()
        self.essence |= _NEGATIONS.intersection(words)
        if len(words) < _FEW_WORDS:
            self.essence.update(self.numbers)

    def is_like(self, other: "_Gist") -> bool:
        common = len(self.pairs & other.pairs)
        return self.essence == other.essence and common >= _ALIKE * (len(self.pairs) + len(other.pairs) - common)


def folded(matches: Sequence[Match]) -> list[Match]:
    """The first of each group of matches that would read almost the same."""
    firsts: dict[tuple[str, str], list[Match]] = {}
    for match in matches:
        match.similar = []
        keys = sorted(match.gist.pairs)[:4]  # gists that are alike share one of these, so few are compared
        known = (first for key in keys for first in firsts.get(key, ()))
        if twin := next((first for first in known if first.gist.is_like(match.gist)), None):
            twin.similar.append(match)
        else:
            for key in keys:
                firsts.setdefault(key, []).append(match)
    for match in matches:
        # Many that differ in their numbers are a series, but two may be a value and its correction.
        if len(match.similar) == 1 and match.gist.is_said and match.gist.numbers != match.similar[0].gist.numbers:
            match.similar = []
    hidden = {twin for match in matches for twin in match.similar}
    return [match for match in matches if match not in hidden]
