"""Bare `thread`: this project's card, its inbox, and the next useful command."""

from typing import TypedDict

from core.commands.confirm import pending
from core.commands.delivery import take_card
from core.commands.install import harnesses_found
from core.commands.reply import Reply
from core.commands.views import Overview
from core.errors import ThreadError
from core.live.drafts_note import drafts_note
from core.memory.card import Section, row_of
from core.memory.context import Context
from core.memory.describe import RecordJson, as_json
from core.memory.kinship import link_advice
from core.project import known_projects
from core.store import health
from core.store.records import DECISION
from core.text.escaping import one_line

_INBOX_ROWS = 10


class OverviewReply(TypedDict):
    project: str
    card: str
    inbox: list[RecordJson]
    drafts: int
    next: list[str]
    lines: list[str]


def run(ctx: Context) -> Reply:
    has_memory = bool(ctx.events.first_id())
    inbox, (drafts, _) = pending(ctx), drafts_note(ctx)
    steps = _next_steps(ctx, has_memory, bool(inbox), drafts)
    has_card = has_memory or ctx.global_records.open("feedback")
    card = take_card(ctx, ctx.settings.budget_chars) if has_card else None
    sections = list(card.sections) if card else []
    if unshown := [row for row in inbox if not card or row.typed_id not in card.shown]:
        sections.append(Section("Also in the inbox", "", [row_of(row, ctx.viewer) for row in unshown[:_INBOX_ROWS]]))
    remarks = [f"Memory of {ctx.project.root}" if card else f"No memory for {ctx.project.root} yet."]
    if ctx.isolated:
        remarks.append("This session is isolated: only its own rows are shown, and nobody else sees them.")
    if card and card.omitted:
        remarks.append(f"Left out: {', '.join(f'{count} more {noun}' for noun, count in card.omitted.items())}.")
    groups = [(section.heading, [(row.name, row.text) for row in section.rows]) for section in sections]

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


def _next_steps(ctx: Context, has_memory: bool, has_inbox: bool, drafts: int) -> list[tuple[str, str]]:
    has_any_memory = bool(known_projects(ctx.home))
    try:
        is_wired = bool(harnesses_found(installing=False))
    except ThreadError:  # `thread install` will say which file it cannot read
        is_wired = False
    steps = (
        (bool(health.failures(ctx.home)), "thread doctor", "capture has been failing"),
        (has_inbox, "thread-cfm", "finish todos and confirm candidates"),
        (drafts > 0, "improve review", "review the waiting drafts"),
        (not has_memory, "thread import", "read your agents' past sessions"),
        (not is_wired, "thread install", "wire your coding agents"),
        (has_memory, "thread search WORDS", "find anything said or done"),
        (has_any_memory and not has_memory, "thread search --all-projects WORDS", "search your other projects"),
        (not ctx.records.open(DECISION), "thread-reg dec TEXT", "record a decision"),
        (True, "thread --help", "list every command"),
    )
    return [(command, purpose) for applies, command, purpose in steps if applies]
