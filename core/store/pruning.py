"""Emptying old events. Each keeps its row, so a transcript or an export that brings it again finds it known."""

from collections.abc import Collection, Iterator

from core.store.database import Store
from core.store.events import COLUMNS, Event, from_row

PRUNED = "[pruned]"
_WORTH_BYTES = 100
_BATCH = 2000


def prunable(store: Store, until: str) -> Iterator[tuple[Event, int]]:
    """Successful results, and what a harness attached to a turn, each with its bytes. Isolated ones too.

    Other raw records stay: they may hold words that no reader knows yet, or show that a session was isolated.
    """
    sql = f"""SELECT {COLUMNS}, length(CAST(body AS BLOB)) + (
                  SELECT coalesce(sum(length(data)), 0) FROM event_images JOIN images USING (hash) WHERE event = id
              ) AS size FROM events WHERE ts <= ? AND size > {_WORTH_BYTES} AND (
                  (kind = 'tool_result' AND NOT error)
                  OR (kind = 'raw' AND json_extract(meta, '$.injected') IS NULL
                      AND json_extract(meta, '$.type') LIKE 'attachment/%'
                      AND json_extract(meta, '$.type') != 'attachment/queued_command')
              ) ORDER BY id"""
    return ((from_row(row[:-1]), row[-1]) for row in store.db.execute(sql, (until,)))


def failures(store: Store) -> Iterator[Event]:
    return map(from_row, store.db.execute(f"SELECT {COLUMNS} FROM events WHERE kind = 'tool_result' AND error"))


def empty(store: Store, events: Collection[int]) -> None:
    """In short transactions, so that no hook waits. It is no change to an event's version, which would travel."""
    ordered = sorted(events)
    for start in range(0, len(ordered), _BATCH):
        rows = [(number,) for number in ordered[start : start + _BATCH]]
        with store.transaction():
            meta = "json_set(coalesce(meta, '{}'), '$.pruned', json('true'))"
            store.db.executemany(f"UPDATE events SET body = '{PRUNED}', meta = {meta} WHERE id = ?", rows)
            store.db.executemany("UPDATE event_versions SET number = number - 1 WHERE event = ?", rows)
            store.db.executemany("DELETE FROM event_images WHERE event = ?", rows)
            store.new_epoch()
    with store.transaction():
        store.db.execute("DELETE FROM event_versions WHERE number = 0 AND first_origin IS NULL")
        store.db.execute("DELETE FROM images WHERE hash NOT IN (SELECT hash FROM event_images)")


def with_our_output(theirs: Event, ours: Event) -> None:
    """For a merge: another machine's copy neither prunes ours nor brings it back."""
    if theirs.meta.pop("pruned", False) or ours.meta.get("pruned"):
        theirs.body = ours.body
    if ours.meta.get("pruned"):
        theirs.meta["pruned"] = True
