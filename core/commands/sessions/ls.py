"""thread ls: the sessions, what one thing holds, or the story of a file."""

from collections.abc import Sequence
from typing import Literal, NotRequired, TypedDict

from core.commands.listing import checked_limit, checked_offset, row_line, seen_from, shared_memory
from core.commands.pointers import damage_notice, nothing_here, other_projects
from core.commands.reply import Reply
from core.commands.sessions.rows import Wanted, changes_to, contents, record_rows, session_rows
from core.commands.views import FileStory, HitTable, SessionList
from core.errors import NotFoundError, UsageError
from core.harnesses import registry
from core.memory.context import Context
from core.search.filters import Filters
from core.search.hits import Hit, qualified
from core.search.targets import File, resolve
from core.store.database import UNREADABLE
from core.text.escaping import plural

LS_LIMIT = 50


class Listing(TypedDict):
    status: Literal["found", "not-found"]
    results: Sequence[Hit]
    total: int
    next_offset: NotRequired[int]


def run(
    ctx: Context,
    target: str = "",
    *,
    limit: int | None = None,
    offset: int = 0,
    kind: str | None = None,
    since: str | None = None,
    until: str | None = None,
    branch: str | None = None,
    harness: str | None = None,
    all_projects: bool = False,
    oldest_first: bool | None = None,
) -> Reply:
    start = checked_offset(offset)
    page = slice(start, start + checked_limit(limit, LS_LIMIT))
    made_by = None if harness is None else registry.named(harness).name
    wanted = Wanted(Filters.of(kind, since, until), branch, made_by, oldest_first)
    notes: list[str] = []
    if not (target := target.strip()):
        homes = [ctx, *other_projects(ctx)] if all_projects else [ctx]
        rows, total = _sessions(homes, wanted, page, all_projects, notes)
    elif all_projects:
        raise UsageError("--all-projects lists sessions, and takes no target; name a project with --project.")
    else:
        rows, total = _contents(ctx, target, wanted, page)

    data: Listing = {"status": "found" if rows else "not-found", "results": rows, "total": total}
    if (end := start + len(rows)) < total:
        data["next_offset"] = end
        notes.append(f"{total - end:,} more; go on with --offset {end}, or raise --limit.")
    elif not total and not target:
        notes += _why_none(ctx, wanted)
    elif not rows:
        notes.append(f"There is nothing to list: it has {plural(total, 'row')}{' that match' * wanted.narrows}.")
    drawing = SessionList if not target else FileStory if any("edits" in row for row in rows) else HitTable
    return Reply(data, "\n".join(map(row_line, rows)), bool(rows), tuple(notes), drawing(rows) if rows else None)


def _sessions(
    homes: list[Context], wanted: Wanted, page: slice, qualify: bool, notes: list[str]
) -> tuple[list[Hit], int]:
    rows: list[Hit] = []
    total = 0
    for home in homes:
        try:
            found, count = session_rows(home, wanted, None if wanted.oldest_first else page.stop)
        except UNREADABLE:
            if len(homes) == 1:
                raise
            notes.append(damage_notice(home))
            continue
        rows += [qualified(row, home) for row in found] if qualify else found
        total += count
    rows.sort(key=lambda row: row["ts"].removesuffix("Z"), reverse=not wanted.oldest_first)
    records = [] if qualify else record_rows(homes[0], wanted)
    place = max(1, page.stop - page.start - len(records))
    rows[place:place] = records  # on the first page, however many sessions there are
    return rows[page], total + len(records)


def _why_none(ctx: Context, wanted: Wanted) -> list[str]:
    latest, count = session_rows(ctx, Wanted(Filters()), 1)
    if not latest:
        return ["This project has no sessions yet.", *nothing_here(ctx)]
    return [f"None of the {plural(count, 'session')} here matches; the latest was on {latest[0]['ts'][:10]}."]


def _contents(ctx: Context, typed: str, wanted: Wanted, page: slice) -> tuple[list[Hit], int]:
    try:
        home, thing = resolve(ctx, typed, shared_memory(ctx))
    except NotFoundError:  # it may be a path that only sessions in other checkouts changed
        home, thing = ctx, File(typed, [], [])
        if not changes_to(ctx, typed):
            raise
    rows, total = contents(home, thing, wanted, page)
    return seen_from(ctx, home, rows), total
