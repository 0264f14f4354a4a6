"""Where a record came from, and what came of it."""

from typing import TypedDict, Unpack

from core.memory.context import Context
from core.memory.evidence import evidence_of, quotation, resting_on
from core.memory.lifecycle import basis_of
from core.store.events import Event
from core.store.records import DECISION, Record
from core.text.escaping import shorten

_EVENT_CHARS, _EVIDENCE_CHARS = 160, 400


class NodeFacts(TypedDict, total=False):
    status: str
    session: str
    ts: str
    author: str


class Node(NodeFacts):
    id: str
    kind: str
    relation: str  # to its parent
    text: str
    children: list["Node"]


def node(
    typed_id: str,
    kind: str,
    text: str,
    relation: str = "",
    children: list[Node] | None = None,
    **facts: Unpack[NodeFacts],
) -> Node:
    return {"id": typed_id, "kind": kind, "relation": relation, "text": text, **facts, "children": children or []}


def record_tree(ctx: Context, record: Record, relation: str = "") -> Node:
    if record.is_global:
        return _record_node(record, relation)
    children = _source(ctx, record)
    if basis := basis_of(ctx, record):
        children.append(_record_node(basis, "came from", _source(ctx, basis)))
    if record.kind == DECISION:
        children += [_record_node(old, "replaced", _source(ctx, old)) for old in _predecessors(ctx, record)]
        children += [_record_node(new, "replaced by", _source(ctx, new)) for new in _successors(ctx, record)]
    children += [_record_node(made, "led to") for made in ctx.records.where(basis=record.typed_id)]
    return _record_node(record, relation, children)


def event_tree(ctx: Context, event: Event) -> Node:
    made = ctx.records.where(source_events=[event.id])[::-1]
    supported = [_record_node(record, "evidence for") for _, record in resting_on(ctx, [event]) if record not in made]
    paths = ctx.events.where(ids=[event.id]).touched_paths()
    files = [node(path, "file", "", "touched") for path in paths]
    led_to = [record_tree(ctx, row._replace(source_event=None), "led to") for row in made]
    return event_node(event, "", files + led_to + supported)


def event_node(event: Event, relation: str = "", children: list[Node] | None = None) -> Node:
    text = shorten(f"{event.tool} {event.text}" if event.tool else event.text, _EVENT_CHARS)
    return node(event.typed_id, event.kind, text, relation, children, session=event.session, ts=event.ts)


def _record_node(record: Record, relation: str = "", children: list[Node] | None = None) -> Node:
    text = record.text + (f" ({record.path})" if record.path else "")
    facts = NodeFacts(status=record.status, session=record.session, ts=record.created, author=record.author)
    return node(record.typed_id, record.kind, text, relation, children, **facts)


def _source(ctx: Context, record: Record) -> list[Node]:
    """The words that it rests on, then the line or call that recorded it."""
    nodes = [
        event_node(event, "evidence") | {"text": quotation(event, record.text, _EVIDENCE_CHARS)}
        for event in evidence_of(ctx, record)
    ]
    source = ctx.events.get(record.source_event or 0)
    if source and source.typed_id not in {cited["id"] for cited in nodes}:
        nodes.append(event_node(source, "source"))
    return nodes


def _predecessors(ctx: Context, decision: Record) -> list[Record]:
    """The decisions that it replaced, the latest first. A flat list, since a long chain would nest too deeply."""
    chain = [decision]
    while earlier := ctx.records.predecessor(chain[-1]):
        chain.append(earlier)
    return chain[1:]


def _successors(ctx: Context, decision: Record) -> list[Record]:
    chain = [decision]
    while later := ctx.records.get(DECISION, chain[-1].replaced_by or 0):
        if later in chain:
            break
        chain.append(later)
    return chain[1:]
