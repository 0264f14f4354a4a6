"""The work that nobody asks for: reading what hooks left over, and the history that no hook has seen."""

import os
import time
from contextlib import suppress
from itertools import groupby
from typing import IO, Literal

from core.commands.catch_up import catch_up
from core.commands.history_files import all_history_files, files_by_harness
from core.errors import BusyError, ThreadError
from core.harnesses.registry import readers
from core.history.importer import Importer, Job
from core.history.newest import newest_first
from core.history.source import Source
from core.history.survey import Survey
from core.live import derived
from core.live.capture import read_transcript
from core.memory.context import Context
from core.privacy.admission import Gate
from core.privacy.children import follow_imported_isolation
from core.privacy.erasure.erasing import scrub
from core.privacy.hiding import is_shown
from core.privacy.uninstalled import is_uninstalled
from core.project import known_projects
from core.search.indexing import backlog
from core.store.cursors import left_unread, saved_cursor
from core.store.database import UNREADABLE

# One project's store may be damaged or busy, which `doctor` tells there. The others go on.
_STORE_TROUBLE = (ThreadError, OSError, *UNREADABLE)


def sessions_on_disk(ctx: Context) -> set[str]:
    """This project's, by the first lines of every file of history."""
    Gate(ctx).require(otherwise="Nothing was erased")
    jobs = Importer(ctx, readers(), _leave_export, needs_folder=True).plan(all_history_files(ctx))
    return {job.session for job in jobs if job.session and job.folder and job.project == ctx.project.key}


def settle(ctx: Context, importer: Importer) -> None:
    """What must follow an import before anything is derived from it."""
    if ctx.project.folder in importer.tally.erased_in:
        scrub(ctx.store)
    follow_imported_isolation(ctx, importer.tally.sessions)


def finish_project(ctx: Context, importer: Importer) -> None:
    settle(ctx, importer)
    derived.everything(ctx)
    ctx.store.close()


def one_round(ctx: Context, deadline: float) -> bool:
    """This project comes first, and is searchable before any other is read. False if work is left."""
    others = [ctx.in_project(one) for one in known_projects(ctx.home) if one.folder != ctx.project.folder]
    projects = [one for one in (ctx, *others) if is_shown(ctx, one.project)]
    for inside in projects:  # a line that isolates a session may wait in the spool, and must precede its transcript
        with suppress(*_STORE_TROUBLE):
            catch_up(inside)
    if ctx in projects:
        _read_on(ctx, deadline)
        with suppress(*_STORE_TROUBLE):
            derived.everything(ctx)
    is_done = _import_new_history(ctx, deadline)
    for inside in projects:
        _read_on(inside, deadline)
    return is_done and time.monotonic() < deadline


def _read_on(ctx: Context, deadline: float) -> None:
    with suppress(*_STORE_TROUBLE):
        for harness, path, session in (unread := left_unread(ctx.store)):
            with suppress(*_STORE_TROUBLE):
                if not is_uninstalled(ctx.home, harness):
                    read_transcript(ctx, harness, path, session, deadline)
        if unread or backlog(ctx):  # an erasure leaves the indexes to be built again
            derived.everything(ctx)


def _import_new_history(ctx: Context, deadline: float) -> bool:
    survey = Survey(ctx)
    changed = survey.changed(all_history_files(ctx, is_unasked=True))
    importer = Importer(ctx, readers(), _leave_export, needs_folder=True)
    jobs = importer.plan(changed)
    _read_newest(importer, newest_first(jobs, ctx.project.key), deadline)
    unfinished, is_done = set(), True
    for _, group in groupby(jobs, key=lambda job: job.project):
        for job in group:
            outcome = _run(importer, job, deadline)
            if outcome != "done":
                unfinished.add(job.source.path)
                is_done = is_done and outcome != "later"
        while importer.tally.projects:
            with suppress(*_STORE_TROUBLE):
                finish_project(importer.tally.projects.popitem()[1], importer)
    if Gate(ctx).terms != survey.terms:  # some files were read under one setting, and some under another
        return False
    survey.note_done([path for path in changed if path not in unfinished], importer.unreadable_files())
    return is_done


def _read_newest(importer: Importer, jobs: list[Job], deadline: float) -> None:
    """So that recall has them early. The caller runs these jobs again with the rest, and only then marks them done."""
    for job in jobs:
        _run(importer, job, deadline)
    for inside in importer.tally.projects.values():
        with suppress(*_STORE_TROUBLE):
            follow_imported_isolation(inside, importer.tally.sessions)
            derived.for_recall(inside)


def _run(importer: Importer, job: Job, deadline: float) -> Literal["done", "later", "damaged store"]:
    try:
        return "done" if time.monotonic() < deadline and importer.run(job, deadline=deadline) else "later"
    except BusyError:
        return "later"
    except (ThreadError, *UNREADABLE):
        return "damaged store"


def _leave_export(stream: IO[bytes], name: str) -> None:
    """An export brings decisions that bind, so only the user restores one."""


def unread_here(ctx: Context) -> list[str]:
    """The transcripts of this project that a hook had no time to finish."""
    return [path for _, path, _ in left_unread(ctx.store) if os.path.isfile(path)]


def unread_elsewhere(ctx: Context, survey: Survey) -> dict[str, int]:
    """By harness, how many files in its folders neither an import nor this project's hooks have looked at."""
    counts = {
        title: sum(not (survey.has_met(path) or saved_cursor(ctx.store, Source(None, path).key)) for path in paths)
        for title, paths in files_by_harness(ctx, is_unasked=True).items()
    }
    return {title: count for title, count in counts.items() if count}
