"""What ls and cd show: rows of id, kind, session, time and one line of text."""

from core import clock
from core.memory.context import Context
from core.memory.lineage import Node, event_tree, record_tree
from core.search.filters import Filters
from core.search.hits import Hit, event_hit, hits_of, item_hit
from core.search.items import Item, record_item
from core.search.targets import File, Image
from core.store import lookup
from core.store.events import TOOL_CALL, TOOL_RESULT, Event, images_of
from core.store.records import Record
from core.text.escaping import plural, shorten
from core.text.own_output import without_own_output

_LINE_CHARS = 160


def _line(event: Event) -> str:
    return shorten(without_own_output(event.text).lstrip(), _LINE_CHARS)


def _linked_row(event: Event, relation: str) -> Hit:
    return event_hit(event, _line(event)) | {"relation": relation}


def record_row(ctx: Context, record: Record) -> Hit:
    item = record_item(record)
    return item_hit(ctx, item, shorten(item.heading, _LINE_CHARS))


def session_contents(
    ctx: Context, session: str, filters: Filters, page: slice, *, newest_first: bool = False
) -> tuple[list[Hit], int]:
    """One page of a session's records and events, and how many there are in all."""
    records = [
        record
        for record in reversed(ctx.records.where(session=session))
        if record.status != "revoked" and filters.allows_memory(record.kind, record.created, record.path, session)
    ]
    rows = [record_row(ctx, record) for record in records[page]]
    events = filters.events(ctx).where(session=session)
    read = events.newest_first if newest_first else events.oldest_first
    found = read(page.stop - page.start - len(rows), max(0, page.start - len(records)))
    return rows + hits_of(ctx, [(event, _line(event)) for event in found]), len(records) + events.count()


def file_contents(ctx: Context, file: File) -> list[Hit]:
    """For each session that touched the file, the last call that did."""
    touches = [
        Hit(
            id=f"event-{touch.last_call}",
            kind=TOOL_CALL,
            session=touch.session,
            ts=clock.brief(touch.ts),
            path=touch.path,
            calls=touch.calls,
            body=f"{touch.path}: {plural(touch.calls, 'call')} ({', '.join(touch.tools)})",
        )
        for touch in lookup.touches_of(ctx.events, file.paths)
    ]
    return [record_row(ctx, asset) for asset in file.assets] + touches


def links_of(ctx: Context, target: Event | Record | Item | Image) -> list[Hit]:
    if isinstance(target, Item):
        return []
    if isinstance(target, Image):
        return [_linked_row(event, "in") for event in ctx.events.where(ids=target.events)]
    if isinstance(target, Record):
        return [_node_row(node) for node in record_tree(ctx, target)["children"]]
    images = [
        Hit(id=f"image-{name}", kind="image", session=None, ts="", body=media_type, relation="holds")
        for name, media_type, _ in images_of(ctx.store, target)
    ]
    return [*_around(ctx, target), *map(_node_row, event_tree(ctx, target)["children"]), *images]


def _node_row(node: Node) -> Hit:
    row = Hit(
        id=node["id"],
        kind=node["kind"],
        session=node.get("session"),
        ts=clock.brief(node.get("ts", "")),
        body=shorten(node["text"], _LINE_CHARS),
        relation=node["relation"],
    )
    if "status" in node:
        row["status"] = node["status"]
    return row


def _around(ctx: Context, event: Event) -> list[Hit]:
    """Two turns on each side, and the other half of a tool call."""
    earlier, later = ctx.events.beside(event).where(before=event.id), ctx.events.beside(event).where(after=event.id)
    linked = {one.id: _linked_row(one, "before") for one in earlier.where(searchable=True).newest_first(2)}
    linked |= {one.id: _linked_row(one, "after") for one in later.where(searchable=True).oldest_first(2)}
    if event.kind == TOOL_RESULT and (call := ctx.events.call_of(event)):
        linked[call.id] = _linked_row(call, "call")
    elif (
        event.kind == TOOL_CALL and event.call and (result := later.where(kinds=[TOOL_RESULT], call=event.call).first())
    ):
        linked[result.id] = _linked_row(result, "result")
    return [linked[number] for number in sorted(linked)]
