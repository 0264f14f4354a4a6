"""What ls and cd show: rows of id, kind, session, time and one line of text."""

import json

from core import clock
from core.memory.context import Context
from core.memory.lineage import Node, event_tree, record_tree
from core.search.hits import Hit, event_facts, item_facts, outdated_sources
from core.search.items import Item, record_item
from core.search.targets import File, Image, Session, Target
from core.search.tokens import without_own_blocks
from core.store import sessions
from core.store.events import TOOL_CALL, TOOL_RESULT, Event, call_of, images_of, select_events
from core.store.records import Record
from core.store.visibility import visible
from core.text.escaping import plural, shorten

_LINE_CHARS = 160
_RECENT_RECORDS = 5


def event_row(event: Event, relation: str = "") -> Hit:
    body = shorten(without_own_blocks(event.text).lstrip(), _LINE_CHARS)
    return event_facts(event) | {"body": body} | ({"relation": relation} if relation else {})


def _record_row(ctx: Context, record: Record) -> Hit:
    item = record_item(record)
    return item_facts(ctx, item) | {"body": shorten(item.heading, _LINE_CHARS)}


def session_row(ctx: Context, summary: sessions.SessionSummary) -> Hit:
    where = "session = :session AND kind = 'user_message' AND searchable"
    opening = next(select_events(ctx.store, ctx.viewer, where, "ORDER BY id LIMIT 1", session=summary.id), None)
    facts = {"id": summary.id, "kind": "session", "session": summary.id, "ts": clock.brief(summary.last)}
    extent = {"started": clock.brief(summary.first), "events": summary.events, "harness": summary.harness}
    return facts | extent | {"body": event_row(opening)["body"] if opening else ""}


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
    records = ctx.records.select("session = :session AND status != 'revoked'", session=session)[::-1]
    rows = [_record_row(ctx, record) for record in records[start : start + count]]
    where = "session = :session AND searchable"
    tail = f"ORDER BY id LIMIT {count - len(rows):d} OFFSET {max(0, start - len(records)):d}"
    events = [
        (event.id, event_row(event)) for event in select_events(ctx.store, ctx.viewer, where, tail, session=session)
    ]
    outdated = outdated_sources(ctx, [number for number, _ in events])
    sql = f"SELECT count(*) FROM events WHERE {where} AND {visible('events')}"
    total = len(records) + ctx.store.value(sql, {"session": session, "viewer": ctx.viewer})
    return rows + [row | outdated.get(number, {}) for number, row in events], total


def _file_contents(ctx: Context, file: File) -> list[Hit]:
    """Each session that touched the file, as its last such call."""
    sql = f"""SELECT max(id), session, ts, path, count(*), group_concat(DISTINCT tool)
              FROM touches JOIN events ON id = event
              WHERE path IN (SELECT value FROM json_each(:paths)) AND {visible("events")}
              GROUP BY session, path ORDER BY ts DESC"""
    rows = [_record_row(ctx, asset) for asset in file.assets]
    for event, session, ts, path, calls, tools in ctx.store.db.execute(
        sql, {"paths": json.dumps(file.paths), "viewer": ctx.viewer}
    ):
        body = f"{path}: {plural(calls, 'call')} ({(tools or '').replace(',', ', ')})"
        facts = {"id": f"event-{event}", "kind": TOOL_CALL, "session": session, "ts": clock.brief(ts)}
        rows.append(facts | {"path": path, "calls": calls, "body": body})
    return rows


def _links(ctx: Context, target: Event | Record | Item | Image) -> list[Hit]:
    if isinstance(target, Item):
        return []
    if isinstance(target, Image):
        where = f"id IN ({', '.join(map(str, target.events))})"
        return [event_row(event, "in") for event in select_events(ctx.store, ctx.viewer, where)]
    if isinstance(target, Record):
        return [_node_row(node) for node in record_tree(ctx, target)["children"]]
    images = [
        {"id": f"image-{name}", "kind": "image", "session": None, "ts": "", "body": media_type, "relation": "holds"}
        for name, media_type, _ in images_of(ctx.store, target)
    ]
    return [*_around(ctx, target), *map(_node_row, event_tree(ctx, target)["children"]), *images]


def _node_row(node: Node) -> Hit:
    facts = {"id": node["id"], "kind": node["kind"], "session": node.get("session")}
    status = {"status": node["status"]} if "status" in node else {}
    text = shorten(node["text"], _LINE_CHARS)
    return facts | {"ts": clock.brief(node.get("ts", "")), "body": text, "relation": node["relation"]} | status


def _around(ctx: Context, event: Event) -> list[Hit]:
    """Two turns on each side, and the other half of a tool call."""
    values = {"session": event.session, "agent": event.agent, "id": event.id, "call": event.call}
    thread = "session = :session AND agent IS :agent"

    def nearest(test: str, tail: str) -> list[Event]:
        return list(select_events(ctx.store, ctx.viewer, f"{thread} AND {test}", tail, **values))

    linked = {
        one.id: event_row(one, "before") for one in nearest("searchable AND id < :id", "ORDER BY id DESC LIMIT 2")
    }
    linked |= {one.id: event_row(one, "after") for one in nearest("searchable AND id > :id", "ORDER BY id LIMIT 2")}
    if event.kind == TOOL_RESULT and (call := call_of(ctx.store, ctx.viewer, event)):
        linked[call.id] = event_row(call, "call")
    elif event.kind == TOOL_CALL:
        results = nearest("id > :id AND kind = 'tool_result' AND call = :call", "ORDER BY id LIMIT 1")
        linked |= {one.id: event_row(one, "result") for one in results}
    return [row for _, row in sorted(linked.items())]
