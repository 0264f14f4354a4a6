"""Isolation and forgetting follow a session into every project, as when it is resumed in another folder."""

import os
import sqlite3
from contextlib import closing

from core.files import names_in, touch_private
from core.hashing import digest
from core.store.database import MEMORY_FILE, Store, connect_read_only

_SHORTEST_UNIQUE_ID = 32  # shorter ids, such as `terminal`, name different sessions in different projects


def _marks_folder(store: Store, session: str) -> str | None:
    projects = os.path.dirname(store.folder)
    if len(session) < _SHORTEST_UNIQUE_ID or os.path.basename(projects) != "projects":
        return None
    return os.path.join(os.path.dirname(projects), "private-sessions", digest(session))


def mark(store: Store, session: str) -> None:
    """Leave word that this store knows of something private in the session."""
    if folder := _marks_folder(store, session):
        touch_private(os.path.join(folder, os.path.basename(store.folder)))


def follow(store: Store, session: str) -> None:
    """Take over what other stores know. The caller holds the transaction."""
    if (folder := _marks_folder(store, session)) is None:
        return
    for name in names_in(folder):
        path = os.path.join(os.path.dirname(store.folder), name, MEMORY_FILE)
        if path == store.path or not os.path.exists(path):
            continue
        try:
            with closing(connect_read_only(path)) as other:
                _copy(other, store, session, name)
        except sqlite3.Error:  # what it knew cannot be read, so the session is private until the user says otherwise
            if not store.value("SELECT 1 FROM isolation WHERE session = ?", (session,)):
                store.db.execute("INSERT INTO isolation VALUES (?, '0001-01-01T00:00:00.000Z', NULL, 0)", (session,))


def _copy(other: sqlite3.Connection, store: Store, session: str, name: str) -> None:
    spans = other.execute("SELECT session, since, until, 1 FROM isolation WHERE session = ?", (session,)).fetchall()
    sql = """INSERT INTO isolation VALUES (?, ?, ?, ?)
             ON CONFLICT (session, since) DO UPDATE SET until = coalesce(until, excluded.until)"""
    store.db.executemany(sql, spans)
    epoch, counter = other.execute("SELECT value FROM counters WHERE name = 'epoch'").fetchone()[0], f"followed {name}"
    if store.value("SELECT value FROM counters WHERE name = ?", (counter,)) != epoch:
        store.db.executemany("INSERT OR IGNORE INTO forgotten VALUES (?, ?)", other.execute("SELECT * FROM forgotten"))
        store.db.execute("INSERT OR REPLACE INTO counters VALUES (?, ?)", (counter, epoch))
