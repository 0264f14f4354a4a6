"""A hit: one row of an answer to search or navigation, with the fields that --json prints."""

import re
from collections.abc import Sequence
from typing import TypedDict

from core import clock
from core.memory import digests
from core.memory.context import AGENT, Context
from core.memory.evidence import resting_on
from core.search.items import Item
from core.store.events import ASSISTANT_MESSAGE, CHECKPOINT, REASONING, SEARCHABLE_KINDS, USER_MESSAGE, Event
from core.store.lookup import ids_of
from core.store.queries import MAIN_AGENT
from core.store.records import DECISION, Record
from core.store.sessions import TERMINAL
from core.text.escaping import shorten
from core.text.phrases import command_line

_QUOTED_CHARS = 200


class Details(TypedDict, total=False):
    """What only some hits have."""

    origin: str | None
    isolated: bool
    project: str | None
    # An event
    tool: str
    agent: str
    error: bool
    rewound: bool
    images: list[str]
    # A record, or the event that it came from
    status: str
    author: str
    label: str
    path: str
    source: str
    current: str | None
    note: str
    # How it matched
    score: float
    marks: list[tuple[int, int]]
    offset: int
    via: str
    matches: int
    similar: list[str]
    # Navigation
    relation: str
    chars: int
    calls: int
    started: str
    events: int
    harness: str | None
    title: str  # of the session
    branch: str | None
    work: list[str]
    edits: int
    asked_in: str
    purpose: str
    next_commit: str


class Hit(Details):
    id: str
    kind: str
    session: str | None
    ts: str
    body: str


def detailed(hit: Hit, details: Details) -> Hit:
    return {**hit, **details}


def event_hit(event: Event, body: str) -> Hit:
    hit = Hit(
        id=event.typed_id,
        kind=event.kind,
        session=event.session,
        origin=event.origin,
        ts=clock.brief(event.ts),
        body=body,
    )
    if event.tool:
        hit["tool"] = event.tool
    if event.agent:
        hit["agent"] = event.agent
    if event.error:
        hit["error"] = True
    if event.is_rewound:
        hit["rewound"] = True
    if event.private:
        hit["isolated"] = True
    return hit


def item_hit(ctx: Context, item: Item, body: str) -> Hit:
    hit = Hit(id=item.id, kind=item.kind, session=item.session, origin=None, ts=clock.brief(item.ts), body=body)
    if not (record := item.record):
        return hit
    hit["status"], hit["author"] = record.status, record.author
    if record.label:
        hit["label"] = record.label
    if record.path:
        hit["path"] = record.path
    if record.source_event and not record.is_global:
        hit["source"] = f"event-{record.source_event}"
    if record.private:
        hit["isolated"] = True
    return detailed(hit, _standing(ctx, record))


def hits_of(ctx: Context, rows: Sequence[tuple[Event | Item, str]]) -> list[Hit]:
    """A hit for each row and its body. An event says so if a decision that came from it no longer holds."""
    events = [row for row, _ in rows if isinstance(row, Event)]
    sources = ctx.records.where(kinds=[DECISION], source_events=[event.id for event in events])
    decided = [(decision.source_event, decision) for decision in sources]
    decided += [(event.id, record) for event, record in resting_on(ctx, events) if record.kind == DECISION]
    still_holding = {event for event, decision in decided if decision.is_open}
    standings = {event: _standing(ctx, decision) for event, decision in decided if event not in still_holding}
    return [
        detailed(event_hit(row, body), standings.get(row.id, {}))
        if isinstance(row, Event)
        else item_hit(ctx, row, body)
        for row, body in rows
    ]


def titled(ctx: Context, hits: list[Hit]) -> list[Hit]:
    """Each with the title of its session."""
    titles = digests.titles(ctx, {hit["session"] for hit in hits if hit["session"] and hit["session"] != TERMINAL})
    return [hit | {"title": titles[hit["session"]]} if hit["session"] in titles else hit for hit in hits]


def being_asked(ctx: Context) -> set[int]:
    """The asking agent's current prompt and its replies so far. They would match best and answer nothing."""
    if ctx.actor != AGENT or ctx.viewer in (None, TERMINAL):
        return set()
    own = ctx.events.where(session=ctx.viewer, agent=MAIN_AGENT, searchable=True)
    typed = own.where(kinds=[USER_MESSAGE]).newest_first()
    prompt = next((message for message in typed if message.via in (None, "plan")), None)
    last = ctx.events.where(session=ctx.viewer, agent=MAIN_AGENT, kinds=SEARCHABLE_KINDS).last()
    # Without hooks, the present prompt is here only if the transcript was read in the middle of this turn.
    is_present = ctx.state.heard_at or (ctx.state.harness and last and last.kind != ASSISTANT_MESSAGE)
    if not prompt or not is_present:
        return set()
    in_view = own.where(after=max(prompt.id, own.where(kinds=[CHECKPOINT]).last_id()))
    return {prompt.id, *ids_of(in_view.where(kinds=[ASSISTANT_MESSAGE, REASONING]))}


def _standing(ctx: Context, record: Record) -> Details:
    """For a decision that no longer holds: that it does not, and what does."""
    if record.kind != DECISION or record.is_open:
        return {}
    outdated = f"{record.typed_id} is {record.status}"
    if (current := ctx.records.current(record)) is None:
        return {"status": record.status, "current": None, "note": f"{outdated}; nothing replaces it"}
    note = f"{outdated}; {current.typed_id} holds now: {shorten(current.text, _QUOTED_CHARS)}"
    return {"status": record.status, "current": current.typed_id, "note": note}


def repeats_a_record(event: Event, items: Sequence[Item]) -> bool:
    """Whether an event is just the command line that made one of these records."""
    records = [item.record for item in items if item.record and item.session == event.session]
    if not records or not command_line(event.body):
        return False
    return any(record.source_event == event.id or record.text in event.body for record in records)


def qualified(hit: Hit, ctx: Context) -> Hit:
    """A hit among those of several projects, with ids that resolve from any of them."""
    if hit["session"] is None:  # lessons and global feedback belong to no project
        return hit | {"project": None}
    tag = f"@{ctx.project.tag}"
    hit = hit | {"project": ctx.project.root}
    for field in ("id", "source", "current", "via", "asked_in"):
        if hit.get(field):
            hit[field] = f"{hit[field]}{tag}"
    if "similar" in hit:
        hit["similar"] = [typed_id + tag for typed_id in hit["similar"]]
    if "note" in hit:
        hit["note"] = re.sub(r"(?:^|(?<=; ))dec-\d+", rf"\g<0>{tag}", hit["note"], count=2)
    return hit
