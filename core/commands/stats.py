"""thread stats: sessions, events and size by harness, activity over time, and what injections cost."""

import os
from collections import Counter
from typing import Any

from core.commands.reply import Reply
from core.files import names_in
from core.memory.context import Context
from core.store.records import RECORD_KINDS
from core.store.visibility import visible
from core.text.escaping import plural

_DAYS_SHOWN_ONE_BY_ONE = 21
_INJECTIONS = ("cards", "deltas", "lessons")


def run(ctx: Context) -> Reply:
    db, viewer = ctx.store.db, {"viewer": ctx.viewer}
    by_harness = db.execute(
        f"""SELECT coalesce(harness, iif(session = 'terminal', session, 'other')) AS name,
                count(DISTINCT iif(kind IN ('raw', 'fact'), NULL, session)),
                sum(kind NOT IN ('raw', 'fact')), sum(length(CAST(body AS BLOB)))
            FROM events LEFT JOIN sessions ON sessions.id = session
                WHERE {visible("events")} GROUP BY name ORDER BY 3 DESC""",
        viewer,
    )
    harnesses = [dict(zip(("harness", "sessions", "events", "bytes"), row, strict=True)) for row in by_harness]
    sql = (
        f"SELECT date(ts, 'localtime') AS day, count(*) FROM events WHERE kind NOT IN ('raw', 'fact') "
        f"AND {visible('events')} GROUP BY day ORDER BY day"
    )
    days = db.execute(sql, viewer).fetchall()
    activity = Counter[str]()
    for day, count in days:
        activity[str(day) if len(days) <= _DAYS_SHOWN_ONE_BY_ONE else str(day)[:7]] += count
    counters = dict(db.execute("SELECT name, value FROM counters").fetchall())
    paths = [os.path.join(ctx.project.folder, name) for name in names_in(ctx.project.folder)]
    data: dict[str, Any] = {
        "project": ctx.project.root,
        "sessions": sum(row["sessions"] for row in harnesses),
        "events": sum(row["events"] for row in harnesses),
        "bytes_on_disk": sum(os.path.getsize(path) for path in paths if os.path.isfile(path)),
        "harnesses": harnesses,
        "activity": [{"period": period, "events": count} for period, count in activity.items()],
        "open_records": {kind: len(ctx.records.open(kind)) for kind in RECORD_KINDS},
        "injections": [
            {
                "what": what,
                "count": counters.get(f"sent {what}", 0),
                "characters": counters.get(f"sent {what} characters", 0),
            }
            for what in _INJECTIONS
        ],
    }
    return Reply(data, _text(data), view="tables:stats")


def headline(data: dict[str, Any]) -> list[str]:
    records = ", ".join(f"{kind} {count}" for kind, count in data["open_records"].items() if count)
    totals = (
        f"{plural(data['sessions'], 'session')}, {plural(data['events'], 'event')}, "
        f"{data['bytes_on_disk'] / 1e6:.1f} MB on disk"
    )
    return [data["project"], totals, *([f"Open records: {records}"] if records else [])]


def _text(data: dict[str, Any]) -> str:
    lines = headline(data)
    lines += [
        f"{row['harness']}\t{row['sessions']} sessions\t{row['events']} events\t{row['bytes']} bytes"
        for row in data["harnesses"]
    ]
    lines += [f"{row['period']}\t{row['events']} events" for row in data["activity"]]
    lines += [f"{row['what']}\t{row['count']} sent\t{row['characters']} characters" for row in data["injections"]]
    return "\n".join(lines)
