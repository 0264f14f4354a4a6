"""improve add, list, show, edit, enable and disable."""

from typing import Any

from core.commands.improve import review
from core.commands.improve.describe import cited_events, draft_data, entry_data, in_full
from core.commands.reply import Reply
from core.commands.views import EntryInFull, EntryTable
from core.errors import ThreadError, UsageError
from core.learning import layout
from core.learning.entries import authoring, library
from core.learning.entries.entry import LIMITS, Entry
from core.learning.entries.markdown import Document, render
from core.learning.layout import ENTRY_KINDS
from core.memory.context import USER, Context
from core.recall.team.statements import TeamMemory
from core.text.escaping import one_line

_EDITABLE = (*LIMITS, "error", "project", "supersedes")
_EDITING_NOTE = f"""<!-- Write \\n for a line break and \\\\ for a backslash. Without a project it applies everywhere.
     Fields: {", ".join(_EDITABLE)}. -->
"""


def parse_kind(typed: str) -> layout.EntryKind:
    for kind in ENTRY_KINDS:
        if kind == typed.lower().removesuffix("s"):
            return kind
    raise UsageError(f"The kind is lesson or recipe, not {typed[:40]!r}.")


def add(ctx: Context, kind: str, wording: dict[str, str], *, here: bool = False, supersedes: str = "") -> Reply:
    entry = Entry("", kind=parse_kind(kind), project=ctx.project.label if here else "").but(**wording)
    if supersedes:
        ctx.require_user(f"improve add {entry.kind} --supersedes {one_line(supersedes)[:100]} ...")
        entry = entry.but(supersedes=library.find(ctx, supersedes).id)
    entry, is_new, similar = authoring.add(ctx, entry)
    lines = [f"{'Added' if is_new else 'Already there as'} {entry.id}: {entry.title}"]
    if not entry.confirmed:
        lines.append(f"It is a draft until the user approves it: /improve-review approve {entry.id}")
    elif ctx.actor != USER:
        lines.append("It is labelled as the agent's own, and applies in this project.")
    else:
        lines.append(f"It applies in {entry.project or 'every project'}.")
    notes = (f"It resembles {similar.id}: {one_line(similar.title)}",) if similar else ()
    lines += TeamMemory.of(ctx).objections(entry.advice) if is_new else []
    return Reply(entry_data(entry) | {"is_new": is_new}, "\n".join(map(one_line, lines)), notes=notes)


def listing(ctx: Context, kind: str = "", *, all_projects: bool = False) -> Reply:
    entries = library.all_entries(ctx.home)
    entries = library.reachable(ctx, entries) if all_projects else library.here(ctx, entries)
    kinds = (parse_kind(kind),) if kind else ENTRY_KINDS
    found = [entry_data(entry) for entry in entries if entry.kind in kinds]
    notes = tuple(library.file_warnings(ctx.home))
    if not found:
        return Reply({"entries": []}, "Nothing here yet; `improve add --help` shows how to add one.", notes=notes)
    rows = ((one["id"], one["kind"], one["status"], str(one["hits"]), one["title"]) for one in found)
    text = "\n".join("\t".join(map(one_line, row)) for row in rows)
    return Reply({"entries": found}, text, notes=notes, view=EntryTable(found))


def show(ctx: Context, typed: str) -> Reply:
    if review.candidate_named(ctx, typed):
        data = review.offer(ctx, typed)
        return Reply(data, in_full(data), view=EntryInFull(data))
    entry, draft = authoring.find_any(ctx, typed)
    if draft:
        data = draft_data(ctx, draft, library.all_entries(ctx.home))
    else:
        data = entry_data(entry) | {"events": cited_events(ctx, entry)}
    data["file"] = draft.path if draft else layout.memory_file(ctx.home, entry.kind)
    return Reply(data, in_full(data), view=EntryInFull(data))


def check_may_edit(ctx: Context, typed: str) -> None:
    ctx.require_user(f"improve edit {one_line(typed)[:100]}")
    if found := review.candidate_named(ctx, typed):
        raise UsageError(f"A candidate is reworded as it is confirmed: thread-cfm do {found.candidate.short_id} TEXT")
    if ctx.isolated:
        raise ThreadError("This session is isolated, and other sessions would see the change; run thread-uniso first.")


def edit(ctx: Context, typed: str, changes: dict[str, Any]) -> Reply:
    check_may_edit(ctx, typed)
    before, _ = authoring.find_any(ctx, typed)
    entry = authoring.change(ctx, before.id, **changes)
    text = f"{entry.id} is unchanged." if entry == before else f"Changed {entry.id}: {entry.title}"
    return Reply(entry_data(entry), one_line(text))


def text_to_edit(entry: Entry) -> str:
    shown = Entry(entry.id).but(**{name: getattr(entry, name) for name in _EDITABLE})
    return _EDITING_NOTE + render(shown)


def changes_in(text: str, entry: Entry) -> dict[str, Any]:
    document = Document(text, entry.kind)
    if document.warnings:
        raise UsageError("Line {}: {}.".format(*document.warnings[0]))
    if list(document.entries) != [entry.id]:
        raise UsageError(f"The text must hold one entry, under the heading ## {entry.id}.")
    edited = document.entries[entry.id]
    return {name: getattr(edited, name) for name in _EDITABLE if getattr(edited, name) != getattr(entry, name)}


def switch(ctx: Context, typed: str, *, enabled: bool) -> Reply:
    verb = "enable" if enabled else "disable"
    ctx.require_user(f"improve {verb} {one_line(typed)[:100]}")
    # An entry that was written by hand or imported unconfirmed has no draft to approve; this is the user's yes.
    changes = {"enabled": True, "confirmed": True} if enabled else {"enabled": False}
    entry = authoring.change(ctx, library.find(ctx, typed).id, **changes)
    successors = (new for new in library.all_entries(ctx.home) if new.is_live and new.supersedes == entry.id != new.id)
    notes = tuple(f"{new.id} supersedes it, so it is not injected until that one is disabled." for new in successors)
    text = one_line(f"{verb.capitalize()}d {entry.id}: {entry.title}")
    return Reply(entry_data(entry), text, notes=notes if enabled else ())
