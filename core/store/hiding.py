"""Hiding the sessions that had been in a folder when it was excluded, in a project that is not excluded itself."""

from collections.abc import Collection

from core.store.database import Store
from core.store.events import FACT, expand

_HIDDEN = 2  # as `private` it keeps a row to its session, and unlike 1 it can be taken back
_COUNTER = "exclusions"


def folders_of_sessions(store: Store) -> list[tuple[str, str]]:
    sql = "SELECT session, body FROM events WHERE kind = ? AND json_extract(meta, '$.name') = 'folder'"
    return [(session, expand(body)) for session, body in store.db.execute(sql, (FACT,))]


def applied_exclusions(store: Store) -> int:
    """The mark that `hide_only` was last given."""
    mark: int = store.value("SELECT value FROM counters WHERE name = ?", (_COUNTER,)) or 0
    return mark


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
        if db.total_changes > before:
            store.new_epoch()
        db.execute("INSERT OR REPLACE INTO counters VALUES (?, ?)", (_COUNTER, mark))
