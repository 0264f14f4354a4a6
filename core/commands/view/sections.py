"""The page's sections. Each item is one thing that the filter box shows or hides."""

from collections.abc import Iterator
from typing import NamedTuple

from core import clock
from core.commands.view.markup import badge, text
from core.learning.entries.library import searchable_entries
from core.memory.context import Context
from core.store import sessions
from core.store.events import (
    CHANGE,
    CHECKPOINT,
    USER_MESSAGE,
    Event,
)
from core.store.queries import MAIN_AGENT, Events
from core.store.records import DECISION, FEEDBACK, Record

_MESSAGES_ON_PAGE = 10_000
_MESSAGES_PER_SESSION = 30
_ARROW = (
    '<svg class="edge" viewBox="0 0 40 12" role="img" aria-label="superseded by"><path d="M0 6h38m-6-5l6 5-6 5"/></svg>'
)


class Section(NamedTuple):
    anchor: str
    title: str
    items: list[str]
    if_empty: str
    lead: str = ""


def decisions(ctx: Context) -> Section:
    rows = {row.number: row for row in ctx.records.where(kinds=[DECISION])}
    before = {row.replaced_by: row for row in rows.values() if row.replaced_by in rows}

    def chain(last: Record) -> Iterator[Record]:
        while True:
            yield last
            if (earlier := before.get(last.number)) is None or earlier.number >= last.number:
                return
            last = earlier

    ends = [row for row in rows.values() if row.replaced_by not in rows and row.status != "revoked"]
    items = [
        f'<div class="item chain">{_ARROW.join(_decision(ctx, row) for row in reversed(list(chain(end))))}</div>'
        for end in ends
    ]
    return Section("decisions", "Decisions", items, "None yet. Record one with <code>thread-reg dec TEXT</code>.")


def _decision(ctx: Context, row: Record) -> str:
    source = ""
    if event := Events(ctx.store, None).get(row.source_event or 0):
        said = f"recorded by the {text(row.author)}" if event.kind == CHANGE else text(event.text, 140)
        source = (
            f'<div class="source"><code>{event.typed_id}</code> in '
            f"{text(sessions.short_name(event.session))}: {said}</div>"
        )
    head = f"<code>{row.typed_id}</code> {badge(row.status)} <small>{clock.local(row.created)[:10]}</small>"
    return (
        f'<div class="node"><div class="box" data-state="{text(row.status)}">{head}<p>{text(row.text)}</p>'
        f"</div>{source}</div>"
    )


def _row(row: Record, state: str) -> str:
    where = "global" if row.is_global else text(sessions.short_name(row.session))
    return (
        f'<div class="item row"><code>{row.typed_id}</code>{badge(state)}<p>{text(row.text)}</p>'
        f"<small>{where}</small></div>"
    )


def work(ctx: Context) -> Section:
    rows = sorted(ctx.records.where(kinds=("goal", "todo")), key=lambda row: (not row.is_open, row.kind))
    return Section("work", "Goals and todos", [_row(row, row.status) for row in rows], "None yet.")


def feedback(ctx: Context) -> Section:
    rows = ctx.records.open(FEEDBACK) + ctx.global_records.open(FEEDBACK)
    return Section("feedback", "Feedback", [_row(row, row.label or "") for row in rows], "None yet.")


def lessons(ctx: Context) -> Section:
    items = [
        f'<div class="item row"><code>{text(entry.kind)}</code>{badge(entry.maturity)}'
        f"<details><summary>{text(entry.title)}</summary><p>{text(entry.body_text)}</p>"
        f"</details><small>{entry.hits} uses</small></div>"
        for entry in searchable_entries(ctx)
    ]
    if_empty = "None yet. <code>improve mine</code> finds some in your history."
    lead = (
        "<small>All confirmed. With use, their maturity grows from draft to validated to core.</small>" if items else ""
    )
    return Section("lessons", "Lessons and recipes", items, if_empty, lead)


def timeline(ctx: Context) -> Section:
    found = sessions.summaries(ctx.store, None)
    if not found:
        return Section("sessions", "Sessions", [], "None yet. <code>thread import</code> reads your agents' history.")
    first, last = min(one.first for one in found), max(one.last for one in found)
    start, length = clock.epoch_ms(first), max(1, clock.epoch_ms(last) - clock.epoch_ms(first))
    quota = max(1, min(_MESSAGES_PER_SESSION, _MESSAGES_ON_PAGE // len(found)))
    items = []
    for session in found:
        own = Events(ctx.store, None).where(session=session.id, agent=MAIN_AGENT, searchable=True)
        said = list(own.where(kinds=[USER_MESSAGE]).oldest_first(quota + 1))
        compactions = list(own.where(kinds=[CHECKPOINT]))
        left, right = (100 * (clock.epoch_ms(time) - start) / length for time in (session.first, session.last))
        marks = "".join(
            f'<u style="left:{100 * (clock.epoch_ms(one.ts) - start) / length:.2f}%"></u>' for one in compactions
        )
        track = f'<span class="track"><i style="left:{left:.2f}%;width:{right - left:.2f}%"></i>{marks}</span>'
        items.append(_session(session, said[:quota], len(said) > quota, compactions, track))
    axis = f"<span>{clock.local(first)[:10]}</span><span>{clock.local(last)[:10]}</span>"
    return Section(
        "sessions",
        "Sessions",
        items,
        "",
        f'<div class="axis"><small>◆ marks a compaction</small><small class="ends">{axis}</small></div>',
    )


def _session(
    session: sessions.SessionSummary, said: list[Event], has_more: bool, compactions: list[Event], track: str
) -> str:
    facts = [
        clock.local(session.first),
        session.harness or "",
        sessions.short_name(session.id),
        f"{session.events:,} events",
    ]
    facts += [f"compacted {len(compactions)}×"] if compactions else []
    lines = [
        f"<li><code>{event.typed_id}</code> {badge('compaction') if event.kind == CHECKPOINT else ''} "
        f"{text(event.text, 200)}</li>"
        for event in sorted(said + compactions[:_MESSAGES_PER_SESSION], key=lambda event: event.id)
    ]
    lines.append(f"<li>{'More' if has_more else 'Everything'}: <code>thread ls {text(session.id)}</code></li>")
    title = text(said[0].text, 90) if said else text(session.id)
    label = f'<span class="label"><span>{title}</span><small>{text(" · ".join(filter(None, facts)))}</small></span>'
    return f'<details class="item session"><summary>{label}{track}</summary><ul>{"".join(lines)}</ul></details>'
