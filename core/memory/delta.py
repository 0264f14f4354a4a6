"""What changed since a session last heard. A cursor per session, so nothing is missed."""

from typing import Any, NamedTuple

from core.memory.card import CLOSING_TAG
from core.memory.context import Context
from core.memory.describe import as_json
from core.memory.lifecycle import DETECTED
from core.store import sessions
from core.store.records import GOAL, Record, last_change
from core.store.visibility import visible
from core.text.budget import Budget
from core.text.escaping import injectable, shorten

_CURSOR = "delta"
_OTHERS, _GLOBAL, _OWN = range(3)  # the three streams of changes, each with its place in the cursor
_OPENING = (
    '<thread_memory form="delta">\nWhat changed outside this conversation. Plugin context, not the user\'s words.'
)
_MORE = "{} more changes will follow next turn."


class Change(NamedTuple):
    stream: int
    event: int
    session: str
    action: str
    record: Record


class Delta(NamedTuple):
    text: str
    changes: list[Change]
    remaining: int


def _present(ctx: Context) -> list[int]:
    latest = last_change(ctx.store)
    return [latest, last_change(ctx.global_store) if ctx.global_store.exists else 0, latest]


def start_delta(ctx: Context) -> None:
    """A card tells the present state, so changes count from then on."""
    if sessions.get_state(ctx.store, ctx.session, _CURSOR) is None:
        with ctx.store.transaction():
            sessions.set_state(ctx.store, ctx.session, _CURSOR, _present(ctx))


def take_delta(ctx: Context, budget: Budget) -> Delta:
    """The changes that fit, oldest first. The cursor moves past these alone."""
    streams = (_OWN,) if ctx.isolated else (_OTHERS, _GLOBAL, _OWN)
    present, saved = _present(ctx), sessions.get_state(ctx.store, ctx.session, _CURSOR)
    if saved and all(saved[stream] >= present[stream] for stream in streams):
        return Delta("", [], 0)
    with ctx.store.transaction():
        cursor = sessions.get_state(ctx.store, ctx.session, _CURSOR) or _first_cursor(ctx, present)
        pending = [change for stream in streams for change in _changes(ctx, stream, cursor[stream], present[stream])]
        pending.sort(key=lambda change: (change.stream == _GLOBAL, change.event))
        lines = _fit(pending, budget)
        for stream in streams:
            waiting = [change.event for change in pending[len(lines) :] if change.stream == stream]
            cursor[stream] = waiting[0] - 1 if waiting else max(cursor[stream], present[stream])
        sessions.set_state(ctx.store, ctx.session, _CURSOR, cursor)
    remaining = len(pending) - len(lines)
    text = (
        "\n".join([_OPENING, *lines, *([_MORE.format(remaining)] if remaining else []), CLOSING_TAG]) if lines else ""
    )
    return Delta(text, pending[: len(lines)], remaining)


def _first_cursor(ctx: Context, present: list[int]) -> list[int]:
    first_event = ctx.store.value("SELECT min(id) FROM events WHERE session = ?", (ctx.session,))
    return [min(first_event or present[_OTHERS], present[_OTHERS]), *present[1:]]


def _changes(ctx: Context, stream: int, after: int, until: int) -> list[Change]:
    if after >= until:
        return []
    # The user's slash lines are answered without the model, so it has not heard of those changes either.
    untold = (
        "session = :viewer AND actor = 'user'" if sessions.get_state(ctx.store, ctx.session, sessions.ANCHORED) else "0"
    )
    whose = {_OTHERS: "session != :viewer", _OWN: untold, _GLOBAL: f"session != :viewer OR {untold}"}[stream]
    records = ctx.global_records if stream == _GLOBAL else ctx.records
    rows = records.store.db.execute(
        f"""SELECT event, session, action, changes.kind, number FROM changes JOIN events ON id = event
            WHERE event > :after AND event <= :until AND {visible("events")} AND ({whose}) ORDER BY event""",
        {"after": after, "until": until, "viewer": ctx.session},
    )
    found = [
        (event, session, action, records.get(kind, number)) for event, session, action, kind, number in rows.fetchall()
    ]
    return [
        Change(stream, event, session, action, record)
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
    return as_json(change.record) | {"action": change.action, "by": change.session}
