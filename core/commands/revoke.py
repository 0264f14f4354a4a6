"""thread-rev: take a record out of force. It stays in the lineage."""

from contextlib import ExitStack

from core.commands.records import listing, receipt, said, visible_rows
from core.commands.reply import Reply
from core.errors import UsageError
from core.memory.context import Context
from core.memory.ids import SPELLING_OF, find_record, parse_kind, parse_references
from core.memory.lifecycle import revoke
from core.store.records import GOAL


def run(ctx: Context, kind: str = "", ids: str = "") -> Reply:
    if not kind:
        raise UsageError("Name a kind: ast, dec, fdb or gol, as in `thread-rev dec 3`.")
    kind = parse_kind(kind)
    if not ids.strip():
        rows = [row for row in visible_rows(ctx, kind) if row.is_open or kind != GOAL]
        footer = [f"To revoke: thread-rev {SPELLING_OF[kind]} ID"] if rows else []
        return listing(ctx, rows, "Nothing to revoke.", footer)
    ctx.require_user(f"/thread-rev {SPELLING_OF[kind]} {ids}")
    is_all = ids.strip().lower() == "all"
    references = [] if is_all else parse_references(ids)
    with ExitStack() as transactions:
        transactions.enter_context(ctx.store.transaction())
        if any(reference.kind == "global" for reference in references):
            transactions.enter_context(ctx.global_store.transaction())
        if is_all:
            named = [row for row in ctx.records.open(kind) if row.session == ctx.session]
        else:
            named = [find_record(ctx, reference, kind) for reference in references]
        closed = [revoke(ctx, row) for row in dict.fromkeys(named) if row.is_open]
    lines = [said(row.status.capitalize(), row) for row in closed]
    lines += [f"Skipped {row.name}: it is already {row.status}." for row in named if not row.is_open]
    nothing = f"This session has no active {kind} of its own; name the rows of other sessions by id."
    skipped = [row.typed_id for row in named if not row.is_open]
    return receipt(ctx, lines or [nothing], closed, ok=bool(closed), skipped=skipped)
