"""Recall at a failure that this project has met before: the way out that worked then."""

import os
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from core import clock
from core.hashing import hash_of
from core.memory.calls import command_of, is_failure, plain_command
from core.memory.context import Context
from core.memory.digesting.files import ProjectPaths
from core.recall import errors, index, remedies
from core.recall.block import Recall, room_inside
from core.recall.checkout import holds_the_work
from core.recall.remedies import Remedy, Step
from core.shell.errors import error_key, error_line, paths_in, says_missing
from core.store.events import FACT, TOOL_CALL, TOOL_RESULT, Event
from core.store.queries import Events
from core.store.sessions import short_name
from core.text.budget import Budget
from core.text.escaping import injectable, shorten

_FAILURES_READ, _FAILURES_SEARCHED = 12, 5000
_BLOCK_CHARS, _COMMAND_CHARS = 1000, 160


class WayOut(NamedTuple):
    remedy: Remedy
    advice: str  # in paths and commands alone


def for_failure(ctx: Context, call: Event, result: Event, budget: Budget) -> Recall | None:
    if not (keys := errors.keys_of(call, result)):
        return None
    with index.opened(ctx) as found:
        ids = found.failures(keys, _FAILURES_READ * 4) if found else []
    if not ids:
        return None
    error = error_line(result.body)
    met = [
        step
        for step in _with_calls(ctx, _shared(ctx).where(ids=ids).newest_first(by="time"))
        if step.result.session != ctx.session
    ]
    alike = [step for step in met if error_key(error_line(step.result.body)) == error_key(error)]
    path, command = errors.missing_path(call, error), command_of(call)
    by_path = _for_path(ctx, met, path) if path else ()
    by_command = (one for one in _for_command(ctx, alike) if command and _applies(one.remedy, command))
    way_out = next(chain(by_path, by_command), None)
    if not way_out:
        return None
    earlier = way_out.remedy.failed.result
    about = f"Session {short_name(earlier.session)} ({clock.local(earlier.ts)[:10]}, {earlier.typed_id})"
    line = injectable(f"{about} met the same error. {way_out.advice}")
    if len(line) > room_inside("failure", budget, _BLOCK_CHARS):
        return None
    return Recall(
        "failure",
        [line],
        [earlier.session],
        [hash_of(way_out.advice)],
        f"session {short_name(earlier.session)} failed alike. {way_out.advice}",
    )


def for_error(ctx: Context, text: str) -> tuple[int, list[WayOut]]:
    """How often an error that a person pasted, whole or in part, was met, and its ways out."""
    if not (error := error_line(text)):
        return 0, []
    path = next(iter(paths_in(error)), None) if says_missing(error) else None
    failures = _shared(ctx).where(kinds=[TOOL_RESULT], error=True, searchable=True).newest_first(_FAILURES_SEARCHED)
    alike, missing = [], []
    for result in filter(is_failure, failures):
        stated = error_line(result.body)
        if error.lower() in stated.lower() or error_key(stated) == error_key(error):
            alike.append(result)
        if path and says_missing(stated):
            missing.append(result)
    by_path = list(_for_path(ctx, _with_calls(ctx, missing), path)) if path else []
    return max(len(alike), len(by_path)), by_path or list(_for_command(ctx, _with_calls(ctx, alike[:_FAILURES_READ])))


def _shared(ctx: Context) -> Events:
    return Events(ctx.store, None)


def _with_calls(ctx: Context, results: Iterable[Event]) -> list[Step]:
    return [Step(call, result) for result in results if (call := _shared(ctx).call_of(result))]


def _for_command(ctx: Context, alike: list[Step]) -> Iterator[WayOut]:
    for step in alike[:_FAILURES_READ]:
        if remedy := remedies.for_command(step, _following(ctx, step)):
            yield WayOut(remedy, _command_advice(remedy))


def _following(ctx: Context, step: Step) -> list[Step]:
    """From the call on, since a call that ran beside it may have ended later."""
    later = _shared(ctx).beside(step.call).where(kinds=(TOOL_CALL, TOOL_RESULT), after=step.call.id)
    return remedies.steps_in(later.oldest_first(remedies.CALLS_AHEAD * 2 + 1))


def _applies(remedy: Remedy, command: str) -> bool:
    """The same program failed, and what mended it then is not in the command already."""
    programs = {words[0] for words in remedies.programs_of(command)}
    if programs.isdisjoint(words[0] for words in remedies.programs_of(remedy.wrong)):
        return remedy.retried
    old, new, now = map(remedies.words_of, (remedy.wrong, " && ".join(remedy.right), command))
    return not now.isdisjoint(old - new) if old - new and not remedy.retried else not new - old <= now


def _command_advice(remedy: Remedy) -> str:
    again = command_of(remedy.worked.call) if remedy.retried else None
    failed = shorten(_bare(again or remedy.wrong), _COMMAND_CHARS)
    ran = ", then ".join(f"`{_bare(command)}`" for command in remedy.right)
    return f"`{failed}` worked after {ran}." if remedy.retried else f"`{failed}` failed, and {ran} worked."


def _bare(command: str) -> str:
    """Without the trimming of its output, which is no part of the way out."""
    return re.sub(r" \| (?:head|tail)(?: -n)? -?\d+$", "", plain_command(command))


def _for_path(ctx: Context, met: list[Step], path: str) -> Iterator[WayOut]:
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
        remedy = remedies.for_path(step, wrong, _following(ctx, step), named)
        if not remedy:
            continue
        right = remedy.right[0]
        if wrong == wanted and (not is_on_disk or _exists(ctx, right)):
            yield WayOut(remedy, f"There was no `{wrong}`; `{right}` worked.")
        elif (folder := _skipped_folder(wrong, right)) and folder in (wanted, posixpath.dirname(wanted)):
            paths_failed = {one for _, one, _ in near if folder in (one, posixpath.dirname(one))}
            is_missing = not _exists(ctx, folder) if is_on_disk else folder in paths_failed or len(paths_failed) > 1
            if is_missing:
                yield WayOut(remedy, f"There was no folder `{folder}`; `{right}` worked in place of `{wrong}`.")


def _skipped_folder(wrong: str, right: str) -> str | None:
    """The folder of the wrong path that the right one does without; None if they differ in another way."""
    folder, name = posixpath.split(wrong)
    if right == folder:
        return wrong
    return folder if right == posixpath.join(posixpath.dirname(folder), name) else None


def _exists(ctx: Context, path: str) -> bool:
    return os.path.exists(os.path.join(ctx.project.worktree, path))


def _naming(ctx: Context, events: Events, session: str) -> Callable[[str], str]:
    facts = events.where(session=session, kinds=[FACT])
    in_project = ProjectPaths(ctx, [fact.body for fact in facts if fact.meta.get("name") == "folder"])
    return lambda path: in_project(path) or path.rstrip("/")
