"""What ls and cd show: rows of id, kind, session, time and one line of text."""

from core import clock
from core.memory.context import Context
from core.memory.lineage import Node, event_tree, record_tree
from core.search.hits import Hit, event_hit, hits_of, item_hit
from core.search.items import Item, record_item
from core.search.targets import File, Image, Session, Target
from core.search.tokens import without_own_blocks
from core.store import lookup, sessions
from core.store.events import TOOL_CALL, TOOL_RESULT, USER_MESSAGE, Event, images_of
from core.store.records import Record
from core.text.escaping import plural, shorten

_LINE_CHARS = 160
_RECENT_RECORDS = 5


def _line(event: Event) -> str:
    return shorten(without_own_blocks(event.text).lstrip(), _LINE_CHARS)


def _linked_row(event: Event, relation: str) -> Hit:
    return event_hit(event, _line(event)) | {"relation": relation}


def _record_row(ctx: Context, record: Record) -> Hit:
    item = record_item(record)
    return item_hit(ctx, item, shorten(item.heading, _LINE_CHARS))


def session_row(ctx: Context, summary: sessions.SessionSummary) -> Hit:
    opening = ctx.events.where(session=summary.id, kinds=[USER_MESSAGE], searchable=True).first()
    return Hit(
        id=summary.id,
        kind="session",
        session=summary.id,
        ts=clock.brief(summary.last),
        started=clock.brief(summary.first),
        events=summary.events,
        harness=summary.harness,
        body=_line(opening) if opening else "",
    )


def overview(ctx: Context, start: int, count: int) -> tuple[list[Hit], int]:
    """The newest assets and open todos, then the sessions; and how many such rows there are."""
    records = [record for kind in ("todo", "asset") for record in ctx.records.open(kind)[:_RECENT_RECORDS]]
    rows: list[Record | sessions.SessionSummary] = [*sessions.summaries(ctx.store, ctx.viewer)]
    shown = max(1, count - len(records))
    rows[shown:shown] = records  # on the first page, however many sessions there are
    page = rows[start : start + count]
    return [_record_row(ctx, row) if isinstance(row, Record) else session_row(ctx, row) for row in page], len(rows)


def contents(ctx: Context, target: Target, start: int, count: int) -> tuple[list[Hit], int]:
    """One page of what a thing holds or is linked to, and how many rows there are in all."""
    if isinstance(target, Session):
        return _session_contents(ctx, target.id, start, count)
    rows = _file_contents(ctx, target) if isinstance(target, File) else _links(ctx, target)
    return rows[start : start + count], len(rows)


def _session_contents(ctx: Context, session: str, start: int, count: int) -> tuple[list[Hit], int]:
    records = [record for record in reversed(ctx.records.where(session=session)) if record.status != "revoked"]
    rows = [_record_row(ctx, record) for record in records[start : start + count]]
    events = ctx.events.where(session=session, searchable=True)
    page = events.oldest_first(count - len(rows), max(0, start - len(records)))
    return rows + hits_of(ctx, [(event, _line(event)) for event in page]), len(records) + events.count()


def _file_contents(ctx: Context, file: File) -> list[Hit]:
    """Each session that touched the file, as its last such call."""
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
    return [_record_row(ctx, asset) for asset in file.assets] + touches


def _links(ctx: Context, target: Event | Record | Item | Image) -> list[Hit]:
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
