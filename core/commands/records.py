"""Receipts and listings that the six commands share."""

from collections.abc import Sequence
from typing import Any

from core.commands.reply import PROSE, Reply
from core.memory.context import Context
from core.memory.describe import as_json
from core.project import link_advice
from core.store.records import FEEDBACK, UNREVOKED, Record, RecordKind
from core.store.sessions import short_name
from core.text.escaping import one_line


def session_label(ctx: Context) -> str:
    return f"session {one_line(ctx.session)}" + (", isolated" if ctx.isolated else "")


def session_facts(ctx: Context) -> dict[str, Any]:
    return {"session": ctx.session, "session_isolated": ctx.isolated, "project": ctx.project.root}


def receipt(ctx: Context, lines: Sequence[str], records: Sequence[Record], *, ok: bool = True, **data: Any) -> Reply:
    """Every receipt names the session, and says when it is isolated."""
    text = "\n".join([f"{lines[0]}  [{session_label(ctx)}]", *lines[1:]])
    first = as_json(records[0]) if len(records) == 1 else {}
    return Reply(
        first | data | session_facts(ctx) | {"records": [as_json(record) for record in records]}, text, ok, view=PROSE
    )


def said(verb: str, record: Record) -> str:
    return f"{verb} {record.name}: {one_line(record.text)}" + (f" ({one_line(record.path)})" if record.path else "")


def visible_rows(ctx: Context, kind: RecordKind) -> list[Record]:
    """Everything of one kind that is not revoked, newest first."""
    stores = (ctx.records, ctx.global_records) if kind == FEEDBACK else (ctx.records,)
    return [row for records in stores for row in records.where(kinds=[kind], statuses=UNREVOKED)]


def state_of(row: dict[str, Any]) -> str:
    state = row.get("label") if row["kind"] == FEEDBACK else row["status"]
    return f"{state} by #{row['superseded_by']}" if row.get("superseded_by") else str(state)


def owner_of(row: dict[str, Any]) -> str:
    marks = [row["author"]] if row["author"] != "user" else []
    marks += [name for name in ("isolated", "global") if row[name]]
    return ", ".join([one_line(short_name(row["session"])), *marks])


def listing(ctx: Context, records: Sequence[Record], if_empty: str, footer: Sequence[str] = (), **data: Any) -> Reply:
    rows = [as_json(record) for record in records]
    lines = [
        "\t".join(
            (
                row["ref"],
                state_of(row),
                one_line(row["text"] + (f" ({row['path']})" if "path" in row else "")),
                owner_of(row),
            )
        )
        for row in rows
    ]
    advice = None if rows else link_advice(ctx.home, ctx.project)
    return Reply(
        {"records": rows, **data, **session_facts(ctx)},
        "\n".join(lines),
        notes=tuple(filter(None, (None if rows else if_empty, advice, *footer))),
        view="tables:records" if rows else "",
    )
