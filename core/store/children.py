"""Looking for the shell call that started another agent. Isolated calls count too, since the child follows them."""

from collections.abc import Iterator

from core.store.database import Store
from core.store.events import COLUMNS, Event, expand, from_row, stored_event
from core.text.toolcalls import action_of

_MOST_CALLS = 200
_TOOL = COLUMNS.split(", ").index("tool")


def shell_calls_between(store: Store, since: str, until: str, but: str, holding: str) -> list[Event]:
    """The latest first, without those of the session `but`. `holding` is a plain word, or empty."""
    sql = f"""SELECT {COLUMNS} FROM events INDEXED BY calls_by_time
              WHERE kind = 'tool_call' AND ts BETWEEN ? AND ? AND session != ? ORDER BY ts DESC LIMIT ?"""
    rows = store.db.execute(sql, (since, until, but, _MOST_CALLS))
    return [from_row(row) for row in rows if action_of(row[_TOOL]) == "shell" and holding in expand(row[-1])]


def was_running(store: Store, call: Event, at: str) -> bool:
    test = "session = ? AND id > ? AND kind = 'tool_result' AND call = ? ORDER BY id"
    result = stored_event(store, test, call.session, call.id, call.call)
    return result is None or result.ts >= at or bool(result.meta.get("running"))


def scripted_openings(store: Store) -> Iterator[tuple[str, Event]]:
    """The harness and the first prompt of each session that a script started."""
    for session, harness in store.db.execute("SELECT id, harness FROM sessions WHERE harness NOT NULL").fetchall():
        prompt = stored_event(store, "session = ? AND kind = 'user_message' ORDER BY id", session)
        if prompt and prompt.via == "script":
            prompt.is_scripted = True
            yield harness, prompt


def make_all_private(store: Store, session: str) -> None:
    changed = store.db.execute("UPDATE events SET private = 1 WHERE session = ? AND private != 1", (session,)).rowcount
    store.db.execute("UPDATE records SET private = 1 WHERE session = ? AND author != 'user'", (session,))
    if changed:
        store.new_epoch()
