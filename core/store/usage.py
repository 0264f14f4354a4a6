"""The tokens that each request to a model used. A row hangs on an event, and is seen and erased with it."""

from typing import NamedTuple, TypedDict

from core.store import sessions
from core.store.database import Store
from core.store.queries import Events

MOST_TOKENS = 10**9  # of one kind in one request, so that no sum overflows


class Usage(NamedTuple):
    """One request. `input` is the part of it that was neither read from the cache nor written to it."""

    request: str
    model: str
    input: int
    output: int
    cache_read: int
    cache_write: int


# The session, origin and uid of the event that a request's usage was logged with or after.
Anchor = tuple[str, str, str | None]


class Tokens(TypedDict):
    model: str
    requests: int
    input: int
    output: int
    cache_read: int
    cache_write: int


def note_usage_after(store: Store, anchor: Anchor, usage: Usage) -> None:
    """Nothing is noted if the event was forgotten or kept out, or is a fork's copy of another session's."""
    session, origin, uid = sessions.root_of(store, anchor[0]), *anchor[1:]
    sql = """SELECT id FROM events WHERE session = ? AND origin = ?
             UNION ALL SELECT id FROM events WHERE uid = ? AND +session = ?"""
    if event := store.value(sql, (session, origin, uid, session)):
        note_usage(store, event, usage)


def note_usage(store: Store, event: int, usage: Usage) -> None:
    """A transcript repeats a request's counts, which may still grow."""
    store.db.execute(
        """INSERT INTO usage SELECT id, ?, ?, ?, ?, ?, ? FROM events WHERE id = ? ON CONFLICT (request) DO UPDATE SET
           input = max(input, excluded.input), output = max(output, excluded.output),
           cache_read = max(cache_read, excluded.cache_read), cache_write = max(cache_write, excluded.cache_write)""",
        (*usage, event),
    )


def tokens_by_model(events: Events) -> list[Tokens]:
    columns = "model, count(*), sum(input), sum(output), sum(cache_read), sum(cache_write)"
    rows = events.rows(columns, "GROUP BY model", joined="CROSS JOIN usage ON event = id")
    return [
        Tokens(model=model, requests=requests, input=sent, output=received, cache_read=read, cache_write=written)
        for model, requests, sent, received, read, written in rows
    ]
