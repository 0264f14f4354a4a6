"""The stored digests. They are made from shared events alone, so they never hold what a session said in isolation.

Triggers keep them honest: a new event puts its session in `stale_digests`, and so does one that is rewritten or
deleted, which also drops the session's digest.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from core.store import order
from core.store.database import Store
from core.store.events import COLUMNS, Event, from_row, masked_if_old
from core.store.visibility import visible


def stale(store: Store) -> list[str]:
    """Sessions whose digest lacks some of their events, the most recently written first."""
    sql = """SELECT session FROM stale_digests
             ORDER BY (SELECT max(id) FROM events WHERE session = stale_digests.session) DESC"""
    return [session for (session,) in store.db.execute(sql)]


def is_stale(store: Store, session: str) -> bool:
    return store.value("SELECT 1 FROM stale_digests WHERE session = ?", (session,)) is not None


def is_listed(store: Store, session: str) -> bool:
    return store.value("SELECT last FROM digests WHERE session = ?", (session,)) is not None


def digest_of(store: Store, session: str) -> str | None:
    found: str | None = store.value("SELECT digest FROM digests WHERE session = ?", (session,))
    return found


def progress_of(store: Store, session: str) -> str | None:
    """What is needed to carry on with the session's next event."""
    found: str | None = store.value("SELECT progress FROM digests WHERE session = ?", (session,))
    return found


def latest(store: Store, branch: str | None, holding: str | None) -> Iterator[tuple[str, str]]:
    """Session and digest wherever something was said, the latest first. `holding` is text that the digest contains."""
    return store.db.execute(
        """SELECT session, digest FROM digests INDEXED BY digests_by_time WHERE last IS NOT NULL
           AND (:branch IS NULL OR instr(branches, char(10) || :branch || char(10)))
           AND (:holding IS NULL OR instr(digest, :holding)) ORDER BY last DESC""",
        {"branch": branch, "holding": holding},
    )


def headlines(store: Store) -> dict[str, str]:
    """Of the sessions in which something was said, the latest first."""
    sql = "SELECT session, headline FROM digests INDEXED BY digests_by_time WHERE last IS NOT NULL ORDER BY last DESC"
    return dict(store.db.execute(sql))


def extent(store: Store, but: str = "") -> tuple[int, str | None, str | None]:
    """How many sessions have something said in them, and when the earliest and the latest of them ended."""
    # In parts that each use an index: a session's start asks, and the rows are long.
    end = "SELECT last FROM digests WHERE last IS NOT NULL AND session != :but ORDER BY last"
    count, earliest, last = store.db.execute(
        f"""SELECT (SELECT count(*) FROM digests) - (SELECT count(*) FROM digests WHERE last IS NULL)
                   - (SELECT count(last) FROM digests WHERE session = :but),
            ({end} LIMIT 1), ({end} DESC LIMIT 1)""",
        {"but": but},
    ).fetchone()
    return count, earliest, last


def ended_at(store: Store, time: str | None) -> list[str]:
    return [session for (session,) in store.db.execute("SELECT session FROM digests WHERE last = ?", (time,))]


def has_users_session(store: Store, but: str) -> bool:
    sql = """SELECT 1 FROM digests WHERE last IS NOT NULL AND session != ? AND instr(progress, '"has_user":true')"""
    return store.value(sql, (but,)) is not None


def save(
    store: Store, session: str, last: str | None, branches: list[str], headline: str, digest: str, progress: str
) -> None:
    """`last` is None for a session in which nothing was said. The caller holds the transaction."""
    row = (session, last, "\n".join(["", *branches, ""]), headline, digest, progress)
    store.db.execute("INSERT OR REPLACE INTO digests VALUES (?, ?, ?, ?, ?, ?)", row)


def mark_fresh(store: Store, session: str) -> None:
    store.db.execute("DELETE FROM stale_digests WHERE session = ?", (session,))


def events_after(
    store: Store, viewer: str | None, session: str, after: int, needs_body: Callable[[Event], bool]
) -> Iterator[Event]:
    """A session's later events. Most bodies are long and of no use to a digest, so they are left packed and empty."""
    rows = store.db.execute(
        f"""SELECT {COLUMNS} FROM events
            WHERE session = :session AND id > :after AND kind != 'raw' AND {visible("events")} ORDER BY id""",
        {"viewer": viewer, "session": session, "after": after},
    )
    last_old = store.last_old_event
    pairs: Iterable[tuple[Event, Any]] = ((_bare(row), row) for row in rows)
    if late := order.late_in(store, session):
        by_event = dict(pairs)
        pairs = ((bare, by_event[bare]) for bare in order.in_order(by_event, late))
    for bare, row in pairs:
        yield masked_if_old(from_row(row), last_old) if needs_body(bare) else bare


def _bare(row: tuple[Any, ...]) -> Event:
    number, session, _, _, ts, kind, agent, tool, call, error, _, _, _, _ = row
    return Event(session, "", ts, kind, "", None, agent, tool, call, None, error != 0, False, True, None, number)
