"""Which earlier sessions and decisions a prompt is about."""

from collections import Counter, defaultdict
from collections.abc import Container
from math import log
from operator import attrgetter
from typing import NamedTuple

from core.memory.context import Context
from core.recall.index import RecallIndex, Turn
from core.recall.names import is_name, terms_in
from core.store.records import DECISION, Record, Records

_MOST_TERMS = 300
_COMMON_FROM_TURNS = 400
_UNSEEN_SESSIONS = 8  # assumed beside the real ones, so that a short history can tell rare words too
_NEGLIGIBLE = 0.02  # the rarity of a word that about half of all sessions hold
_SAID_HERE_ALREADY = 0.3  # the weight left to a word that the asking session has used before
_NUMBERED = 2  # a pull request or an issue is one piece of work
_USUAL_SESSION, _USUAL_TURN = 1000, 170  # in distinct words
_LENGTH_PENALTY, _AGE_PENALTY = 0.6, 0.27
_SCORE_DAMPING, _SHARE_DAMPING = 2.0, 0.5  # so that a single rare word does not explain a prompt
_DECISION_SHARE = 0.5  # of its words, which the prompt must hold
_DECISIONS_READ = 4


class RelatedSession(NamedTuple):
    session: str
    turn: int  # the prompt of the turn that matches best
    last: str
    score: float
    terms: dict[str, float]  # those that it shares, with their rarity, the most telling first
    in_prompt: float  # the rarity of all of the prompt's terms together

    @property
    def in_names(self) -> float:
        return sum(rarity for term, rarity in self.terms.items() if is_name(term))

    def share_held_by(self, terms: Container[str]) -> float:
        return sum(rarity for term, rarity in self.terms.items() if term in terms) / (self.in_prompt + _SHARE_DAMPING)


def sessions_matching(
    index: RecallIndex, terms: dict[str, str], asker: str, prompt: int, others: int
) -> list[RelatedSession]:
    """The best first. A session scores by the prompt's rare terms, in the whole of it and in its best turn.

    The score is the share of the prompt that this explains, less for every session that came after it.
    `prompt` is its event, which the index may hold by now, and `others` the number of sessions beside the asker.
    """
    holding = index.turns_holding(sorted(terms, key=is_name, reverse=True)[:_MOST_TERMS], _COMMON_FROM_TURNS)
    rarities: dict[str, float] = {}
    in_sessions: dict[str, list[tuple[str, float, int]]] = defaultdict(list)
    in_turns: dict[Turn, float] = defaultdict(float)
    for term, turns in holding.items():
        counts = Counter(map(attrgetter("session"), turns))
        is_said_here = counts.pop(asker, 0) > 0 and any(
            turn.session == asker and turn.prompt != prompt for turn in turns
        )
        weight = rarities[term] = rarity_of(len(counts), others)
        if weight < _NEGLIGIBLE:
            continue
        weight *= _NUMBERED if terms[term].startswith("#") else 1
        weight *= _SAID_HERE_ALREADY if is_said_here else 1
        for session, count in counts.items():
            in_sessions[session].append((term, weight, count))
        for turn in turns:
            in_turns[turn] += weight

    best_turns: dict[str, tuple[float, int]] = {}
    for turn, weight in in_turns.items():
        scored = (weight / (1 + turn.size / _USUAL_TURN) ** 0.5, turn.prompt)
        best_turns[turn.session] = max(best_turns.get(turn.session, scored), scored)

    matches, whole = [], sum(rarities.values())
    earlier = [row for row in index.sessions_by_time() if row[0] != asker] if in_sessions else []
    for later_sessions, (session, size, last) in enumerate(earlier):
        if session in in_sessions:
            damping = 0.5 + size / _USUAL_SESSION
            parts = sorted((weight * count / (count + damping), term) for term, weight, count in in_sessions[session])
            in_turn, turn_id = best_turns[session]
            score = (sum(part for part, _ in parts) + in_turn) / (whole + _SCORE_DAMPING) ** _LENGTH_PENALTY
            score /= (1 + later_sessions) ** _AGE_PENALTY
            shared = {term: rarities[term] for _, term in reversed(parts)}
            matches.append(RelatedSession(session, turn_id, last, score, shared, whole))
    return sorted(matches, key=lambda match: match.score, reverse=True)


def rarity_of(holders: int, sessions: int) -> float:
    """1 for a term that no session holds, down to about 0 for one that all of a long history do."""
    total = sessions + _UNSEEN_SESSIONS
    return min(1.0, log(total / (holders + 0.5)) / log(total)) ** 2


def decisions_matching(ctx: Context, index: RecallIndex, terms: dict[str, str]) -> list[tuple[Record, list[str]]]:
    """Decisions in any state of which the prompt says the greater part, with the terms that they share."""
    shared_terms: dict[int, list[str]] = defaultdict(list)
    for term, numbers in index.decisions_holding(list(terms)[:_MOST_TERMS], _COMMON_FROM_TURNS).items():
        for number in numbers:
            shared_terms[number].append(term)
    found = []
    for number in sorted(shared_terms, key=lambda number: (len(shared_terms[number]), number))[-_DECISIONS_READ:]:
        shared = shared_terms[number]
        if len(shared) > 1 and (decision := Records(ctx.store, None).get(DECISION, number)):
            share = len(shared) / len(terms_in(decision.text))
            if share >= _DECISION_SHARE:
                found.append((share, decision, shared))
    return [(decision, shared) for _, decision, shared in sorted(found, key=lambda one: one[0], reverse=True)]
