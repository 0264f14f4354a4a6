"""What recall told a session, and why. It is kept in the log, so that isolation, forgetting and export reach it."""

from typing import NamedTuple, cast

from core.memory.context import Context
from core.recall.block import Kind, Occasion, Recall
from core.store import statistics
from core.store.events import RAW, Event, Meta
from core.store.log import Appender
from core.store.records import new_uid

_TYPE = "recall"


class Sent(NamedTuple):
    occasion: Occasion
    ts: str
    sessions: list[str]
    why: str
    text: str
    kind: Kind


def note(ctx: Context, recall: Recall) -> None:
    """The caller holds the transaction."""
    meta: Meta = {"type": _TYPE, "occasion": recall.occasion, "sessions": recall.sessions, "why": recall.why}
    meta["kind"] = recall.kind
    if recall.kind != "work":
        meta["keys"] = recall.keys
    Appender(ctx.store).append(Event(ctx.session, f"{_TYPE}/{new_uid()}", ctx.now(), RAW, recall.text, meta=meta))


def to_session(ctx: Context, session: str, after: int = 0) -> list[Sent]:
    return [
        Sent(
            cast(Occasion, meta["occasion"]),
            event.ts,
            meta["sessions"],
            meta["why"],
            event.body,
            cast(Kind, meta.get("kind", "work")),
        )
        for event in statistics.own_notes(ctx.events.where(session=session, after=after), _TYPE)
        if (meta := event.meta).keys() >= {"occasion", "sessions", "why"}
    ]


class Telling(NamedTuple):
    session: str
    ts: str
    kind: str
    occasion: str
    keys: list[str]


def of_repeats(ctx: Context) -> list[Telling]:
    """Each time that standing words or traps were told, oldest first."""
    notes = statistics.notes_named(ctx.events, _TYPE)
    return [
        Telling(session, ts, meta["kind"], meta["occasion"], meta["keys"])
        for session, ts, meta in notes
        if meta.get("keys")
    ]
