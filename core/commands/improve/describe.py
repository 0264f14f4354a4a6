"""Entries, drafts and candidates as data and as plain text."""

from typing import Any

from core.learning import candidates
from core.learning.distill import messages
from core.learning.entries import approval, skills
from core.learning.entries.drafts import Draft
from core.learning.entries.entry import BODY_FIELDS, Entry
from core.learning.entries.relevance import overlap
from core.learning.lineage import status_of
from core.memory import citations
from core.memory.bans import banned_names
from core.memory.context import USER, Context
from core.memory.describe import as_json
from core.memory.evidence import quotation
from core.memory.lifecycle import basis_of
from core.memory.lineage import event_node
from core.memory.register import overlapping
from core.project import project_labelled
from core.recall.team.statements import TeamMemory
from core.store.events import ASSISTANT_MESSAGE, Event
from core.store.records import CANDIDATE, DECISION, FEEDBACK, Record
from core.text.escaping import one_line, printable
from core.text.words import content_terms

Data = dict[str, Any]
BAN_WARNING = "Once confirmed, it stops any tool or shell command named {}."
_MOST_QUOTED, _QUOTE_CHARS = 3, 300


def entry_data(entry: Entry) -> Data:
    cited = [
        dict(zip(("project", "session", "origin"), one, strict=False)) for one in citations.from_text(entry.sources)
    ]
    fields = {name: value for name, value in entry._asdict().items() if name != "seeds"}
    return fields | {"status": status_of(entry), "sources": cited}


def offer_data(ctx: Context, offer: Draft | Record, entries: list[Entry], own: Context | None = None) -> Data:
    """`own` is the context of a candidate's project, where that is not the viewer's."""
    return draft_data(ctx, offer, entries) if isinstance(offer, Draft) else _candidate_data(ctx, own or ctx, offer)


def project_of(ctx: Context, draft: Draft) -> Context:
    return ctx.in_project(project_labelled(ctx.home, draft.entry.project)) if draft.entry.project else ctx


def _beside_team_files(ctx: Context, data: Data, rule: str, *, is_mined: bool) -> Data:
    team = TeamMemory.of(ctx)
    written = team.that_says(rule)
    remarks = [f"{written.place} says so already: {written.text}"] if written else team.objections(rule)
    return data | {
        "warnings": data["warnings"] + remarks,
        "in_team_file": written and written.place,
        "is_mined": is_mined,
    }


def draft_data(ctx: Context, draft: Draft, entries: list[Entry]) -> Data:
    old = approval.predecessor(draft, entries)
    data = entry_data(draft.entry) | {"status": "waiting", "from": draft.origin, "created": draft.created}
    data |= {"warnings": approval.warnings(ctx, draft, entries), "replaces": entry_data(old) if old else None}
    rule = "" if draft.graduates or draft.retires else draft.entry.advice
    data = _beside_team_files(project_of(ctx, draft), data, rule, is_mined=draft.entry.is_distilled)
    if draft.graduates:
        project = skills.root_of(ctx.home, draft.entry)
        name = skills.free_name(skills.slug(draft.entry, draft.graduates), project)
        data["skill_files"] = skills.paths_of(name, project)
    data["sessions"] = len({citation[1] for citation in citations.from_text(draft.entry.sources)})
    return data | {"graduates": draft.graduates, "retires": draft.retires, "events": cited_events(ctx, draft.entry)}


def _candidate_data(viewer: Context, ctx: Context, candidate: Record) -> Data:
    said, words = candidates.said(ctx, candidate), content_terms(candidate.text)
    said.sort(key=lambda event: -overlap(words, content_terms(quotation(event, candidate.text, _QUOTE_CHARS))))
    is_here = ctx.project.folder == viewer.project.folder
    basis = basis_of(ctx, candidate)
    old = ctx.records.current(basis) if basis and basis.kind == DECISION else basis
    if old is None and candidate.label != FEEDBACK:
        old = overlapping(ctx, candidate.text)
    bans = banned_names(candidate.text) if candidate.label == FEEDBACK else []
    data = {
        **as_json(candidate),
        "id": candidate.typed_id if is_here else f"{candidate.typed_id}@{ctx.project.tag}",
        "label": candidate.label or DECISION,
        "title": candidate.text,
        "from": candidate.author,
        "project": ctx.project.root,
        "said": len(said),
        "sessions": len({event.session for event in said}),
        "events": [_event_data(ctx, event, candidate.text) for event in said[:_MOST_QUOTED]],
        "supersedes": old.typed_id if old and basis else "",
        "overlaps": as_json(old) if old and old.kind == DECISION else None,
        "warnings": [*map(BAN_WARNING.format, bans)],
    }
    return _beside_team_files(ctx, data, candidate.text, is_mined=candidate.author == candidates.DISTILLED)


def _event_data(ctx: Context, event: Event, about: str) -> Data:
    data = {name: value for name, value in event_node(event).items() if name not in ("children", "relation")}
    text = quotation(event, about, _QUOTE_CHARS)
    # "Yes, do that" shows nothing without what it answers.
    is_assent = messages.is_typed(event) and len(content_terms(text) & content_terms(about)) < min(
        2, len(content_terms(about))
    )
    return data | {"text": text, "after": messages.signal_of(ctx, event).detail if is_assent else ""}


def cited_events(ctx: Context, entry: Entry) -> list[Data]:
    found = []
    for citation in citations.from_text(entry.sources):
        own = ctx
        if citations.resolve(ctx, citation) is None and ctx.actor == USER and entry.project:
            own = ctx.in_project(project_labelled(ctx.home, entry.project))
        if event := citations.resolve(own, citation):
            found.append(_event_data(own, event, entry.error or entry.advice))
    return found


def wording(data: Data) -> list[tuple[str, str]]:
    """The labelled fields that take effect."""
    if data["kind"] == CANDIDATE:
        return [("text", printable(data["text"]))]
    names = ("title", *BODY_FIELDS[data["kind"]], "applies_when", "when_using", "keywords")
    return [(name.replace("_", " "), printable(data[name])) for name in names if data[name]]


def facts(data: Data) -> list[tuple[str, str]]:
    found = [("applies in", data["project"] or "every project"), ("supersedes", data["supersedes"])]
    if data.get("said"):
        found.append(("said", candidates.how_often(data["said"], data["sessions"])))
    if old := data.get("overlaps"):
        found.append(("overlaps", f"decision {old['ref']}: {old['text']}"))
    found += [("skill", data.get("skill", "")), ("evidence", data.get("evidence", ""))]
    found += [("would write", path) for path in data.get("skill_files", ())]
    for event in data.get("events", [])[:_MOST_QUOTED]:
        speaker = "the agent: " if event["kind"] == ASSISTANT_MESSAGE else ""
        found += [("the agent", event["after"]), (event["id"], speaker + event["text"])]
    found += [("warning", warning) for warning in data.get("warnings", ())]
    return [(label, one_line(text)) for label, text in found if text]


def what_it_becomes(offer: Data) -> str:
    if offer["kind"] == CANDIDATE:
        return str(offer["label"])
    return "skill" if offer["graduates"] else "retirement" if offer["retires"] else str(offer["kind"])


def summary(offer: Data) -> str:
    often = f" ({offer['sessions']} sessions)" if offer["sessions"] > 1 else ""
    return f"{what_it_becomes(offer)}: {offer['title']}{often}"


def heading(data: Data) -> str:
    if data["kind"] == CANDIDATE:
        return f"{data['label']} for the card; {'from the agent' if data['from'] == 'agent' else data['from']}"
    if data.get("graduates"):
        return f"skill proposal for {data['graduates']}"
    if data.get("retires"):
        return f"proposal to retire {data['retires']}: approve disables it, reject keeps it"
    if data["status"] == "waiting":
        return f"{data['kind']} draft from {data['from']}"
    return f"{data['kind']}, {data['status']}, uses: {data['hits']}, by {data['attributed_to'] or 'hand'}"


def in_full(data: Data) -> str:
    lines = [f"  {label}: " + text.replace("\n", "\n    ") for label, text in wording(data) + facts(data)]
    return "\n".join([one_line(f"{data['id']} ({heading(data)})"), *lines])
