"""thread stats: sessions, events and size by harness, activity over time, and what injections cost."""

from collections import Counter
from typing import TypedDict

from core.commands import repeats
from core.commands.pointers import nothing_here
from core.commands.reply import Reply
from core.commands.views import StatsTables
from core.files import bytes_in
from core.memory.context import Context
from core.store.records import RECORD_KINDS
from core.store.statistics import HarnessTotals, events_by_day, injections_sent, totals_by_harness
from core.text.escaping import plural

_DAYS_SHOWN_ONE_BY_ONE = 21
_INJECTIONS = ("cards", "deltas", "lessons", "recalls", "briefs", "notices")


class ActivityRow(TypedDict):
    period: str
    events: int


class InjectionRow(TypedDict):
    what: str
    count: int
    characters: int


class Stats(TypedDict):
    project: str
    sessions: int
    events: int
    bytes_on_disk: int
    harnesses: list[HarnessTotals]
    activity: list[ActivityRow]
    open_records: dict[str, int]
    injections: list[InjectionRow]
    repeats: repeats.Repeats


def run(ctx: Context) -> Reply:
    harnesses = totals_by_harness(ctx.events)
    days = events_by_day(ctx.events)
    activity = Counter[str]()
    for day, count in days:
        activity[day if len(days) <= _DAYS_SHOWN_ONE_BY_ONE else day[:7]] += count
    sent = {what: injections_sent(ctx.store, what) for what in _INJECTIONS}
    data: Stats = {
        "project": ctx.project.root,
        "sessions": sum(row["sessions"] for row in harnesses),
        "events": sum(row["events"] for row in harnesses),
        "bytes_on_disk": bytes_in(ctx.project.folder),
        "harnesses": harnesses,
        "activity": [{"period": period, "events": count} for period, count in activity.items()],
        "open_records": {kind: len(ctx.records.open(kind)) for kind in RECORD_KINDS},
        "injections": [
            {"what": what, "count": count, "characters": characters} for what, (count, characters) in sent.items()
        ],
        "repeats": repeats.count(ctx),
    }
    notes = () if ctx.store.exists else tuple(nothing_here(ctx))
    return Reply(data, _text(data), notes=notes, view=StatsTables(data))


def headline(data: Stats) -> list[str]:
    records = ", ".join(f"{kind} {count}" for kind, count in data["open_records"].items() if count)
    totals = (
        f"{plural(data['sessions'], 'session')}, {plural(data['events'], 'event')}, "
        f"{data['bytes_on_disk'] / 1e6:.1f} MB on disk"
    )
    return [data["project"], totals, *([f"Open records: {records}"] if records else [])]


def _text(data: Stats) -> str:
    lines = headline(data)
    lines += [
        f"{row['harness']}\t{row['sessions']} sessions\t{row['events']} events\t{row['bytes']} bytes"
        for row in data["harnesses"]
    ]
    lines += [f"{row['period']}\t{row['events']} events" for row in data["activity"]]
    lines += [f"{row['what']}\t{row['count']} sent\t{row['characters']} characters" for row in data["injections"]]
    return "\n".join([*lines, *repeats.described(data["repeats"])])
