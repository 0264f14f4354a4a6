"""Receipts and listings that the six commands share."""

from collections.abc import Mapping, Sequence
from typing import TypedDict, Unpack

from core.commands.pointers import elsewhere
from core.commands.reply import PROSE, Reply
from core.commands.views import RecordTable
from core.memory.context import Context
from core.memory.describe import RecordJson, as_json
from core.memory.ids import SPELLING_OF
from core.store.records import CANDIDATE, FEEDBACK, UNREVOKED, Record, RecordKind
from core.store.sessions import short_name
from core.text.escaping import one_line


class SessionFacts(TypedDict):
    session: str
    session_isolated: bool
    project: str


class Outcome(TypedDict, total=False):
    """What a receipt or a listing says besides its records."""

    created: bool
    truncated: bool
    isolated: bool
    skipped: list[str]
    todos: int
    candidates: int
    drafts: int
    conflicts: list[list[str]]


def session_label(ctx: Context) -> str:
    return f"session {one_line(ctx.session)}" + (", isolated" if ctx.isolated else "")


def session_facts(ctx: Context) -> SessionFacts:
    return SessionFacts(session=ctx.session, session_isolated=ctx.isolated, project=ctx.project.root)


def receipt(
    ctx: Context, lines: Sequence[str], records: Sequence[Record], *, ok: bool = True, **outcome: Unpack[Outcome]
) -> Reply:
    """Every receipt names the session, and says when it is isolated. A single record's fields are also at the top."""
    text = "\n".join([f"{lines[0]}  [{session_label(ctx)}]", *lines[1:]])
    rows = [as_json(record) for record in records]
    single: Mapping[str, object] = rows[0] if len(rows) == 1 else dict[str, object]()
    data = {**single, **outcome, **session_facts(ctx), "records": rows}
    return Reply(data, text, ok, view=PROSE)


def said(verb: str, record: Record) -> str:
    return f"{verb} {record.name}: {one_line(record.text)}" + (f" ({one_line(record.path)})" if record.path else "")


def visible_rows(ctx: Context, kind: RecordKind) -> list[Record]:
    """Everything of one kind that is not revoked, newest first."""
    stores = (ctx.records, ctx.global_records) if kind == FEEDBACK else (ctx.records,)
    return [row for records in stores for row in records.where(kinds=[kind], statuses=UNREVOKED)]


def state_of(row: RecordJson) -> str:
    state = row["label"] if "label" in row and row["kind"] != CANDIDATE else row["status"]
    return f"{state} by #{row['superseded_by']}" if "superseded_by" in row else state


def owner_of(row: RecordJson) -> str:
    marks = [] if row["author"] == "teammate" else [one_line(short_name(row["session"]))]
    if row["author"] != "user":
        marks.append(row["author"])
    if row["isolated"]:
        marks.append("isolated")
    if row["global"]:
        marks.append("global")
    return ", ".join(marks)


def _line(row: RecordJson, names_kind: bool) -> str:
    name = f"{SPELLING_OF[row['kind']]} {row['ref']}" if names_kind else row["ref"]
    text = f"{row['text']} ({row['path']})" if "path" in row else row["text"]
    return "\t".join((name, state_of(row), one_line(text), owner_of(row)))


def listing(
    ctx: Context,
    records: Sequence[Record],
    if_empty: str,
    footer: Sequence[str] = (),
    *,
    names_kinds: bool = False,
    **outcome: Unpack[Outcome],
) -> Reply:
    rows = [as_json(record) for record in records]
    data = {"records": rows, **outcome, **session_facts(ctx)}
    if not rows:
        return Reply(data, "", notes=(if_empty, *elsewhere(ctx), *footer))
    for row in rows:
        if any(row["id"] in rivals for rivals in outcome.get("conflicts", ())):
            row["ref"], row["label"] = row["id"], "conflict"
    text = "\n".join(_line(row, names_kinds) for row in rows)
    return Reply(data, text, notes=tuple(footer), view=RecordTable(rows))
