"""Ranking events by BM25. An event also gains from the words of its neighbours and of its whole dialogue."""

from collections import Counter
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from core.search.bm25 import Retrieval, rarity
from core.search.indexing import ASKS, KIND_BITS, ONLY_ASKS, OPENING_SHIFT, STATES, opening_of
from core.search.postings import Dialogue, LogIndex
from core.search.query import Query
from core.store.events import (
    ASSISTANT_MESSAGE,
    CHECKPOINT,
    NOTICE,
    REASONING,
    SEARCHABLE_KINDS,
    TOOL_CALL,
    TOOL_RESULT,
    USER_MESSAGE,
)
from core.text.dates import Period

_POOL = 80  # events chosen by plain BM25; they and their neighbours are what gets ranked
_PER_SESSION = 8  # of them, when each session is to show once
_SPREAD_POOL, _SPREAD_PER_DIALOGUE = 40, 2  # more of them, so that one session cannot keep the others out
_REACH = 64  # ids between two turns of one dialogue, when sessions interleave

# A word counts for this much when it is in a nearby turn instead, the nearest first.
_BEFORE, _AFTER = (0.5, 0.4, 0.3), (0.4, 0.3)
_AFTER_A_QUESTION = (0.8, *_BEFORE[1:])
_SESSION = 0.6  # what the best session adds, where the best event has 1
_SESSION_K1, _SESSION_B = 1.2, 0.5

_KINDS = {USER_MESSAGE: 1.1, REASONING: 0.9, TOOL_CALL: 0.9, TOOL_RESULT: 0.8, NOTICE: 0.8, CHECKPOINT: 0.85}
_STATEMENT = 1.15  # a plan, a commit or a pull request, whatever carried it
_CONCLUSION = 1.06  # the message that ends a piece of work
_NARRATION, _NARRATION_BYTES = 0.8, 200  # a short one on the way to a tool call
_TOPICAL = 1.15  # a text that opens with a word of the query, or the turn that opens a session
_MERE_QUESTION = 0.85
_DAYS_LATER = 7  # things are often told in the days after they happened

_RARE = 20
_TERMS_FOR_NEIGHBOURS = 3  # a shorter query finds only events that hold its words themselves


class Ranked(NamedTuple):
    event: int
    score: float
    session: str
    via: int | None  # the neighbour through which an event with no word of the query matched

    @property
    def is_weak(self) -> bool:
        return self.via is not None

    @property
    def words(self) -> frozenset[int]:
        """None are known until its text is read."""
        return frozenset()


class _Turn(NamedTuple):
    before: list[int]
    after: list[int]


def rank_events(
    index: LogIndex, retrieval: Retrieval, query: Query, periods: list[Period], count: int, *, by_session: bool
) -> list[Ranked]:
    def timely(event: int) -> float:
        return in_period(index.hours[event - 1])

    @cache
    def in_period(hour: int) -> float:
        # The day before counts too, since people misremember dates.
        late = min((hour - end for start, end in periods if hour >= start - 24), default=None)
        return 1 if late is None or late >= 24 * _DAYS_LATER else 3 if late < 0 else 2

    boost = timely if periods else None
    if by_session:
        seeds = retrieval.best(max(_POOL, count * _PER_SESSION), boost, _PER_SESSION)
    else:
        seeds = retrieval.best(max(_POOL, count), boost, None)
        seeds += retrieval.best(_SPREAD_POOL, boost, _SPREAD_PER_DIALOGUE)
    turns = {event: _turn(index, event) for event in seeds}
    near = {other for turn in turns.values() for other in turn.before[:2] + turn.after}
    turns |= {event: _turn(index, event) for event in retrieval.allowed(near - turns.keys())}
    if not turns:
        return []
    retrieval.complete(turns)
    held = _held_terms(
        retrieval, {other for turn in turns.values() for other in turn.before + turn.after} | turns.keys()
    )
    dialogues = index.describe({index.dialogues[event - 1] for event in turns})
    in_context = _scaled({event: _in_context(index, held, event, turn) for event, turn in turns.items()})
    of_dialogue = _scaled(_dialogue_scores(index, retrieval, dialogues))
    top = max(sum(terms.values()) for terms in held.values())
    prior = _Prior(index, query)
    sufficient = {position for position, match in enumerate(retrieval.matches) if match.term.suffices}
    takes_neighbours = sum(term.suffices and term.weight > 0.6 for term in query.terms) >= _TERMS_FOR_NEIGHBOURS
    ranked = []
    for event, turn in turns.items():
        via = None
        if sufficient.isdisjoint(held.get(event, ())):
            via = max(turn.before + turn.after, key=lambda other: sum(held.get(other, {}).values()))
            if not takes_neighbours or len(sufficient.intersection(held.get(via, ()))) < 2:
                continue
        dialogue = index.dialogues[event - 1]
        score = (in_context[event] + _SESSION * of_dialogue[dialogue]) * top * prior.of(event, dialogue, turn)
        ranked.append(Ranked(event, score * timely(event) if periods else score, dialogues[dialogue].session, via))
    return sorted(_below_rare_names(ranked, retrieval), key=lambda one: (-one.score, one.via is not None, -one.event))


def _turn(index: LogIndex, event: int) -> _Turn:
    earlier = range(event - 1, max(0, event - _REACH, index.dialogues[event - 1] - 1), -1)
    later = range(event + 1, min(len(index.dialogues) + 1, event + _REACH))
    return _Turn(_same_dialogue(index, event, earlier, len(_BEFORE)), _same_dialogue(index, event, later, len(_AFTER)))


def _same_dialogue(index: LogIndex, event: int, others: range, count: int) -> list[int]:
    dialogues, found = index.dialogues, []
    dialogue = dialogues[event - 1]
    for other in others:
        if dialogues[other - 1] == dialogue:
            found.append(other)
            if len(found) == count:
                break
    return found


def _held_terms(retrieval: Retrieval, events: set[int]) -> dict[int, dict[int, float]]:
    """For each event, the BM25 score of each term that it holds, by the term's position."""
    held: dict[int, dict[int, float]] = {}
    for position, match in enumerate(retrieval.matches):
        weight, strengths = match.weight, match.strengths
        for event in strengths.keys() & events:
            held.setdefault(event, {})[position] = weight * strengths[event]
    return held


def _in_context(index: LogIndex, held: dict[int, dict[int, float]], event: int, turn: _Turn) -> float:
    """Each term counts once, where it counts most, so nearby turns add only what this one lacks."""
    best = dict(held.get(event, ()))
    is_answer = turn.before and index.traits[turn.before[0] - 1] & ASKS
    for others, shares in ((turn.before, _AFTER_A_QUESTION if is_answer else _BEFORE), (turn.after, _AFTER)):
        for other, share in zip(others, shares, strict=False):
            if terms := held.get(other):
                for position, score in terms.items():
                    if score * share > best.get(position, 0):
                        best[position] = score * share
    return sum(best.values())


def _dialogue_scores(index: LogIndex, retrieval: Retrieval, dialogues: dict[int, Dialogue]) -> dict[int, float]:
    """BM25 with a dialogue as the document. Its length counts against it, so a giant does not win by size."""
    scores = dict.fromkeys(dialogues, 0.0)
    dialogue_of, average = index.dialogues, max(1, index.length) / index.dialogue_count
    for match in retrieval.matches:
        counts = Counter([dialogue_of[event - 1] for event in match.strengths])
        holders = len(counts) if match.is_complete else max(len(counts), match.holders // 2)
        weight = match.term.weight * rarity(holders, index.dialogue_count)
        for dialogue in counts.keys() & dialogues.keys():
            damping = _SESSION_K1 * (1 - _SESSION_B + _SESSION_B * dialogues[dialogue].length / average)
            scores[dialogue] += weight * counts[dialogue] / (counts[dialogue] + damping)
    return scores


def _scaled(scores: dict[int, float]) -> dict[int, float]:
    top = max(scores.values()) or 1
    return {key: score / top for key, score in scores.items()}


class _Prior:
    """A factor for how likely an event is to be an answer, from its kind and place and not from its words."""

    def __init__(self, index: LogIndex, query: Query) -> None:
        self._traits, self._lengths = index.traits, index.lengths
        self._openings = {
            opening_of(term.forms[0].words.encode()) for term in query.terms if len(term.forms[0].stems) == 1
        }
        self._asks_for_a_hash = any(term.forms[0].is_prefix for term in query.terms)
        self._kinds = [_KINDS.get(kind, 1) for kind in SEARCHABLE_KINDS]

    def of(self, event: int, dialogue: int, turn: _Turn) -> float:
        traits = self._traits[event - 1]
        prior = self._kinds[traits & KIND_BITS]
        # What git printed only repeats the commit's message, unless its hash is what was asked for.
        if traits & STATES and (self._asks_for_a_hash or self._kind_of(event) == TOOL_CALL):
            prior = _STATEMENT
        if traits >> OPENING_SHIFT in self._openings:
            prior *= _TOPICAL
        if event == dialogue:
            prior *= _TOPICAL
        if traits & ONLY_ASKS:
            prior *= _MERE_QUESTION
        return prior * self._by_place(event, turn)

    def _by_place(self, event: int, turn: _Turn) -> float:
        """Tell narration from a conclusion by the events around it, which works in any language."""
        kind = self._kind_of(event)
        if kind not in (ASSISTANT_MESSAGE, REASONING):
            return 1
        if turn.after and self._kind_of(turn.after[0]) == TOOL_CALL:
            return _NARRATION if self._lengths[event - 1] < _NARRATION_BYTES else 1
        follows_work = turn.before and self._kind_of(turn.before[0]) in (TOOL_RESULT, REASONING)
        return _CONCLUSION if follows_work and kind == ASSISTANT_MESSAGE else 1

    def _kind_of(self, event: int) -> str:
        return SEARCHABLE_KINDS[self._traits[event - 1] & KIND_BITS]


def _below_rare_names(ranked: list[Ranked], retrieval: Retrieval) -> Iterable[Ranked]:
    """Cap the score of an event that matched only through a neighbour, so that it never beats a rare identifier."""
    rare = [match for match in retrieval.matches if match.term.is_name and match.holders <= _RARE]
    holders = {event for match in rare for event in match.strengths}
    ceiling = min((one.score for one in ranked if one.event in holders and not one.via), default=float("inf"))
    return (one._replace(score=ceiling) if one.via and one.score > ceiling else one for one in ranked)
