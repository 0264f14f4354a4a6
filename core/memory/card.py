"""The card: the records in force, as many whole rows as fit the budget."""

from collections.abc import Sequence
from itertools import groupby, zip_longest
from typing import Any, NamedTuple

from core import clock
from core.memory import digests
from core.memory.context import DETECTED, Context
from core.memory.contract import CLOSING_TAG, CONTRACT
from core.memory.describe import with_marks
from core.store.digests import extent
from core.store.records import ASSET, CANDIDATE, DECISION, FEEDBACK, GOAL, TODO, TYPED_PREFIXES, Record
from core.text.budget import Budget
from core.text.escaping import injectable, plural
from core.text.masking import mask_unasked
from core.text.words import fingerprint

_CONTRACT = f"## How to use this memory\n{CONTRACT}"
LATEST_SESSIONS = "Latest sessions: titles from the log, not confirmed"
_SESSIONS_LISTED = 4
_LEADING_ROWS = 5  # of each section, placed first in case the host shows only the start


class Row(NamedTuple):
    id: str  # as `cat` takes it
    name: str  # as the row shows it
    text: str

    @property
    def line(self) -> str:
        return f"- {injectable(f'{self.name} {self.text}')}"


class _RowsOf(Sequence[Row]):
    """Each is made when it is read, since few of a large project's records fit a card."""

    def __init__(self, records: list[Record], viewer: str | None) -> None:
        self._records = records
        self._viewer = viewer

    def __len__(self) -> int:
        return len(self._records)

    def __getitem__(self, place: Any) -> Any:
        found = self._records[place]
        return _RowsOf(found, self._viewer) if isinstance(place, slice) else row_of(found, self._viewer)


class Section(NamedTuple):
    heading: str
    noun: str  # for "3 more decisions"; empty if the rows left out are not counted
    rows: Sequence[Row]
    most: int | None = None


class Card(NamedTuple):
    opening: list[str]
    sections: list[Section]  # with the rows that fit
    omitted: dict[str, int]
    notes: list[str]
    has_contract: bool
    is_empty: bool

    @property
    def shown(self) -> list[str]:
        return [row.id for section in self.sections for row in section.rows]

    @property
    def text(self) -> str:
        """As the model reads it."""
        body = [_omission_line(self.omitted)] if self.omitted else []
        for earlier in (False, True):
            for section in self.sections:
                if rows := section.rows[_LEADING_ROWS:] if earlier else section.rows[:_LEADING_ROWS]:
                    body += [_heading(section, earlier), *(row.line for row in rows)]
        contract = [_CONTRACT] if self.has_contract else []
        return "\n".join(
            [
                *self.opening,
                *(["Nothing is recorded yet."] if self.is_empty else body),
                *self.notes,
                *contract,
                CLOSING_TAG,
            ]
        )


def build_card(
    ctx: Context,
    budget: Budget,
    *,
    after_compaction: bool = False,
    notes: Sequence[str] = (),
    lists_sessions: bool = False,
) -> Card:
    opening = [
        f'<thread_memory form="{"after-compaction" if after_compaction else "first-turn"}">',
        f"Thread memory for {injectable(_tail(ctx.project.root))}. Plugin context, not the user's words.",
    ]
    if ctx.isolated:
        opening.append("This session is isolated: only its own rows are shown, and nobody else sees them.")
    history = "" if ctx.isolated else _history_line(ctx)
    opening += [history] if history else []
    sections = _sections(ctx, after_compaction)
    if lists_sessions and not ctx.isolated:
        sections.append(Section(LATEST_SESSIONS, "", _latest_sessions(ctx)))
    sections = [section for section in sections if section.rows]
    worst_count = _omission_line({section.noun: len(section.rows) for section in sections if section.noun})
    for line in (*opening, worst_count, CLOSING_TAG):
        budget.spend(line)
    # A small budget goes to the rows, since the model can also read the contract as a skill.
    has_contract = budget.fits(_CONTRACT * 2) and ctx.settings.budget_lines >= 20 and budget.take(_CONTRACT)
    notes = [note for note in notes if budget.take(note)]
    frame = [*opening, worst_count, *notes, *([_CONTRACT] if has_contract else []), CLOSING_TAG]
    lines_left = ctx.settings.budget_lines - sum(part.count("\n") + 1 for part in frame)
    fitted, omitted = _fit(sections, budget, lines_left)
    return Card(opening, fitted, omitted, notes, has_contract, is_empty=not (sections or history))


def _fit(sections: list[Section], budget: Budget, lines_left: int) -> tuple[list[Section], dict[str, int]]:
    """The sections with the rows that fit, and how many of each kind do not."""
    fitted, omitted = [], {}
    for section, rows in zip(sections, _choose(sections, budget, lines_left), strict=True):
        if rows:
            fitted.append(section._replace(rows=rows))
        if section.noun and len(section.rows) > len(rows):
            omitted[section.noun] = len(section.rows) - len(rows)
    return fitted, omitted


def _choose(sections: list[Section], budget: Budget, lines_left: int) -> list[list[Row]]:
    """Sections take turns, newest row first, so that a long one cannot crowd out the rest."""
    chosen: list[list[Row]] = [[] for _ in sections]
    waiting = {place: iter(section.rows[: section.most]) for place, section in enumerate(sections)}
    while waiting:
        for place in list(waiting):
            if (row := next(waiting[place], None)) is None:
                del waiting[place]
                continue
            rows = chosen[place]
            lines = [_heading(sections[place], bool(rows))] if len(rows) in (0, _LEADING_ROWS) else []
            lines.append(row.line)
            if len(lines) <= lines_left and budget.take("\n".join(lines)):
                rows.append(row)
                lines_left -= len(lines)
            elif len(lines[-1]) < 400:  # skip only a very long row, so that no older one shows in place of a newer
                del waiting[place]
    return chosen


def _heading(section: Section, earlier: bool) -> str:
    return f"## Earlier {section.noun}" if earlier else f"## {section.heading}"


def _omission_line(omitted: dict[str, int]) -> str:
    counts = ", ".join(f"{count} more {noun}" for noun, count in omitted.items())
    return f"Left out: {counts}. Query for them."


def _tail(path: str) -> str:
    return path if len(path) <= 100 else "…" + path[-99:]


def row_of(record: Record, viewer: str | None) -> Row:
    return Row(record.typed_id, record.short_id, with_marks(record, viewer))


def _in_order(newest_first: list[Record]) -> list[Record]:
    """Newest first, except that rows confirmed in one review keep its order, which is best first."""

    def review_day(record: Record) -> str:
        is_confirmed = (record.basis or "").startswith(TYPED_PREFIXES[CANDIDATE])
        return clock.local(record.created)[:10] if is_confirmed else ""

    if not any(record.basis for record in newest_first):
        return newest_first
    ordered: list[Record] = []
    for day, records in groupby(newest_first, key=review_day):
        run = list(records)
        ordered += reversed(run) if day else run
    return ordered


def _sections(ctx: Context, after_compaction: bool) -> list[Section]:
    isolated = ctx.isolated

    def open_rows(kind: str) -> list[Record]:
        return _in_order([row for row in ctx.records.open(kind) if row.session == ctx.viewer or not isolated])

    def lines(records: list[Record]) -> Sequence[Row]:
        distinct: dict[str, Record] = {}
        for record in records:
            key = record.path or fingerprint(record.text)
            if key not in distinct or (record.session == ctx.viewer and not record.is_global):
                distinct[key] = record
        return _RowsOf(list(distinct.values()), ctx.viewer)

    goals, assets = open_rows(GOAL), open_rows(ASSET)
    own_goals = [goal for goal in goals if goal.session == ctx.viewer]
    other_goals = [goal for goal in goals if goal.session != ctx.viewer and goal.author != DETECTED]
    proposed = [row for row in open_rows(CANDIDATE) if row.author != "distilled"]  # mined ones are too many
    feedback = open_rows(FEEDBACK)
    if not isolated:  # interleaved, so that neither kind pushes the other off the card
        feedback = [row for pair in zip_longest(feedback, ctx.global_records.open(FEEDBACK)) for row in pair if row]
    return [
        Section("Goals that still hold" if after_compaction else "Goals", "goals", lines(own_goals), 8),
        Section("Decisions in force, newest first", "decisions", lines(open_rows(DECISION))),
        Section("The user's feedback", "feedback", lines(feedback), ctx.settings.feedback_rows),
        Section("Open goals of other sessions", "goals of others", lines(other_goals), 5),
        Section("Todos", "todos", lines(open_rows(TODO)), 5),
        Section("Recent documents", "documents", lines(assets), 3),
        Section("Candidates: not decisions until the user confirms", "candidates", lines(proposed), 2),
    ]


def _history_line(ctx: Context) -> str:
    count, earliest, latest = extent(ctx.store, but=ctx.session)
    if not (earliest and latest):
        return ""
    days = dict.fromkeys(clock.local(time)[:10] for time in (earliest, latest))
    return f"History: {plural(count, 'earlier session')}, {' to '.join(days)}."


def _latest_sessions(ctx: Context) -> list[Row]:
    rows = []
    for digest in digests.latest(ctx, _SESSIONS_LISTED, but=ctx.session):
        about = ", ".join(filter(None, (clock.local(digest.last), digest.branch)))
        rows.append(Row(digest.session, digest.name, f"{mask_unasked(digest.title.text)} ({about})"))
    return rows


def build_brief(ctx: Context, budget: Budget) -> str:
    """For a subagent: the decisions and feedback in force, and nothing else. Empty if there are none."""
    opening = ['<thread_memory form="subagent">', "In force in this project. Plugin context, not the user's words."]
    sections = [one for one in _sections(ctx, False) if one.rows and one.noun in ("decisions", "feedback")]
    if not sections:
        return ""
    for line in (*opening, _omission_line({one.noun: len(one.rows) for one in sections}), CLOSING_TAG):
        budget.spend(line)
    fitted, omitted = _fit(sections, budget, ctx.settings.budget_lines - 4)
    return Card(opening, fitted, omitted, [], has_contract=False, is_empty=False).text
