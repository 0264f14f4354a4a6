"""How entries, drafts, signals and rules point back to events."""

import json
from collections.abc import Iterable
from typing import Any

from core.memory.context import Context
from core.store.events import Event

# The project's root, the session, the event's origin and its id. Session and origin survive an export.
Citation = list[Any]
_MOST_CITATIONS = 8


def cite(root: str, event: Event) -> Citation:
    return [root, event.session, event.origin, event.id]


def valid(found: Any) -> list[Citation]:
    if not isinstance(found, list):
        return []
    return [one for one in found if isinstance(one, list) and list(map(type, one)) == [str, str, str, int]]


def as_text(citations: Iterable[Citation]) -> str:
    distinct = list({(one[1], one[2]): one for one in citations}.values())[:_MOST_CITATIONS]
    return json.dumps(distinct, ensure_ascii=False) if distinct else ""


def from_text(text: str) -> list[Citation]:
    try:
        return valid(json.loads(text or "[]"))
    except (ValueError, RecursionError):
        return []


def names(citation: Citation, event: Event) -> bool:
    """Whether the citation points to this event.

    A message that a hook stored first gets a new origin when the transcript's copy arrives, so that one goes by id.
    """
    _, session, origin, number = citation
    return bool(session == event.session and (origin == event.origin or (origin[:5] == "live/" and number == event.id)))


def resolve(ctx: Context, citation: Citation) -> Event | None:
    """The cited event, if this project holds it and the viewer may see it."""
    _, session, origin, number = citation
    found = (ctx.events.named(session, origin), ctx.events.get(number % 2**63))
    return next((event for event in found if event and names(citation, event)), None)
