"""thread prune: drop old tool output, and keep all that was said, run or learned."""

from contextlib import suppress
from typing import NamedTuple, TypedDict

from core import clock
from core.commands.pointers import damage_notice, other_projects
from core.commands.reply import PROSE, Reply
from core.errors import BusyError, ConsentError
from core.files import bytes_in
from core.live import background
from core.memory import calls, digests
from core.memory.context import Context
from core.memory.digesting.publishing import may_publish
from core.memory.evidence import evidence_of
from core.privacy.erasure.erasing import scrub
from core.recall import remedies
from core.recall.traps.mishaps import hidden_error
from core.search.index_file import discard
from core.search.indexing import index_path, update_index
from core.shell.errors import error_line, error_signature
from core.store import pruning
from core.store.database import UNREADABLE
from core.store.events import RAW, Event
from core.store.records import every_record
from core.text.dates import typed_time
from core.text.escaping import one_line, plural
from core.text.toolcalls import action_of

_DEFAULT_AGE = "90d"
# What these give back is someone's words, or is read into a session's digest.
_KEPT_ACTIONS = ("plan", "tasks", "question", "subagent", "report")


class ProjectRow(TypedDict):
    project: str
    outputs: int
    bytes: int  # that they take up, compressed
    bytes_before: int  # of the project's whole folder
    bytes_after: int | None


class _Plan(NamedTuple):
    ctx: Context
    events: list[int]
    row: ProjectRow


def run(
    ctx: Context, *, until: str = _DEFAULT_AGE, all_projects: bool = False, dry_run: bool = False, yes: bool = False
) -> Reply:
    ctx.require_user("thread prune")
    end, plans, notes = typed_time(until, end_of_day=True), [], []
    for home in [ctx, *other_projects(ctx)] if all_projects else [ctx]:
        try:
            plans.append(_plan(home, end))
        except UNREADABLE:
            if not all_projects:
                raise
            notes.append(damage_notice(home))
    plans, day = [plan for plan in plans if plan.events], clock.local(end)[:10]
    data = {"until": end, "pruned": False, "projects": [plan.row for plan in plans]}
    if not plans:
        return Reply(data, f"There is no tool output to drop from {day} or before.", notes=tuple(notes))
    if dry_run or not yes:
        preview = "\n".join([f"Tool output from {day} or before would go:", *(_preview(plan.row) for plan in plans)])
        preview += "\nMessages, commands, edits, failures, digests and records stay. It cannot be undone."
        if not dry_run:
            raise ConsentError(preview, "Drop it?")
        return Reply(data, preview, notes=tuple(notes), view=PROSE)
    for plan in plans:
        notes += _carry_out(plan)
    text = "\n".join(_receipt(plan.row) for plan in plans)
    return Reply(data | {"pruned": True}, text, notes=tuple(notes), view=PROSE)


def _plan(ctx: Context, until: str) -> _Plan:
    records = every_record(ctx.store)
    cited = {event.id for one in records for event in evidence_of(ctx.but(viewer=one.session), one)}
    cited |= {one.source_event for one in records if one.source_event}
    failures = (one for one in pruning.failures(ctx.store) if action_of(one.tool) == "shell")
    errors = {error_signature(error_line(one.body)) for one in failures}
    going = {
        event.id: size
        for event, size in pruning.prunable(ctx.store, until)
        if event.id not in cited and not _is_needed(ctx, event, errors)
    }
    size, before = sum(going.values()), bytes_in(ctx.project.folder)
    row = ProjectRow(project=ctx.project.root, outputs=len(going), bytes=size, bytes_before=before, bytes_after=None)
    return _Plan(ctx, list(going), row)


def _is_needed(ctx: Context, result: Event, errors: set[str]) -> bool:
    """Digests and traps are made again from the log, so what they read has to stay.

    That includes a failure whose exit code a pipe hid. Its signature is added to `errors`, those seen so far.
    """
    if result.kind == RAW:
        return False
    if action_of(result.tool) != "shell":
        return action_of(result.tool) in _KEPT_ACTIONS
    call = ctx.but(viewer=result.session).events.call_of(result)
    if call is None or calls.is_unfinished(result) or may_publish(calls.command_of(call) or ""):
        return True
    if hidden := hidden_error(remedies.commands_of(call), result.body):
        errors.add(error_signature(hidden))
    return bool(hidden) or error_signature(error_line(result.body)) in errors


def _carry_out(plan: _Plan) -> list[str]:
    ctx = plan.ctx
    pruning.empty(ctx.store, plan.events)
    discard(index_path(ctx))  # it would be made anew in place, in a file that never shrinks
    digests.refresh(ctx, float("inf"))
    with suppress(BusyError):
        update_index(ctx)
    left = scrub(ctx.store)
    plan.row["bytes_after"] = bytes_in(ctx.project.folder)
    background.start(ctx)  # for the small indexes, whose size hardly changes
    return [f"The space is given back later: {one.error}" for one in left]


def _preview(row: ProjectRow) -> str:
    share = f"at least {_megabytes(row['bytes'])} of {_megabytes(row['bytes_before'])}"
    return f"  {one_line(row['project'])}: {plural(row['outputs'], 'output')}, {share}"


def _receipt(row: ProjectRow) -> str:
    sizes = f"from {_megabytes(row['bytes_before'])} to {_megabytes(row['bytes_after'] or 0)}"
    return f"Dropped {plural(row['outputs'], 'output')} in {one_line(row['project'])}, which went {sizes}."


def _megabytes(size: int) -> str:
    return f"{size / 1e6:,.1f} MB"
