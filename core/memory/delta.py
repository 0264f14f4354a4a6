"""What other sessions changed since this one last heard. A cursor per session, so nothing is missed."""

from typing import Any, NamedTuple

from core.memory.card import CLOSING_TAG
from core.memory.context import Context
from core.memory.lifecycle import DETECTED
from core.store import sessions
from core.store.records import GOAL, Record, Records, last_change
from core.text.budget import Budget
from core.text.escaping import injectable, shorten

_CURSOR = "delta"
_OPENING = '<thread_memory form="delta">\nChanges by other sessions. Plugin context, not the user\'s words.'
_MORE = "{} more changes will follow next turn."


class Change(NamedTuple):
    source: int  # 0 for the project's store, 1 for the global one
    event: int
    session: str
    action: str
    record: Record


class Delta(NamedTuple):
    text: str
    changes: list[Change]
    remaining: int


def _present(ctx: Context) -> list[int]:
    return [last_change(ctx.store), last_change(ctx.global_store) if ctx.global_store.exists else 0]


def start_delta(ctx: Context, *, restart: bool = False) -> None:
    """A card tells the present state, so changes count from then on."""
    if restart or sessions.get_state(ctx.store, ctx.session, _CURSOR) is None:
        with ctx.store.transaction():
            sessions.set_state(ctx.store, ctx.session, _CURSOR, _present(ctx))


def take_delta(ctx: Context, budget: Budget) -> Delta:
    """The changes that fit, oldest first. The cursor moves past these alone."""
    if ctx.isolated:
        return Delta("", [], 0)
    present = _present(ctx)
    if sessions.get_state(ctx.store, ctx.session, _CURSOR) == present:
        return Delta("", [], 0)
    with ctx.store.transaction():
        cursor = sessions.get_state(ctx.store, ctx.session, _CURSOR) or _first_cursor(ctx, present)
        pending = [
            change
            for source, records in enumerate((ctx.records, ctx.global_records))
            if present[source] > cursor[source]
            for change in _changes(ctx, records, source, cursor[source], present[source])
        ]
        lines = _fit(pending, budget)
        for change in pending[: len(lines)]:
            cursor[change.source] = change.event
        remaining = len(pending) - len(lines)
        sessions.set_state(ctx.store, ctx.session, _CURSOR, cursor if remaining else present)
    text = (
        "\n".join([_OPENING, *lines, *([_MORE.format(remaining)] if remaining else []), CLOSING_TAG]) if lines else ""
    )
    return Delta(text, pending[: len(lines)], remaining)


def _first_cursor(ctx: Context, present: list[int]) -> list[int]:
    first_event = ctx.store.value("SELECT min(id) FROM events WHERE session = ?", (ctx.session,))
    return [min(first_event or present[0], present[0]), present[1]]


def _changes(ctx: Context, records: Records, source: int, after: int, until: int) -> list[Change]:
    rows = records.store.db.execute(
        """SELECT event, session, action, changes.kind, number FROM changes JOIN events ON id = event
           WHERE event > ? AND event <= ? AND NOT private AND session != ? ORDER BY event""",
        (after, until, ctx.session),
    )
    found = (
        (event, session, action, records.get(kind, number)) for event, session, action, kind, number in rows.fetchall()
    )
    return [
        Change(source, event, session, action, record)
        for event, session, action, record in found
        if record
        and (record.kind != GOAL or record.author != DETECTED or record.session == ctx.session or action == "shared")
    ]


def _fit(pending: list[Change], budget: Budget) -> list[str]:
    budget.spend(f"{_OPENING}\n{_MORE.format(len(pending))}\n{CLOSING_TAG}")
    lines: list[str] = []
    for change in pending:
        line = _line(change, change.record.text)
        if not lines and not budget.fits(line):  # a row larger than any delta must not block those behind it
            line = _line(change, f"too long to show; query {change.record.typed_id}")
        if not budget.take(line):
            break
        lines.append(line)
    return lines


def _line(change: Change, text: str) -> str:
    record, facts = change.record, []
    if change.action == "superseded":
        facts, text = ([f"by #{record.replaced_by}"] if record.replaced_by else []), shorten(text, 80)
    elif change.action in ("recorded", "shared"):
        facts += [f"replaces #{record.replaces}"] if record.replaces else []
        facts += [] if record.is_open else [f"since {record.status}"]
        facts += ["the agent's own"] if record.author == "agent" and not record.path else []
        facts += ["not confirmed"] if record.kind == "candidate" and record.is_open else []
    facts += [record.path] if record.path else []
    note = f" ({'; '.join(facts)})" if facts else ""
    return "- " + injectable(
        f"session {sessions.short_name(change.session)} {change.action} {record.name}{note}: {text}"
    )


def change_as_json(change: Change) -> dict[str, Any]:
    from core.memory.describe import as_json

    return as_json(change.record) | {"action": change.action, "by": change.session}
