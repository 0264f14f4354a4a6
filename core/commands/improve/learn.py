"""improve distill, mine and import: the three ways to get drafts and entries in bulk."""

from core.commands.improve.describe import entry_data
from core.commands.reply import Reply
from core.errors import NotFoundError, ThreadError, UsageError
from core.learning.distill import distillation, endpoint, queue
from core.learning.entries.drafts import Draft
from core.memory.context import USER, Context
from core.memory.hiding import shown_projects
from core.text.escaping import one_line, plural

_REFUSALS = {
    "in-flight": "Another distillation is running.",
    "interval": "The last distillation was too recent; the user can run `improve distill` at any time.",
    "queue-too-small": "Too few candidates are queued.",
    "disabled": "Distillation is switched off.",
}


def _listed(ctx: Context, made: list[Draft]) -> tuple[list[dict[str, object]], list[str]]:
    """An agent learns nothing of other projects."""
    shown = [draft for draft in made if ctx.actor == USER or draft.entry.project in ("", ctx.project.label)]
    data = [entry_data(draft.entry) | {"status": "waiting"} for draft in shown]
    return data, [one_line(f"{draft.id}  {draft.entry.title}") for draft in shown]


def distill(ctx: Context, *, plainly: bool = False) -> Reply:
    complete = None if plainly else endpoint.configured(ctx.settings)
    outcomes, notes = [], []
    if not complete:
        outcomes.append(distillation.distil_plainly(ctx))
    while complete and queue.size(ctx.home) and (not outcomes or outcomes[-1].is_complete):
        try:  # an agent may not spend the user's model beyond the gates
            outcomes.append(distillation.distil(ctx, complete, gated=ctx.actor != USER))
        except ThreadError as error:
            if not outcomes:
                raise
            notes.append(str(error))
            break
    found, lines = _listed(ctx, [draft for outcome in outcomes for draft in outcome.drafts])
    decisions = [name for outcome in outcomes for name in outcome.decisions]
    consumed, left = sum(outcome.consumed for outcome in outcomes), queue.size(ctx.home)
    data = {"drafts": found, "decisions": decisions, "consumed": consumed, "queued": left, "model": bool(complete)}
    if not consumed and not left:
        return Reply(data, "No candidates are queued; `improve mine` looks through stored history.")
    if outcomes and not consumed and outcomes[-1].refusal:
        raise ThreadError(_REFUSALS[outcomes[-1].refusal])
    lines.append(f"Made {plural(len(found), 'draft')} from {plural(consumed, 'candidate')}.")
    lines += [f"Proposed as decisions, for `thread-cfm`: {', '.join(decisions)}"] if decisions else []
    lines += [f"{plural(left, 'candidate')} still queued."] if left else []
    if found:
        lines.append("Next: improve review" if complete else "No model was used, so word them yourself: improve review")
    return Reply(data, "\n".join(lines), not notes, tuple(notes))


def mine(ctx: Context, limit: int, *, all_projects: bool) -> Reply:
    from core.learning.distill import mining

    if limit < 1:
        raise UsageError("--limit takes a number from 1.")
    everywhere = all_projects and ctx.actor == USER
    mined = mining.mine(ctx, [ctx.in_project(one) for one in shown_projects(ctx)] if everywhere else [ctx], limit)
    found, lines = _listed(ctx, mined.drafts)
    if not mined.sessions:
        lines.append("There is no history to mine; `thread import` brings in your harnesses' transcripts.")
    else:
        lines.append(f"Made {plural(len(found), 'draft')} from {plural(mined.sessions, 'session')}.")
    lines += [f"{mined.more} more will be offered once those that wait are reviewed."] if mined.more else []
    lines += ["Next: improve review"] if found or mined.more else []
    return Reply({"drafts": found, "sessions": mined.sessions, "more": mined.more}, "\n".join(lines))


def import_original(ctx: Context, path: str = "") -> Reply:
    from core.originals import error_improvement

    ctx.require_user(one_line(f"improve import {path}"))
    if not (folder := path or error_improvement.original_folder()):
        raise NotFoundError("There is no error-improvement folder in its usual place; name it: improve import FOLDER")
    migration = error_improvement.Migration(ctx, folder)
    migration.run()
    added = {kind: count for kind, count in migration.added.items() if count}
    what = ", ".join(plural(count, kind) for kind, count in added.items()) or "nothing new"
    data = {"folder": migration.folder, "added": added, "problems": migration.problems}

    return Reply(data, f"Imported {what} from {migration.folder}.", notes=tuple(migration.problems))
