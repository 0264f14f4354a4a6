"""Ranking events. A conversation is not a bag of documents: a turn is read with its neighbours and its session."""

from typing import NamedTuple

from core.search.dates import Period
from core.search.evidence import Evidence
from core.search.history import KIND_BITS
from core.search.postings import Index
from core.store.events import SEARCHABLE_KINDS

POOL = 100
_REACH = 64  # ids between two turns of one thread, when sessions interleave
BEFORE, AFTER = (0.6, 0.4), (0.4, 0.3)
SESSION = 0.5
DATE = 1.0
_KIND_WEIGHTS = {"tool_call": 0.8, "tool_result": 0.8, "reasoning": 0.9, "notice": 0.8}


class Ranked(NamedTuple):
    event: int
    score: float
    session: str
    via: int | None  # the neighbour through which an event with no word of the query matched


def neighbours(index: Index, event: int, step: int) -> list[int]:
    """The two nearest turns of the same thread in one direction."""
    threads, found = index.threads, []
    thread = threads[event - 1]
    end = min(len(threads) + 1, event + _REACH) if step > 0 else max(0, event - _REACH)
    for other in range(event + step, end, step):
        if threads[other - 1] == thread:
            found.append(other)
            if len(found) == 2:
                break
    return found


def rank_events(
    index: Index, evidence: Evidence, periods: list[Period], count: int, *, by_session: bool
) -> list[Ranked]:
    seeds = evidence.best(max(POOL, count))
    around = {event: (neighbours(index, event, -1), neighbours(index, event, 1)) for event in seeds}
    for event in evidence.allowed({other for a, b in around.values() for other in a + b} - around.keys()):
        around[event] = (neighbours(index, event, -1), neighbours(index, event, 1))
    evidence.complete(around)
    threads = index.describe({index.threads[event - 1] for event in around})
    matches = [(m.weight, m.strengths) for m in evidence.matches]
    ranked = []
    for event, (before, after) in around.items():
        shares = [(event, 1.0), *zip(before, BEFORE), *zip(after, AFTER)]
        score = sum(w * max(s.get(e, 0) * share for e, share in shares) for w, s in matches)
        own = any(event in m.strengths for m in evidence.matches if m.term.suffices)
        if own:
            score *= _KIND_WEIGHTS.get(SEARCHABLE_KINDS[index.traits[event - 1] & KIND_BITS], 1)
            ranked.append(Ranked(event, score, threads[index.threads[event - 1]].session, None))
    return sorted(ranked, key=lambda one: (-one.score, -one.event))
