"""A moment's way through, in any harness: capture it, judge a tool call, inject, and tidy up."""

from contextlib import suppress

from core.errors import BusyError, StoreError
from core.git import current_branch
from core.harnesses import moment as moments
from core.harnesses import registry
from core.harnesses.moment import Answer, Moment
from core.live import capture, children, lessons, scheduled, standing, traps
from core.live.recall import may_show_error
from core.live.situation import Host, Situation
from core.memory.context import Context
from core.privacy.admission import Gate, Intake, admission_of
from core.privacy.hiding import follow_exclusions
from core.store import health
from core.store.events import CHECKPOINT, FACT, Event, last_event_id
from core.store.queries import MAIN_AGENT
from core.store.session_state import count_injection
from core.text.toolcalls import DENIAL_OPENING, OWN_TOOLS, action_of

_INDEXING_SECONDS, _INDEXING_SECONDS_MID_TURN = 3.0, 0.3
_DIGESTING_SECONDS = 1.5
_INDEX_EVERY_EVENTS = 300
_HELD = f"{DENIAL_OPENING} read this first. If the call keeps to it, make the same call again and it will run."


def respond(ctx: Context, moment: Moment, host: Host) -> Answer:
    if moment.kind == moments.SESSION_START:
        if moment.agent:
            return Answer()
        follow_exclusions(ctx)  # the file may have been edited by hand
    children.notice_starter(ctx, moment)
    admission = admission_of(ctx, moment.session, moment.cwd, moment.parent)
    children.as_subagent(ctx, moment)
    now = Situation(ctx, moment, host)
    is_start = moment.kind == moments.SESSION_START
    if admission != "everything":
        ctx.store.may_be_created = False
        _answer_without_keeping(now, is_silent=admission == "nothing")
        ctx.store.may_be_created = True  # a bridge reuses this store for later moments
        return now.answer
    standing_warning = _warning(now) if is_start else ""

    has_captured = False
    with now.failing_open():
        _disown_scheduled_prompt(now)
        has_captured = capture.take(now)
    if now.answer.reply is None:  # a slash line is answered by now, and never reaches the model
        with now.failing_open():
            _watch_tools(now)
        with now.failing_open():
            _follow_unreported_compaction(now)
        _inject(now)
        with now.failing_open():
            _tidy_up(now)

    if is_start:
        now.answer.message = _warning(now) or standing_warning or _bad_settings(ctx) or now.answer.message
    after_work = moments.STEP if host.sends_events else moments.TURN_END  # a streaming host takes no answer at the end
    if moment.kind in (moments.SESSION_START, moments.PROMPT, after_work) and not moment.agent:
        with now.failing_open():
            _tell_of_overruled_decisions(now)
    if has_captured and now.failure is None:
        with suppress(OSError):
            health.note_capture(ctx.home, moment.harness, ctx.project.key)
    return now.answer


def _answer_without_keeping(now: Situation, *, is_silent: bool) -> None:
    ctx, moment = now.ctx, now.moment
    if moment.command_lines:
        now.answer.reply = f"This line was not applied, because {Gate(ctx).reason_for(ctx.session)}"
    if is_silent or moment.command_lines:
        return
    moment.keeps_events, moment.transcripts = False, []
    if moment.kind == moments.BEFORE_TOOL:
        with now.failing_open():
            _leave_notes(now)
            now.answer.denial = _denial(now)
    elif ctx.store.exists or moment.kind in (moments.SESSION_START, moments.COMPACTION):
        _inject(now)
    if moment.kind == moments.SESSION_START:
        now.answer.message = f"Thread memory keeps nothing of this session, because {Gate(ctx).reason_for(ctx.session)}"


def _bad_settings(ctx: Context) -> str:
    return "\n".join(f"Thread memory ignores a setting. {problem}" for problem in ctx.settings.problems)


def _warning(now: Situation) -> str:
    return health.take_warning(now.ctx.home, now.moment.harness, now.ctx.project.key, now.failure)


def _tell_of_overruled_decisions(now: Situation) -> None:
    if now.answer.reply is None:
        from core.live.overruled import overruled

        news = overruled(now.ctx, in_any_session=now.moment.kind == moments.SESSION_START)
        now.answer.message = "\n".join(filter(None, (now.answer.message, news)))


def _disown_scheduled_prompt(now: Situation) -> None:
    if now.moment.prompt and scheduled.is_scheduled(now.ctx, now.moment.prompt):
        if now.moment.command_lines:
            now.answer.message = (
                "The agent scheduled this line, so it was not applied. Run it in a terminal if you mean it."
            )
        now.moment.events = []


def _follow_unreported_compaction(now: Situation) -> None:
    ctx, moment = now.ctx, now.moment
    if now.host.reports_compaction or moment.agent or moment.kind not in (moments.PROMPT, moments.AFTER_TOOL):
        return
    if moment.kind == moments.AFTER_TOOL:
        capture.read_transcripts(ctx, moment)
    summaries = ctx.events.where(session=ctx.session, kinds=(CHECKPOINT,), agent=MAIN_AGENT)
    if (latest := summaries.last_id()) > ctx.state.compacted_to:
        with ctx.store.transaction():
            ctx.state.compacted_to = latest
        now.moment = Moment(moments.COMPACTION, moment.harness, moment.session, moment.ts)
        _inject(now)
        now.moment = moment


def _watch_tools(now: Situation) -> None:
    if now.moment.kind == moments.BEFORE_TOOL:
        _leave_notes(now)
        now.answer.denial = _denial(now)
    elif now.moment.kind in (moments.AFTER_TOOL, moments.STEP):
        now.outcomes = capture.outcomes(now.ctx, now.moment)
        if now.moment.keeps_events:
            with lessons.failing_apart(now.ctx, now.moment.harness):
                lessons.observe(now.ctx, [event for outcome in now.outcomes for event in outcome])


def _leave_notes(now: Situation) -> None:
    """Note the calling session for our MCP server and our commands, and any prompt that the agent schedules."""
    ctx, call, harness = now.ctx, now.moment.events[0], registry.harness(now.moment.harness)
    own_tool = next((name for name in OWN_TOOLS if (call.tool or "").endswith(name)), None)
    if own_tool and call.tool != own_tool:
        from core.live.callers import arguments_key, note_caller

        has_id = registry.live_harness(harness.name).call_id_key
        note_caller(ctx, (call.call or "") if has_id else arguments_key(harness.name, own_tool, call.input))
    elif action_of(call.tool) == "shell" and harness.agent_variable:
        from core.live.callers import note_caller, shell_key

        note_caller(ctx, shell_key(harness.name, ctx.project.key))
    elif action_of(call.tool) == "schedule":
        scheduled.note(ctx, call)


def _denial(now: Situation) -> str:
    from core.memory.bans import ban_reason

    call = now.moment.events[0]
    if (call.tool or "").endswith(OWN_TOOLS):
        return ""
    if banned := ban_reason(now.ctx, call.tool or "", call.input):
        return banned
    with lessons.failing_apart(now.ctx, now.moment.harness):
        if stop := lessons.before_tool(now.ctx, call):
            return stop
    return traps.before_call(now, call) or _held(now, call)


def _held(now: Situation, call: Event) -> str:
    """Rules about this very call. As context they would reach the model only with its result, so it waits once."""
    confirmed = ""
    with lessons.failing_apart(now.ctx, now.moment.harness):
        confirmed = lessons.before_call(now.ctx, call, now.budget())
    due = "\n".join(filter(None, (confirmed, standing.before_call(now, call))))
    return due and f"{_HELD}\n{due}"


def _inject(now: Situation) -> None:
    if not now.moment.takes_context or now.moment.kind == moments.BEFORE_TOOL:
        return
    if not (now.host.has_cue or any(may_show_error(*outcome) for outcome in now.outcomes)):
        return
    from core.live.injections import INJECTIONS  # not at the top: the hook before a tool never needs it

    for injection in INJECTIONS:
        if now.moment.kind in injection.at and (injection.reaches_subagents or not now.moment.agent):
            with now.failing_open():
                for block in filter(None, injection.blocks(now)):
                    _send(now, injection.name, block)


def _send(now: Situation, name: str, block: str) -> None:
    now.answer.context.append(block)
    now.sent.add(name)
    now.room -= now.host.measure(block) + 1
    with suppress(BusyError, StoreError), now.ctx.store.transaction():
        count_injection(now.ctx.store, name, len(block))


def _tidy_up(now: Situation) -> None:
    ctx, moment = now.ctx, now.moment
    if moment.kind in (moments.PROMPT, moments.TURN_END) and moment.keeps_events and not moment.agent:
        _note_branch(ctx)
    if moment.kind == moments.SESSION_START:
        from core.memory.kinship import link_advice

        now.answer.message = link_advice(ctx, is_unasked=True) or now.answer.message
    elif moment.kind in (moments.BEFORE_TOOL, moments.PROGRESS) and not now.answer.denial:
        if last_event_id(ctx.store) - ctx.state.indexed_to > _INDEX_EVERY_EVENTS:
            now.later(lambda now: _index(now, _INDEXING_SECONDS_MID_TURN))
    elif moment.kind == moments.TURN_END and not moment.agent:
        from core.learning.turns import end_turn

        with lessons.failing_apart(ctx, moment.harness):
            if end_turn(ctx):
                now.later(lambda now: lessons.renew_index(now.ctx, moment.harness))
    if moment.kind in (moments.SESSION_START, moments.TURN_END, moments.SESSION_END) and not moment.agent:
        now.later(_between_turns)


def _between_turns(now: Situation) -> None:
    from core.live import background, derived
    from core.live.callers import forget_old_calls

    ctx, moment = now.ctx, now.moment
    if moment.kind == moments.SESSION_START:
        forget_old_calls(ctx.home)
    if now.host.is_replay or not background.takes_over_indexing(ctx):
        derived.for_recall(ctx, _DIGESTING_SECONDS)
        if moment.kind == moments.TURN_END:
            _index(now, _INDEXING_SECONDS)
    if lessons.has_model(ctx):
        with lessons.failing_apart(ctx, moment.harness):
            if lessons.distillation_due(ctx, moment.kind):
                now.host.distil()


def _note_branch(ctx: Context) -> None:
    """Log the checked-out branch when it changes, since some harnesses record only the first, or none."""
    if not (branch := current_branch(ctx.project.worktree)):
        return
    changes, last = 0, ""
    while noted := ctx.events.named(ctx.session, f"fact/checkout/{changes}"):
        changes, last = changes + 1, noted.body
    if branch != last:
        with ctx.store.transaction():
            fact = Event(ctx.session, f"fact/checkout/{changes}", ctx.now(), FACT, branch, meta={"name": "branch"})
            Intake(ctx, None).append(fact)


def _index(now: Situation, seconds: float) -> None:
    """Indexing happens along the way, so that the first search does not pay for a whole session."""
    ctx, last = now.ctx, last_event_id(now.ctx.store)
    if not now.host.is_replay and last > ctx.state.indexed_to:
        from core.live.background import takes_over_indexing
        from core.search.indexing import update_index

        if not takes_over_indexing(ctx):
            update_index(ctx, seconds=seconds)
        with ctx.store.transaction():
            ctx.state.indexed_to = last
