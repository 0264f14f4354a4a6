"""thread install and thread uninstall."""

import os
from collections.abc import Iterator
from difflib import unified_diff
from typing import TypedDict

from core.commands.history_files import all_history_files
from core.commands.reply import PROSE, Reply
from core.errors import ThreadError, UsageError
from core.files import with_tilde
from core.harnesses import registry
from core.harnesses.wiring import Edit
from core.live import background
from core.memory.context import Context
from core.originals.advice import originals_advice
from core.privacy import uninstalled
from core.spelling import closest
from core.text.masking import mask


class FileChange(TypedDict):
    harness: str
    path: str
    action: str
    backup: str | None
    diff: str


class InstallReply(TypedDict):
    harnesses: list[str]
    dry_run: bool
    changes: list[FileChange]


def harness_named(name: str) -> str:
    if (found := registry.find(name)) is None:
        guess = f" Did you mean {close}?" if (close := closest(name.lower(), list(registry.live_harnesses()))) else ""
        raise UsageError(f"{name[:40]!r} is not a harness; use {harness_choices()}.{guess}")
    if found.live is None:
        raise UsageError(f"{found.title} cannot be wired; `thread import` reads its history.")
    return found.name


def harness_choices() -> str:
    *others, last = registry.live_harnesses()
    return f"{', '.join(others)} or {last}"


def harnesses_found(*, installing: bool) -> list[str]:
    """Those on this machine, or those that are wired."""
    if installing:
        return [name for name in registry.live_harnesses() if registry.harness(name).is_installed()]
    return [name for name in registry.live_harnesses() if registry.harness(name).wiring().wired_command()]


def run(ctx: Context, names: list[str], *, installing: bool, dry_run: bool = False) -> Reply:
    harnesses = list(dict.fromkeys(map(harness_named, names)))
    if not dry_run:
        ctx.require_user(f"thread {'install' if installing else 'uninstall'} {' '.join(harnesses)}")
    # Every file is parsed, and the command tried, before any file is written.
    wirings = {name: registry.harness(name).wiring() for name in harnesses}
    plans = {name: wirings[name].plan(ctx.home, installing=installing) for name in harnesses}
    for name in harnesses if installing and not dry_run else ():
        if problem := wirings[name].check(wirings[name].planned_command(ctx.home)):
            raise ThreadError(
                f"Nothing was changed: the command for {name} does not run ({problem}). Install with `uv tool` or pipx."
            )
    if not (installing or dry_run):
        background.stop(ctx.home)
    lines, changes = [], []
    for name, edits in plans.items():
        planned: dict[Edit, str | None] = {edit: None for edit in edits if edit.before != edit.after}
        backups = (
            planned if dry_run or (installing and not planned) else wirings[name].apply(ctx.home, installing=installing)
        )
        if not dry_run:
            uninstalled.note(ctx.home, name, is_uninstalled=not installing)
        changes += [
            FileChange(harness=name, path=edit.path, action=_action(edit), backup=backup, diff=_diff(edit))
            for edit, backup in backups.items()
        ]
        lines += [
            f"{registry.harness(name).title}: {_outcome(bool(backups), installing, dry_run)}",
            *_described(backups, dry_run),
        ]
        if installing:
            lines += [f"  keep {with_tilde(edit.path)}: it is a file of your own" for edit in edits if edit.is_taken]
            lines += wirings[name].advice
    if installing and not dry_run and all_history_files(ctx) and background.start(ctx):
        lines.append("Your agents' earlier sessions are being read in the background; `thread doctor` tells how far.")
    notes = originals_advice() if installing else [f"Your memory stays in {ctx.home.data}."]
    return Reply(
        InstallReply(harnesses=harnesses, dry_run=dry_run, changes=changes),
        "\n".join(lines),
        notes=tuple(notes),
        view=None if dry_run else PROSE,
    )


def _action(edit: Edit) -> str:
    return "create" if edit.before is None else "remove" if edit.after is None else "edit"


def _described(backups: dict[Edit, str | None], with_diffs: bool) -> Iterator[str]:
    for edit, backup in backups.items():
        if not edit.is_skill:
            kept = f" (backup: {os.path.basename(backup)})" if backup else ""
            yield f"  {_action(edit)} {with_tilde(edit.path)}: {edit.summary}{kept}"
            yield from (f"    {line}" for line in _diff(edit).splitlines() if with_diffs)
    if skills := [edit for edit in backups if edit.is_skill]:
        folder = os.path.commonpath([os.path.dirname(edit.path) for edit in skills])
        names = ", ".join(dict.fromkeys(edit.summary for edit in skills))
        yield f"  {_action(skills[0])} skills in {with_tilde(folder)}: {names}"


def _outcome(changes: bool, installing: bool, dry_run: bool) -> str:
    if not changes:
        return "already wired; nothing to change" if installing else "not wired; nothing to change"
    return "would change (dry run)" if dry_run else "wired, and its command runs" if installing else "unwired"


def _diff(edit: Edit) -> str:
    lines = unified_diff((edit.before or "").splitlines(), (edit.after or "").splitlines(), lineterm="", n=0)
    return mask("\n".join(line for line in list(lines)[2:] if not line.startswith("@@")))
