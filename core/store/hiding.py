"""Hiding the sessions that had been in a folder when it was excluded, in a project that is not excluded itself."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from core.store import counters
from core.store.database import Store
from core.store.events import FACT, expand
from core.store.sessions import short_name

_HIDDEN = 2  # as `private` it keeps a row to its session, and unlike 1 it can be taken back
_COUNTER, _OUT_OF_DATE = "exclusions", -1


def folders_of_sessions(store: Store) -> list[tuple[str, str, bool]]:
    """Session, folder, and whether that is a guess."""
    sql = """SELECT session, body, json_extract(meta, '$.guessed') FROM events
             WHERE kind = ? AND json_extract(meta, '$.name') = 'folder'"""
    return [(session, expand(body), bool(guessed)) for session, body, guessed in store.db.execute(sql, (FACT,))]


def hidden_rows(store: Store) -> tuple[set[int], set[str]]:
    """The ids of events, and the uids of records, that are private for no other reason."""
    events = store.db.execute(f"SELECT id FROM events WHERE private = {_HIDDEN}")
    records = store.db.execute(f"SELECT uid FROM records WHERE private = {_HIDDEN}")
    return {number for (number,) in events}, {uid for (uid,) in records}


@contextmanager
def lifted(store: Store) -> Iterator[None]:
    """Inside a transaction that rewrites or merges rows, so that hidden ones are not taken for isolated ones."""
    if not applied_exclusions(store):
        yield
        return
    sql = """SELECT session FROM events WHERE private = :hidden AND kind != 'raw'
             UNION SELECT session FROM records WHERE private = :hidden"""
    sessions = [session for (session,) in store.db.execute(sql, {"hidden": _HIDDEN})]
    hide_only(store, (), _OUT_OF_DATE)
    yield
    hide_only(store, sessions, _OUT_OF_DATE)  # more sessions may have come, so the setting is applied again


def applied_exclusions(store: Store) -> int:
    """The mark that `hide_only` was last given."""
    return counters.get(store, _COUNTER)


def hide_only(store: Store, sessions: Collection[str], mark: int) -> None:
    """Hide these sessions and show the others again. What the user registered in them stays in force."""
    with store.transaction():
        db = store.db
        before = db.total_changes
        for table, which in (("events", "1"), ("records", "author != 'user'")):
            db.execute(f"UPDATE {table} SET private = 0 WHERE private = {_HIDDEN}")
            db.executemany(
                f"UPDATE {table} SET private = {_HIDDEN} WHERE session = ? AND NOT private AND {which}",
                [(session,) for session in sessions],
            )
        db.executemany(f"UPDATE events SET private = {_HIDDEN} WHERE id = ?", _injections_naming(store, sessions))
        if db.total_changes > before:
            store.new_epoch()
        counters.put(store, _COUNTER, mark)


def _injections_naming(store: Store, sessions: Collection[str]) -> list[tuple[int]]:
    """The cards and recalls that told other sessions of these, as we or their harnesses logged them."""
    if not sessions:
        return []
    names = [short_name(session) for session in sessions]
    sql = """SELECT id, meta, body FROM events WHERE kind = 'raw' AND NOT private
             AND (json_extract(meta, '$.injected') OR json_extract(meta, '$.type') = 'recall')"""
    told = ((number, meta + expand(body)) for number, meta, body in store.db.execute(sql))
    return [(number,) for number, text in told if any(name in text for name in names)]
