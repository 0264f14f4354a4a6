"""The evidence for a candidate: the messages in which the user said it."""

from collections.abc import Sequence
from typing import Final

from core.learning import citations
from core.memory.changes import change
from core.memory.context import Context
from core.store.changes import first_change
from core.store.events import CHANGE, Event
from core.store.records import CANDIDATE, Record
from core.text.escaping import plural

DISTILLED: Final = "distilled"
_MOST_CITATIONS = 50


def evidence(cited: Sequence[citations.Citation]) -> dict[str, object]:
    """For the event that records a candidate. It holds no words, so what is forgotten or hidden later drops out."""
    return {"said": [["", *citation[1:]] for citation in cited[:_MOST_CITATIONS]]}


def said(ctx: Context, candidate: Record) -> list[Event]:
    """The events behind a candidate that the viewer may see."""
    recorded = ctx.events.get(first_change(ctx.store, candidate))
    cited = citations.valid((recorded.meta or {}).get("said")) if recorded else []
    events = [citations.resolve(ctx, citation) for citation in cited] or [ctx.events.get(candidate.source_event or 0)]
    return list({event.id: event for event in events if event and event.kind != CHANGE}.values())


def how_often(times: int, sessions: int) -> str:
    return "once" if times == 1 else f"{times} times in {plural(sessions, 'session')}"


def renew_expired(ctx: Context) -> list[Record]:
    """History is read once, so what it taught and nobody looked at must not be lost."""
    expired = ctx.records.where(kinds=[CANDIDATE], statuses=["expired"], private=False)
    return [change(ctx, old, "renewed", created=ctx.now()) for old in expired if old.author == DISTILLED]
