"""Closing and publishing records, and the inbox of todos and candidates."""

from core.errors import ThreadError
from core.memory.changes import change, close, create
from core.memory.context import DETECTED, Context
from core.memory.ids import parse_reference
from core.memory.register import Registered, register_decision, register_feedback
from core.store.records import CANDIDATE, DECISION, FEEDBACK, GOAL, TODO, Record, Records, Status


def revoke(ctx: Context, record: Record) -> Record:
    return close_goal(ctx, record, "abandoned") if record.kind == GOAL else close(ctx, record, "revoked")


def close_goal(ctx: Context, goal: Record, status: Status) -> Record:
    with ctx.store.transaction():
        for todo in _todos_of(ctx, goal):
            if todo.is_open:
                close(ctx, todo, "done" if status == "completed" else "dropped")
        return close(ctx, goal, status)


def _todos_of(ctx: Context, goal: Record) -> list[Record]:
    return ctx.records.where(kinds=[TODO], basis=goal.typed_id)


def basis_of(ctx: Context, record: Record) -> Record | None:
    reference = parse_reference(record.basis or "")
    return ctx.records.get(reference.kind, reference.number) if reference else None


def leave_todos(ctx: Context, *, registered_only: bool = False) -> list[Record]:
    """One todo for each of the session's active goals that never had one."""
    with ctx.store.transaction():
        return [
            create(ctx, TODO, goal.text, basis=goal.typed_id, private=goal.private, author=goal.author)
            for goal in reversed(ctx.records.open(GOAL))
            if goal.session == ctx.session
            and not (registered_only and goal.author == DETECTED)
            and not _todos_of(ctx, goal)
        ]


def require_pending(record: Record) -> None:
    if not record.is_open:
        raise ThreadError(f"{record.name.capitalize()} is already {record.status}; `thread-cfm` lists what is pending.")


def finish_todo(ctx: Context, todo: Record) -> list[Record]:
    """The todo, and its goal if that completed with it."""
    require_pending(todo)
    closed = [close(ctx, todo, "done")]
    if (goal := basis_of(ctx, todo)) and goal.is_open:
        closed.append(close_goal(ctx, goal, "completed"))
    return closed


def cancel(ctx: Context, record: Record) -> Record:
    require_pending(record)
    return close(ctx, record, "ignored" if record.kind == CANDIDATE else "dropped")


def promote(ctx: Context, candidate: Record, text: str = "") -> Registered:
    require_pending(candidate)
    private = candidate.private or ctx.isolated
    inherited = {"basis": candidate.typed_id, "private": private, "source_event": candidate.source_event}
    inherited["session"] = ctx.session if private else candidate.session
    if candidate.label == FEEDBACK:
        made = register_feedback(ctx.but(isolated_then=private), text or candidate.text, is_global=False, **inherited)
        if (old := basis_of(ctx, candidate)) and old.is_open and old.private == private and old != made.record:
            made = made._replace(replaced=close(ctx, old, "revoked"))
    else:
        old = basis_of(ctx, candidate)
        holding = ctx.records.current(old) if old else None
        made = register_decision(ctx, text or candidate.text, holding.number if holding else None, **inherited)
    close(ctx, candidate, "confirmed")
    return made


def publish(ctx: Context, record: Record) -> list[Record]:
    """Share a private row. Returns it with the rows that changed along with it."""
    old = _shared_predecessor(ctx, record) if record.kind == DECISION else None
    holding = _holding_for_others(ctx, old) if old else None
    if old and holding and holding.number != old.number and record.is_open:
        raise ThreadError(
            f"Decision {old.short_id} has meanwhile been superseded by {holding.short_id}, so {record.short_id} would "
            f"contradict it. Record yours again with --supersedes {holding.number}, or revoke one of the two."
        )
    changed = [change(ctx, record, "shared", private=False)]
    if record.kind == GOAL:
        changed += [change(ctx, todo, "shared", private=False) for todo in _todos_of(ctx, record) if todo.private]
    if old and holding and holding.number == old.number:
        changed.append(change(ctx, old, "superseded", status="superseded", replaced_by=record.number))
    return changed


def _holding_for_others(ctx: Context, decision: Record) -> Record | None:
    for_others = Records(ctx.store, None)
    shared = for_others.get(DECISION, decision.number)
    return for_others.current(shared) if shared else None


def _shared_predecessor(ctx: Context, decision: Record) -> Record | None:
    earlier: Record | None = decision
    while earlier and earlier.private:
        earlier = ctx.records.get(DECISION, earlier.replaces) if earlier.replaces else None
    return earlier
