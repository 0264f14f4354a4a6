"""thread-iso, thread-uniso and thread-pub: keeping a session's work to itself, and sharing rows from it."""

import re

from core.commands.catch_up import catch_up
from core.commands.records import listing, receipt, said
from core.commands.reply import Reply
from core.errors import NotFoundError, UsageError
from core.live.capture import read_transcripts_of
from core.memory.changes import log_session_change
from core.memory.context import USER, Context
from core.memory.ids import SPELLING_OF, find_record, parse_kind, parse_references
from core.memory.lifecycle import publish as publish_record
from core.memory.session_names import contexts_holding, find_session
from core.store import isolation
from core.store.homes import TERMINAL
from core.store.records import UNREVOKED, Record

_READING_SECONDS = 2.0
_SHORTENED_UUID = r"(?i)(?!\d+$)[\da-f]{8}(?:-[\da-f]{4})?"  # isolating that name would isolate an empty namesake


def isolate(ctx: Context) -> Reply:
    lines = ["Isolation is on: what this session says and records stays in it."]
    if ctx.session != TERMINAL and not ctx.source_event and find_session(ctx, ctx.session) is None:
        if ctx.actor == USER and re.fullmatch(_SHORTENED_UUID, ctx.session.strip()):
            raise NotFoundError(
                f"Nothing was isolated: no session is known as {ctx.session!r}. Give an id from `thread ls`, "
                f"or the whole id of a session that has not started."
            )
        lines.append("No session with this id is known yet; `thread ls` lists those that are.")
    with ctx.store.transaction():
        was_isolated = isolation.is_isolated(ctx.store, ctx.session)
        isolation.isolate(ctx.store, ctx.session, ctx.now())
        if not was_isolated:
            log_session_change(ctx, "Isolated the session")
    return receipt(ctx.but(isolated_then=None), lines, [], isolated=True)


def unisolate(ctx: Context) -> Reply:
    ctx.require_user("/thread-uniso")
    for inside in contexts_holding(ctx, ctx.session):
        if inside is not ctx:  # what waits in its spool was said in isolation
            catch_up(inside)
    with ctx.store.transaction():
        if isolation.is_isolated(ctx.store, ctx.session):
            isolation.unisolate(ctx.store, ctx.session, ctx.now())
            log_session_change(ctx, "Ended the session's isolation")
    read_transcripts_of(ctx, ctx.session, seconds=_READING_SECONDS)  # sharing starts where they end now
    lines = ["Isolation is off: new rows are shared."]
    if _private_rows(ctx, ""):
        lines.append("Rows from the isolated time stay private; thread-pub lists and shares them.")
    return receipt(ctx.but(isolated_then=None), lines, [], isolated=False)


def publish(ctx: Context, kind: str = "", ids: str = "") -> Reply:
    kind, ids = kind and parse_kind(kind), ids.strip().lower()
    if not ids:
        rows = _private_rows(ctx, kind)
        footer = ["To share: thread-pub KIND ID"] if rows else []
        return listing(ctx, rows, "This session has no isolated rows.", footer, names_kinds=True)
    if not kind:
        raise UsageError("Name a kind before the ids, as in `thread-pub dec 3`.")
    ctx.require_user(f"/thread-pub {SPELLING_OF[kind]} {ids}")
    with ctx.store.transaction():
        if ids == "all":
            named = _private_rows(ctx, kind)
        elif ids == "last":
            named = [row for row in _private_rows(ctx, kind) if row.is_open][:1]
        else:
            named = [find_record(ctx, reference, kind) for reference in parse_references(ids)]
        if not named:
            raise NotFoundError(f"This session has no isolated {kind} to share; `thread-pub` lists its isolated rows.")
        sharable = sorted({row for row in named if row.private and row.status != "revoked"}, key=lambda row: row.number)
        changed = [row for record in sharable for row in publish_record(ctx, record)]
    shared = {row.uid for row in sharable}
    lines = [said("Shared" if row.uid in shared or row.is_open else "Superseded", row) for row in changed]
    lines += [
        f"Skipped {row.name}: it is {'revoked' if row.private else 'shared already'}."
        for row in named
        if row not in sharable
    ]
    return receipt(ctx, lines, changed, ok=bool(changed))


def _private_rows(ctx: Context, kind: str) -> list[Record]:
    rows = ctx.records.where(private=True, statuses=UNREVOKED)
    return [row for row in rows if row.kind in ([kind] if kind else SPELLING_OF)]
