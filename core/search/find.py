"""One search: curated memory that matches well, then the history, then memory that matches less well."""

import sqlite3
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple, TypeVar

from core.errors import ThreadError
from core.memory.context import Context
from core.search.curated import MemoryHit, rank_memory
from core.search.dates import mentions_a_time, periods_in
from core.search.evidence import Evidence, Scale, rarity
from core.search.filters import Filters
from core.search.hits import Hit, event_facts, item_facts, outdated_sources, qualified, repeats_a_record
from core.search.items import body_of
from core.search.postings import Index, ask_index
from core.search.query import Query
from core.search.ranking import Ranked, rank_events
from core.search.rerank import RERANKED, RERANKED_CHARS, rerank
from core.search.snippets import Needle, cut_snippet, lowered, needles_of
from core.search.terms import Term
from core.search.tokens import without_own_blocks
from core.store.events import Event, select_events

Kept = TypeVar("Kept")

# The share of a query that memory must hold to go before the history, and to go among it.
_WELL, _FAIRLY = 0.6, 0.3
_READ_CLOSELY = 30
_LOOK_FOR_TIME = 2000  # characters
# The share of its score that a text gains for holding the query as typed, its spellings, or a time when asked for one.
_VERBATIM, _SPELLING, _TIME = 0.5, 0.25, 0.5


class Request(NamedTuple):
    query: Query
    filters: Filters
    limit: int
    by_session: bool = False
    order: str = ""  # asc or desc by time, else the best first
    offset: int = 0
    counts: bool = False


class Found(NamedTuple):
    hits: list[Hit]
    has_more: bool
    total: int | None  # only when it was asked for
    notes: list[str]


class _Candidate(NamedTuple):
    ctx: Context
    score: float
    memory: MemoryHit | None = None
    event: Event | None = None
    via: int | None = None

    @property
    def session(self) -> str | None:
        return self.event.session if self.event else self.memory.item.session if self.memory else None

    @property
    def ts(self) -> str:
        return self.event.ts if self.event else self.memory.item.ts if self.memory else ""

    @property
    def text(self) -> str:
        if self.memory:
            return "\n".join(filter(None, (self.memory.item.heading, body_of(self.ctx, self.memory.item))))
        return without_own_blocks(self.event.text) if self.event else ""


def find(contexts: Sequence[Context], request: Request, *, qualify: bool = False) -> Found:
    """Search the projects of some contexts. With several, one that cannot be read is named and passed over."""
    candidates: list[_Candidate] = []
    notes, count = [], 0
    scale = _shared_scale(contexts, request.query) if len(contexts) > 1 else None
    for position, ctx in enumerate(contexts):
        try:
            found, matched = _search_project(ctx, request, scale, with_shared=position == 0)
        except (ThreadError, sqlite3.DatabaseError) as error:
            if len(contexts) == 1:
                raise
            notes.append(f"Passed over {ctx.project.root}: {error}")
            continue
        finally:
            if position:
                ctx.store.close()  # there may be more projects than open files
        candidates, count = candidates + found, count + matched
    if request.order:
        candidates.sort(key=lambda one: (one.ts, one.event.id if one.event else 0), reverse=request.order == "desc")
    else:
        candidates = _merged(candidates, request, contexts[0].settings.reranker, notes)
    if request.by_session:
        candidates = list(_first_of_each((one, (one.ctx.project, one.session)) for one in candidates if one.session))
    end = request.offset + request.limit
    hits = _described(candidates[request.offset : end], request.query, qualify)
    return Found(hits, len(candidates) > end, count if request.counts else None, notes)


def _shared_scale(contexts: Sequence[Context], query: Query) -> Scale:
    """How common each term is over all the projects, without which their scores could not be compared."""
    scale = Scale(0, 0, dict.fromkeys(query.terms, 0))
    for position, ctx in enumerate(contexts):
        with suppress(ThreadError, sqlite3.DatabaseError):  # the search itself will report it
            scale = scale.plus(ask_index(ctx, lambda index: Scale.of(index, query)))
        if position:
            ctx.store.close()
    return scale


def _search_project(
    ctx: Context, request: Request, scale: Scale | None, *, with_shared: bool
) -> tuple[list[_Candidate], int]:
    query, filters = request.query, request.filters
    wanted = request.offset + request.limit + 1

    def narrow(events: Collection[int]) -> list[int]:
        return filters.passing(ctx, events)

    def search_history(index: Index) -> tuple[list[Ranked], list[int], dict[Term, float]]:
        evidence = Evidence(index, query, narrow if filters.narrows else None, scale)
        known = {
            match.term: rarity(match.holders, index.events) / rarity(1, index.events) for match in evidence.matches
        }
        if not filters.allows_events:
            return [], [], known
        if request.order or request.counts:
            return [], evidence.all_hits(), known
        periods = periods_in(query.text, ctx.now())
        return rank_events(index, evidence, query, periods, wanted, by_session=request.by_session), [], known

    ranked, matching, known = ask_index(ctx, search_history)
    memory = rank_memory(ctx, query, filters, known, wanted, with_shared=with_shared)
    count = len(matching) + len(memory)
    if request.order:
        direction = "DESC" if request.order == "desc" else "ASC"
        tail = f"ORDER BY ts {direction}, id {direction} LIMIT {wanted + len(memory):d}"
        ranked = [Ranked(event, 0.0, "", None) for event in filters.passing(ctx, matching, tail)]
    elif not request.by_session:
        memory = sorted(memory, key=_tier)[: max(wanted, _READ_CLOSELY)]
    if request.by_session:
        ranked = list(_first_of_each((one, one.session) for one in ranked))
    read = max(wanted, _READ_CLOSELY if _needs_text(query) else 0, RERANKED if ctx.settings.reranker else 0)
    items = [hit.item for hit in memory]
    events = ((one, event) for one, event in _loaded(ctx, ranked, read) if not repeats_a_record(event, items))
    candidates = [_Candidate(ctx, one.score, None, event, one.via) for one, event in islice(events, read)]
    curated = [_Candidate(ctx, hit.score, hit) for hit in memory]
    return _read_closely(curated, query) + _read_closely(candidates, query), count


def _tier(hit: MemoryHit) -> int:
    return 0 if hit.share >= _WELL else 1 if hit.share >= _FAIRLY else 2


def _loaded(ctx: Context, ranked: list[Ranked], batch: int) -> Iterator[tuple[Ranked, Event]]:
    """The log has the last word on what the viewer may see."""
    for start in range(0, len(ranked), batch):
        some = ranked[start : start + batch]
        where = f"id IN ({', '.join(str(one.event) for one in some)})"
        events = {event.id: event for event in select_events(ctx.store, ctx.viewer, where, "")}
        yield from ((one, events[one.event]) for one in some if one.event in events)


def _first_of_each(keyed: Iterable[tuple[Kept, object]]) -> Iterator[Kept]:
    seen = set()
    for one, key in keyed:
        if key not in seen:
            seen.add(key)
            yield one


def _merged(candidates: list[_Candidate], request: Request, reranker: str, notes: list[str]) -> list[_Candidate]:
    candidates.sort(key=lambda one: one.score, reverse=True)
    events = [one for one in candidates if one.event]
    if reranker and events:
        needles, best = needles_of(request.query), events[:RERANKED]
        try:
            texts = [cut_snippet(one.text, needles, RERANKED_CHARS).text for one in best]
            rescored = zip(best, rerank(reranker, request.query.text, texts), strict=True)
            events[:RERANKED] = sorted((one._replace(score=new) for one, new in rescored), key=lambda one: -one.score)
        except ThreadError as error:
            notes.append(str(error))
    strong, fair, weak = ([one for one in candidates if one.memory and _tier(one.memory) == tier] for tier in range(3))
    # Many rows about one word must not crowd out the history.
    first = max(3, request.limit // 2)
    return strong[:first] + events[:first] + strong[first:] + fair[:1] + events[first:] + fair[1:] + weak


def _needs_text(query: Query) -> bool:
    return bool(query.literals) or " " in query.text or query.asks_when


def _read_closely(candidates: list[_Candidate], query: Query) -> list[_Candidate]:
    """Always the same number of them, so that pages of one search fit together."""
    best = candidates[: _READ_CLOSELY if _needs_text(query) else 0]
    return [one._replace(score=one.score * _closeness(one, query)) for one in best] + candidates[len(best) :]


def _closeness(candidate: _Candidate, query: Query) -> float:
    """What the index cannot see: spelling, and the order of words. Other letter case counts half."""
    if candidate.via:
        return 1
    text = candidate.text
    lower = lowered(text)

    def held(literal: str) -> float:
        return 0 if literal.lower() not in lower else 1 if literal in text else 0.5

    spelt = sum(map(held, query.literals)) / len(query.literals) if query.literals else 0
    if query.literals == [query.text]:  # the one thing asked for, so its exact form goes first
        return 1 + 2 * spelt
    is_dated = query.asks_when and mentions_a_time(text[:_LOOK_FOR_TIME])
    return (1 + _SPELLING * spelt) * (1 + _VERBATIM * bool(held(query.text))) * (1 + _TIME * is_dated)


def _described(candidates: list[_Candidate], query: Query, qualify: bool) -> list[Hit]:
    needles = needles_of(query)
    outdated = {
        ctx: outdated_sources(ctx, [one.event.id for one in candidates if one.event and one.ctx is ctx])
        for ctx in {one.ctx for one in candidates}
    }
    hits = []
    for one in candidates:
        if one.memory:
            facts, text = item_facts(one.ctx, one.memory.item), one.text
            wanted: list[Needle] = needles_of(query, one.memory.corrections) if one.memory.corrections else needles
        else:
            assert one.event
            facts = event_facts(one.event) | outdated[one.ctx].get(one.event.id, {})
            text, wanted = without_own_blocks(one.event.text), needles
        snippet = cut_snippet(text, wanted)
        hit = facts | {"body": snippet.text, "score": round(one.score, 3), "marks": snippet.marks}
        if snippet.offset and one.event:
            hit["offset"] = snippet.offset
        if one.via:
            hit["via"] = f"event-{one.via}"
        hits.append(qualified(hit, one.ctx) if qualify else hit)
    return hits
