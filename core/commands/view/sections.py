"""The page's sections of curated memory."""

import shlex

from core import clock
from core.commands.view.markup import Section, badge, command, labelled, session_link, stored, text
from core.learning.entries.drafts import pending_here
from core.learning.entries.entry import BODY_FIELDS, Entry
from core.learning.entries.library import searchable_entries
from core.memory.context import Context
from core.memory.digesting.wording import without_bold
from core.memory.evidence import quotation
from core.memory.lifecycle import basis_of
from core.memory.lineage import record_tree
from core.store.events import ASSISTANT_MESSAGE, CHANGE, TOOL_CALL, USER_MESSAGE, Event
from core.store.records import CANDIDATE, DECISION, FEEDBACK, GOAL, TODO, Record
from core.store.sessions import short_name
from core.text.escaping import plural
from core.text.phrases import command_line

_QUOTED_CHARS = 400
_SPEAKERS = {USER_MESSAGE: "You", ASSISTANT_MESSAGE: "The agent"}


def waiting(ctx: Context) -> Section:
    items = []
    for row in ctx.records.open(CANDIDATE) + ctx.records.open(TODO):
        label, verb = (TODO, "Finish") if row.kind == TODO else (f"proposed {row.label or DECISION}", "Confirm")
        answers = [(verb, f"thread-cfm do {row.short_id}"), ("Drop", f"thread-cfm cnl {row.short_id}")]
        wording = stored(row.text)
        if row.kind == CANDIDATE and (old := basis_of(ctx, row)) and old.kind == DECISION:
            wording += (
                f"<blockquote><small>Would replace {old.typed_id} ({old.status})</small>{stored(old.text)}</blockquote>"
            )
        items.append(_waiting_item(label, wording, answers))
    for draft in pending_here(ctx):
        name = shlex.quote(draft.id)
        answers = [("Approve", f"improve approve {name}"), ("Reject", f"improve reject {name}")]
        wording = stored(draft.entry.title) + _entry_fields(draft.entry)
        items.append(_waiting_item(f"draft {'skill' if draft.graduates else draft.entry.kind}", wording, answers))
    return Section("waiting", "Waiting for you", items, "Nothing is waiting for you.")


def _waiting_item(label: str, wording: str, answers: list[tuple[str, str]]) -> str:
    commands = "".join(f"<span><small>{verb}</small> {command(line)}</span>" for verb, line in answers)
    return f'<div class="item box pending">{badge(label)}{wording}<div class="answers">{commands}</div></div>'


def decisions(ctx: Context) -> Section:
    rows = {row.number: row for row in ctx.records.where(kinds=[DECISION])}
    before: dict[int | None, list[Record]] = {}
    for row in rows.values():
        before.setdefault(row.replaced_by, []).append(row)

    def chain(last: Record) -> list[Record]:
        found = [last]
        for later in found:
            found += [row for row in before.get(later.number, ()) if row not in found]
        return found

    chains = [chain(row) for row in rows.values() if row.replaced_by not in rows]
    items = [
        f'<div class="item box chain">{"".join(_decision(ctx, row) for row in found)}</div>'
        for found in sorted(chains, key=lambda found: not found[0].is_open)
        if len(found) > 1 or found[0].status != "revoked"
    ]
    return Section(
        "decisions", "Decisions", items, f"No decisions yet; record one with {command('thread-reg dec TEXT')}."
    )


def _decision(ctx: Context, row: Record) -> str:
    recorded = f"{clock.local(row.created)[:10]}, recorded by the {text(row.author)}"
    head = f"{stored(row.typed_id, tag='code')} {badge(row.status)} <small>{recorded}</small>"
    quotes = "".join(_evidence(event, row) for event in _words_behind(ctx, row))
    return f'<div class="decision" data-state="{text(row.status)}">{head}{stored(row.text)}{quotes}</div>'


def _evidence(event: Event, decision: Record) -> str:
    quote = stored(without_bold(quotation(event, decision.text, _QUOTED_CHARS)))
    link = session_link(event.session, f"{event.typed_id} in {short_name(event.session)}", event.typed_id)
    return f"<blockquote>{quote}<small>{_SPEAKERS.get(event.kind, 'The log')}, {link}</small></blockquote>"


def _words_behind(ctx: Context, decision: Record) -> list[Event]:
    """Its evidence, apart from the command or call that recorded it, which only repeats it."""
    children = record_tree(ctx, decision)["children"]
    nodes = children + [node for child in children if child["relation"] == "came from" for node in child["children"]]
    cited = [int(node["id"].removeprefix("event-")) for node in nodes if node["id"].startswith("event-")]
    return [
        event
        for event in ctx.events.where(ids=cited)
        if event.kind != CHANGE
        and not (event.id == decision.source_event and (event.kind == TOOL_CALL or command_line(event.body)))
    ]


def _row(row: Record, state: str) -> str:
    scope = "<small>in every project</small>" * row.is_global
    head = f"{stored(row.typed_id, tag='code')} {badge(state)}"
    return f'<div class="item row"><span>{head}</span>{stored(row.text)}{scope}</div>'


def goals(ctx: Context) -> Section:
    rows = sorted(ctx.records.where(kinds=[GOAL]), key=lambda row: not row.is_open)
    if_empty = f"No goals yet; record one with {command('thread-reg gol TEXT')}."
    return Section("goals", "Goals", [_row(row, row.status) for row in rows], if_empty)


def feedback(ctx: Context) -> Section:
    rows = ctx.records.open(FEEDBACK) + ctx.global_records.open(FEEDBACK)
    if_empty = f"No feedback yet; record some with {command('thread-reg fdb TEXT')}."
    return Section("feedback", "Feedback", [_row(row, row.label or FEEDBACK) for row in rows], if_empty)


def lessons(ctx: Context) -> Section:
    items = [
        f'<div class="item box">{badge(entry.kind)} <small>used {plural(entry.hits, "time")}'
        f"{'' if entry.project else ', in every project'}</small>"
        f"{stored(entry.title, tag='h3')}{_entry_fields(entry)}</div>"
        for entry in searchable_entries(ctx)
    ]
    if_empty = f"No lessons yet; {command('improve mine')} looks for some in your history."
    about = '<p class="about">Advice that the agent is given when a prompt or an error calls for it.</p>'
    return Section("lessons", "Lessons and recipes", items, if_empty, about + "".join(items))


def _entry_fields(entry: Entry) -> str:
    cause, advice = BODY_FIELDS[entry.kind]
    fields = (("Applies when", entry.applies_when), (cause.title(), entry.cause), (advice.title(), entry.advice))
    return labelled([(label, stored(value)) for label, value in fields if value])
