"""What waits for the user, drafts and candidates alike, from a script, a harness or the REPL."""

from typing import NamedTuple

from core.commands.improve.describe import Data, entry_data, in_full, offer_data, project_of, summary
from core.commands.register import describe_registered
from core.commands.reply import Reply
from core.commands.views import DraftTable
from core.errors import ThreadError, UsageError
from core.files import remove
from core.learning import findings, layout
from core.learning.candidates import DISTILLED
from core.learning.entries import approval, drafts, library
from core.learning.entries.drafts import Draft
from core.learning.entries.entry import BY_USER, Entry
from core.memory.changes import close
from core.memory.context import USER, Context
from core.memory.ids import Reference, context_for, find_record, parse_reference
from core.memory.lifecycle import cancel, promote, require_pending
from core.memory.register import register_feedback
from core.privacy.hiding import shown_projects
from core.recall.team import adding
from core.store.records import CANDIDATE, DECISION, FEEDBACK, Record
from core.text.escaping import one_line, plural

_IN_FULL_IN_A_HARNESS = 3


class Found(NamedTuple):
    ctx: Context  # of the candidate's project
    candidate: Record


def run(ctx: Context, action: str = "", draft_id: str = "", reason: str = "") -> Reply:
    action = action.lower()
    if action in ("", "list"):
        return listing(ctx, prefix="/improve-review", most_in_full=_IN_FULL_IN_A_HARNESS)
    if action not in ("approve", "reject", "show"):
        raise UsageError(f"{action[:40]!r} is not an action; use approve ID, reject ID [REASON] or show ID.")
    if not draft_id:
        raise UsageError(f"Name what waits, as in /improve-review {action} ID; /improve-review lists it all.")
    if action == "show":
        data = offer(ctx, draft_id)
        return Reply(data, in_full(data))
    if action == "approve" and reason:
        raise UsageError("Approve one at a time; nothing may follow the id.")
    return approve(ctx, draft_id) if action == "approve" else reject(ctx, draft_id, reason)


def candidate_named(ctx: Context, typed: str) -> Found | None:
    """None if this is no candidate's id. Another project's ends in its tag, and is the user's to name."""
    reference = parse_reference(typed)
    if reference is None or reference.kind != CANDIDATE:
        return None
    own = context_for(ctx, reference) if ctx.actor == USER or reference.project_tag == ctx.project.tag else ctx
    if reference.project_tag not in ("", own.project.tag):
        raise UsageError("That candidate is another project's.")
    return Found(own, find_record(own, reference))


def offer(ctx: Context, typed: str) -> Data:
    if found := candidate_named(ctx, typed):
        require_pending(found.candidate)
        return offer_data(ctx, found.candidate, [], found.ctx)
    return offer_data(ctx, drafts.find(ctx, typed), library.all_entries(ctx.home))


def waiting_drafts(ctx: Context, *, all_projects: bool = False) -> list[Draft]:
    approval.finish_interrupted(ctx)
    if all_projects and ctx.actor == USER:
        return drafts.shown(ctx)
    return drafts.pending_here(ctx)


def waiting_candidates(ctx: Context, *, all_projects: bool = False) -> list[Found]:
    found = [Found(ctx, candidate) for candidate in reversed(ctx.records.open(CANDIDATE))]
    for project in shown_projects(ctx) if all_projects and ctx.actor == USER else ():
        if project.folder != ctx.project.folder:
            try:
                own = ctx.in_project(project)
                found += [Found(own, candidate) for candidate in reversed(own.records.open(CANDIDATE))]
            except ThreadError:  # `thread doctor` names a damaged store; the others can still be reviewed
                continue
    return found


def waiting(ctx: Context, *, all_projects: bool = False) -> list[Data]:
    entries = library.all_entries(ctx.home)
    found = [offer_data(ctx, row, [], own) for own, row in waiting_candidates(ctx, all_projects=all_projects)]
    found += [offer_data(ctx, one, entries) for one in waiting_drafts(ctx, all_projects=all_projects)]
    return best_first([one for one in found if not (one["in_team_file"] and one["is_mined"])])


def best_first(offers: list[Data]) -> list[Data]:
    """What came up in most sessions. Among equals, feedback comes first, and then what was made first."""
    return sorted(offers, key=lambda one: (-max(1, one["sessions"]), one.get("label") != FEEDBACK))


def listing(
    ctx: Context, *, all_projects: bool = False, prefix: str = "improve", most_in_full: int | None = None
) -> Reply:
    found = waiting(ctx, all_projects=all_projects)
    only_drafts = [one for one in found if one["kind"] != CANDIDATE]
    data, notes = {"offers": found, "drafts": only_drafts, "count": len(only_drafts)}, tuple(drafts.problems(ctx.home))
    if not found:
        return Reply(data, "No drafts are waiting, and no candidates.", notes=notes)
    first = f"{counted(found)} waiting. Answer with `{prefix} approve ID` or `{prefix} reject ID REASON`."
    parts = [first, *map(in_full, found[:most_in_full])]
    if rest := found[len(parts) - 1 :]:
        titles = (one_line(f"{one['id']}  {summary(one)}") for one in rest)
        parts.append("\n".join([f"`{prefix} show ID` gives these in full:", *titles]))
    return Reply(data, "\n\n".join(parts), notes=notes, view=DraftTable(found))


def counted(offers: list[Data]) -> str:
    candidates = sum(one["kind"] == CANDIDATE for one in offers)
    counts = {"candidate": candidates, "draft": len(offers) - candidates}
    return " and ".join(plural(count, noun) for noun, count in counts.items() if count) or "nothing"


def approve(
    ctx: Context,
    typed: str,
    *,
    everywhere: bool = False,
    supersedes: str | None = None,
    as_seen: Entry | None = None,
    to_file: bool = False,
) -> Reply:
    ctx.require_user(f"/improve-review approve {one_line(typed)[:100]}")
    if found := candidate_named(ctx, typed):
        return confirm(found, everywhere=everywhere, supersedes=supersedes, to_file=to_file)
    if supersedes is not None:
        raise UsageError("--supersedes goes with a candidate decision only.")
    draft = drafts.find(ctx, typed)
    if to_file and (draft.graduates or draft.retires):
        raise UsageError("--to-file goes with a rule, and not with a proposal about one.")
    own = project_of(ctx, draft)
    path = _file_to_add_to(own) if to_file else ""
    entry, replaced, files, warnings = approval.approve(ctx, typed, everywhere=everywhere, as_seen=as_seen)
    if draft.entry.is_distilled and not (draft.graduates or draft.retires):
        findings.note_answer_to(own, draft.entry.title, "confirmed")
    if files:
        lines = [f"Approved: {entry.id} is now the skill {entry.skill}.", *(f"Wrote {path}" for path in files)]
    elif not entry.enabled:
        lines = [f"Retired {entry.id}: {entry.title}", f"`improve enable {entry.id}` brings it back."]
    else:
        lines = [f"Approved {entry.id}: {entry.title}", f"It applies in {entry.project or 'every project'}."]
    if replaced:
        lines.append(f"It replaces {replaced.id}" + (" in this project." if replaced.enabled else ", now disabled."))
    data = {"status": "approved", "id": entry.id, "entry": entry_data(entry), "replaced": replaced and replaced.id}
    reply = Reply(data | {"skill_files": files, "warnings": warnings}, "\n".join(map(one_line, [*lines, *warnings])))
    return _added(own, path, _as_a_line(entry), reply)


def _as_a_line(entry: Entry) -> str:
    """The team's file has no moments, so the line must say when it applies."""
    if entry.advice.startswith(entry.title.removesuffix("…")):
        return entry.advice
    return f"{entry.title.rstrip('.:。')}: {entry.advice}" + (f" ({entry.applies_when})" if entry.applies_when else "")


def _file_to_add_to(ctx: Context) -> str:
    """Checked first, so that nothing is approved if the file cannot take it."""
    adding.check(ctx, path := adding.project_file(ctx))
    return path


def _added(ctx: Context, path: str, rule: str, reply: Reply) -> Reply:
    if not path:
        return reply
    name = one_line(ctx.project.relative(path))
    line = (
        f"Added to {name}; teammates get it when you commit that." if adding.add(ctx, path, rule) else f"{name} has it."
    )
    return reply._replace(data={**reply.data, "file": path}, text=f"{reply.text}\n{line}")


def confirm(
    found: Found, text: str = "", *, everywhere: bool = False, supersedes: str | None = None, to_file: bool = False
) -> Reply:
    """`supersedes` names the decision that it replaces, or is "none"; without it, what the candidate itself names."""
    ctx, candidate = found
    if everywhere and (candidate.label != FEEDBACK or candidate.private):
        raise UsageError("A decision, or what was said in isolation, stays in its project.")
    if to_file and (candidate.private or ctx.isolated):
        raise UsageError("What was said in isolation is not added to the team's file.")
    path = _file_to_add_to(ctx) if to_file else ""
    if supersedes is not None:
        candidate = candidate._replace(basis=_decision_named(ctx, candidate, supersedes))
    with ctx.store.transaction():
        if everywhere:
            require_pending(candidate)
            made = register_feedback(ctx, text or candidate.text, is_global=True)
            close(ctx, candidate, "confirmed")
        else:
            made = promote(ctx, candidate, text)
    if candidate.author == DISTILLED:
        findings.note_answer_to(ctx, candidate.text, "confirmed")
    reply = describe_registered(ctx, made, "Confirmed as")
    reply = reply._replace(data={**reply.data, "status": "approved", "id": made.record.typed_id})
    return _added(ctx, path, made.record.text, reply)


def _decision_named(ctx: Context, candidate: Record, typed: str) -> str | None:
    if candidate.label == FEEDBACK:
        raise UsageError("--supersedes goes with a candidate decision only.")
    if typed.lower() == "none":
        return None
    reference: Reference | None = parse_reference(typed)
    if reference is None:
        raise UsageError("--supersedes takes the id of a decision, such as 3, or none.")
    return find_record(ctx, reference, DECISION).typed_id


def reject(ctx: Context, typed: str, reason: str = "", by: str = BY_USER) -> Reply:
    ctx.require_user(f"/improve-review reject {one_line(typed)[:100]}")
    if found := candidate_named(ctx, typed):
        with found.ctx.store.transaction():
            name, title = typed, cancel(*found).text
        own, is_mined = found.ctx, found.candidate.author == DISTILLED
    else:
        draft = approval.reject(ctx, typed, "" if ctx.isolated else reason, by)
        name, title = draft.id, draft.entry.title
        own, is_mined = project_of(ctx, draft), draft.entry.is_distilled and not (draft.graduates or draft.retires)
    if is_mined:
        findings.note_answer_to(own, title, "silenced")
    lines = [one_line(f"Rejected {name}: {title}"), "It will not be offered again."]
    if reason and ctx.isolated and not found:
        lines.append("The reason was not kept, because this session is isolated.")
    return Reply({"status": "rejected", "id": name}, "\n".join(lines))


def withdraw(ctx: Context, typed: str) -> None:
    """Take away an offer that the user has answered elsewhere."""
    if found := candidate_named(ctx, typed):
        with ctx.store.transaction():
            cancel(*found)
    elif draft := drafts.lookup(ctx, typed):
        with layout.memory_lock(ctx):
            remove(draft.path)
