"""Drafts from a script, a harness or the REPL: list, approve and reject."""

from core.commands.improve.describe import draft_data, entry_data, in_full
from core.commands.reply import Reply
from core.commands.views import DraftTable
from core.errors import UsageError
from core.learning.entries import approval, drafts, library
from core.learning.entries.drafts import Draft
from core.learning.entries.entry import BY_USER, Entry
from core.memory.context import USER, Context
from core.text.escaping import one_line, plural

_IN_FULL_IN_A_HARNESS = 3


def run(ctx: Context, action: str = "", draft_id: str = "", reason: str = "") -> Reply:
    action = action.lower()
    if action in ("", "list"):
        return listing(ctx, prefix="/improve-review", most_in_full=_IN_FULL_IN_A_HARNESS)
    if action not in ("approve", "reject", "show"):
        raise UsageError(f"{action[:40]!r} is not an action; use approve ID, reject ID [REASON] or show ID.")
    if not draft_id:
        raise UsageError(f"Name the draft, as in /improve-review {action} ID; /improve-review lists them.")
    if action == "show":
        data = draft_data(ctx, drafts.find(ctx, draft_id), library.all_entries(ctx.home))
        return Reply(data, in_full(data))
    if action == "approve" and reason:
        raise UsageError("Approve one draft at a time; nothing may follow its id.")
    return approve(ctx, draft_id) if action == "approve" else reject(ctx, draft_id, reason)


def waiting(ctx: Context, *, all_projects: bool = False) -> list[Draft]:
    approval.finish_interrupted(ctx)
    return drafts.pending(ctx.home) if all_projects and ctx.actor == USER else drafts.pending_here(ctx)


def listing(
    ctx: Context, *, all_projects: bool = False, prefix: str = "improve", most_in_full: int | None = None
) -> Reply:
    entries = library.all_entries(ctx.home)
    found = [draft_data(ctx, draft, entries) for draft in waiting(ctx, all_projects=all_projects)]
    data, notes = {"drafts": found, "count": len(found)}, tuple(drafts.problems(ctx.home))
    if not found:
        return Reply(data, "No drafts are waiting.", notes=notes)
    first = f"{plural(len(found), 'draft')} waiting. Answer with `{prefix} approve ID` or `{prefix} reject ID REASON`."
    parts = [first, *map(in_full, found[:most_in_full])]
    if rest := found[len(parts) - 1 :]:
        titles = (one_line(f"{one['id']}  {one['title']}") for one in rest)
        parts.append("\n".join([f"`{prefix} show ID` gives these in full:", *titles]))
    return Reply(data, "\n\n".join(parts), notes=notes, view=DraftTable(found))


def approve(ctx: Context, typed: str, *, everywhere: bool = False, as_seen: Entry | None = None) -> Reply:
    ctx.require_user(f"/improve-review approve {one_line(typed)[:100]}")
    entry, replaced, files, warnings = approval.approve(ctx, typed, everywhere=everywhere, as_seen=as_seen)
    if files:
        lines = [f"Approved: {entry.id} is now the skill {entry.skill}.", *(f"Wrote {path}" for path in files)]
    else:
        lines = [f"Approved {entry.id}: {entry.title}", f"It applies in {entry.project or 'every project'}."]
    if replaced:
        lines.append(f"It replaces {replaced.id}" + (" in this project." if replaced.enabled else ", now disabled."))
    data = {"status": "approved", "id": entry.id, "entry": entry_data(entry), "replaced": replaced and replaced.id}
    return Reply(data | {"skill_files": files, "warnings": warnings}, "\n".join(map(one_line, [*lines, *warnings])))


def reject(ctx: Context, typed: str, reason: str = "", by: str = BY_USER) -> Reply:
    ctx.require_user(f"/improve-review reject {one_line(typed)[:100]}")
    draft = approval.reject(ctx, typed, "" if ctx.isolated else reason, by)
    lines = [one_line(f"Rejected {draft.id}: {draft.entry.title}"), "It will not be offered again."]
    if reason and ctx.isolated:
        lines.append("The reason was not kept, because this session is isolated.")
    return Reply({"status": "rejected", "id": draft.id}, "\n".join(lines))
