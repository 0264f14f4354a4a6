"""Which findings and decisions of earlier sessions bear on a query."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from heapq import nlargest
from math import log, log1p, sqrt
from typing import NamedTuple

from core import clock
from core.memory.context import Context
from core.recall import score
from core.recall.index import Finding, RecallIndex, Turn
from core.recall.names import is_name, terms_in
from core.store.events import TOOL_CALL
from core.store.records import DECISION, Record, Records
from core.text.words import is_cjk

# These bound the work in a long history. None decides whether recall speaks.
_MOST_TERMS, MOST_HOLDERS, _TURNS_READ, _TURNS_QUOTED, _FINDINGS_READ, _DECISIONS_READ = 150, 400, 12, 4, 60, 4
_CALLS_READ, _COMMAND_CHARS = 20, 200
_UNSEEN_SESSIONS = 8  # assumed beside the real ones, so that a short history can tell rare words too
_FRESH_HOURS = 72  # beyond that, an older finding was no less useful
_DECISION_SHARE = 0.5  # of its words, which the prompt must hold


class Query(NamedTuple):
    terms: dict[str, str]  # of the prompt
    files: Iterable[str]  # the terms of those that the agent has opened since
    is_opening: bool


class Candidate(NamedTuple):
    finding: Finding
    features: score.Features
    terms: list[str]  # those of the query that it holds, names and long words first


class Weighed(NamedTuple):
    holding: dict[str, set[Turn]]  # the turns that hold each term of a query
    rarity: dict[str, float]  # of each term
    likest: list[tuple[float, Turn]]  # the turns of other sessions that are most like the query, the best first


def weighed(ctx: Context, index: RecallIndex, query: Query) -> Weighed:
    asked, files = set(query.terms), set(query.files)
    terms = [*files, *sorted(asked - files, key=lambda term: (not is_name(term), -len(term), term))]
    holding = index.turns_holding(terms[:_MOST_TERMS], MOST_HOLDERS)
    asker, others = ctx.session, index.session_count(but=ctx.session)
    rarity = {term: _rarity(term, turns, asker, others) for term, turns in holding.items()}
    in_turn: dict[Turn, float] = defaultdict(float)
    for term, turns in holding.items():
        for turn in turns:
            in_turn[turn] += rarity[term]
    likeness = [(held / sqrt(50 + turn.size), turn) for turn, held in in_turn.items() if turn.session != asker]
    return Weighed(holding, rarity, nlargest(_TURNS_READ, likeness))


def candidates(
    ctx: Context, index: RecallIndex, query: Query, terms: Weighed, *, only_called_for: bool = False
) -> list[Candidate]:
    """The findings that share the most with the query, and those of the turns that are most like it.

    One is called for if it answers the prompt or warns about an opened file; others hardly ever saved a step.
    """
    asked, files, (holding, rarity, _) = set(query.terms), set(query.files), terms

    def weight(shared: Iterable[str]) -> float:
        return sum(map(rarity.__getitem__, shared))

    # A pair of characters that no turn holds is seldom a word.
    whole = weight(term for term in asked.intersection(rarity) if holding[term] or not is_cjk(term))

    def is_answer(shared: Collection[str]) -> bool:
        return len(shared) > 1 and weight(shared) * 2 > whole

    in_finding = index.findings_holding([term for term in rarity if holding[term]], MOST_HOLDERS)
    weights = [(sum(map(rarity.__getitem__, own)), number) for number, own in in_finding.items()]
    closest = [number for _, number in nlargest(_FINDINGS_READ, weights)]
    likest = [turn.prompt for _, turn in terms.likest[:_TURNS_QUOTED]]
    if only_called_for and not files:
        closest = [number for number in closest if is_answer(in_finding[number])]
        if closest and not query.is_opening:
            known = _known_afresh(ctx, index, in_finding)
            news = {one: {*in_finding[one]} - known for one in closest}
            closest = [one for one, new in news.items() if len(new) > 1 and weight(new) * 2 >= weight(in_finding[one])]
        likest = likest if closest else []

    now, found = clock.epoch_ms(ctx.now()), []
    for finding in index.findings(closest, likest, _FINDINGS_READ):
        if (turn := finding.turn).session == ctx.session or score.is_status(finding.cues):
            continue
        own = in_finding.get(finding.number, [])
        shared = asked.intersection(own)
        is_warning = not files.isdisjoint(own) and score.is_warning(finding.cues)
        if only_called_for and not (is_warning if files else is_answer(shared)):
            continue
        hours = max(0, now - clock.epoch_ms(turn.last)) / 3_600_000
        features = score.Features(
            shared=log1p(weight(shared)),
            answers=weight(shared) / (whole + 1) * log1p(weight(shared)),
            covers=weight(shared) / (whole + 0.1) * log(min(len(shared), 5) or 1),
            files=log1p(weight(file for file in files if turn in holding.get(file, ()))),
            names_file=log1p(weight(files.intersection(own))),
            hours=log1p(min(hours, _FRESH_HOURS)),
            opening=query.is_opening,
            size=log1p(finding.size),
            cause=bool(finding.cues & score.CAUSE),
            known=bool(finding.cues & score.KNOWN),
        )
        found.append(Candidate(finding, features, own))
    return found


def _known_afresh(ctx: Context, index: RecallIndex, in_finding: dict[int, list[str]]) -> set[str]:
    """What this session has spoken of, or has just done: "the stash" is its own, not last week's."""
    # Most prompts never get here.
    from core.memory.calls import command_of
    from core.shell.lines import only_looks

    calls = ctx.events.where(session=ctx.session, kinds=[TOOL_CALL]).newest_first(_CALLS_READ)
    commands = ((command_of(call) or "")[:_COMMAND_CHARS] for call in calls)
    done = terms_in(" ".join(command for command in commands if not only_looks(command)))
    return {term for number in index.findings_of(ctx.session, in_finding) for term in in_finding[number]}.union(done)


def _rarity(term: str, turns: set[Turn], asker: str, others: int) -> float:
    """1 for a term that no other session holds, down to about 0 for one that all of a long history do."""
    total, holders = others + _UNSEEN_SESSIONS, len({turn.session for turn in turns} - {asker})
    rarity = min(1.0, log(total / (holders + 0.5)) / log(total)) ** 2
    return rarity * 0.75 if is_cjk(term) else rarity  # pairs of characters overlap, so there are more than words


def latest_word(index: RecallIndex, finding: Finding, terms: Iterable[str]) -> Finding:
    """The last finding that reverses this one or says the same thing anew; else itself. `terms` are its own."""
    own = list(terms)
    shared = index.findings_holding(own, MOST_HOLDERS)
    closest = nlargest(_FINDINGS_READ, shared, key=lambda number: (len(shared[number]), number))

    def overrules(later: Finding) -> bool:
        count, least = len(shared[later.number]), min(len(own), later.size)
        if later.turn.last <= finding.turn.last and (later.turn != finding.turn or later.event <= finding.event):
            return False
        if later.cues & (score.REVERSAL | score.USER):
            return count >= max(2, least / 2.5, len(own) / 4) and not later.cues & score.USER
        return count >= max(3, len(own) * 2 / 3)

    later = filter(overrules, index.findings(closest, [], 0))
    return max(later, key=lambda one: (one.turn.last, one.event), default=finding)


def decisions_matching(ctx: Context, index: RecallIndex, terms: dict[str, str]) -> list[tuple[Record, list[str]]]:
    """Decisions in any state of which the prompt says the greater part, with the terms that they share."""
    shared = index.decisions_holding(list(terms)[:_MOST_TERMS], MOST_HOLDERS)
    found = []
    for number in nlargest(_DECISIONS_READ, shared, key=lambda number: (len(shared[number]), number)):
        if len(shared[number]) > 1 and (decision := Records(ctx.store, None).get(DECISION, number)):
            share = len(shared[number]) / len(terms_in(decision.text))
            if share >= _DECISION_SHARE:
                found.append((share, decision, shared[number]))
    return [(decision, terms) for _, decision, terms in sorted(found, key=lambda one: one[0], reverse=True)]


def session_named(ctx: Context, index: RecallIndex, terms: Iterable[str]) -> str | None:
    """The session that holds the greater part of these few terms: the one that holds the most, then the latest."""
    wanted = list(terms)[:_MOST_TERMS]
    held = Counter(turn for turns in index.turns_holding(wanted, MOST_HOLDERS).values() for turn in turns)
    others = [(count, turn.last, turn.session) for turn, count in held.items() if turn.session != ctx.session]
    return max(others)[2] if others and max(others)[0] * 2 > len(wanted) else None
