"""Sessions: their harness, their parent, and their ids as people read and type them."""

from core import clock
from core.store import homes
from core.store.database import Store
from core.store.homes import TERMINAL as TERMINAL
from core.store.visibility import visible

_LONGEST_IN_FULL, _SHORTEST_BEGINNING = 20, 4
_LIVE_FOR_SECONDS = 12 * 3600


def short_name(session: str) -> str:
    if len(session) <= _LONGEST_IN_FULL:
        return session
    name = session.removeprefix("session-")
    prefix = name.partition("_")[0] + "_"
    if prefix[:-1].isalpha() and len(prefix) <= 8:  # as in ses_…, the same in every id
        return name[: len(prefix) + 8]
    # A UUID of version 7 starts with the time, so sessions of one minute differ only after the first dash.
    return name[: 13 if name[14:15] == "7" else 8]


def note_session(store: Store, session: str, harness: str | None, parent: str | None = None) -> None:
    if parent is None:
        homes.note_holder(store, session)
    store.db.execute(
        """INSERT INTO sessions (id, harness, parent) VALUES (?, ?, ?) ON CONFLICT (id) DO UPDATE
           SET harness = coalesce(harness, excluded.harness), parent = coalesce(parent, excluded.parent)""",
        (session, harness, parent),
    )


def count_by_harness(store: Store) -> dict[str, int]:
    return dict(store.db.execute("SELECT harness, count(*) FROM sessions WHERE harness IS NOT NULL GROUP BY harness"))


def root_of(store: Store, session: str) -> str:
    """The session that a subagent's id stands for."""
    return store.value("SELECT parent FROM sessions WHERE id = ?", (session,)) or session


def live_sessions(store: Store, now: str) -> list[str]:
    """Harness sessions that were heard from lately and have not ended, the latest first."""
    sql = "SELECT id FROM sessions WHERE heard_at >= ? AND has_ended IS NOT 1 ORDER BY heard_at DESC"
    return [session for (session,) in store.db.execute(sql, (clock.shifted(now, -_LIVE_FOR_SECONDS),))]


def matching(store: Store, viewer: str | None, name: str) -> list[str]:
    """The visible session with this id, else those whose id starts with it."""
    rows = store.db.execute(
        f"""SELECT id FROM sessions WHERE (id = :name OR instr(id, :name) = 1 OR instr(id, 'session-' || :name) = 1)
            AND EXISTS (SELECT 1 FROM events WHERE session = sessions.id AND {visible("events")})""",
        {"viewer": viewer, "name": name},
    )
    found = [session for (session,) in rows]
    return [name] if name in found else found if len(name) >= _SHORTEST_BEGINNING else []


def named(store: Store, name: str, *, by_any_beginning: bool = False) -> list[str]:
    """The session with this id, else those whose id starts with it in any letter case. Isolated ones too."""
    rows = store.db.execute(
        """SELECT id, coalesce(parent, id), harness IS NOT NULL
               OR EXISTS (SELECT 1 FROM events WHERE session = sessions.id AND kind != 'change')
           FROM sessions WHERE 1 IN (instr(lower(id), lower(:name)), instr(lower(id), 'session-' || lower(:name)))""",
        {"name": name},
    ).fetchall()
    exact = [(root, has_spoken) for session, root, has_spoken in rows if session == name]
    is_beginning = len(name) >= _SHORTEST_BEGINNING and name != TERMINAL
    longer = [
        session
        for session, root, _ in rows
        if session == root != name and is_beginning and (by_any_beginning or len(session) > _LONGEST_IN_FULL)
    ]
    # Format 1 took a short id for a new session, and that empty namesake must not hide the real one.
    if exact and (exact[0][1] or name not in map(short_name, longer)):
        return [exact[0][0]]
    return longer
