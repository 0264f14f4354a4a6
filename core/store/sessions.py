"""Sessions: their harness, their isolation, and the cursors that each one keeps."""

from typing import NamedTuple

from core import clock
from core.store import privacy
from core.store.database import Store
from core.store.visibility import visible

TERMINAL = "terminal"
_LIVE_FOR_SECONDS = 12 * 3600


class Span(NamedTuple):
    """A time during which a session was isolated."""

    since: str
    until: str | None
    from_message: bool  # `since` is on the transcript's own clock


class SessionSummary(NamedTuple):
    id: str
    harness: str | None
    first: str
    last: str
    events: int


def short_name(session: str) -> str:
    name = session.removeprefix("session-")
    # Some ids start with the time, so sessions of one minute differ only after the first dash.
    return session if len(session) <= 20 else name[: 13 if name[14:15] == "7" else 8]


def note_session(store: Store, session: str, harness: str | None, parent: str | None = None) -> None:
    store.db.execute(
        """INSERT INTO sessions (id, harness, parent) VALUES (?, ?, ?) ON CONFLICT (id) DO UPDATE
           SET harness = coalesce(harness, excluded.harness), parent = coalesce(parent, excluded.parent)""",
        (session, harness, parent),
    )


def root_of(store: Store, session: str) -> str:
    """The session that a subagent's id stands for."""
    return store.value("SELECT parent FROM sessions WHERE id = ?", (session,)) or session


def spans(store: Store, session: str | None) -> list[Span]:
    sql = "SELECT since, until, from_message FROM isolation WHERE session = ? ORDER BY since"
    return [Span(*row) for row in store.db.execute(sql, (session,))]


def is_isolated(store: Store, session: str | None) -> bool:
    return any(span.until is None for span in spans(store, session))


def isolate(store: Store, session: str, ts: str, *, from_message: bool = False) -> None:
    if not is_isolated(store, session):
        privacy.mark(store, session)
        store.db.execute("INSERT OR REPLACE INTO isolation VALUES (?, ?, NULL, ?)", (session, ts, from_message))


def unisolate(store: Store, session: str, ts: str, *, from_message: bool = False) -> None:
    if is_isolated(store, session):
        privacy.mark(store, session)
    # A line in an old transcript does not undo a switch that the user made later.
    store.db.execute(
        "UPDATE isolation SET until = :ts WHERE session = :session AND until IS NULL "
        "AND (since <= :ts OR :direct OR from_message)",
        {"session": session, "ts": ts, "direct": not from_message},
    )


def is_any_isolated(store: Store) -> bool:
    return store.value("SELECT 1 FROM isolation WHERE until IS NULL") is not None


def live_sessions(store: Store, now: str) -> list[str]:
    """Harness sessions that were heard from lately and have not ended, the latest first."""
    sql = "SELECT id FROM sessions WHERE heard_at >= ? AND has_ended IS NOT 1 ORDER BY heard_at DESC"
    return [session for (session,) in store.db.execute(sql, (clock.shifted(now, -_LIVE_FOR_SECONDS),))]


def summaries(store: Store, viewer: str | None, session: str | None = None) -> list[SessionSummary]:
    """Sessions with something that the viewer may see, the latest first."""
    rows = store.db.execute(
        f"""SELECT session, (SELECT harness FROM sessions WHERE id = session), min(ts), max(ts), count(*) FROM events
            WHERE kind NOT IN ('raw', 'fact') AND {visible("events")} {"AND session = :session" if session else ""}
            GROUP BY session ORDER BY max(ts) DESC""",
        {"viewer": viewer, "session": session},
    )
    return [SessionSummary(*row) for row in rows]


def matching(store: Store, viewer: str | None, name: str) -> list[str]:
    """The visible session with this id, else those whose id starts with it."""
    rows = store.db.execute(
        f"""SELECT id FROM sessions WHERE (id = :name OR instr(id, :name) = 1 OR instr(id, 'session-' || :name) = 1)
            AND EXISTS (SELECT 1 FROM events WHERE session = sessions.id AND {visible("events")})""",
        {"viewer": viewer, "name": name},
    )
    found = [session for (session,) in rows]
    return [name] if name in found else found if len(name) >= 4 else []
