"""Noticing, without a model, what a session could teach: corrections, repeated errors and fixes."""

import os
import re
from collections.abc import Iterator

from core.hashing import digest
from core.learning import calls, corrections
from core.learning.citations import cite
from core.learning.failures import error_line, error_signature
from core.learning.fixes import Fix, Step, fixes_in, steps_in
from core.learning.queue import CORRECTION, FIX, REPEAT_ERROR, Candidate
from core.store.events import ASSISTANT_MESSAGE, TOOL_CALL, TOOL_RESULT, USER_MESSAGE, Event
from core.text.escaping import OWN_TAGS, shorten
from core.text.phrases import command_line
from core.text.words import fingerprint

REPLY_LABEL = "The reply being corrected: "
_TEXT_CHARS, _REPLY_CHARS, _COMMAND_CHARS = 2000, 400, 300
_MOST_REMEDIES = 3
# A compiler, a linter or a test objecting to the code being written. Mending that is the work itself.
_WORK_IN_PROGRESS = (
    r"(?i)\.\w{1,5}(?::\d+[:,]|\(\d+,\d+\))|^(?:--- )?FAIL|\bassert|\btests? failed|\d+ (?:failed|errors?)\b|^E  "
    r"|^(?:Name|Type|Attribute|Key|Index|Value|Syntax|Indentation|Reference)Error|^error(?:\[E\d+\]| TS\d+)|^panic:"
)
_SETTINGS_FILE = r"(?i)\.(?:toml|ya?ml|ini|cfg|conf|json|mod)$|^\.|config|^(?:Makefile|Dockerfile|requirements.*)$"


def candidates_in(root: str, events: list[Event]) -> list[Candidate]:
    """From one session's events, in order. The caller leaves out those of subagents and of isolation."""
    steps = steps_in(events)
    fixed = [_from_fix(root, fix) for fix in fixes_in(steps) if _teaches(fix)]
    solved = {candidate.seed for candidate in fixed}
    repeated = [candidate for candidate in _repeated_errors(root, steps) if candidate.seed not in solved]
    return [*_corrections(root, events), *fixed, *repeated]


def _corrections(root: str, events: list[Event]) -> Iterator[Candidate]:
    reply: Event | None = None
    for event in events:
        if event.kind in (ASSISTANT_MESSAGE, TOOL_CALL):
            reply = event
        elif event.searchable and (words := _correcting_words(event)):
            said = (
                f"{reply.tool}: {calls.hint(reply, _REPLY_CHARS)}"
                if reply and reply.tool
                else reply.body
                if reply
                else ""
            )
            is_echo = not (reply and reply.searchable) or any(tag in said for tag in OWN_TAGS)
            detail = "" if is_echo else REPLY_LABEL + shorten(said, _REPLY_CHARS)
            sources = [cite(root, one) for one in (event, reply) if one]
            seed = digest(fingerprint(words))[:12]
            yield Candidate(CORRECTION, words[:_TEXT_CHARS], detail, root, event.session, event.ts, seed, sources)


def _correcting_words(event: Event) -> str:
    if event.kind == USER_MESSAGE and not command_line(event.body):
        words = event.body.strip()
    elif event.kind == TOOL_RESULT and event.error:
        words = corrections.said_on_rejecting(event.body)
    else:
        return ""
    return words if not any(tag in words for tag in OWN_TAGS) and corrections.is_correction(words) else ""


def is_work_in_progress(step: Step, error: str) -> bool:
    return calls.tool_of(step.call) == calls.SHELL and bool(re.search(_WORK_IN_PROGRESS, error))


def error_seed(call: Event, error: str) -> str:
    return digest(f"{calls.tool_of(call)}|{error_signature(error)}")[:12]


def _teaches(fix: Fix) -> bool:
    if len(fix.between) > _MOST_REMEDIES or calls.tool_of(fix.failed.call) != calls.SHELL:
        return False
    if not (fix.commands or fix.edited or fix.is_variant):
        return False
    edits_code = any(not re.search(_SETTINGS_FILE, os.path.basename(path)) for path in fix.edited)
    return not (is_work_in_progress(fix.failed, fix.error) and (edits_code or fix.is_variant))


def remedy_of(fix: Fix) -> str:
    if fix.is_variant:
        return f"Run `{calls.hint(fix.worked.call, _COMMAND_CHARS)}` instead."
    done = [f"edit {', '.join(map(os.path.basename, fix.edited))}"] if fix.edited else []
    done += [f"run `{shorten(command, _COMMAND_CHARS)}`" for command in dict.fromkeys(fix.commands)]
    text = ", then ".join(done or [f"use {step.call.tool}" for step in fix.between])
    return f"{text[0].upper()}{text[1:]}, then try again."


def _from_fix(root: str, fix: Fix) -> Candidate:
    (call, result), remedy = fix.failed, remedy_of(fix)
    asked = calls.hint(call, _COMMAND_CHARS)
    sources = [cite(root, event) for event in (result, *(step.call for step in (*fix.between, fix.worked)))]
    text, seed = f"`{asked}` failed: {fix.error}", error_seed(call, fix.error)
    return Candidate(
        FIX, text, f"What worked: {remedy}", root, call.session, result.ts, seed, sources, asked, fix.error, remedy
    )


def failures_by_error(steps: list[Step]) -> dict[str, list[tuple[Step, str]]]:
    found: dict[str, list[tuple[Step, str]]] = {}
    for step in steps:
        if step.result.error and (error := error_line(step.result.body)):
            found.setdefault(error_seed(step.call, error), []).append((step, error))
    return found


def _repeated_errors(root: str, steps: list[Step]) -> Iterator[Candidate]:
    for failures in failures_by_error(steps).values():
        if len(failures) > 1:
            yield repeated_error(root, failures)


def repeated_error(root: str, failures: list[tuple[Step, str]]) -> Candidate:
    (call, result), error = failures[-1]
    asked = calls.hint(call, _COMMAND_CHARS) if calls.tool_of(call) == calls.SHELL else call.tool or ""
    text = f"{call.tool} failed {len(failures)} times: {error}"
    sources = [cite(root, step.result) for step, _ in failures[-3:]]
    detail = f"The last call: {calls.hint(call, _COMMAND_CHARS)}"
    return Candidate(
        REPEAT_ERROR, text, detail, root, call.session, result.ts, error_seed(call, error), sources, asked, error
    )
