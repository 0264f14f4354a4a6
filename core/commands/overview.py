"""Bare `thread`: this project's card, its inbox, and the next useful command."""

from typing import TypedDict

from core import clock
from core.commands.confirm import pending
from core.commands.delivery import take_card
from core.commands.install import harnesses_found
from core.commands.pointers import steps_to_memory, teammate_steps
from core.commands.reply import Reply
from core.commands.sessions.rows import work_of
from core.commands.views import Overview
from core.errors import ThreadError
from core.learning.candidates import DISTILLED
from core.live.drafts_note import drafts_note
from core.memory import digests
from core.memory.card import LATEST_SESSIONS, Section, row_of
from core.memory.context import Context
from core.memory.describe import RecordJson, as_json
from core.memory.digest import Digest
from core.memory.kinship import link_advice
from core.store import health
from core.store.records import CANDIDATE, DECISION, Record
from core.text.escaping import one_line, plural

_INBOX_ROWS, _SESSION_ROWS = 10, 3


class OverviewReply(TypedDict):
    project: str
    card: str
    inbox: list[RecordJson]
    drafts: int
    next: list[str]
    lines: list[str]


def run(ctx: Context) -> Reply:
    digests.refresh_before_reading(ctx)
    has_memory = bool(ctx.events.first_id())
    inbox, (drafts, _) = pending(ctx), drafts_note(ctx)
    steps = _next_steps(ctx, has_memory, inbox, drafts)
    has_card = has_memory or ctx.global_records.open("feedback")
    card = take_card(ctx, ctx.settings.budget_chars) if has_card else None
    sections = [section for section in card.sections if section.heading != LATEST_SESSIONS] if card else []
    if unshown := [row for row in inbox if not card or row.typed_id not in card.shown]:
        unshown.sort(key=lambda row: row.number if row.author == DISTILLED else 0)  # mining offers its best first
        sections.append(Section("Also in the inbox", "", [row_of(row, ctx.viewer) for row in unshown[:_INBOX_ROWS]]))
    remarks = [f"Memory of {ctx.project.root}" if card else f"No memory for {ctx.project.root} yet."]
    if ctx.isolated:
        remarks.append("This session is isolated: only its own rows are shown, and nobody else sees them.")
    if card and card.omitted:
        remarks.append(f"Left out: {', '.join(f'{count} more {noun}' for noun, count in card.omitted.items())}.")
    groups = [(section.heading, [(row.name, row.text) for row in section.rows]) for section in sections]

    if latest := digests.latest(ctx, _SESSION_ROWS):
        heading = f"Latest of {plural(digests.count(ctx), 'session')}"
        groups.insert(0, (heading, [(digest.name, _session_line(digest)) for digest in latest]))

    lines = list(remarks)
    for heading, rows in groups:
        lines += [f"## {heading}", *(one_line(f"- {name} {text}") for name, text in rows)]
    width = max(len(command) for command, _ in steps)
    lines += ["## Next", *(f"  {command:{width}}  {purpose}" for command, purpose in steps)]
    view = Overview(remarks, [*groups, ("Next", steps)])
    advice = link_advice(ctx)
    data: OverviewReply = {
        "project": ctx.project.root,
        "card": card.text if card else "",
        "inbox": [as_json(row) for row in inbox],
        "drafts": drafts,
        "next": [command for command, _ in steps],
        "lines": lines,
    }
    return Reply(data, "\n".join(lines), notes=(advice,) if advice else (), view=view)


def _session_line(digest: Digest) -> str:
    about = filter(None, (clock.local(digest.last)[:10], *work_of(digest), digest.branch))
    return f"{digest.title.text} ({', '.join(about)})"


def _next_steps(ctx: Context, has_memory: bool, inbox: list[Record], drafts: int) -> list[tuple[str, str]]:
    has_sessions = digests.count(ctx) > 0
    offers = drafts + sum(row.kind == CANDIDATE for row in inbox)
    try:
        is_wired = bool(harnesses_found(installing=False))
    except ThreadError:  # `thread install` will say which file it cannot read
        is_wired = False
    steps = (
        (bool(health.failures(ctx.home)), "thread doctor", "capture has been failing"),
        (offers > 0, "improve review", f"go through what waits for your yes ({offers:,})"),
        (bool(inbox), "thread-cfm", "finish todos and confirm candidates"),
        *((True, *step) for step in teammate_steps(ctx) + ([] if has_memory else steps_to_memory(ctx))),
        (has_sessions, "thread show", "read the latest session"),
        (has_sessions, "thread resume", "pick a session and take it up again"),
        (has_sessions, "thread ls [PATH]", "list the sessions, or tell a file's story"),
        (not is_wired, "thread install", "wire your coding agents"),
        (has_memory, "thread search WORDS", "find anything said or done"),
        (not ctx.records.open(DECISION), "thread-reg dec TEXT", "record a decision"),
        (True, "thread --help", "list every command"),
    )
    return [(command, purpose) for applies, command, purpose in steps if applies]
