"""thread doctor: check the settings, the store, the index and each harness, and name the fix for each problem."""

import os
import platform
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from importlib.metadata import version
from typing import NamedTuple, TypedDict

from core import clock
from core.commands.catch_up import catch_up
from core.commands.reply import PROSE, Reply
from core.commands.upkeep import unread_elsewhere, unread_here
from core.config import APP_NAME
from core.errors import ThreadError
from core.files import names_in, remove_file_or_folder
from core.harnesses import registry
from core.history.survey import Survey
from core.learning.entries.drafts import file_problems
from core.live import derived, spool
from core.memory.context import Context
from core.memory.kinship import link_advice
from core.originals.advice import originals_advice
from core.privacy.admission import Gate
from core.privacy.erasure import old_secrets
from core.project import known_projects, remember
from core.search.indexing import backlog, index_path
from core.store import health
from core.store.database import ANOTHER_PYTHON, Store, connect_read_only
from core.store.erasure import scrub_files
from core.store.salvage import damage_in, salvage
from core.text.escaping import one_line, plural, shell_word

_REPAIR = "Run `thread doctor --repair`."


class Check(NamedTuple):
    name: str
    detail: str
    fix: str = ""  # empty when all is well


class CheckRow(TypedDict):
    name: str
    detail: str
    fix: str
    ok: bool


class Report(TypedDict):
    ok: bool
    checks: list[CheckRow]
    repaired: list[str]
    advice: list[str]
    version: str
    python: str
    sqlite: str
    data: str


def run(ctx: Context, *, repair: bool = False) -> Reply:
    repaired = list(_repair(ctx)) if repair else []
    store = _check_store("store", ctx.store)
    checks = [_check_settings(ctx), store]
    checks += [_check_store("global store", ctx.global_store)] if ctx.global_store.exists else []
    checks += (lacking := list(_check_sqlite()))
    if not store.fix and not lacking:
        catch_up(ctx)
        checks += [_check_index(ctx), *_check_spool(ctx), *_check_history(ctx)]
    checks += _check_secrets(ctx)
    checks += [Check("lessons", problem, "Mend that file in an editor.") for problem in file_problems(ctx.home)]
    for harness in registry.live_harnesses():
        checks += _check_harness(ctx, harness)
    advice = [*filter(None, [link_advice(ctx)]), *originals_advice()]
    lines = [
        f"{'FAIL' if check.fix else 'ok  '} {check.name}: {one_line(check.detail)}"
        + (f"\n     {check.fix}" if check.fix else "")
        for check in checks
    ]
    is_well = not any(check.fix for check in checks)
    data = Report(
        ok=is_well,
        checks=[CheckRow(name=one.name, detail=one.detail, fix=one.fix, ok=not one.fix) for one in checks],
        repaired=repaired,
        advice=advice,
        version=version(APP_NAME),
        python=platform.python_version(),
        sqlite=sqlite3.sqlite_version,
        data=ctx.home.data,
    )
    return Reply(data, "\n".join([*repaired, *lines, *advice]), ok=is_well, view=PROSE)


def _check_settings(ctx: Context) -> Check:
    if problems := ctx.settings.problems:
        meanwhile = "its default holds, and nothing is distilled unasked"
        if Gate(ctx).is_shut:
            meanwhile = "nothing is captured, and transcripts are read afterwards"
        return Check("settings", " ".join(problems), f"Mend it; until then {meanwhile}.")
    return Check("settings", ctx.home.config_file if os.path.exists(ctx.home.config_file) else "all defaults")


def _check_sqlite() -> Iterator[Check]:
    try:
        with closing(sqlite3.connect(":memory:")) as db:
            db.execute("CREATE VIRTUAL TABLE words USING fts5(text)")
    except sqlite3.OperationalError:
        yield Check("sqlite", "this Python's SQLite was built without FTS5, which search needs", ANOTHER_PYTHON)


def _check_store(name: str, store: Store) -> Check:
    if not store.exists:
        folder = store.folder
        while not os.path.exists(folder):
            folder = os.path.dirname(folder)
        if not (os.path.isdir(folder) and os.access(folder, os.W_OK)):
            return Check(
                name, f"it cannot be created under {folder}", "Make that a writable folder, or set THREAD_HOME."
            )
        return Check(name, "nothing is stored for this project yet")
    try:
        if damage := damage_in(store):
            return Check(name, f"{store.path} is damaged ({damage})", _REPAIR)
    except ThreadError as error:
        return Check(name, str(error), "Do that, then run `thread doctor` again.")
    if not store.writable:
        return Check(name, f"{store.path} is read-only", "Give yourself write access to it and to its folder.")
    if os.name == "posix" and os.stat(store.path).st_mode & 0o077:
        return Check(name, f"other users can read {store.path}", _REPAIR)
    return Check(name, f"{store.path} ({os.path.getsize(store.path) / 1e6:.1f} MB)")


def _check_index(ctx: Context) -> Check:
    if os.path.exists(path := index_path(ctx)):
        try:
            with closing(connect_read_only(path)) as index:
                verdict = index.execute("PRAGMA quick_check(1)").fetchone()[0]
        except sqlite3.Error as error:
            verdict = str(error)
        if verdict != "ok":
            return Check("index", f"{path} is damaged ({verdict})", _REPAIR)
    return Check("index", "the next search will catch it up" if ctx.store.exists and backlog(ctx) else "up to date")


def _check_secrets(ctx: Context) -> Iterator[Check]:
    if total := old_secrets.find(ctx).total:
        detail = f"{plural(total, 'stored row')} with a secret in clear; each is masked on its way to a model"
        yield Check("secrets", detail, "To see and erase them, run `thread forget --secrets`.")


def _check_spool(ctx: Context) -> Iterator[Check]:
    if spool.waiting(ctx.project):
        yield Check("spool", "captured events wait for a store that stays locked", "Close the process that holds it.")


def _check_history(ctx: Context) -> Iterator[Check]:
    meanwhile = (
        "It is read in the background while you work; to read it now, run" if ctx.settings.auto_import else "Run"
    )
    for path in unread_here(ctx):
        detail = f"only part of {path} ({os.path.getsize(path) / 1e6:,.0f} MB) has been read"
        yield Check("history", detail, f"{meanwhile} `thread import {shell_word(path)}`.")
    survey = Survey(ctx)
    for path, reason in survey.problems.items():
        yield Check("history", f"{path} was passed over: {reason}")
    if unread := unread_elsewhere(ctx, survey):
        counts = ", ".join(f"{plural(count, 'file')} of {title}" for title, count in unread.items())
        yield Check("history", f"not read yet: {counts}. {meanwhile} `thread import`")


def _check_harness(ctx: Context, harness: str) -> Iterator[Check]:
    last = health.last_capture(ctx.home, harness)
    captured = f"last successful capture {clock.local(last)}" if last else "no successful capture yet"
    if last or registry.harness(harness).is_installed():
        yield _check_wiring(ctx, harness, captured, has_captured=bool(last))
    roots = {project.key: project.root for project in known_projects(ctx.home)}
    for failure in health.failures(ctx.home):
        if failure["harness"] == harness:
            elsewhere = roots.get(failure["part"]) if failure["part"] != ctx.project.key else None
            where = f" in {elsewhere}" if elsewhere else ""
            detail = f"failing since {clock.local(failure['since'])}{where}: {failure['cause']} ({captured})"
            is_outdated = failure["cause"] == health.OUTDATED
            cure = f"Restart {registry.harness(harness).title}." if is_outdated else "Mend the cause."
            fix = f"{cure} This clears at the next capture, or with `thread doctor --repair`."
            yield Check(f"{harness} capture", detail, fix)


def _check_wiring(ctx: Context, harness: str, captured: str, *, has_captured: bool) -> Check:
    wiring, reinstall = registry.harness(harness).wiring(), f"Run `thread install {harness}`."
    try:
        command = wiring.wired_command()
    except ThreadError as error:
        # Settings that we cannot read are our problem only if we were ever in them.
        return Check(harness, str(error), f"Mend that file. {reinstall}" if has_captured else "")
    if not command:
        return Check(
            harness, f"not wired{f'; {captured}' if has_captured else ''} (`thread install {harness}` wires it)"
        )
    try:
        if problem := wiring.check(command):
            return Check(harness, f"its command does not run ({problem}); {captured}", reinstall)
        if outdated := [edit.summary for edit in wiring.plan(ctx.home, installing=True) if edit.before != edit.after]:
            return Check(harness, f"missing or out of date: {', '.join(outdated[:4])}; {captured}", reinstall)
        if obstacle := wiring.obstacle(ctx.project.worktree):
            return Check(harness, *obstacle)
    except ThreadError as error:
        return Check(harness, str(error), f"Mend that file. {reinstall}")
    return Check(harness, f"wired; {captured}" + ("" if has_captured else f". {wiring.advice[0]}"))


def _repair(ctx: Context) -> Iterator[str]:
    ctx.require_user("thread doctor --repair")
    for store in (ctx.store, ctx.global_store):
        if not store.exists:
            continue
        if damage_in(store):
            aside, saved = salvage(store, ctx.now().replace(":", ""))
            yield (
                f"Saved {plural(saved['events'], 'event')} and {plural(saved['records'], 'record')}; "
                f"the damaged file is now {aside}."
            )
            yield "`thread import` brings back whatever the harnesses' transcripts still hold."
        os.chmod(store.path, 0o600)
        scrub_files(store)
    if ctx.store.exists:
        remember(ctx.home, ctx.project)
        for name in names_in(ctx.project.folder):
            if name.startswith("index"):
                remove_file_or_folder(os.path.join(ctx.project.folder, name))
        catch_up(ctx)
        derived.everything(ctx)
        yield "Rebuilt the index."
    for failure in health.failures(ctx.home):
        if failure["part"] in (ctx.project.key, health.SETUP, health.IMPROVE, health.SERVER):
            health.clear_failure(ctx.home, failure["harness"], failure["part"])
