"""thread-cfm: the inbox of todos and candidates."""

from core.commands.records import listing, receipt, said
from core.commands.register import describe_registered
from core.commands.reply import Reply
from core.errors import UsageError
from core.live.drafts_note import drafts_note
from core.memory.conflicts import settle
from core.memory.context import Context
from core.memory.ids import Reference, find_record, parse_reference, parse_references
from core.memory.lifecycle import cancel, finish_todo, promote
from core.store.conflicts import conflicts
from core.store.records import CANDIDATE, DECISION, TODO, Record
from core.text.escaping import plural


def run(ctx: Context, action: str = "", target: str = "", text: str = "") -> Reply:
    action = action.lower()
    if not (action or target or text):
        return _inbox(ctx)
    if action not in ("do", "cnl"):
        raise UsageError(
            f"{action[:40]!r} is not an action; use `do t#N`, `do c#N [TEXT]`, `cnl t#N`, `cnl c#N` or `cnl all`."
        )
    if target.lower() == "all" and (action == "do" or text):
        raise UsageError("Only `cnl all` takes all, alone. Finish or confirm rows by id, as in `do t#1 c#2`.")
    if action == "cnl":
        ctx.require_user(f"/thread-cfm cnl {target} {text}".strip())
    with ctx.store.transaction():
        if action == "cnl" and target.lower() == "all" and not text:
            return _cancel_all(ctx)
        reference = parse_reference(target)
        if action == "do" and reference and reference.kind == CANDIDATE and not _is_only_ids(text):
            ctx.require_user(f"/thread-cfm do {target} {text}".strip())
            return describe_registered(ctx, promote(ctx, find_record(ctx, reference), text), "Confirmed as")
        if action == "do" and reference and reference.kind == DECISION:
            return _settle(ctx, find_record(ctx, reference), text)
        if action == "do" and text and not _is_only_ids(text):
            raise UsageError("Only a candidate takes corrected text, as in `do c#2 TEXT`.")
        return _apply(ctx, action, [_inbox_row(ctx, one) for one in parse_references(f"{target} {text}")])


def _is_only_ids(text: str) -> bool:
    references = [parse_reference(word) for word in text.replace(",", " ").split()]
    return bool(references) and all(one and one.kind in (TODO, CANDIDATE) for one in references)


def pending(ctx: Context) -> list[Record]:
    return ctx.records.open(TODO) + ctx.records.open(CANDIDATE)


def _inbox(ctx: Context) -> Reply:
    rows = pending(ctx)
    drafts, note = drafts_note(ctx)
    footer = ["To finish or confirm: thread-cfm do ID. To drop: thread-cfm cnl ID"] if rows else []
    rivals = conflicts(ctx.store)
    for group in rivals:
        names = " and ".join(row.typed_id for row in reversed(group))
        footer.append(f"Conflict: {names} replace one decision. To keep one: thread-cfm do dec-N")
    rows = [*(row for group in rivals for row in group), *rows]
    ids = [[row.typed_id for row in group] for group in rivals]
    return listing(ctx, rows, "No todos or candidates wait.", [*footer, *note], drafts=drafts, conflicts=ids)


def _settle(ctx: Context, kept: Record, text: str) -> Reply:
    ctx.require_user(f"/thread-cfm do {kept.typed_id} {text}".strip())
    if _is_only_ids(text) or parse_reference(text):
        raise UsageError(f"Name only the decision to keep, as in `do {kept.typed_id}`.")
    settled = settle(ctx, kept, text)
    return receipt(ctx, [said("Settled the conflict with", settled)], [settled])


def _inbox_row(ctx: Context, reference: Reference) -> Record:
    if reference.kind not in (TODO, CANDIDATE):
        raise UsageError(f"Write t#{reference.number} for a todo or c#{reference.number} for a candidate.")
    return find_record(ctx, reference)


def _apply(ctx: Context, action: str, rows: list[Record]) -> Reply:
    if not rows:
        raise UsageError(f"Name what to act on, as in `{action} t#1` or `{action} c#2`.")
    changed = []
    for row in rows:
        if action == "cnl":
            changed.append(cancel(ctx, row))
        elif row.kind == TODO:
            changed += finish_todo(ctx, row)
        else:
            ctx.require_user(f"/thread-cfm do {row.short_id}")
            changed.append(promote(ctx, row).record)
    verbs = {"done": "Finished", "active": "Confirmed as"}
    return receipt(ctx, [said(verbs.get(row.status, row.status.capitalize()), row) for row in changed], changed)


def _cancel_all(ctx: Context) -> Reply:
    closed = [cancel(ctx, row) for row in pending(ctx)]
    todos = sum(row.kind == TODO for row in closed)
    line = f"Dropped {plural(todos, 'todo')} and ignored {plural(len(closed) - todos, 'candidate')}."
    return receipt(ctx, [line], closed, todos=todos, candidates=len(closed) - todos)
