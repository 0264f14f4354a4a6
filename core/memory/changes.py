"""Every change to a record commits together with an event that says what changed."""

from typing import Any, cast

from core.errors import LimitError, UsageError
from core.memory.context import AGENT, Context
from core.privacy.admission import require_agent_may_record
from core.store import sessions, tombstones
from core.store.changes import note_change
from core.store.database import Store
from core.store.events import CHANGE, USER_MESSAGE, Event, Meta, make_private
from core.store.log import Appender
from core.store.records import (
    CANDIDATE,
    TODO,
    Author,
    Record,
    RecordKind,
    Status,
    insert_record,
    new_uid,
    next_number,
    update_record,
)
from core.text.escaping import one_line
from core.text.masking import mask
from core.text.phrases import command_line

MAX_TEXT_CHARS = 20_000


def clean_text(text: str) -> str:
    if len(text) > MAX_TEXT_CHARS:
        raise LimitError(
            f"The text has {len(text):,} characters, over the limit of {MAX_TEXT_CHARS:,}; "
            f"register the file with `ast`."
        )
    if not one_line(text):
        raise UsageError("The text is empty; write what should be remembered.")
    return mask(text.strip().replace("\r\n", "\n"))


def store_of(ctx: Context, record: Record) -> Store:
    return ctx.global_store if record.is_global else ctx.store


def draft_record(ctx: Context, kind: RecordKind, text: str, **fields: Any) -> Record:
    """A record of this session that is not stored yet."""
    now = ctx.now()
    plain = Record(
        kind=kind,
        number=0,
        session=ctx.session,
        text=text,
        status="pending" if kind in (TODO, CANDIDATE) else "active",
        private=ctx.isolated,
        author=cast(Author, ctx.actor),
        label=None,
        path=None,
        source_event=ctx.source_event,
        basis=None,
        replaces=None,
        replaced_by=None,
        bans=None,
        created=now,
        updated=now,
        uid=new_uid(),
    )
    return plain._replace(**fields)


def create(ctx: Context, kind: RecordKind, text: str, **fields: Any) -> Record:
    """`evidence`, if among the fields, is kept on the event that records it."""
    meta = fields.pop("evidence", None)
    record = draft_record(ctx, kind, text, **fields)
    store = store_of(ctx, record)
    with store.transaction():
        if ctx.actor == AGENT:
            require_agent_may_record(ctx)
        if redact := tombstones.text_redactor(store):
            record = record.redacted(redact)
        record = record._replace(number=next_number(store, kind))
        event = log_change(ctx, record, "recorded", meta)
        record = record._replace(source_event=record.source_event or event)
        insert_record(store, record)
        if record.private:
            _hide_line_that_made(ctx)
    return record


def _hide_line_that_made(ctx: Context) -> None:
    """Make the user's slash line private along with the record that it made, since it holds the same words."""
    line = ctx.events.get(ctx.source_event or 0)
    if line and line.kind == USER_MESSAGE and command_line(line.body):
        make_private(ctx.store, line.id)


def change(ctx: Context, record: Record, action: str, **fields: Any) -> Record:
    store = store_of(ctx, record)
    with store.transaction():
        record = update_record(store, record, updated=ctx.now(), **fields)
        log_change(ctx, record, action)
    return record


def close(ctx: Context, record: Record, status: Status) -> Record:
    return change(ctx, record, status, status=status)


def log_change(ctx: Context, record: Record, action: str, meta: Meta | None = None) -> int:
    """The event is as private as the record. It names no other record, which the viewer might not see."""
    store = store_of(ctx, record)
    body = f"{action.capitalize()} {record.name}: {record.text}" + (f" ({record.path})" if record.path else "")
    event = Event(ctx.session, f"change/{new_uid()}", ctx.now(), CHANGE, body, private=record.private, searchable=False)
    event.meta = meta or {}
    sessions.note_session(store, ctx.session, None)
    Appender(store).insert(event)
    note_change(store, event.id, record, action, ctx.actor)
    return event.id


def log_session_change(ctx: Context, body: str) -> None:
    Appender(ctx.store).append(Event(ctx.session, f"change/{new_uid()}", ctx.now(), CHANGE, body))
