"""One search: curated memory that matches well, then the history, then memory that matches less well."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import NamedTuple, TypeVar

from core.errors import ThreadError
from core.memory.context import Context
from core.search.bm25 import Retrieval, Scale, rarity
from core.search.curated import rank_memory
from core.search.filters import Filters
from core.search.hits import Hit, being_asked, hits_of, qualified, repeats_a_record, titled
from core.search.items import NOTHING_SHARED, Item, Shared
from core.search.matches import Match, Tier, best_first, folded, spread
from core.search.passages import Weights, needles_of
from core.search.postings import LogIndex, ask_index
from core.search.query import Query
from core.search.ranking import Ranked, rank_events
from core.search.rerank import RERANKED, RERANKED_CHARS, rerank
from core.search.sessions import SessionMatch, headline_shares, named_by, search_digests, session_item
from core.search.terms import Term
from core.store.events import Event
from core.store.lookup import Direction, ids_by_time, passing
from core.text.dates import periods_in

Kept = TypeVar("Kept")

_READ_CLOSELY = 30
_DEEPER = 8  # how many times more is ranked when most of the best were folded
_HEADLINE = 0.5  # what an event gains when its session's headline holds the whole query
_JUDGED = 5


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
    is_weak: bool = False  # none of the best hits holds much of the query


def find(
    contexts: Sequence[Context], request: Request, shared: Shared = NOTHING_SHARED, *, qualify: bool = False
) -> Found:
    """Search the projects of some contexts. With several, one that cannot be read is named and passed over."""
    matches: list[Match] = []
    notes, total = [], 0
    scale = _common_scale(contexts, request.query) if len(contexts) > 1 else None
    for ctx in contexts:
        is_own = ctx is contexts[0]
        try:
            search = _ProjectSearch(ctx, request, scale, shared if is_own else NOTHING_SHARED)
            matches += search.matches()
            total += search.count
        except (ThreadError, sqlite3.DatabaseError) as error:
            if len(contexts) == 1:
                raise
            notes.append(f"Passed over {ctx.project.root}: {error}")
            continue
        finally:
            if not is_own:
                ctx.store.close()  # there may be more projects than open files
    if request.order:
        matches.sort(key=lambda match: match.time, reverse=request.order == "desc")
    else:
        matches = _merged(matches, request, contexts[0].settings.reranker, notes)
    if request.by_session:
        in_sessions = (match for match in matches if match.row.session)
        matches = list(_first_of_each(in_sessions, lambda match: (match.ctx.project, match.row.session)))
    end = request.offset + request.limit
    hits = _described(matches[request.offset : end], qualify)
    is_weak = bool(hits) and not request.order and all(match.is_weak for match in matches[:_JUDGED])
    return Found(hits, len(matches) > end, total if request.counts else None, notes, is_weak)


def _common_scale(contexts: Sequence[Context], query: Query) -> Scale:
    """How common each term is over all the projects, without which their scores could not be compared."""
    scale = Scale(0, 0, dict.fromkeys(query.terms, 0))
    for ctx in contexts:
        with suppress(ThreadError, sqlite3.DatabaseError):  # the search itself will report it
            scale = scale.plus(ask_index(ctx, lambda index: Scale.of(index, query)))
        if ctx is not contexts[0]:
            ctx.store.close()
    return scale


class _ProjectSearch:
    def __init__(self, ctx: Context, request: Request, scale: Scale | None, shared: Shared) -> None:
        self._ctx, self._request, self._scale, self._shared = ctx, request, scale, shared
        self._query, self._filters = request.query, request.filters
        self._ignored = being_asked(ctx)
        self._rarities: dict[Term, float] = {}  # from 0 to 1, of each term that the log holds
        self.count = 0  # of all its matches, if they were counted

    @property
    def _weights(self) -> Weights:
        return {term: term.weight * self._rarities.get(term, 1) for term in self._query.terms}

    def matches(self) -> list[Match]:
        request = self._request
        ranked = ask_index(self._ctx, partial(self._search_index, request.wanted))
        items = self._memory()
        if self._filters.asks_for_sessions:
            found = search_digests(self._ctx, self._query, self._filters)
            self.count += len(found)
            items += self._as_matches(found, Tier.BEFORE_HISTORY)
        if request.order or request.counts:
            return items + list(self._loaded(ranked, items))
        shares = headline_shares(self._ctx, self._query)
        if not self._filters.asks_for_sessions:
            named = named_by(self._ctx, self._query, shares, self._filters)
            items += self._as_matches(named, Tier.AMONG_HISTORY if len(named) > 1 else Tier.BEFORE_HISTORY)
        events = self._history(ranked, shares, items)
        if len(events) < request.wanted and sum(len(match.similar) for match in events) >= _READ_CLOSELY:
            deeper = ask_index(self._ctx, partial(self._search_index, len(ranked) * _DEEPER))
            events = self._history(deeper, shares, items)
        return items + events

    def _search_index(self, count: int, index: LogIndex) -> list[Ranked]:
        request, events = self._request, self._filters.events(self._ctx)
        index.ignored = self._ignored
        retrieval = Retrieval(
            index, self._query, partial(passing, events) if self._filters.narrows else None, self._scale
        )
        if not self._filters.allows_events:
            ranked = []
        elif request.order or request.counts:
            self.count = len(every := retrieval.all_hits())
            by_time = ids_by_time(events.where(ids=every), request.order, 2 * count) if request.order else []
            ranked = [Ranked(event, 0.0, "", None) for event in by_time]
        else:
            periods = periods_in(self._query.text, self._ctx.now())
            ranked = rank_events(index, retrieval, self._query, periods, count, by_session=request.by_session)
        rarest = rarity(1, index.events)
        self._rarities = {
            one.term: rarity(one.holders, index.events) / rarest for one in retrieval.matches if one.holders
        }
        return ranked

    def _memory(self) -> list[Match]:
        request, query = self._request, self._query
        found = rank_memory(self._ctx, self._shared, query, self._filters, self._rarities, request.wanted)
        self.count += len(found)
        if not request.order and not request.by_session:
            found = sorted(found, key=lambda one: Tier.of(one.share))[: max(request.wanted, _READ_CLOSELY)]
        needles = needles_of(query, self._weights, found[0].corrections) if found else []
        matches = [Match(self._ctx, one.item, one.score, needles, tier=Tier.of(one.share)) for one in found]
        for match in matches[:_READ_CLOSELY]:
            match.read_closely(query)
        return matches

    def _as_matches(self, found: list[SessionMatch], tier: Tier) -> list[Match]:
        needles = needles_of(self._query, self._weights) if found else []
        return [Match(self._ctx, session_item(one.digest), one.share, needles, tier=tier) for one in found]

    def _history(self, ranked: list[Ranked], shares: dict[str, float], items: list[Match]) -> list[Match]:
        ranked = [one._replace(score=one.score * (1 + _HEADLINE * shares.get(one.session, 0))) for one in ranked]
        ranked.sort(key=lambda one: one.score, reverse=True)
        by_session = self._request.by_session
        ranked = list(_first_of_each(ranked, lambda one: one.session)) if by_session else spread(ranked)
        loaded = self._loaded(ranked, items)
        # Always the same number of them are read closely, so that the pages of one search fit together.
        matches = list(islice(loaded, _READ_CLOSELY))
        for match in matches:
            match.read_closely(self._query)
        matches = best_first(matches)
        while True:
            distinct = matches if by_session else folded(matches)
            if len(distinct) >= self._request.wanted or not (more := list(islice(loaded, len(matches)))):
                return distinct
            matches += more

    def _loaded(self, ranked: list[Ranked], items: list[Match]) -> Iterator[Match]:
        """Load the events from the log, which checks again that the viewer may see each."""
        needles = needles_of(self._query, self._weights)
        shown = [match.row for match in items if isinstance(match.row, Item)]
        for start in range(0, len(ranked), _READ_CLOSELY):
            some = ranked[start : start + _READ_CLOSELY]
            events = {event.id: event for event in self._ctx.events.where(ids=[one.event for one in some])}
            for one in some:
                if (event := events.get(one.event)) and not repeats_a_record(event, shown):
                    yield Match(self._ctx, event, one.score, needles, via=one.via)


def _first_of_each(things: Iterable[Kept], group_of: Callable[[Kept], object]) -> Iterator[Kept]:
    seen = set()
    for thing in things:
        if (group := group_of(thing)) not in seen:
            seen.add(group)
            yield thing


def _merged(matches: list[Match], request: Request, reranker: str, notes: list[str]) -> list[Match]:
    matches = best_first(matches)
    events = [match for match in matches if match.tier is None]
    if not request.by_session:
        events = spread(events)
    if reranker and events:
        try:
            events[:RERANKED] = _reranked(events[:RERANKED], request.query, reranker)
        except ThreadError as error:
            notes.append(str(error))
    strong, fair, weak = ([match for match in matches if match.tier is tier] for tier in Tier)
    # Many rows about one word must not crowd out the history.
    first = max(3, request.limit // 2)
    return strong[:first] + events[:first] + strong[first:] + fair[:1] + events[first:] + fair[1:] + weak


def _reranked(matches: list[Match], query: Query, reranker: str) -> list[Match]:
    scores = rerank(reranker, query.text, [match.snippet(RERANKED_CHARS).text for match in matches])
    for match, score in zip(matches, scores, strict=True):
        match.score = score
    return best_first(matches)


def _described(matches: list[Match], qualify: bool) -> list[Hit]:
    hits: dict[Match, Hit] = {}
    for ctx in {match.ctx for match in matches}:
        here = [match for match in matches if match.ctx is ctx]
        for match, hit in zip(here, titled(ctx, hits_of(ctx, [(match.row, "") for match in here])), strict=True):
            _add_excerpt(hit, match)
            hits[match] = qualified(hit, ctx) if qualify else hit
    return [hits[match] for match in matches]


def _add_excerpt(hit: Hit, match: Match) -> None:
    snippet = match.snippet()
    hit["body"] = snippet.text
    hit["score"], hit["marks"] = round(match.score, 3), snippet.marks
    if snippet.offset and isinstance(match.row, Event):
        hit["offset"] = snippet.offset
    if match.via:
        hit["via"] = f"event-{match.via}"
    if match.similar:
        hit["similar"] = [f"event-{twin.row.id}" for twin in match.similar]
