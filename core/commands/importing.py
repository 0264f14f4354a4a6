"""thread import: transcripts, event lines, exports, shared folders and the original's databases."""

import os
import sys
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from typing import IO

from core.commands.bulk_import import import_files
from core.commands.history_files import all_history_files
from core.commands.reply import PROSE, Reply
from core.commands.restore import ExportReader, restore_original
from core.commands.share import import_shared, shared_folder_of
from core.commands.upkeep import finish_project
from core.errors import UsageError
from core.harnesses.registry import readers
from core.history.discovery import files_under
from core.history.importer import Importer
from core.history.survey import Survey
from core.history.tally import Tally
from core.memory.context import Context
from core.originals.thread import original_store_at
from core.project import address_of
from core.store.conflicts import conflicts
from core.text.escaping import one_line, plural, shell_word

# Called with what is being done, the units done since the last call, and the total.
Progress = Callable[[str, int, int], None]
_NAMED_ON_SCREEN = 12


def run(
    ctx: Context, paths: list[str], *, into_this_project: bool = False, progress: Progress = lambda *_: None
) -> Reply:
    def restore(stream: IO[bytes], name: str) -> None:
        ExportReader(importer, stream, name).restore()

    # A cursor commits with its events, so what a power cut loses is read again. Closing a store waits for the disk.
    ctx = ctx.but(patience=ctx.patience._replace(durable=False, in_bulk=True))
    importer = Importer(ctx, readers(), restore, into_this_project=into_this_project, needs_folder=not paths)
    offered, derivers = Counter[str](), None
    with ExitStack() as helpers:
        if "-" in paths:
            if len(paths) > 1:
                raise UsageError("Give either - or paths, not both.")
            importer.import_stream(sys.stdin.buffer)
        else:
            found = list(dict.fromkeys(files_under(paths))) if paths else all_history_files(ctx)
            if not paths and not found:  # a new machine has no history, which is no failure
                advice = "No agent keeps history in its usual folder here; name a path, or run: thread install"
                return _summary(ctx, importer, offered)._replace(ok=True, notes=(advice,))
            survey = Survey(ctx)
            if not paths:
                survey.changed(found)
            total = sum(map(os.path.getsize, files := _import_stores(importer, found, offered)))
            derivers = import_files(importer, files, lambda done: progress("Importing", done, total), helpers)
            if not paths and not into_this_project:
                survey.note_done(found, importer.unreadable_files())
        # An earlier import may have been cut off after its last event, with the digests and indexes still to make.
        projects = list((importer.destinations | importer.tally.projects).values())
        if projects:
            progress("Indexing", 0, len(projects))
        for inside in [] if derivers and derivers.take_over(projects) else projects:
            finish_project(inside, importer)
            progress("Indexing", 1, len(projects))
    return _summary(ctx, importer, offered)


def run_one(ctx: Context, path: str) -> Reply:
    if not path or path == "-":
        raise UsageError("Name a file or folder to import.")
    return run(ctx, [os.path.join(ctx.cwd, os.path.expanduser(path.strip("'\"")))])


def _import_stores(importer: Importer, files: list[str], offered: Counter[str]) -> list[str]:
    """Take the original's stores and teammates' folders. Returns the files that are left."""
    for main_file in dict.fromkeys(
        filter(None, (original_store_at(os.path.dirname(path) or ".") for path in files if path.endswith(".db")))
    ):
        with importer.attempt(main_file):
            restore_original(importer, main_file)
        root = os.path.join(os.path.dirname(os.path.abspath(main_file)), "")
        files = [
            path for path in files if not (os.path.abspath(path).startswith(root) and ".db" in os.path.basename(path))
        ]
    shared = {path for path in files if shared_folder_of(path)}
    for path in sorted(shared):
        with importer.attempt(path):
            offered.update(import_shared(importer.ctx, path))
    return [path for path in files if path not in shared]


def _summary(ctx: Context, importer: Importer, offered: Counter[str]) -> Reply:
    tally = importer.tally
    roots = sorted(inside.project.root for inside in tally.projects.values())
    lines = [
        f"Added {plural(tally.added, 'event')} in {plural(len(tally.sessions), 'session')} "
        f"from {plural(len(importer.files), 'file')}.",
        f"Already known: {tally.known:,}. Skipped: {plural(tally.dropped.total(), 'record')}"
        f", {plural(tally.bad_lines, 'bad line')}, {plural(len(importer.passed_over), 'file')}.",
    ]
    lines += [f"Corrected {plural(tally.corrected, 'stored event')}."] if tally.corrected else []
    lines += [f"Restored {plural(tally.records, 'record')}."] if tally.records else []
    lines += _merged_lines(tally)
    if offered:
        candidates, drafts = plural(offered["candidates"], "candidate"), plural(offered["drafts"], "draft")
        lines.append(f"From the shared folder: {candidates} (thread-cfm), {drafts} (improve review).")
    for label, counts in (("Dropped by name", tally.dropped), ("Kept raw, not indexed", tally.kept_raw)):
        if counts:
            named = ", ".join(f"{one_line(name)} {count:,}" for name, count in counts.most_common(4))
            lines.append(
                f"{label}: {named}" + (f" and {len(counts) - 4} other kinds (--json)" if len(counts) > 4 else "")
            )
    if tally.added and roots != [ctx.project.root]:
        elsewhere = f"--project {shell_word(roots[0])}" if len(roots) == 1 else "--all-projects"
        lines.append(f"Filed under {plural(len(roots), 'project')}. Try: thread search {elsewhere} WORDS")
    data = {
        "added": tally.added,
        "known": tally.known,
        "corrected": tally.corrected,
        "skipped": tally.bad_lines + tally.dropped.total(),
        "bad_lines": tally.bad_lines,
        "files": len(importer.files),
        "sessions": len(tally.sessions),
        "records": tally.records,
        "candidates": offered["candidates"],
        "drafts": offered["drafts"],
        "projects": roots,
        "dropped": tally.dropped,
        "kept_raw": tally.kept_raw,
        "problems": [problem.as_json() for problem in tally.problems],
        "passed_over": [{"file": one.file, "reason": one.reason} for one in importer.passed_over],
    }
    has_failed = any(one.cause == "failed" for one in importer.passed_over)
    has_read = bool(importer.files) and (tally.added + tally.known + tally.dropped.total() > 0 or not tally.bad_lines)
    return Reply(data, "\n".join(lines), ok=has_read and not has_failed, notes=_notes(importer), view=PROSE)


def _merged_lines(tally: Tally) -> list[str]:
    """What an export from another machine changed besides adding."""
    counts = (
        ("Updated {}.", tally.updated, "stored row"),
        ("Erased {} that had been forgotten.", tally.erased, "row"),
        ("Merged {} to lessons, recipes and drafts.", tally.entries, "change"),
    )
    lines = [line.format(plural(count, noun)) for line, count, noun in counts if count]
    for inside in tally.projects.values() if tally.records or tally.updated else ():
        if count := len(conflicts(inside.store)):
            command = f"thread-cfm --project {shell_word(address_of(inside.home, inside.project))}"
            lines.append(f"{plural(count, 'conflict')} between decisions. To settle: {command}")
    return lines


def _notes(importer: Importer) -> tuple[str, ...]:
    """Each problem by name. Empty files and files of other types are only counted once there are many."""
    problems = [str(one._replace(file=_short(one.file))) for one in importer.tally.problems]
    empty = [one for one in importer.passed_over if one.cause == "empty"]
    other = [one for one in importer.passed_over if one.cause == "foreign" and ".jsonl" not in one.file]
    unplaced = [one for one in importer.passed_over if one.cause == "unplaced"]
    alike = {"are empty": empty, "are not transcripts": other, "name no folder": unplaced}
    counted = {what: files for what, files in alike.items() if len(files) > 3}
    unnamed = {one.file for files in counted.values() for one in files}
    passed_over = [
        f"Passed over {_short(one.file)}: {one.reason}" for one in importer.passed_over if one.file not in unnamed
    ]
    notes = []
    for group in (problems, passed_over):
        notes += group[:_NAMED_ON_SCREEN]
        if len(group) > _NAMED_ON_SCREEN:
            notes.append(f"... and {len(group) - _NAMED_ON_SCREEN} more; --json names them.")
    notes += [f"Passed over {len(files)} files that {what}; --json names them." for what, files in counted.items()]
    return tuple(map(one_line, notes))


def _short(path: str) -> str:
    steps = 2 if len(os.path.basename(path)) < 30 else 1
    return path if len(path) <= 48 else os.path.join("…", *path.split(os.sep)[-steps:])
