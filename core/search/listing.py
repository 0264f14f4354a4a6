"""Finding without ranking: rows that pass the filters, and rows that hold a literal text."""

import re
from collections.abc import Iterable, Iterator
from heapq import merge
from itertools import chain, islice
from operator import attrgetter

from core.memory.context import Context
from core.search.filters import Filters
from core.search.hits import Details, Hit, being_asked, detailed, hits_of, repeats_a_record, titled
from core.search.items import Item, Shared, record_items, text_of
from core.search.passages import lowered
from core.search.sessions import passing_digests, session_item
from core.store.events import Event
from core.store.lookup import Direction, ids_by_time
from core.store.queries import Events
from core.text.escaping import one_line, shorten

_LISTED_CHARS = 320
_AROUND_MATCH = 120
_LINES_PER_HIT = 5
_BATCH = 200


def _items(ctx: Context, shared: Shared, filters: Filters) -> list[Item]:
    return [item for item in record_items(ctx) + shared.load() if item.passes(filters)]


def _listed_items(ctx: Context, shared: Shared, filters: Filters) -> list[Item]:
    """A time range alone lists what happened. Curated memory is listed when its kind is asked for."""
    if not filters.values("kind"):
        return []
    sessions = map(session_item, passing_digests(ctx, filters)) if filters.asks_for_sessions else ()
    return [*(item for item in _items(ctx, shared, filters) if item.is_listed), *sessions]


def count_rows(ctx: Context, shared: Shared, filters: Filters) -> int:
    events = filters.events(ctx).count() if filters.allows_events else 0
    return events + len(_listed_items(ctx, shared, filters))


def list_rows(
    ctx: Context, shared: Shared, filters: Filters, count: int, order: Direction, *, by_session: bool
) -> list[Hit]:
    """The first or last rows by time."""
    rows: list[Item | Event] = [*reversed(_listed_items(ctx, shared, filters))]
    if filters.allows_events:
        ids = ids_by_time(filters.events(ctx), order, count, one_per_session=by_session)
        rows += ctx.events.where(ids=ids)
    rows.sort(key=lambda row: row.ts)
    if order == "desc":
        rows.reverse()
    texts = [(row, row.heading if isinstance(row, Item) and row.title else text_of(ctx, row)) for row in rows[:count]]
    hits = hits_of(ctx, [(row, shorten(text, _LISTED_CHARS)) for row, text in texts])
    return [hit | {"score": 0} for hit in titled(ctx, hits)]


def grep_rows(
    ctx: Context, shared: Shared, literal: str, filters: Filters, start: int, count: int, order: Direction | None = None
) -> list[Hit]:
    """Curated memory and then the last stored events, unless by time. Case matters if the literal has a capital."""
    found = list(islice(_holding(ctx, shared, literal, filters, order), start, start + count))
    hits = titled(ctx, hits_of(ctx, [(row, _matching_lines(text, literal)) for row, text in found]))
    return [detailed(hit, _where_it_matches(hit["body"], *one, literal)) for hit, one in zip(hits, found, strict=True)]


def count_holding(ctx: Context, shared: Shared, literal: str, filters: Filters) -> int:
    return sum(1 for _ in _holding(ctx, shared, literal, filters, None))


def _holding(
    ctx: Context, shared: Shared, literal: str, filters: Filters, order: Direction | None
) -> Iterator[tuple[Item | Event, str]]:
    # The index knows words, not substrings, so this reads the log itself and stops once it has enough.
    events: Iterable[Event] = ()
    if filters.allows_events:
        events = _by_time(filters.events(ctx), order) if order else filters.events(ctx).newest_first()
    shown: list[Item] = []
    ignored = being_asked(ctx)
    items = _listed_items(ctx, shared, filters) if filters.asks_for_sessions else _items(ctx, shared, filters)
    for row in _in_order(items, events, order):
        text = text_of(ctx, row)
        if literal not in _as_searched(text, literal):
            continue
        if isinstance(row, Item):
            shown.append(row)
        elif row.id in ignored or repeats_a_record(row, shown):
            continue
        yield row, text


def _by_time(events: Events, order: Direction) -> Iterator[Event]:
    ids = ids_by_time(events, order, -1)
    for start in range(0, len(ids), _BATCH):
        some = events.where(ids=ids[start : start + _BATCH])
        yield from some.oldest_first(by="time") if order == "asc" else some.newest_first(by="time")


def _in_order(items: list[Item], events: Iterable[Event], order: Direction | None) -> Iterable[Item | Event]:
    if order is None:
        return chain(items, events)
    time, is_reversed = attrgetter("ts"), order == "desc"
    return merge(sorted(items, key=time, reverse=is_reversed), events, key=time, reverse=is_reversed)


def _as_searched(text: str, literal: str) -> str:
    return lowered(text) if literal == literal.lower() else text


def _matching_lines(text: str, literal: str) -> str:
    searched = _as_searched(text, literal)
    lines: list[str] = []
    position = searched.find(literal)
    while position >= 0 and len(lines) < _LINES_PER_HIT:
        after = position + len(literal)
        line_start, line_end = text.rfind("\n", 0, position) + 1, text.find("\n", after)
        if line_end < 0:
            line_end = len(text)
        start, end = max(line_start, position - _AROUND_MATCH), min(line_end, after + _AROUND_MATCH)
        lines.append(("…" if start > line_start else "") + one_line(text[start:end]) + ("…" if end < line_end else ""))
        position = searched.find(literal, end)
    return "\n".join(lines)


def _where_it_matches(lines: str, row: Item | Event, text: str, literal: str) -> Details:
    searched = _as_searched(text, literal)
    marks = [mark.span() for mark in re.finditer(re.escape(one_line(literal) or literal), lines, re.IGNORECASE)]
    details = Details(score=0, marks=marks, matches=searched.count(literal))
    if isinstance(row, Event) and (offset := searched.find(literal)):
        details["offset"] = offset
    return details
