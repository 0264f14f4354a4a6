"""Noticing, without a model, what a session could teach: corrections, repeated errors and fixes."""

import re
from collections.abc import Iterator

from core.hashing import digest
from core.learning.citations import cite
from core.learning.distill import corrections
from core.learning.distill.queue import CORRECTION, FIX, REPEAT_ERROR, Signal
from core.learning.fixes import Fix, Step, failures_in, fix_for, steps_in, words_of
from core.memory import calls
from core.memory.failures import error_line, error_signature
from core.store.events import ASSISTANT_MESSAGE, TOOL_CALL, TOOL_RESULT, USER_MESSAGE, Event
from core.text.escaping import OWN_TAGS, shorten
from core.text.phrases import command_line
from core.text.toolcalls import touched_paths
from core.text.words import fingerprint

REPLY_LABEL = "The reply being corrected: "
WRONG_FOLDER = "wrong-folder"  # the seed of a relative path that failed where the absolute one worked
_TEXT_CHARS, _REPLY_CHARS, _COMMAND_CHARS = 2000, 400, 300
_MOST_REMEDIES = 3
# A compiler, a linter or a test objecting to the code being written. Mending that is the work itself.
_WORK_IN_PROGRESS = (
    r"\.\w{1,5}(?::\d+[:, ]|\(\d+,\d+\))|\bFAIL(?:ED)?\b|(?i:\bassert|\btests? failed|\d+ (?:failed|errors?)\b)|^E "
    r"|^(?:Name|Type|Attribute|Key|Index|Value|Syntax|Indentation|Reference)Error|^error(?:\[[\w-]+\]| TS\d+)|^panic:"
    r"|import cycle|cannot import name"
)
_SETTINGS_FILE = r"(?i)\.(?:toml|ya?ml|ini|cfg|conf|json|mod)$|^\.|\.config\.|^(?:Makefile|Dockerfile|requirements.*)$"


def candidates_in(root: str, events: list[Event]) -> list[Signal]:
    """From one session's events, in order. The caller leaves out those of subagents and of isolation."""
    failures = list(failures_in(steps_in(events)))
    fixed = [from_fix(root, fix) for pair in failures if (fix := fix_for(*pair)) and teaches(fix)]
    solved = {error_seed(candidate.error) for candidate in fixed}
    by_error: dict[str, list[Signal]] = {}
    for step, following in failures:
        if (failure := from_failure(root, step, following)).error and failure.seed not in solved:
            by_error.setdefault(failure.seed, []).append(failure)
    repeated = [_repeated(group) for group in by_error.values() if len(group) > 1]
    return [*corrections_in(root, events), *fixed, *repeated]


def corrections_in(root: str, events: list[Event]) -> Iterator[Signal]:
    said: Event | None = None
    done: Event | None = None
    for event in events:
        if event.kind == ASSISTANT_MESSAGE:
            said = event
        elif event.kind == TOOL_CALL:
            done = event
        elif event.searchable and (words := _correcting_words(event)):
            reply = said or done if event.kind == USER_MESSAGE else done
            sources = [cite(root, one) for one in (event, reply) if one]
            text, seed = words[:_TEXT_CHARS], digest(fingerprint(words))[:12]
            yield Signal(CORRECTION, text, _quoted(reply), root, event.session, event.ts, seed, sources)
        if event.kind == USER_MESSAGE and event.searchable and not command_line(event.body):
            said = done = None


def _quoted(reply: Event | None) -> str:
    if reply is None or not reply.searchable or any(tag in reply.body for tag in OWN_TAGS):
        return ""
    if reply.kind != TOOL_CALL:
        return REPLY_LABEL + shorten(reply.body, _REPLY_CHARS)
    target = calls.command_of(reply) or ", ".join(touched_paths(reply.tool or "", reply.input))
    return REPLY_LABEL + shorten(f"{reply.tool} {target}", _REPLY_CHARS)


def _correcting_words(event: Event) -> str:
    if event.kind == USER_MESSAGE and not command_line(event.body):
        words = event.body.strip()
    elif event.kind == TOOL_RESULT and event.error:
        words = corrections.said_on_rejecting(event.body)
    else:
        return ""
    return words if not any(tag in words for tag in OWN_TAGS) and corrections.is_correction(words) else ""


def is_work_in_progress(error: str) -> bool:
    return bool(re.search(_WORK_IN_PROGRESS, error))


def edits_code(fix: Fix) -> bool:
    return any(not re.search(_SETTINGS_FILE, name) for name in fix.edited)


def error_seed(error: str) -> str:
    return digest(error_signature(error))[:12]


def teaches(fix: Fix) -> bool:
    if len(fix.between) > _MOST_REMEDIES or calls.tool_of(fix.failed.call) != calls.SHELL:
        return False
    return ran_in_wrong_folder(fix) or not (is_work_in_progress(fix.error) and edits_code(fix))


def ran_in_wrong_folder(fix: Fix) -> bool:
    old, new = (words_of(calls.command_of(step.call) or "") for step in (fix.failed, fix.worked))
    return any(word.startswith("/") and word.endswith(f"/{was}") for was in old - new for word in new - old)


def from_fix(root: str, fix: Fix) -> Signal:
    (call, result), remedy, seed = fix.failed, fix.remedy, error_seed(fix.error)
    if ran_in_wrong_folder(fix):
        remedy, seed = "An earlier `cd` still holds in the shell; use absolute paths, or `cd` back first.", WRONG_FOLDER
    asked = calls.hint(call, _COMMAND_CHARS)
    sources = [cite(root, event) for event in (result, *(step.call for step in (*fix.between, fix.worked)))]
    text, detail = f"`{asked}` failed: {fix.error}", f"What worked: {remedy}"
    return Signal(FIX, text, detail, root, call.session, result.ts, seed, sources, asked, fix.error, remedy)


def from_failure(root: str, step: Step, following: list[Step]) -> Signal:
    """One sighting of an error, which is a candidate only together with others."""
    (call, result), error = step, error_line(step.result.body)
    is_shell = calls.tool_of(call) == calls.SHELL
    asked = calls.hint(call, _COMMAND_CHARS) if is_shell else call.tool or ""
    text, detail = f"{call.tool} failed: {error}", f"The last call: {calls.hint(call, _COMMAND_CHARS)}"
    remedy = "" if is_shell else _habit_after(step, following, error)
    sources = [cite(root, result)]
    return Signal(
        REPEAT_ERROR, text, detail, root, call.session, result.ts, error_seed(error), sources, asked, error, remedy
    )


def _habit_after(failed: Step, following: list[Step], error: str) -> str:
    """How a tool came to work on the same file: by another tool first, or as its own message advises."""
    paths = touched_paths(failed.call.tool or "", failed.call.input)
    same_file = [
        step for step in following[:4] if paths and touched_paths(step.call.tool or "", step.call.input) == paths
    ]
    worked = [step.call.tool for step in same_file if not step.result.error]
    if failed.call.tool not in worked:
        return ""
    if worked[0] != failed.call.tool:
        return f"Use {worked[0]} on the file just before {failed.call.tool}, and work from what it shows."
    return error.partition(". ")[2]


def _repeated(group: list[Signal]) -> Signal:
    last = group[-1]
    return last._replace(
        text=last.text.replace(" failed:", f" failed {len(group)} times:", 1),
        sources=[source for one in group[-3:] for source in one.sources],
        remedy=next((one.remedy for one in group if one.remedy), ""),
    )
