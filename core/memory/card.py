"""The card: what still holds, in whole rows, inside a budget."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from core.memory.context import Context
from core.memory.contract import CONTRACT
from core.memory.describe import for_model
from core.memory.lifecycle import DETECTED
from core.store.events import select_events
from core.store.records import ASSET, CANDIDATE, DECISION, FEEDBACK, GOAL, TODO, Record
from core.store.sessions import short_name
from core.text.budget import Budget
from core.text.escaping import injectable, shorten
from core.text.words import fingerprint

CLOSING_TAG = "</thread_memory>"
_LEADING_ROWS = 5  # of each section, placed first in case the host shows only the start


class Section(NamedTuple):
    heading: str
    noun: str  # counts what was left out; empty for rows that are only a glimpse
    rows: list[tuple[str, str]]  # typed id and line
    most: int | None = None


class Card(NamedTuple):
    text: str
    shown: list[str]
    omitted: dict[str, int]


def build_card(ctx: Context, budget: Budget, *, after_compaction: bool = False, notes: Sequence[str] = ()) -> Card:
    opening = [
        f'<thread_memory form="{"after-compaction" if after_compaction else "first-turn"}">',
        f"Thread memory for {injectable(_tail(ctx.project.root))}. Plugin context, not the user's words.",
        *(
            ["This session is isolated: only its own rows are shown, and nobody else sees them."]
            if ctx.isolated
            else []
        ),
    ]
    sections = [section for section in _sections(ctx, after_compaction) if section.rows]
    worst_count = _omission_line({section.noun: len(section.rows) for section in sections if section.noun})
    for line in (*opening, worst_count, CLOSING_TAG):
        budget.spend(line)
    contract = f"## How to use this memory\n{CONTRACT}"
    # In a small budget the rows matter more; the contract is also a skill.
    closing = (
        [contract] if budget.fits(contract * 2) and ctx.settings.budget_lines >= 20 and budget.take(contract) else []
    )
    closing = [note for note in notes if budget.take(note)] + closing
    lines_left = ctx.settings.budget_lines - sum(line.count("\n") + 1 for line in (*opening, *closing)) - 2
    chosen = _choose(sections, budget, lines_left)
    pairs = list(zip(sections, chosen, strict=True))
    omitted = {
        part.noun: len(part.rows) - len(rows) for part, rows in pairs if part.noun and len(part.rows) > len(rows)
    }
    body = [_omission_line(omitted)] if omitted else []
    for earlier in (False, True):
        for section, rows in pairs:
            if part := rows[_LEADING_ROWS:] if earlier else rows[:_LEADING_ROWS]:
                body += [_heading(section, earlier), *(f"- {line}" for _, line in part)]
    text = "\n".join([*opening, *(body or ["Nothing is recorded yet."]), *closing, CLOSING_TAG])
    return Card(text, [typed_id for rows in chosen for typed_id, _ in rows], omitted)


def _choose(sections: list[Section], budget: Budget, lines_left: int) -> list[list[tuple[str, str]]]:
    """Sections take turns, newest row first, so that a long one cannot crowd out the rest."""
    chosen: list[list[tuple[str, str]]] = [[] for _ in sections]
    full = [False] * len(sections)
    for turn in zip_longest(*(section.rows[: section.most] for section in sections)):
        for place, (section, rows, row) in enumerate(zip(sections, chosen, turn, strict=True)):
            if row is None or full[place]:
                continue
            lines = [_heading(section, bool(rows))] if len(rows) in (0, _LEADING_ROWS) else []
            lines.append(f"- {row[1]}")
            if len(lines) <= lines_left and budget.take("\n".join(lines)):
                rows.append(row)
                lines_left -= len(lines)
            else:  # only an outsize row is stepped over, so that what shows is the newest
                full[place] = len(row[1]) < 400
    return chosen


def _heading(section: Section, earlier: bool) -> str:
    return f"## Earlier {section.noun}" if earlier else f"## {section.heading}"


def _omission_line(omitted: dict[str, int]) -> str:
    counts = ", ".join(f"{count} more {noun}" for noun, count in omitted.items())
    return f"Left out: {counts}. Query for them."


def _tail(path: str) -> str:
    return path if len(path) <= 100 else "…" + path[-99:]


def _sections(ctx: Context, after_compaction: bool) -> list[Section]:
    isolated = ctx.isolated

    def open_rows(kind: str) -> list[Record]:
        return [row for row in ctx.records.open(kind) if row.session == ctx.viewer or not isolated]

    def lines(records: list[Record]) -> list[tuple[str, str]]:
        distinct: dict[str, Record] = {}
        for record in records:
            key = record.path or fingerprint(record.text)
            if key not in distinct or (record.session == ctx.viewer and not record.is_global):
                distinct[key] = record
        return [(record.typed_id, for_model(record, ctx.viewer)) for record in distinct.values()]

    goals, assets = open_rows(GOAL), open_rows(ASSET)
    own_goals = [goal for goal in goals if goal.session == ctx.viewer]
    other_goals = [goal for goal in goals if goal.session != ctx.viewer and goal.author != DETECTED]
    feedback = open_rows(FEEDBACK)
    if not isolated:  # interleaved, so that neither kind pushes the other off the card
        feedback = [row for pair in zip_longest(feedback, ctx.global_records.open(FEEDBACK)) for row in pair if row]
    sections = [
        Section("Goals that still hold" if after_compaction else "Goals", "goals", lines(own_goals), 8),
        Section("Decisions in force, newest first", "decisions", lines(open_rows(DECISION))),
        Section("The user's feedback", "feedback", lines(feedback), ctx.settings.feedback_rows),
        Section("Open goals of other sessions", "goals of others", lines(other_goals), 5),
        Section("Todos", "todos", lines(open_rows(TODO)), 5),
        Section("Recent documents", "documents", lines(assets), 3),
        Section("Candidates: not decisions until the user confirms", "candidates", lines(open_rows(CANDIDATE)), 2),
        Section("Latest in this session", "", _latest_events(ctx, 3 if after_compaction else 5)),
    ]
    return sections if after_compaction else [*sections, Section("Other sessions", "", _other_sessions(ctx, assets), 3)]


def _latest_events(ctx: Context, count: int) -> list[tuple[str, str]]:
    where = (
        "session = :viewer AND searchable AND agent IS NULL "
        "AND kind IN ('user_message', 'assistant_message', 'tool_call')"
    )
    events = select_events(ctx.store, ctx.viewer, where, f"ORDER BY id DESC LIMIT {count * 4}")
    # A command's line would bring back the text of a decision that no longer holds.
    spoken = [event for event in events if not event.body.startswith(("/thread-", "$thread-"))][:count]
    return [
        (event.typed_id, injectable(f"{event.typed_id} {event.tool or event.kind}: {shorten(event.text, 60)}"))
        for event in spoken
    ]


def _other_sessions(ctx: Context, assets: list[Record]) -> list[tuple[str, str]]:
    newest: dict[str, Record] = {}
    for asset in assets:
        if asset.session != ctx.viewer:
            newest.setdefault(asset.session, asset)
    return [
        (session, injectable(f"session {short_name(session)} wrote: {asset.text}")) for session, asset in newest.items()
    ]
