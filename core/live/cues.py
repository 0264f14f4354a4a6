"""Writing the sheet of cues that lets a command hook pass over most tool calls. `core/cues.py` reads it."""

import marshal
import os
from collections.abc import Iterable, Iterator

from core.cues import EVERY_CALL, Visit, stamp_of, words_of_cue
from core.files import remove, write_atomically
from core.harnesses import registry
from core.harnesses.hooks import Hooks
from core.harnesses.moment import AFTER_TOOL, BEFORE_TOOL, STEP, TURN_END, Answer, Moment
from core.learning import layout
from core.live import lessons, spool, standing, traps
from core.live.callers import is_noted, note_file, shell_key
from core.live.injections import INJECTIONS
from core.memory.bans import ban_cues
from core.memory.context import Context
from core.privacy.admission import admission_of
from core.project import DESCRIPTION_FILE
from core.store.events import CHECKPOINT
from core.store.queries import MAIN_AGENT
from core.text.toolcalls import OWN_TOOLS

_EVENTS = {BEFORE_TOOL: "PreToolUse", AFTER_TOOL: "PostToolUse", STEP: "PostToolBatch"}


def renew(ctx: Context, hooks: Hooks, visit: Visit, moment: Moment, answer: Answer, read_to: dict[str, int]) -> None:
    """After the whole code has run. `read_to` has the size of each transcript before it did."""
    if moment.kind in (AFTER_TOOL, STEP) and not os.path.exists(visit.sheet_file):
        return  # only the hook before a call shows the guard what the transcript holds
    # What was said once may be a cue no longer, and nor may a file that has been opened.
    has_used_cue = bool(answer.context or answer.denial) or moment.kind in (AFTER_TOOL, STEP)
    if not (moment.kind == TURN_END or has_used_cue or visit.current_sheet() is None or _has_failure(moment)):
        return
    remove(visit.sheet_file)
    is_silent = admission_of(ctx, moment.session, moment.cwd, moment.parent) == "nothing"
    # Before anything is read, so that no change falls between.
    stamps = {path: stamp_of(path) for path in [ctx.home.config_file, *(() if is_silent else _sources(ctx, hooks))]}
    # With no sheet, the next hook runs whole: it reads the failure in the transcript, or takes in what waits.
    if _has_failure(moment) or not all(map(spool.holds_tool_result, spool.waiting(ctx.project))):
        return
    live = registry.live_harness(moment.harness)

    def cues_at(kind: str) -> list[frozenset[int]]:
        return [] if is_silent else list(set(map(words_of_cue, _cues(ctx, hooks, moment, kind))))

    by_command = [BEFORE_TOOL] if live.sends_hooks_to_server else _EVENTS
    mark = b"" if is_silent or moment.agent else hooks.compaction_mark
    sheet = {
        "place": visit.place,
        "stamps": stamps,
        "cues": {hooks.event_name(_EVENTS[kind]): cues_at(kind) for kind in by_command},
        "call_fields": hooks.call_fields,
        "failure_marks": hooks.failure_marks,
        "awaited": [(path, size, mark) for path, size in read_to.items() if mark],
        "expects_server": live.sends_hooks_to_server and not is_silent,
        "server_cues": marshal.dumps(cues_at(AFTER_TOOL)) if live.sends_hooks_to_server else b"",
    }
    write_atomically(visit.sheet_file, marshal.dumps(sheet), durable=False)


def _has_failure(moment: Moment) -> bool:
    return any(event.error for event in moment.events)


def _sources(ctx: Context, hooks: Hooks) -> Iterator[str]:
    yield from (ctx.store.change_file, ctx.global_store.change_file)
    yield os.path.join(ctx.project.folder, DESCRIPTION_FILE)
    yield layout.triggers_file(ctx.home)
    if hooks.harness.agent_variable:
        yield note_file(ctx.home, shell_key(hooks.harness.name, ctx.project.key))


def _cues(ctx: Context, hooks: Hooks, moment: Moment, kind: str) -> Iterator[str]:
    for injection in INJECTIONS:
        if kind in injection.at and (injection.reaches_subagents or not moment.agent):
            yield from injection.cues(ctx)
    if kind == BEFORE_TOOL:
        yield from ban_cues(ctx)
        yield from lessons.guard_cues(ctx)
        yield from traps.cues(ctx)
        yield from lessons.cues_of_calls(ctx, after_call=False)
        yield from standing.cues_before_call(ctx)
        yield from _cues_for_notes(ctx, hooks)
    elif kind == AFTER_TOOL and hooks.compaction_mark and not moment.agent:
        summaries = ctx.events.where(session=ctx.session, kinds=(CHECKPOINT,), agent=MAIN_AGENT)
        if summaries.last_id() > ctx.state.compacted_to:
            yield EVERY_CALL


def _cues_for_notes(ctx: Context, hooks: Hooks) -> Iterable[str]:
    """The calls for which the pipeline leaves a note, and those that search the session as far as it has got."""
    harness = hooks.harness
    shells = harness.tools["shell"]
    yield from (f"{prefix}{tool}" for tool in OWN_TOOLS for prefix in ("", "mcp_thread_"))
    yield from harness.tools.get("schedule", ())
    yield from (f"{shell} {program}" for shell in shells for program in ("thread", "improve"))
    if harness.agent_variable and not is_noted(ctx, shell_key(harness.name, ctx.project.key)):
        yield from shells
