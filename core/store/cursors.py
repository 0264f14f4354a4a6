"""How far each source of history has been read. What a cursor holds is its source's own affair."""

import json
from typing import Any

from core.store.database import Store

Cursor = dict[str, Any]


def saved_cursor(store: Store, source: str) -> Cursor | None:
    position = store.value("SELECT position FROM cursors WHERE source = ?", (source,))
    return json.loads(position) if position else None


def save_cursor(store: Store, source: str, cursor: Cursor) -> None:
    """Call it in the transaction that stores the events it covers, so that an interrupted reading resumes exactly."""
    store.db.execute("INSERT OR REPLACE INTO cursors VALUES (?, ?)", (source, json.dumps(cursor)))
