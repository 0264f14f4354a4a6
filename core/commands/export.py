"""thread export: the log as event lines, everything as one lossless stream, or the decisions as Markdown."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

from core.commands.catch_up import catch_up
from core.commands.pointers import damage_notice, nameless_notice
from core.errors import StoreError, ThreadError, UsageError
from core.history.discovery import EXPORT_MARK
from core.history.fields import Json
from core.history.lines import decode_document
from core.learning.syncing import export_files, labels_in, without
from core.memory.citations import Citation
from core.memory.context import Context
from core.memory.counterparts import portraits
from core.privacy.hiding import hidden_sessions, is_any_hidden, is_label_shown, is_shown
from core.project import Project, known_projects, nameless_projects, project_labelled
from core.store.database import UNREADABLE, Store
from core.store.exports import event_line, store_items
from core.store.inventory import hashes
from core.store.records import DECISION, FEEDBACK, GOAL, Record, Records
from core.store.salvage import damage_in
from core.text.escaping import markdown_literal

INVENTORY_MARK = "thread_inventory"
FORMAT = 3


def event_lines(ctx: Context) -> Iterator[Json]:
    return (event_line(ctx.store, event) for event in ctx.as_stored().events)


def inventory(ctx: Context, *, all_projects: bool) -> Json:
    """For another machine's export. It holds hashes alone."""
    ctx.require_user("thread export --inventory")
    homes = [ctx.in_project(project) for project in _every_project(ctx, set())] if all_projects else [ctx]
    held = []
    for home in homes:
        with suppress(*UNREADABLE):  # the other side then sends all of it
            catch_up(home)
            held += hashes(home.store)
        home.store.close()
    return {INVENTORY_MARK: FORMAT, "hashes": "\n".join(held)}


def read_inventory(data: bytes) -> set[str]:
    found = None
    with suppress(ThreadError):
        found = decode_document(data)
    if not isinstance(found, dict) or INVENTORY_MARK not in found or not isinstance(found.get("hashes"), str):
        raise UsageError("That is not an inventory, or it is cut short; `thread export --inventory` prints one.")
    return set(found["hashes"].split())  # another version's hashes may match none, and then all is sent


def everything(ctx: Context, *, all_projects: bool, theirs: set[str] | None = None) -> Iterator[Json]:
    """A backup, so it holds isolated rows too, marked as such. With `theirs`, an inventory, only what that lacks."""
    ctx.require_user("thread export --all" if all_projects else "thread export")
    yield {EXPORT_MARK: FORMAT, "all": all_projects}
    if all_projects:
        yield from _all_projects(ctx, theirs)
        return
    catch_up(ctx)
    yield {"type": "project", **portraits(ctx.home, [ctx.project], ())[0]}
    yield from store_items(ctx.store, (), theirs) if ctx.store.exists else ()
    yield {"type": "end"}


def _all_projects(ctx: Context, theirs: set[str] | None) -> Iterator[Json]:
    """Without what the `exclude` setting hides. A store that cannot be read is named after all the rest."""
    left_out = [nameless_notice(project) for project in nameless_projects(ctx.home)]
    files = export_files(ctx)
    if ctx.global_store.exists and not _is_readable(ctx.global_store):
        left_out.append("The store of global feedback cannot be read and was left out. Run `thread doctor --repair`.")
    elif ctx.global_store.exists:  # first, for the texts that were forgotten in every project
        yield {"type": "global"}
        yield from store_items(ctx.global_store)
    labels = labels_in(files)
    projects = _every_project(ctx, labels)
    for project, portrait in zip(projects, portraits(ctx.home, projects, labels), strict=True):
        inside = ctx.in_project(project)
        if not _is_readable(inside.store):
            left_out.append(damage_notice(inside))
            continue
        catch_up(inside)
        yield {"type": "project", **portrait}
        if inside.store.exists:
            yield from store_items(inside.store, hidden_sessions(inside), theirs)
        inside.store.close()
    yield {"type": "improve", "files": without(files, partial(_is_hidden, ctx))}
    yield {"type": "end"}
    if left_out:
        raise ThreadError(" ".join(left_out))


def _is_readable(store: Store) -> bool:
    try:
        return damage_in(store) is None
    except StoreError:  # a newer format
        return False


def _is_hidden(ctx: Context, label: str, sources: Sequence[Citation]) -> bool:
    return not is_label_shown(ctx, label) or is_any_hidden(ctx, (session for _, session, _, _ in sources))


def _every_project(ctx: Context, labels: set[str]) -> list[Project]:
    """One may have entries and no store yet."""
    found = [*known_projects(ctx.home), *(project_labelled(ctx.home, label) for label in sorted(labels))]
    distinct = {project.folder: project for project in found}.values()
    return [project for project in distinct if is_shown(ctx, project)]


def markdown(ctx: Context) -> str:
    """Meant to be passed on, so it holds shared rows only."""
    shared = Records(ctx.store, None)
    lines = [f"# Decision log: {markdown_literal(ctx.project.root.replace(chr(92), '/').rpartition('/')[2])}"]
    sections = (
        ("Decisions in force", shared.open(DECISION)),
        ("Superseded decisions", shared.where(kinds=[DECISION], statuses=["superseded"])),
        ("Feedback", shared.open(FEEDBACK)),
        ("Open goals", shared.open(GOAL)),
    )
    for heading, rows in sections:
        lines += ["", f"## {heading}", "", *map(_markdown_row, reversed(rows))] if rows else []
    return "\n".join(lines)


def _markdown_row(row: Record) -> str:
    facts = [row.created[:10], *([f"supersedes #{row.replaces}"] if row.replaces else [])]
    facts += [f"superseded by #{row.replaced_by}"] if row.replaced_by else []
    facts += ["recorded by the agent"] if row.author == "agent" else []
    return f"- **{row.short_id}** {markdown_literal(row.text)} ({'; '.join(facts)})"
