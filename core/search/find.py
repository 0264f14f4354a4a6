"""One search: curated memory that matches well, then the history, then memory that matches less well."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from enum import IntEnum
from functools import partial
from itertools import islice
from typing import NamedTuple, TypeVar

from core.errors import ThreadError
from core.memory.context import Context
from core.search.bm25 import Retrieval, Scale, rarity
from core.search.curated import ItemMatch, rank_memory
from core.search.dates import mentions_a_time, periods_in
from core.search.filters import Filters
from core.search.hits import Hit, hits_of, qualified, repeats_a_record
from core.search.items import NOTHING_SHARED, Item, Shared, text_of
from core.search.postings import Index, ask_index
from core.search.query import Query
from core.search.ranking import Ranked, rank_events
from core.search.rerank import RERANKED, RERANKED_CHARS, rerank
from core.search.snippets import cut_snippet, lowered, needles_of
from core.search.terms import Term
from core.store.events import Event
from core.store.lookup import Direction, ids_by_time, passing

Kept = TypeVar("Kept")

_READ_CLOSELY = 30
_LOOK_FOR_TIME = 2000  # characters
# The share of its score that a text gains for holding the query as typed, its spellings, or a time when asked for one.
_VERBATIM, _SPELLING, _TIME = 0.5, 0.25, 0.5


class Request(NamedTuple):
    query: Query
    filters: Filters
    limit: int
    by_session: bool = False
    order: Direction | None = None  # by time, instead of the best first
    offset: int = 0
    counts: bool = False

    @property
    def wanted(self) -> int:
        """One more than is shown, to know whether there is more."""
        return self.offset + self.limit + 1


class Found(NamedTuple):
    hits: list[Hit]
    has_more: bool
    total: int | None  # only when it was asked for
    notes: list[str]


class _Tier(IntEnum):
    """Where curated memory goes, by the share of the query that it holds."""

    BEFORE_HISTORY = 0
    AMONG_HISTORY = 1
    AFTER_HISTORY = 2

    @classmethod
    def of(cls, share: float) -> "_Tier":
        if share >= 0.6:
            return cls.BEFORE_HISTORY
        return cls.AMONG_HISTORY if share >= 0.3 else cls.AFTER_HISTORY


class _Match(NamedTuple):
    ctx: Context
    row: Event | Item
    score: float
    tier: _Tier | None = None  # of an item
    corrections: tuple[str, ...] = ()
    via: int | None = None

    @property
    def text(self) -> str:
        return text_of(self.ctx, self.row)

    @property
    def time(self) -> tuple[str, int]:
        return self.row.ts, self.row.id if isinstance(self.row, Event) else 0


def find(
    contexts: Sequence[Context], request: Request, shared: Shared = NOTHING_SHARED, *, qualify: bool = False
) -> Found:
    """Search the projects of some contexts. With several, one that cannot be read is named and passed over."""
    matches: list[_Match] = []
    notes, total = [], 0
    scale = _common_scale(contexts, request.query) if len(contexts) > 1 else None
    for ctx in contexts:
        is_own = ctx is contexts[0]
        try:
            found, count = _search_project(ctx, request, scale, shared if is_own else NOTHING_SHARED)
        except (ThreadError, sqlite3.DatabaseError) as error:
            if len(contexts) == 1:
                raise
            notes.append(f"Passed over {ctx.project.root}: {error}")
            continue
        finally:
            if not is_own:
                ctx.store.close()  # there may be more projects than open files
        matches += found
        total += count
    if request.order:
        matches.sort(key=lambda match: match.time, reverse=request.order == "desc")
    else:
        matches = _merged(matches, request, contexts[0].settings.reranker, notes)
    if request.by_session:
        in_sessions = (match for match in matches if match.row.session)
        matches = list(_first_of_each(in_sessions, lambda match: (match.ctx.project, match.row.session)))
    end = request.offset + request.limit
    hits = [_described(match, request.query, qualify) for match in matches[request.offset : end]]
    return Found(hits, len(matches) > end, total if request.counts else None, notes)


def _common_scale(contexts: Sequence[Context], query: Query) -> Scale:
    """How common each term is over all the projects, without which their scores could not be compared."""
    scale = Scale(0, 0, dict.fromkeys(query.terms, 0))
    for ctx in contexts:
        with suppress(ThreadError, sqlite3.DatabaseError):  # the search itself will report it
            scale = scale.plus(ask_index(ctx, lambda index: Scale.of(index, query)))
        if ctx is not contexts[0]:
            ctx.store.close()
    return scale


class _FromIndex(NamedTuple):
    ranked: list[Ranked]
    unranked: list[int]  # every hit, when they are to be counted or sorted by time
    rarities: dict[Term, float]  # from 0 to 1, of each term that the log holds


def _search_index(ctx: Context, index: Index, request: Request, scale: Scale | None) -> _FromIndex:
    query, filters = request.query, request.filters
    retrieval = Retrieval(index, query, partial(passing, filters.events(ctx)) if filters.narrows else None, scale)
    rarest = rarity(1, index.events)
    rarities = {match.term: rarity(match.holders, index.events) / rarest for match in retrieval.matches}
    if not filters.allows_events:
        return _FromIndex([], [], rarities)
    if request.order or request.counts:
        return _FromIndex([], retrieval.all_hits(), rarities)
    periods = periods_in(query.text, ctx.now())
    ranked = rank_events(index, retrieval, query, periods, request.wanted, by_session=request.by_session)
    return _FromIndex(ranked, [], rarities)


def _search_project(ctx: Context, request: Request, scale: Scale | None, shared: Shared) -> tuple[list[_Match], int]:
    """The best matches, and how many there are in all if they were counted."""
    query, filters, wanted = request.query, request.filters, request.wanted
    ranked, unranked, rarities = ask_index(ctx, lambda index: _search_index(ctx, index, request, scale))
    memory = rank_memory(ctx, shared, query, filters, rarities, wanted)
    count = len(unranked) + len(memory)
    if request.order:
        by_time = ids_by_time(filters.events(ctx).where(ids=unranked), request.order, wanted + len(memory))
        ranked = [Ranked(event, 0.0, "", None) for event in by_time]
    elif not request.by_session:
        memory = sorted(memory, key=lambda match: _Tier.of(match.share))[: max(wanted, _READ_CLOSELY)]
    if request.by_session:
        ranked = list(_first_of_each(ranked, lambda one: one.session))
    needed = max(wanted, _READ_CLOSELY if _needs_text(query) else 0, RERANKED if ctx.settings.reranker else 0)
    events = list(islice(_loaded(ctx, ranked, needed, memory), needed))
    items = [_Match(ctx, one.item, one.score, _Tier.of(one.share), one.corrections) for one in memory]
    return _read_closely(items, query) + _read_closely(events, query), count


def _loaded(ctx: Context, ranked: list[Ranked], batch: int, memory: list[ItemMatch]) -> Iterator[_Match]:
    """The log has the last word on what the viewer may see."""
    items = [match.item for match in memory]
    for start in range(0, len(ranked), batch):
        some = ranked[start : start + batch]
        events = {event.id: event for event in ctx.events.where(ids=[one.event for one in some])}
        for one in some:
            if (event := events.get(one.event)) and not repeats_a_record(event, items):
                yield _Match(ctx, event, one.score, via=one.via)


def _first_of_each(things: Iterable[Kept], group_of: Callable[[Kept], object]) -> Iterator[Kept]:
    seen = set()
    for thing in things:
        if (group := group_of(thing)) not in seen:
            seen.add(group)
            yield thing


def _merged(matches: list[_Match], request: Request, reranker: str, notes: list[str]) -> list[_Match]:
    matches = _best_first(matches)
    events = [match for match in matches if match.tier is None]
    if reranker and events:
        try:
            events[:RERANKED] = _reranked(events[:RERANKED], request.query, reranker)
        except ThreadError as error:
            notes.append(str(error))
    strong, fair, weak = ([match for match in matches if match.tier is tier] for tier in _Tier)
    # Many rows about one word must not crowd out the history.
    first = max(3, request.limit // 2)
    return strong[:first] + events[:first] + strong[first:] + fair[:1] + events[first:] + fair[1:] + weak


def _best_first(matches: Iterable[_Match]) -> list[_Match]:
    return sorted(matches, key=lambda match: match.score, reverse=True)


def _reranked(matches: list[_Match], query: Query, reranker: str) -> list[_Match]:
    needles = needles_of(query)
    scores = rerank(reranker, query.text, [cut_snippet(match.text, needles, RERANKED_CHARS).text for match in matches])
    return _best_first(match._replace(score=score) for match, score in zip(matches, scores, strict=True))


def _needs_text(query: Query) -> bool:
    return bool(query.literals) or " " in query.text or query.asks_when


def _read_closely(matches: list[_Match], query: Query) -> list[_Match]:
    """Always the same number of them, so that pages of one search fit together."""
    if not _needs_text(query):
        return matches
    best, rest = matches[:_READ_CLOSELY], matches[_READ_CLOSELY:]
    return [match._replace(score=match.score * _closeness(match, query)) for match in best] + rest


def _closeness(match: _Match, query: Query) -> float:
    """What the index cannot see: spelling, and the order of words. Other letter case counts half."""
    if match.via:
        return 1
    text = match.text
    lower = lowered(text)

    def held(literal: str) -> float:
        if literal.lower() not in lower:
            return 0
        return 1 if literal in text else 0.5

    spelt = sum(map(held, query.literals)) / len(query.literals) if query.literals else 0
    if query.literals == [query.text]:  # the one thing asked for, so its exact form goes first
        return 1 + 2 * spelt
    closeness = 1 + _SPELLING * spelt
    if held(query.text):
        closeness *= 1 + _VERBATIM
    if query.asks_when and mentions_a_time(text[:_LOOK_FOR_TIME]):
        closeness *= 1 + _TIME
    return closeness


def _described(match: _Match, query: Query, qualify: bool) -> Hit:
    snippet = cut_snippet(match.text, needles_of(query, match.corrections))
    [hit] = hits_of(match.ctx, [(match.row, snippet.text)])
    hit["score"], hit["marks"] = round(match.score, 3), snippet.marks
    if snippet.offset and isinstance(match.row, Event):
        hit["offset"] = snippet.offset
    if match.via:
        hit["via"] = f"event-{match.via}"
    return qualified(hit, match.ctx) if qualify else hit
