"""Counts for `thread stats`."""

import json
from typing import TypedDict

from core.store import counters
from core.store.database import Store
from core.store.events import BOOKKEEPING_KINDS, EVENT_KINDS, RAW, Meta
from core.store.queries import Events


class HarnessTotals(TypedDict):
    harness: str
    sessions: int
    events: int
    bytes: int


def totals_by_harness(events: Events) -> list[HarnessTotals]:
    counts = f"kind NOT IN {BOOKKEEPING_KINDS}"
    columns = f"""coalesce(harness, iif(session = 'terminal', session, 'other')) AS name,
        count(DISTINCT iif({counts}, session, NULL)), sum({counts}), sum(length(CAST(body AS BLOB)))"""
    joined = "LEFT JOIN (SELECT id AS session, harness FROM sessions) USING (session)"
    rows = events.rows(columns, "GROUP BY name ORDER BY 3 DESC", joined)
    return [HarnessTotals(harness=name, sessions=count, events=total, bytes=size) for name, count, total, size in rows]


def events_by_day(events: Events) -> list[tuple[str, int]]:
    """Local dates, in order."""
    counted = events.where(kinds=[kind for kind in EVENT_KINDS if kind not in BOOKKEEPING_KINDS])
    return list(counted.rows("coalesce(date(ts, 'localtime'), '') AS day, count(*)", "GROUP BY day ORDER BY day"))


def injections_sent(store: Store, name: str) -> tuple[int, int]:
    """How many blocks, and how many characters in all."""
    return counters.get(store, f"sent {name}"), counters.get(store, f"sent {name} characters")


def own_notes(events: Events, name: str) -> Events:
    return Events(events.store, events.viewer, events.conditions.plus("origin GLOB {}", f"{name}/*")).where(kinds=[RAW])


def notes_named(events: Events, name: str) -> list[tuple[str, str, Meta]]:
    """The session, time and meta of our own raw events of one type, oldest first."""
    rows = own_notes(events, name).rows("session, ts, meta", "ORDER BY ts")
    return [(session, ts, json.loads(meta or "{}")) for session, ts, meta in rows]
