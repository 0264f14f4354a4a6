"""The changes to records that a session has not been told of. Each session has a cursor, so none is missed."""

from collections.abc import Iterator
from typing import NamedTuple

from core.memory.context import DETECTED, USER, Context
from core.memory.contract import CLOSING_TAG
from core.memory.describe import as_json, as_sent
from core.store import sessions
from core.store.changes import changes_in, last_change
from core.store.queries import Events
from core.store.records import CANDIDATE, GOAL, Record
from core.text.budget import Budget
from core.text.escaping import injectable, shorten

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
    """Move the cursor to the present, since the card just sent includes every earlier change."""
    if not ctx.state.delta_cursor:
        with ctx.store.transaction():
            ctx.state.delta_cursor = _present(ctx)


def take_delta(ctx: Context, budget: Budget) -> Delta:
    """The changes that fit, oldest first. The cursor moves past these alone."""
    streams = (_OWN,) if ctx.isolated else (_OTHERS, _GLOBAL, _OWN)
    present, saved = _present(ctx), ctx.state.delta_cursor
    if saved and all(saved[stream] >= present[stream] for stream in streams):
        return Delta("", [], 0)
    with ctx.store.transaction():
        cursor = ctx.state.delta_cursor or _first_cursor(ctx, present)
        pending = [change for stream in streams for change in _changes(ctx, stream, cursor[stream], present[stream])]
        pending.sort(key=lambda change: (change.stream == _GLOBAL, change.event))
        lines = _fit(pending, budget)
        for stream in streams:
            waiting = [change.event for change in pending[len(lines) :] if change.stream == stream]
            cursor[stream] = waiting[0] - 1 if waiting else max(cursor[stream], present[stream])
        ctx.state.delta_cursor = cursor
    remaining = len(pending) - len(lines)
    more = [_MORE.format(remaining)] if remaining else []
    text = "\n".join([_OPENING, *lines, *more, CLOSING_TAG]) if lines else ""
    return Delta(text, pending[: len(lines)], remaining)


def _first_cursor(ctx: Context, present: list[int]) -> list[int]:
    first_event = ctx.events.where(session=ctx.session).first_id()
    return [min(first_event or present[_OTHERS], present[_OTHERS]), *present[1:]]


def _changes(ctx: Context, stream: int, after: int, until: int) -> list[Change]:
    if after >= until:
        return []
    records = ctx.global_records if stream == _GLOBAL else ctx.records
    found = []
    for made in changes_in(Events(records.store, ctx.session).where(after=after, before=until + 1)):
        if made.session == ctx.session:
            # The user's slash lines are answered without the model, so it has not heard of those changes either.
            is_news = stream != _OTHERS and made.actor == USER and ctx.state.has_card
        else:
            is_news = stream != _OWN
        if is_news and (record := records.get(made.kind, made.number)):
            is_their_guess = record.kind == GOAL and record.author == DETECTED and record.session != ctx.session
            # Mined candidates come by the dozen, and are for the user to review.
            is_offer = record.kind == CANDIDATE and record.author == "distilled"
            if made.action == "shared" or not (is_their_guess or is_offer):
                found.append(Change(stream, made.event, made.session, made.action, record))
    return found


def _fit(pending: list[Change], budget: Budget) -> list[str]:
    budget.spend(f"{_OPENING}\n{_MORE.format(len(pending))}\n{CLOSING_TAG}")
    lines: list[str] = []
    for change in pending:
        line = _line(change, as_sent(change.record))
        if not lines and not budget.fits(line):  # a row larger than any delta must not block those behind it
            line = _line(change, f"too long to show; query {change.record.typed_id}")
        if not budget.take(line):
            break
        lines.append(line)
    return lines


def _line(change: Change, text: str) -> str:
    if change.action == "superseded":
        text = shorten(text, 80)
    facts = "; ".join(_facts(change))
    subject = f"{change.record.name} ({facts})" if facts else change.record.name
    return "- " + injectable(f"session {sessions.short_name(change.session)} {change.action} {subject}: {text}")


def _facts(change: Change) -> Iterator[str]:
    record = change.record
    if change.action == "superseded" and record.replaced_by:
        yield f"by #{record.replaced_by}"
    if change.action in ("recorded", "shared"):
        if record.replaces:
            yield f"replaces #{record.replaces}"
        if not record.is_open:
            yield f"since {record.status}"
        if record.author == "agent" and not record.path:
            yield "the agent's own"
        if record.author == "teammate":
            yield "from a teammate"
        if record.kind == "candidate" and record.is_open:
            yield "not confirmed"
    if record.path:
        yield record.path


def change_as_json(change: Change) -> dict[str, object]:
    return {**as_json(change.record), "action": change.action, "by": change.session}
