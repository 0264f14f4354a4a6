"""Where a live session stands on this machine. It is never exported, and holds no user text."""

import json
from collections.abc import Iterable
from typing import Any, Generic, TypeVar

from core.store import counters
from core.store.database import Store

T = TypeVar("T")


class _Column(Generic[T]):
    """An attribute that is the column of the same name in `sessions`. NULL reads as the default."""

    def __init__(self, default: T) -> None:
        self._default = default

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, state: "SessionState", owner: type) -> T:
        stored = state.store.value(f"SELECT {self._name} FROM sessions WHERE id = ?", (state.id,))
        if isinstance(self._default, list | dict):
            stored = json.loads(stored or json.dumps(self._default))
        elif isinstance(self._default, bool):
            stored = bool(stored)
        value: T = self._default if stored is None else stored
        return value

    def __set__(self, state: "SessionState", value: T) -> None:
        stored = json.dumps(value) if isinstance(value, list | dict) else value
        sql = "INSERT INTO sessions (id, {0}) VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET {0} = excluded.{0}"
        state.store.db.execute(sql.format(self._name), (state.id, stored))


class SessionState:
    """Each attribute is read when it is used, and written when it is set, which needs a transaction.

    To add one, declare it here and add its column in `migrations.py`.
    """

    __slots__ = ("id", "store")

    harness = _Column[str | None](None)
    heard_at = _Column("")  # when a hook last ran, mid-turn hooks apart
    host = _Column[str | None](None)  # the harness's process
    has_ended = _Column(False)
    was_cleared = _Column(False)  # it ended with /clear, and its successor has not started yet
    live_since = _Column("")  # what came earlier is history, which sets no goals
    awaits_history = _Column(False)  # a fork whose copied history is not on disk yet
    has_card = _Column(False)
    was_told_isolated = _Column(False)

    # The last event that each reader of the log has dealt with.
    detected_to = _Column[int | None](None)
    learned_to = _Column(0)
    indexed_to = _Column(0)
    compacted_to = _Column(0)
    delta_cursor = _Column[list[int]]([])

    lessons_checked = _Column("")
    lessons_matched = _Column[list[str]]([])
    private_guard = _Column[dict[str, Any]]({})  # the guard's state while the session is isolated

    def __init__(self, store: Store, id: str) -> None:
        self.store = store
        self.id = id

    def sent(self, topic: str) -> set[str]:
        """The keys of what the model was sent about a topic in its present context window."""
        rows = self.store.db.execute("SELECT key FROM sent WHERE session = ? AND topic = ?", (self.id, topic))
        return {key for (key,) in rows}

    def note_sent(self, topic: str, keys: Iterable[str]) -> None:
        """A key is an id or a hash, never text."""
        self.store.db.executemany(
            "INSERT OR IGNORE INTO sent VALUES (?, ?, ?)", [(self.id, topic, key) for key in keys]
        )

    def new_window(self) -> None:
        """After a compaction the model holds nothing that it was sent."""
        self.store.db.execute("DELETE FROM sent WHERE session = ?", (self.id,))
        self.store.changes_cues = True


def heard_sessions(store: Store, limit: int = -1) -> list[SessionState]:
    """Those that a hook has seen on this machine, the latest first."""
    rows = store.db.execute(
        "SELECT id FROM sessions WHERE heard_at IS NOT NULL ORDER BY heard_at DESC LIMIT ?", (limit,)
    )
    return [SessionState(store, name) for (name,) in rows.fetchall()]


def count_injection(store: Store, name: str, characters: int) -> None:
    counters.add(store, f"sent {name}")
    counters.add(store, f"sent {name} characters", characters)
