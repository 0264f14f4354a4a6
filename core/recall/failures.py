"""Recall at a failure that this project has met before: the way out that worked then."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from core import clock
from core.hashing import hash_of
from core.memory.calls import command_of, hint, is_failure
from core.memory.context import Context
from core.memory.digesting.files import paths_of
from core.recall import errors, index, remedies
from core.recall.block import Recall, room_inside
from core.recall.checkout import exists, holds_the_work
from core.recall.remedies import Step
from core.recall.traps import index as traps
from core.recall.traps.counting import best_way_out, trusted
from core.recall.traps.index import listed
from core.recall.traps.mishaps import Mishap, mishap_of
from core.recall.traps.telling import evidence
from core.recall.traps.trap import Trap, WayOut
from core.recall.traps.wording import of_failure
from core.shell.errors import error_key, error_line, paths_in, says_missing
from core.shell.parts import commands_in
from core.shell.refusals import refuser
from core.store.events import TOOL_RESULT, Event
from core.store.queries import Events
from core.store.sessions import short_name
from core.text.budget import Budget
from core.text.escaping import injectable

_FAILURES_READ, _FAILURES_SEARCHED = 12, 5000
_BLOCK_CHARS, _USAGE_CHARS = 1000, 6000
_WORD = r"[\w-]+"


class Fix(NamedTuple):
    advice: str  # in paths and commands alone
    commands: list[str]
    failed: str  # the call
    event: int  # its result
    session: str
    ts: str
    change: str  # the right path; or equal for commands that differ only in the arguments that they kept


class Known(NamedTuple):
    times: int  # that the error was met
    fixes: list[Fix]  # the latest first
    is_refusal: bool = False


def for_failure(ctx: Context, call: Event, result: Event, budget: Budget) -> Recall | None:
    command = command_of(call) or ""
    mishap = mishap_of(Step(call, result), []) if command else None
    usage = result.body if mishap and mishap.is_unknown else ""
    if fix := _for_wrong_path(ctx, call, result) or (mishap and _for_command(ctx, command, result.body, mishap)):
        if _is_listed(usage, fix.failed, fix.commands):
            return None
        session, key = fix.session, hash_of(fix.advice)
        about = f"Session {short_name(session)} ({clock.local(fix.ts)[:10]}, event-{fix.event})"
        line = f"{about} met the same error. {fix.advice}"
        why = f"session {short_name(session)} failed alike. {fix.advice}"
    elif trap := mishap and _trap_met(ctx, command, mishap):
        if trap.way_out and _is_listed(usage, command, [trap.way_out.brief]):
            return None
        session, key, line, why = trap.sessions[0], trap.key, f"{trap.line} {evidence(trap)}", trap.line
    else:
        return None
    if len(line := injectable(line)) > room_inside("failure", budget, _BLOCK_CHARS, "trap"):
        return None
    return Recall("failure", [line], [session], [key], why, "trap")


def for_error(ctx: Context, text: str) -> Known:
    """Of an error that a person pasted, whole or in part."""
    if not (error := error_line(text)):
        return Known(0, [])
    path = next(iter(paths_in(error)), None) if says_missing(error) else None
    failures = _shared(ctx).where(kinds=[TOOL_RESULT], error=True, searchable=True).newest_first(_FAILURES_SEARCHED)
    alike, missing = [], []
    for result in failures:
        stated = error_line(result.body)
        if error.lower() in stated.lower() or error_key(stated) == error_key(error):
            alike += [result.id] if is_failure(result) or refuser(result.body) else []
        if path and says_missing(stated) and is_failure(result):
            missing.append(result)
    if by_path := list(_for_path(ctx, _with_calls(ctx, missing), path)) if path else []:
        return Known(max(len(alike), len(by_path)), by_path)
    traps.update(ctx)
    mishaps = traps.mishaps(ctx, error_key(error), alike)
    sound = trusted(mishaps)
    fixes = [_fix(ctx, one, one.way_out) for one in reversed(mishaps) if one.way_out and one.way_out in sound]
    return Known(max(len(alike), len(mishaps)), fixes, any(one.refuser for one in mishaps))


def _for_wrong_path(ctx: Context, call: Event, result: Event) -> Fix | None:
    if not (keys := errors.keys_of(call, result)):
        return None
    with index.opened(ctx) as found:
        ids = found.failures(keys, _FAILURES_READ * 4) if found else []
    earlier = [one for one in _shared(ctx).where(ids=ids).newest_first(by="time") if one.session != ctx.session]
    path = errors.missing_path(call, error := error_line(result.body))
    fix = next(_for_path(ctx, _with_calls(ctx, earlier), path), None) if path else None
    return None if fix and _suggests(error, fix.change) else fix


def _suggests(error: str, path: str) -> bool:
    """As in "Did you mean .lint.yaml?", by the path or by its end."""
    guesses = paths_in(error.partition(". ")[2])
    return any(f"/{path}".endswith(f"/{guess}") or guess.endswith(f"/{path}") for guess in guesses)


def _for_command(ctx: Context, line: str, output: str, mishap: Mishap) -> Fix | None:
    """The same program failed, and what mended it then is not in the line already."""
    if mishap.refuser:
        return None
    now = remedies.words_of(line)

    def applies(earlier: Mishap, way_out: WayOut) -> bool:
        if _is_a_fallback_in(line, way_out):
            return False
        old, new = remedies.words_of(earlier.failed), remedies.words_of(" && ".join(way_out.commands))
        if way_out.retried:
            return not new <= now and not _is_a_needless_pull(way_out, output)
        return earlier.outline.partition(" ")[0] in now and (
            not now.isdisjoint(old - new) or not new - old <= now or old == new
        )

    alike = [one for one in traps.mishaps(ctx, mishap.error) if one.session != ctx.session]
    alike = [one for one in alike if one.way_out and applies(one, one.way_out)]
    best = best_way_out(alike)
    return next((_fix(ctx, one, best) for one in alike if best and one.way_out is best), None)


def _is_listed(usage: str, failed: str, way_out: list[str]) -> bool:
    """The error's list of valid options or values has all that the way out adds. Agents take it from there at once."""
    old, new, said = (set(re.findall(_WORD, text)) for text in (failed, " ".join(way_out), usage[:_USAGE_CHARS]))
    return bool(new - old) and new - old <= said


def _is_a_fallback_in(line: str, way_out: WayOut) -> bool:
    """As in `python3 … || uv run python …`, where it has just failed too."""
    fallbacks = commands_in(line.partition("||")[2])
    return any(one.head == tried.head for one in commands_in(way_out.commands[-1]) for tried in fallbacks)


def _is_a_needless_pull(way_out: WayOut, output: str) -> bool:
    """Every push that fails has the same error line. Git goes on to ask for a pull only where one would help."""
    return any(command.startswith("git pull") for command in way_out.commands) and "git pull" not in output


def _trap_met(ctx: Context, line: str, mishap: Mishap) -> Trap | None:
    """Its error may name another file each time. It is told only if it says more than the error does."""
    met = (trap for trap in listed(ctx) if trap.part in mishap.parts and trap.way == mishap.way)
    earlier = (trap for trap in met if trap.sessions != [ctx.session])
    return next((trap for trap in earlier if trap.way_out and not _is_a_fallback_in(line, trap.way_out)), None)


def _fix(ctx: Context, mishap: Mishap, way_out: WayOut) -> Fix:
    here = traps.way_out_here(ctx, way_out)
    advice, change = of_failure(mishap.failed, here), way_out.brief.removesuffix(" …")
    return Fix(advice, here.commands, mishap.failed, mishap.event, mishap.session, mishap.ts, change)


def _path_fix(step: Step, right: str, advice: str) -> Fix:
    return Fix(advice, [], hint(step.call), step.result.id, step.result.session, step.result.ts, right)


def _shared(ctx: Context) -> Events:
    return Events(ctx.store, None)


def _with_calls(ctx: Context, results: Iterable[Event]) -> list[Step]:
    return [Step(call, result) for result in results if (call := _shared(ctx).call_of(result))]


def _for_path(ctx: Context, met: list[Step], path: str) -> Iterator[Fix]:
    wanted = _naming(ctx, ctx.events, ctx.session)(path)
    near = []
    for step in met:
        if missing := errors.missing_path(step.call, error_line(step.result.body)):
            named = _naming(ctx, _shared(ctx), step.result.session)
            if {wrong := named(missing), posixpath.dirname(wrong)} & {wanted, posixpath.dirname(wanted)}:
                near.append((step, wrong, named))
    near.sort(key=lambda one: one[1] != wanted)
    is_on_disk = bool(near) and holds_the_work(ctx)
    for step, wrong, named in near[:_FAILURES_READ]:
        remedy = remedies.for_path(step, wrong, remedies.steps_after(_shared(ctx), step.call)[0], named)
        if not remedy:
            continue
        right = remedy.right[0]
        # If the wrong one is there too, the agent was only in another folder.
        if wrong == wanted and (not is_on_disk or (exists(ctx, right) and not exists(ctx, wrong))):
            yield _path_fix(step, right, f"There was no `{wrong}`; `{right}` worked.")
        elif (folder := _skipped_folder(wrong, right)) and folder in (wanted, posixpath.dirname(wanted)):
            paths_failed = {one for _, one, _ in near if folder in (one, posixpath.dirname(one))}
            is_missing = not exists(ctx, folder) if is_on_disk else folder in paths_failed or len(paths_failed) > 1
            if is_missing:
                advice = f"There was no folder `{folder}`; `{right}` worked in place of `{wrong}`."
                yield _path_fix(step, right, advice)


def _skipped_folder(wrong: str, right: str) -> str | None:
    """The folder of the wrong path that the right one does without; None if they differ in another way."""
    folder, name = posixpath.split(wrong)
    if right == folder:
        return wrong
    return folder if right == posixpath.join(posixpath.dirname(folder), name) else None


def _naming(ctx: Context, events: Events, session: str) -> Callable[[str], str]:
    in_project = paths_of(ctx, events, session)
    return lambda path: in_project(path) or path.rstrip("/")
