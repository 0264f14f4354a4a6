"""A hit as every caller prints it."""

import re
from collections.abc import Sequence
from typing import Any

from core import clock
from core.memory.context import Context
from core.search.items import Item
from core.store.events import Event
from core.store.records import DECISION, Record
from core.text.escaping import shorten
from core.text.phrases import command_line

Hit = dict[str, Any]

_QUOTED_CHARS = 200


def event_facts(event: Event) -> Hit:
    optional = {"tool": event.tool, "agent": event.agent, "error": event.error, "isolated": event.private}
    known = {"id": event.typed_id, "kind": event.kind, "session": event.session, "origin": event.origin}
    return known | {"ts": clock.brief(event.ts)} | {name: value for name, value in optional.items() if value}


def item_facts(ctx: Context, item: Item) -> Hit:
    facts: Hit = {"id": item.id, "kind": item.kind, "session": item.session, "origin": None, "ts": clock.brief(item.ts)}
    if record := item.record:
        source = f"event-{record.source_event}" if record.source_event and not record.is_global else None
        optional = {"label": record.label, "path": record.path, "source": source, "isolated": record.private}
        facts |= {"status": record.status, "author": record.author}
        facts |= {name: value for name, value in optional.items() if value} | standing(ctx, record)
    return facts


def standing(ctx: Context, record: Record) -> Hit:
    """For a decision that no longer holds: that it does not, and what does."""
    if record.kind != DECISION or record.is_open:
        return {}
    current = ctx.records.current(record)
    holds = (
        f"{current.typed_id} holds now: {shorten(current.text, _QUOTED_CHARS)}" if current else "nothing replaces it"
    )
    note = f"{record.typed_id} is {record.status}; {holds}"
    return {"status": record.status, "current": current and current.typed_id, "note": note}


def outdated_sources(ctx: Context, events: Sequence[int]) -> dict[int, Hit]:
    """The standing of each decision that came from one of these events and no longer holds."""
    if not events:
        return {}
    numbers = ", ".join(f"{event:d}" for event in events)
    sql = f"SELECT number FROM records WHERE kind = 'decision' AND source_event IN ({numbers})"
    records = (ctx.records.get(DECISION, number) for (number,) in ctx.store.db.execute(sql).fetchall())
    return {record.source_event or 0: facts for record in records if record and (facts := standing(ctx, record))}


def repeats_a_record(event: Event, items: Sequence[Item]) -> bool:
    """Whether an event is just the command line that made one of these records."""
    made = [item for item in items if item.record and item.session == event.session]
    return bool(made and command_line(event.body)) and any(
        item.record and (item.record.source_event == event.id or item.title in event.body) for item in made
    )


def qualified(hit: Hit, ctx: Context) -> Hit:
    """A hit among those of several projects, with ids that resolve from any of them."""
    if hit["session"] is None:  # lessons and global feedback belong to no project
        return hit | {"project": None}
    ids = {name: f"{hit[name]}@{ctx.project.tag}" for name in ("id", "source", "current", "via") if hit.get(name)}
    if "note" in hit:
        ids["note"] = re.sub(r"(?:^|(?<=; ))dec-\d+", rf"\g<0>@{ctx.project.tag}", hit["note"], count=2)
    return hit | ids | {"project": ctx.project.root}
