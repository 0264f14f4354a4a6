"""Entries and drafts as data and as plain text."""

from typing import Any

from core.learning import citations
from core.learning.entries import approval, skills
from core.learning.entries.drafts import Draft
from core.learning.entries.entry import BODY_FIELDS, Entry
from core.learning.lineage import status_of
from core.memory.context import USER, Context
from core.memory.lineage import event_node
from core.project import project_labelled
from core.text.escaping import one_line, printable

Data = dict[str, Any]


def entry_data(entry: Entry) -> Data:
    cited = [
        dict(zip(("project", "session", "origin"), one, strict=False)) for one in citations.from_text(entry.sources)
    ]
    fields = {name: value for name, value in entry._asdict().items() if name != "seeds"}
    return fields | {"status": status_of(entry), "sources": cited}


def draft_data(ctx: Context, draft: Draft, entries: list[Entry]) -> Data:
    old = approval.predecessor(draft, entries)
    data = entry_data(draft.entry) | {"status": "waiting", "from": draft.origin, "created": draft.created}
    data |= {"warnings": approval.warnings(draft, entries), "replaces": entry_data(old) if old else None}
    if draft.graduates:
        data["skill_files"] = skills.paths_of(skills.free_name(skills.slug(draft.entry, draft.graduates)))
    return data | {"graduates": draft.graduates, "events": cited_events(ctx, draft.entry)}


def cited_events(ctx: Context, entry: Entry) -> list[Data]:
    found = []
    for citation in citations.from_text(entry.sources):
        event = citations.resolve(ctx, citation)
        if event is None and ctx.actor == USER and entry.project:
            event = citations.resolve(ctx.in_project(project_labelled(ctx.home, entry.project)), citation)
        if event:
            found.append(
                {name: value for name, value in event_node(event).items() if name not in ("children", "relation")}
            )
    return found


def wording(data: Data) -> list[tuple[str, str]]:
    """The labelled fields that take effect."""
    names = ("title", *BODY_FIELDS[data["kind"]], "applies_when", "keywords")
    return [(name.replace("_", " "), printable(data[name])) for name in names if data[name]]


def facts(data: Data) -> list[tuple[str, str]]:
    found = [("applies in", data["project"] or "every project"), ("supersedes", data["supersedes"])]
    found += [("skill", data["skill"]), ("evidence", data["evidence"])]
    found += [("would write", path) for path in data.get("skill_files", ())]
    found += [(event["id"], event["text"]) for event in data.get("events", ())]
    found += [("warning", warning) for warning in data.get("warnings", ())]
    return [(label, one_line(text)) for label, text in found if text]


def heading(data: Data) -> str:
    if data["status"] == "waiting":
        return (
            f"skill proposal for {data['graduates']}"
            if data["graduates"]
            else f"{data['kind']} draft from {data['from']}"
        )
    return f"{data['kind']}, {data['status']}, uses: {data['hits']}, by {data['attributed_to'] or 'hand'}"


def in_full(data: Data) -> str:
    lines = [f"  {label}: " + text.replace("\n", "\n    ") for label, text in wording(data) + facts(data)]
    return "\n".join([one_line(f"{data['id']} ({heading(data)})"), *lines])
