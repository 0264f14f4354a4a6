"""Taking a live moment into the store: transcript first, then what only the harness's payload has, then detection."""

import os
import sqlite3
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from core.errors import BusyError, LimitError, ThreadError
from core.files import remove
from core.harnesses import moment as moments
from core.harnesses import registry
from core.harnesses.moment import Answer, Moment
from core.live import lessons, spool
from core.live.situation import RunCommand, Situation
from core.memory.context import DETECTED, USER, Context
from core.privacy.admission import Intake
from core.store import health, isolation, sessions, tombstones
from core.store.cursors import is_read_to_end, saved_cursor
from core.store.events import (
    TOOL_CALL,
    TOOL_RESULT,
    USER_MESSAGE,
    Event,
    mark_applied,
)
from core.store.reading import transcripts_of
from core.store.session_state import heard_sessions
from core.text.phrases import asks_for_isolation, command_line
from core.text.toolcalls import action_of

if TYPE_CHECKING:
    from core.history.reader import Reader

_READING_SECONDS = {moments.TURN_END: 8.0, moments.SESSION_START: 4.0}
_LATEST_SESSIONS, _LAST_WORDS_SECONDS = 2, 1.0
_DRAINED_AT_ONCE = 200
_STARTS = (moments.SESSION_OPENED, moments.SESSION_START)


def take(now: Situation) -> bool:
    """True if the store has the moment now. Otherwise it waits in the spool."""
    ctx, moment = now.ctx, now.moment
    if moment.kind in (moments.BEFORE_TOOL, moments.AFTER_TOOL, moments.STEP):
        spool.mask_events(moment)
    if moment.kind in (moments.AFTER_TOOL, moments.STEP):
        # The transcript does not hold this result yet. Spool ours, in case its fuller copy never comes.
        if moment.events and moment.keeps_events and not now.host.sends_events:
            spool.put(ctx.project, moment)
        return False
    try:
        drain(ctx, now.host.run_command, except_tool_results=moment.kind in moments.MID_TURN)
        read_transcripts(ctx, moment)
        with ctx.store.transaction():
            fresh = _store(ctx, moment, now.answer, now.host.run_command)
    except Exception as error:
        _keep_for_later(now, error)
        raise
    with lessons.failing_apart(ctx, moment.harness):
        lessons.observe(ctx, fresh)
    return True


def _store(ctx: Context, moment: Moment, answer: Answer, run_command: RunCommand) -> list[Event]:
    _note_session(ctx, moment)
    _append(ctx, moment, answer, run_command)
    return [event for event in _detect(ctx, moment, answer) if not _lacks_outcome(event)]


def _keep_for_later(now: Situation, error: Exception) -> None:
    is_command = bool(now.moment.command_lines)
    cause = "The store is busy." if isinstance(error, BusyError) else health.as_thread_error(now.ctx.home, error)
    if is_command:
        now.answer.reply = f"Error: {cause} This line was not applied."
    if not (now.moment.keeps_events or is_command or now.moment.kind in _STARTS):
        return
    if isinstance(error, ThreadError | OSError | sqlite3.Error):  # retrying a bug would not help
        spool.mask_events(now.moment)
        spool.put(now.ctx.project, now.moment)
        if is_command:
            now.ctx.store.outdate_cues()  # it may be a ban, which the hook before the next call must take in
            now.answer.reply = f"{cause} The line is kept, and is applied once the store can be written."


def outcomes(ctx: Context, moment: Moment) -> list[tuple[Event, Event]]:
    """Each call of a tool moment with its result. Where the payload does not say how it ended, the transcript does."""
    # The guard stores a failure's text, so forgotten texts must be taken out first.
    if any(event.error for event in moment.events) and (redactor := tombstones.text_redactor(ctx.store)):
        for event in moment.events:
            event.redact(redactor)
    pairs = zip(moment.events[::2], moment.events[1::2], strict=True)
    known = [(call, _logged_copy(ctx, moment, result) if _lacks_outcome(result) else result) for call, result in pairs]
    return [(call, result) for call, result in known if result]


def _lacks_outcome(event: Event) -> bool:
    return bool(event.meta.get("outcome_unknown"))


def _logged_copy(ctx: Context, moment: Moment, result: Event) -> Event | None:
    with suppress(BusyError):
        read_transcripts(ctx, moment)
    origins = (result.origin.removesuffix("result") + "exit", result.origin)
    return next(filter(None, (ctx.events.named(ctx.session, origin) for origin in origins)), None)


def drain(ctx: Context, run_command: RunCommand, *, except_tool_results: bool = False) -> None:
    """Take in the spool. Mid-turn, tool results are left there, since the transcript's fuller copy is on its way."""
    paths = spool.waiting(ctx.project)
    if except_tool_results:
        paths = [path for path in paths if not spool.holds_tool_result(path)]
    for start in range(0, len(paths), _DRAINED_AT_ONCE):
        batch = [(path, moment) for path in paths[start : start + _DRAINED_AT_ONCE] if (moment := spool.load(path))]
        _take_in(ctx, [moment for _, moment in batch], run_command)
        for path, _ in batch:
            remove(path)


def _take_in(ctx: Context, waiting: list[Moment], run_command: RunCommand) -> None:
    def acting(moment: Moment) -> Context:
        session = sessions.root_of(ctx.store, moment.session)
        return ctx.but(viewer=session, actor=USER, now=lambda: moment.ts, cwd=ctx.project.worktree)

    with ctx.store.transaction():
        for moment in waiting:  # isolation first: the transcripts already hold what was said after it
            if moment.kind in _STARTS:
                _note_session(acting(moment), moment)
            elif any(map(asks_for_isolation, moment.command_lines)):
                _append(acting(moment), moment, Answer(), run_command)
    for moment in {(moment.session, *moment.transcripts): moment for moment in waiting}.values():
        read_transcripts(acting(moment), moment)
    with ctx.store.transaction():
        seen = [(moment, _store(acting(moment), moment, Answer(), run_command)) for moment in waiting]
    for moment, fresh in seen:
        with lessons.failing_apart(ctx, moment.harness):
            lessons.observe(acting(moment), fresh)


def read_transcripts(ctx: Context, moment: Moment) -> None:
    deadline = time.monotonic() + _READING_SECONDS.get(moment.kind, 1.0)
    for path in moment.transcripts:
        read_transcript(ctx, moment.harness, path, moment.child or moment.session, deadline)


def read_transcripts_of(ctx: Context, session: str | None, seconds: float | None = None) -> None:
    """Read what is new in one session's transcripts, or in all. A file that fails is left for later."""
    deadline = None if seconds is None else time.monotonic() + seconds
    for harness, path, owner in transcripts_of(ctx.store, None if session is None else [session]):
        with suppress(ThreadError, OSError):
            read_transcript(ctx, harness, path, owner, deadline)


def read_last_words(ctx: Context) -> None:
    """A harness may write its last answer after its last hook, and the next session's hand-off needs it."""
    others = [state.id for state in heard_sessions(ctx.store, _LATEST_SESSIONS + 1) if state.id != ctx.session]
    deadline = time.monotonic() + _LAST_WORDS_SECONDS
    for harness, path, owner in transcripts_of(ctx.store, others[:_LATEST_SESSIONS]):
        with suppress(ThreadError, OSError):
            if not is_read_to_end(ctx.store, path):
                read_transcript(ctx, harness, path, owner, deadline)


def read_transcript(ctx: Context, harness: str, path: str, session: str, deadline: float | None) -> None:
    if not os.path.isfile(path):
        return
    from core.history.ingest import ingest
    from core.history.line_source import LineSource
    from core.history.tally import Tally

    reader = registry.harness(harness).reader()
    sources = reader.sources_in(path, session)
    if sources is None and _is_another_harnesses(ctx, reader, path):
        return
    for source in [LineSource(reader, path)] if sources is None else sources:
        ingest(ctx, source, Tally(), deadline=deadline)


def _is_another_harnesses(ctx: Context, reader: "type[Reader]", path: str) -> bool:
    """Some programs run the hooks in another's settings. Their transcripts are left to the import."""
    from core.history.source import Source

    if saved_cursor(ctx.store, Source(None, path).key):
        return False
    from core.history.discovery import NoSourceError, reader_of_lines

    with suppress(NoSourceError):
        if reader_of_lines(path, [reader]) is reader:
            return False
    with suppress(NoSourceError):
        return reader_of_lines(path, registry.readers()).harness is not None
    return False


def _note_session(ctx: Context, moment: Moment) -> None:
    if moment.child:  # so that its calls of our tools are its parent's too
        sessions.note_session(ctx.store, ctx.session, None)
        sessions.note_session(ctx.store, moment.child, moment.harness, parent=ctx.session)
    if moment.agent or moment.kind in moments.MID_TURN:
        return
    store, session, state = ctx.store, ctx.session, ctx.state
    sessions.note_session(store, session, moment.harness)
    if moment.kind in _STARTS:
        if moment.reason in ("resume", "fork") and state.detected_to is None:
            state.live_since = moment.ts  # goals are not detected in messages from before this time
        if moment.has_lost:
            state.has_card = False
        if moment.has_lost == "context":
            state.new_window()
        if parent := _predecessor(ctx, moment):
            Intake(ctx, moment.harness).inherit_isolation(session, parent, moment.ts)
        elif moment.reason == "fork" and moment.keeps_events and not any(map(os.path.exists, moment.transcripts)):
            state.awaits_history = True
    state.heard_at, state.host = moment.ts, moment.host
    state.has_ended = moment.kind == moments.SESSION_END
    state.was_cleared = moment.kind == moments.SESSION_END and moment.reason == "clear"


def _predecessor(ctx: Context, moment: Moment) -> str | None:
    if moment.parent:
        return moment.parent
    if moment.reason == "clear":
        return _cleared_session(ctx, moment)
    if moment.reason == "fork" and not moment.keeps_events:
        # This fork saves no transcript, so its parent stays unknown. To be safe, assume an isolated parent.
        own = [one.id for one in heard_sessions(ctx.store) if one.harness == moment.harness]
        return next((session for session in own if isolation.is_isolated(ctx.store, session)), None)
    return None


def _cleared_session(ctx: Context, moment: Moment) -> str | None:
    """The session before /clear. No id links the two, so prefer one of the same process, then the latest."""
    earlier = [
        one
        for one in heard_sessions(ctx.store)
        if one.id != ctx.session and (one.harness == moment.harness or (one.was_cleared and one.host == moment.host))
    ]
    if not earlier:
        return None
    cleared = max(earlier, key=lambda one: (bool(moment.host) and one.host == moment.host, one.was_cleared))
    cleared.was_cleared, cleared.host = False, None
    return cleared.id


def _may_follow_isolated_session(ctx: Context, moment: Moment) -> bool:
    """A fork's parent is unknown until its transcript is on disk, so it may be an isolated session."""
    if not ctx.state.awaits_history:
        return False
    if any(map(os.path.exists, moment.transcripts)):
        ctx.state.awaits_history = False
        return False
    return isolation.is_any_isolated(ctx.store)


def _append(ctx: Context, moment: Moment, answer: Answer, run_command: RunCommand) -> None:
    # A call is stored once it has happened.
    if not (moment.events or moment.usage) or moment.kind == moments.BEFORE_TOOL:
        return
    in_doubt = _may_follow_isolated_session(ctx, moment)
    appender = Intake(ctx, moment.harness)
    if not appender.gate.admits(moment.session, ctx.cwd, moment.cwd, parent=moment.parent):
        if moment.command_lines:
            answer.reply = f"This line was not applied, because {appender.gate.reason_for(moment.session)}"
        return
    for event in moment.events:
        line = command_line(event.body) if moment.command_lines and event.kind == USER_MESSAGE else None
        if moment.driver == "agent" and command_line(event.body):
            answer.reply = "Only the user may type this line."
            continue
        if not (moment.keeps_events or line):
            continue
        if in_doubt and not line:
            continue  # it is stored later from the transcript, once the parent is known
        event.private, event.is_scripted = event.private or in_doubt, moment.driver in ("script", "agent")
        appender.attribute(event)
        try:
            appender.append(event)
        except LimitError:
            continue
        if line and event.id:
            answer.reply = _run_once(ctx.but(source_event=event.id, isolated_then=in_doubt or None), line, run_command)
    if moment.usage:
        from core.store.usage import Usage, note_usage_after

        for anchor, usage in moment.usage:
            note_usage_after(ctx.store, anchor, Usage(*usage))  # the spool gives a plain list


def _run_once(ctx: Context, line: str, run_command: RunCommand) -> str:
    only_shows_or_switches = len(line.split()) <= 2
    if not mark_applied(ctx.store, ctx.source_event or 0) and not only_shows_or_switches:
        return "That line was applied already."
    ctx.store.changes_cues = ctx.global_store.changes_cues = True
    try:
        with ctx.store.transaction():
            return run_command(ctx, line)
    except ThreadError as error:
        return f"Error: {error}"


def _detect(ctx: Context, moment: Moment, answer: Answer) -> list[Event]:
    """Detect goals and assets in the session's events that were not looked at yet. Returns those events."""
    own, cursor = ctx.events.where(session=ctx.session), ctx.state.detected_to or 0
    fresh = list(own.where(after=cursor, since=ctx.state.live_since, kinds=(USER_MESSAGE, TOOL_CALL, TOOL_RESULT)))
    for event in fresh:
        if event.kind == USER_MESSAGE and event.searchable and not (event.agent or event.via or event.is_rewound):
            from core.memory.detection import detect_in_message

            made = detect_in_message(ctx.but(source_event=event.id, isolated_then=event.private), event.body)
            if todos := [record.short_id for record in made if record.kind == "todo"]:
                answer.message = f"Kept the open goals as todos: {', '.join(todos)}"
        elif event.via == "plan":
            from core.memory.detection import detect_in_plan

            detect_in_plan(ctx.but(source_event=event.id, isolated_then=event.private), event.body)
        elif event.kind == TOOL_RESULT and action_of(event.tool) in ("write", "report", "plan"):
            from core.memory.detection import detect_in_result

            detect_in_result(ctx, event)
    if fresh or not cursor:
        ctx.state.detected_to = own.last_id()
    if moment.kind == moments.SESSION_END and not moment.agent:
        from core.memory.lifecycle import leave_todos

        leave_todos(ctx.but(actor=DETECTED), registered_only=True)
    return fresh
