"""Finding without ranking: rows that pass the filters, and rows that hold a literal text."""

import re
from collections.abc import Iterator
from itertools import chain, islice

from core.memory.context import Context
from core.search.filters import Filters
from core.search.hits import Hit, event_facts, item_facts, outdated_sources, repeats_a_record
from core.search.items import Item, body_of, record_items, shared_items
from core.search.tokens import without_own_blocks
from core.store.events import Event, select_events
from core.store.visibility import visible
from core.text.escaping import one_line, shorten

_LISTED_CHARS = 320
_AROUND_MATCH = 120
_LINES_PER_HIT = 5


def _items(ctx: Context, filters: Filters, with_shared: bool = True) -> list[Item]:
    items = record_items(ctx) + (shared_items(ctx) if with_shared else [])
    return [item for item in items if item.passes(filters)]


def _listed_items(ctx: Context, filters: Filters, with_shared: bool) -> list[Item]:
    """A time range alone lists what happened. Curated memory is listed when its kind is asked for."""
    return [item for item in _items(ctx, filters, with_shared) if item.is_listed] if filters.values("kind") else []


def count_rows(ctx: Context, filters: Filters) -> int:
    where, values = filters.sql(ctx)
    sql = f"SELECT count(*) FROM events WHERE {visible('events')} AND {where}"
    events: int = ctx.store.value(sql, values | {"viewer": ctx.viewer}) if filters.allows_events else 0
    return events + len(_listed_items(ctx, filters, True))


def list_rows(
    ctx: Context, filters: Filters, count: int, *, oldest_first: bool, by_session: bool, with_shared: bool = True
) -> list[Hit]:
    """The first or last rows by time."""
    rows: list[Item | Event] = [*reversed(_listed_items(ctx, filters, with_shared))]
    if filters.allows_events:
        where, values = filters.sql(ctx)
        direction, edge = ("ASC", "min") if oldest_first else ("DESC", "max")
        # Ids are chosen first, so that no body passes through the sorter.
        chosen = f"""SELECT id, {f"{edge}(ts)" if by_session else "ts"} AS time FROM events
            WHERE {visible("events")} AND {where} {"GROUP BY session" if by_session else ""}
            ORDER BY time {direction}, id {direction} LIMIT {count:d}"""
        rows += select_events(ctx.store, ctx.viewer, f"id IN (SELECT id FROM ({chosen}))", **values)
    rows.sort(key=lambda row: row.ts)
    rows = (rows if oldest_first else rows[::-1])[:count]
    bodies = (without_own_blocks(row.text) if isinstance(row, Event) else row.heading for row in rows)
    return [
        facts | {"body": shorten(body, _LISTED_CHARS), "score": 0}
        for facts, body in zip(_facts(ctx, rows), bodies, strict=True)
    ]


def _facts(ctx: Context, rows: list[Item | Event]) -> list[Hit]:
    outdated = outdated_sources(ctx, [row.id for row in rows if isinstance(row, Event)])
    return [
        event_facts(row) | outdated.get(row.id, {}) if isinstance(row, Event) else item_facts(ctx, row) for row in rows
    ]


def grep_rows(
    ctx: Context, text: str, filters: Filters, start: int, count: int, *, oldest_first: bool = False
) -> list[Hit]:
    """Curated memory, then events from the newest back. Letter case matters only if the text has a capital."""
    found = list(islice(_holding(ctx, text, filters, oldest_first), start, start + count))
    return [facts | lines for facts, (_, lines) in zip(_facts(ctx, [row for row, _ in found]), found, strict=True)]


def count_holding(ctx: Context, text: str, filters: Filters) -> int:
    return sum(1 for _ in _holding(ctx, text, filters, oldest_first=True))


def _holding(ctx: Context, text: str, filters: Filters, oldest_first: bool) -> Iterator[tuple[Item | Event, Hit]]:
    # The index knows words, not substrings, so this reads the log itself and stops once it has enough.
    ignores_case = text == text.lower()
    where, values = filters.sql(ctx)
    tail = "ORDER BY id" if oldest_first else "ORDER BY id DESC"
    events = select_events(ctx.store, ctx.viewer, where, tail, **values) if filters.allows_events else ()
    shown: list[Item] = []
    for row in chain[Item | Event](_items(ctx, filters), events):
        whole = without_own_blocks(row.text) if isinstance(row, Event) else f"{row.heading}\n{body_of(ctx, row)}"
        searched = whole.replace("İ", "i").lower() if ignores_case else whole
        if text not in searched or (isinstance(row, Event) and repeats_a_record(row, shown)):
            continue
        if isinstance(row, Item):
            shown.append(row)
        yield row, _matching_lines(whole, searched, text, is_event=isinstance(row, Event))


def _matching_lines(whole: str, searched: str, text: str, *, is_event: bool) -> Hit:
    lines: list[str] = []
    first = position = searched.find(text)
    while position >= 0 and len(lines) < _LINES_PER_HIT:
        line_start = whole.rfind("\n", 0, position) + 1
        line_end = whole.find("\n", position + len(text)) % (len(whole) + 1)
        start, end = max(line_start, position - _AROUND_MATCH), min(line_end, position + len(text) + _AROUND_MATCH)
        lines.append("…" * (start > line_start) + one_line(whole[start:end]) + "…" * (end < line_end))
        position = searched.find(text, end)
    body = "\n".join(lines)
    marks = [mark.span() for mark in re.finditer(re.escape(one_line(text) or text), body, re.IGNORECASE)]
    place = {"offset": first} if is_event and first else {}
    return {"body": body, "score": 0, "marks": marks, "matches": searched.count(text)} | place
