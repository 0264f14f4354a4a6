"""Whether a session is isolated. It has one state, whichever projects and machines hold it, and no clock decides it.

Each switch into isolation opens a span, and a switch out ends the spans that it can see. Two copies therefore merge
by union, and a span that one side never saw stays open.
"""

from typing import NamedTuple

from core import clock
from core.store import homes
from core.store.database import UNREADABLE, Store


class Span(NamedTuple):
    since: str  # its name within the session
    until: str | None  # None while it is open
    is_written: bool  # it was only read in a transcript, so a later line of a transcript may end it


# Stands for whatever a damaged store knew: the session is private until the user says otherwise.
_IN_DOUBT = Span("0001-01-01T00:00:00.000Z", None, False)


def _stored_spans(store: Store, session: str) -> list[Span]:
    rows = store.db.execute("SELECT since, until, from_message FROM isolation WHERE session = ?", (session,))
    return [Span(since, until, bool(is_written)) for since, until, is_written in rows]


def _merged(one: Span, other: Span) -> Span:
    return Span(one.since, max(one.until or "", other.until or "") or None, one.is_written and other.is_written)


def spans(store: Store, session: str | None) -> list[Span]:
    """All that any project knows of. Empty for a session that was never isolated."""
    if session is None:
        return []
    found = _stored_spans(store, session)
    for other in homes.other_holders(store, session):
        try:
            found += _stored_spans(other, session)
        except UNREADABLE:
            found.append(_IN_DOUBT)
    by_name: dict[str, Span] = {}
    for span in found:
        by_name[span.since] = _merged(span, by_name.get(span.since, span))
    return [by_name[name] for name in sorted(by_name)]


def has_open(known: list[Span]) -> bool:
    return any(span.until is None for span in known)


def era_of(known: list[Span]) -> int:
    """How many switches there have been, in and out."""
    return sum(1 if span.until is None else 2 for span in known)


def is_isolated(store: Store, session: str | None) -> bool:
    return has_open(spans(store, session))


def is_any_isolated(store: Store) -> bool:
    rows = store.db.execute("SELECT DISTINCT session FROM isolation WHERE until IS NULL").fetchall()
    return any(is_isolated(store, session) for (session,) in rows)


def was_any_isolated(store: Store, sessions: set[str]) -> bool:
    return any(session in sessions for (session,) in store.db.execute("SELECT session FROM isolation").fetchall())


def merge_span(store: Store, session: str, span: Span) -> None:
    homes.note_holder(store, session)
    homes.note_holder(store, homes.ANY_ISOLATED)
    for mine in _stored_spans(store, session):
        if mine.since == span.since:
            span = _merged(mine, span)
    store.db.execute("INSERT OR REPLACE INTO isolation VALUES (?, ?, ?, ?)", (session, *span))


def isolate(store: Store, session: str, now: str, *, is_written: bool = False) -> None:
    known = spans(store, session)
    if not has_open(known):
        while any(span.since == now for span in known):
            now = clock.shifted(now, 0.001)
        merge_span(store, session, Span(now, None, is_written))
    elif not is_written:
        for span in known:
            if span.until is None:
                merge_span(store, session, span._replace(is_written=False))


def unisolate(store: Store, session: str, now: str, *, is_written: bool = False) -> None:
    """A line in a transcript may be an old one, so it never undoes a command that was carried out."""
    for span in spans(store, session):
        if span.until is None and (span.is_written or not is_written):
            merge_span(store, session, span._replace(until=now))
