"""What `improve` keeps for itself: signals, the guard's streaks and rules, and the versions of entries.

A row is a JSON object under a key that holds no text. Signals and rules travel between machines, so they count their
changes, and a removed one leaves its key behind: the copy that was changed more often wins a merge.
"""

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import Any, Final, Literal

from core.store.database import Store
from core.store.events import name_of, to_json
from core.text.masking import mask

Kind = Literal["signal", "rule", "streak", "counted failure", "versions", "answer"]
Row = dict[str, Any]

SIGNAL: Final = "signal"
RULE: Final = "rule"
ANSWER: Final = "answer"  # the user's, to a standing word or a trap
_TRAVELLING = (SIGNAL, RULE, ANSWER)
_TEXT_FIELDS = ("text", "detail", "call", "error", "remedy", "gist", "signature", "argsHint", "sample")


class Learned:
    """The rows of one kind in one store. Changing them needs a transaction."""

    def __init__(self, store: Store, kind: Kind) -> None:
        self._db, self._kind = store.db, kind

    def load(self) -> dict[str, Any]:
        """By key, oldest first."""
        sql = "SELECT key, data FROM learned WHERE kind = ? AND data NOT NULL ORDER BY rowid"
        return {key: json.loads(data) for key, data in self._db.execute(sql, (self._kind,))}

    def keys_ever_used(self) -> set[str]:
        return {key for (key,) in self._db.execute("SELECT key FROM learned WHERE kind = ?", (self._kind,))}

    def put(self, key: str, row: Mapping[str, Any]) -> None:
        """A rule's counts are each machine's own, so only its coming, going and mode count as changes."""
        self._db.execute(
            """INSERT INTO learned VALUES (?, ?, 1, ?) ON CONFLICT (kind, key) DO UPDATE SET data = excluded.data,
               changes = changes + (json_extract(data, '$.mode', '$.pinned')
                                    IS NOT json_extract(excluded.data, '$.mode', '$.pinned'))""",
            (self._kind, key, to_json(row)),
        )

    def remove(self, keys: Iterable[str]) -> None:
        sql = (
            "UPDATE learned SET data = NULL, changes = changes + 1"
            if self._kind in _TRAVELLING
            else "DELETE FROM learned"
        )
        self._db.executemany(f"{sql} WHERE kind = ? AND key = ? AND data NOT NULL", [(self._kind, key) for key in keys])

    def replace_all(self, rows: Mapping[str, Mapping[str, Any]]) -> None:
        """Writes only what differs."""
        stored = self.load()
        self.remove(stored.keys() - rows.keys())
        for key, row in rows.items():
            if row != stored.get(key):
                self.put(key, row)


def texts_in(row: Row) -> list[str]:
    return [row[name] for name in _TEXT_FIELDS if isinstance(row.get(name), str)]


def sessions_in(row: Row) -> set[str]:
    return {source[1] for source in row.get("sources", ())}


def every_row(store: Store) -> list[tuple[Kind, str, Row]]:
    rows = store.db.execute("SELECT kind, key, data FROM learned WHERE data NOT NULL")
    return [(kind, key, json.loads(data)) for kind, key, data in rows]


def erase(store: Store, goes: Callable[[Row], bool]) -> None:
    for kind, key, row in every_row(store):
        if goes(row):
            Learned(store, kind).remove([key])


def items(store: Store, without_sessions: Collection[str]) -> Iterator[Row]:
    """For an export."""
    for kind, key, changes, data in store.db.execute(
        f"SELECT * FROM learned WHERE kind IN {_TRAVELLING} ORDER BY kind, key"
    ):
        row = data and json.loads(data)
        if not row or sessions_in(row).isdisjoint(without_sessions):
            yield {"type": "learned", "kind": kind, "key": key, "changes": changes, "data": row}


def take(store: Store, item: Row) -> None:
    """Merge a row from elsewhere. After equally many changes, a removal wins, and then a pinned rule."""

    def rank(changes: int, row: Row | None) -> tuple[int, bool, bool, str]:
        return changes, not row, bool(row and row.get("pinned")), str(row and row.get("mode"))

    key, changes, row = (name_of(item["kind"]), name_of(item["key"])), int(item["changes"]), item["data"]
    if row:
        row = row | {name: mask(row[name]) for name in _TEXT_FIELDS if name in row}
        if any(list(map(type, source)) != [str, str, str, int] for source in row.get("sources", ())):
            raise ValueError("not a citation")
    ours = store.db.execute("SELECT changes, data FROM learned WHERE kind = ? AND key = ?", key).fetchone()
    if not ours or rank(changes, row) > rank(ours[0], ours[1] and json.loads(ours[1])):
        store.db.execute("REPLACE INTO learned VALUES (?, ?, ?, ?)", (*key, changes, to_json(row) if row else None))
