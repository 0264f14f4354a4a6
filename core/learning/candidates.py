"""The evidence for a candidate: the messages in which the user said it."""

from typing import Final

from core.memory.changes import change
from core.memory.context import Context
from core.memory.evidence import evidence_of
from core.store.events import CHANGE, Event
from core.store.records import CANDIDATE, Record
from core.text.escaping import plural

DISTILLED: Final = "distilled"


def said(ctx: Context, candidate: Record) -> list[Event]:
    """The events behind a candidate that the viewer may see."""
    if cited := evidence_of(ctx, candidate):
        return cited
    source = ctx.events.get(candidate.source_event or 0)
    return [source] if source and source.kind != CHANGE else []


def how_often(times: int, sessions: int) -> str:
    return "once" if times == 1 else f"{times} times in {plural(sessions, 'session')}"


def renew_expired(ctx: Context) -> list[Record]:
    """History is read once, so what it taught and nobody looked at must not be lost."""
    expired = ctx.records.where(kinds=[CANDIDATE], statuses=["expired"], private=False)
    return [change(ctx, old, "renewed", created=ctx.now()) for old in expired if old.author == DISTILLED]
