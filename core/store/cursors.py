"""How far each source of history has been read. What a cursor holds is its source's own affair."""

import json
import os
from typing import Any

from core.files import real_path
from core.store.database import Store

Cursor = dict[str, Any]

# Raise it when the readers find more in the same files: every source is then read again, and the log made whole.
EDITION = 4


Unread = tuple[str, str, str]  # the harness, the path and the session of a source whose reading ran out of time


def saved_cursor(store: Store, source: str) -> Cursor | None:
    position = store.value("SELECT position FROM cursors WHERE source = ?", (source,))
    cursor: Cursor = json.loads(position or "{}")
    return cursor if cursor.pop("edition", None) == EDITION else None


def file_stamp(status: os.stat_result) -> list[int]:
    """What the cursor of a file of lines holds as its `stamp`, once it has been read to its end."""
    return [status.st_size, status.st_mtime_ns]


def is_read_to_end(store: Store, path: str) -> bool:
    cursor = saved_cursor(store, real_path(path).encode(errors="replace").decode())
    return cursor is not None and cursor.get("stamp") == file_stamp(os.stat(path))


def save_cursor(store: Store, source: str, cursor: Cursor) -> None:
    """Call it in the transaction that stores the events it covers, so that an interrupted reading resumes exactly."""
    position = json.dumps(cursor | {"edition": EDITION}, separators=(",", ":"))
    store.db.execute("INSERT OR REPLACE INTO cursors VALUES (?, ?)", (source, position))


def left_unread(store: Store) -> list[Unread]:
    rows = store.db.execute("""SELECT position FROM cursors WHERE instr(position, '"unread":[')""")
    return [tuple(unread) for (position,) in rows if (unread := json.loads(position).get("unread"))]
