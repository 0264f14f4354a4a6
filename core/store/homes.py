"""Which projects hold a session. The first is its home; a session that is resumed in another folder adds a second.

Each session has a small file, named by its hash, with one project's key to a line.
"""

import os
import sqlite3
from contextlib import closing, suppress

from core.files import names_in, remove_file_or_folder, touch_private
from core.hashing import hash_of
from core.store.database import MEMORY_FILE, UNREADABLE, Store, connect_read_only

TERMINAL = "terminal"
UNKNOWN = "unknown"  # the host did not say who is acting
ONE_IN_EACH_PROJECT = (TERMINAL, UNKNOWN)
ANY_ISOLATED = "\nisolated"  # a made-up session, noted in every project that has ever had an isolated one
_COMPLETE = "complete"


def _register_of(store: Store) -> str | None:
    return store.data_folder and os.path.join(store.data_folder, "sessions")


def _keys_in(register: str, session: str) -> list[str]:
    try:
        with open(os.path.join(register, hash_of(session)), encoding="utf-8", errors="replace") as file:
            return list(dict.fromkeys(file.read().split()))
    except OSError:
        return []


def _enter(register: str, session: str, key: str) -> None:
    if session not in ONE_IN_EACH_PROJECT and key not in _keys_in(register, session):
        touch_private(path := os.path.join(register, hash_of(session)))
        with open(path, "a", encoding="utf-8") as file:
            file.write(f"\n{key}")


def note_holder(store: Store, session: str) -> None:
    if register := _register_of(store):
        _enter(register, session, os.path.basename(store.folder))


def holders(store: Store, session: str) -> list[Store]:
    """The stores that hold the session, its home first. `store` says only whose data folder is meant."""
    if session in ONE_IN_EACH_PROJECT or (register := _register_of(store)) is None:
        return []
    projects = os.path.dirname(store.folder)
    if not os.path.exists(os.path.join(register, _COMPLETE)) and os.path.isdir(projects):
        with suppress(OSError):  # a folder that cannot be written cannot take in anything either
            _enter_all(register, projects)
    found = [store.neighbour(os.path.join(projects, key)) for key in _keys_in(register, session)]
    return [holder for holder in found if holder.exists]


def other_holders(store: Store, session: str) -> list[Store]:
    return [holder for holder in holders(store, session) if holder is not store]


def has_conversation(store: Store, session: str) -> bool:
    """A store that only has a command given in the session's name, or a stray subagent, is not its home."""
    sql = "SELECT 1 FROM events WHERE session = ? AND agent IS NULL AND kind NOT IN ('change', 'fact', 'raw')"
    try:
        return store.value(sql, (session,)) is not None
    except UNREADABLE:
        return False


def _enter_all(register: str, projects: str) -> None:
    """Build the register from the stores, as after an upgrade from format 1. It may be run twice, or cut short."""
    for key in names_in(projects):
        if os.path.exists(path := os.path.join(projects, key, MEMORY_FILE)):
            with suppress(sqlite3.Error), closing(connect_read_only(path)) as db:
                for (session,) in db.execute("SELECT id FROM sessions WHERE parent IS NULL"):
                    _enter(register, session, key)
    touch_private(os.path.join(register, _COMPLETE))
    remove_file_or_folder(os.path.join(os.path.dirname(register), "private-sessions"))
