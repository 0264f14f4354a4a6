"""thread projects."""

import os
from typing import TypedDict

from core import clock
from core.commands.pointers import nothing_here, other_projects
from core.commands.reply import Reply
from core.commands.views import ProjectTable
from core.errors import ThreadError
from core.memory import digests
from core.memory.context import Context
from core.project import address_of
from core.store.database import UNREADABLE
from core.text.escaping import one_line, plural


class ProjectRow(TypedDict):
    project: str
    tag: str
    sessions: int
    last: str | None
    title: str | None  # of the latest session
    exists: bool
    current: bool


def run(ctx: Context) -> Reply:
    rows, notes = [], []
    for inside in [ctx] * ctx.store.exists + other_projects(ctx):
        try:
            rows.append(_row(inside, is_current=inside is ctx))
        except (ThreadError, *UNREADABLE) as error:  # one damaged store must not hide the others
            notes.append(f"Left out {inside.project.root}: {error}")
    rows.sort(key=lambda row: row["last"] or "", reverse=True)
    if not rows:
        notes += ["No project has memory yet.", *nothing_here(ctx)]
    elif not any(row["current"] for row in rows):
        notes.append("This folder has none. Go to one of these, or add --project FOLDER to a command.")
    if not all(row["exists"] for row in rows):
        notes.append("If a folder has moved, go to its new place and run: thread link OLD-FOLDER")
    text = "\n".join(map(_line, rows))
    return Reply({"projects": rows}, text, notes=tuple(notes), view=ProjectTable(rows) if rows else None)


def _row(ctx: Context, *, is_current: bool) -> ProjectRow:
    digests.refresh_before_reading(ctx)
    latest = next(iter(digests.latest(ctx, 1)), None)
    last = latest.last if latest else event.ts if (event := ctx.events.last()) else None
    address = address_of(ctx.home, ctx.project)
    return ProjectRow(
        project=address,
        tag=ctx.project.tag,
        sessions=digests.count(ctx),
        last=last and clock.brief(last),
        title=latest.title.text if latest else None,
        exists=os.path.isdir(address),
        current=is_current,
    )


def _line(row: ProjectRow) -> str:
    cells = (
        row["project"],
        plural(row["sessions"], "session"),
        row["last"] or "-",
        "exists" if row["exists"] else "gone",
    )
    return "\t".join(map(one_line, cells))
