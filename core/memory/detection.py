"""State from conversation: goals, their completion, closing words and written documents."""

from core.memory.changes import create
from core.memory.context import AGENT, DETECTED, Context
from core.store.events import Event
from core.store.records import GOAL, Record
from core.text.intent import agreement, completed_subject, is_goal
from core.text.masking import mask
from core.text.phrases import command_line, is_closing
from core.text.toolcalls import action_of
from core.text.words import fingerprint


def has_intent(ctx: Context, message: str) -> bool:
    """Whether `detect_in_message` has anything to act on."""
    return is_closing(message) or is_goal(message) or _completed_goal(ctx, message) is not None


def detect_in_message(ctx: Context, message: str) -> list[Record]:
    """Act on something that the user typed. Returns the records that were made or closed."""
    if command_line(message):
        return []
    ctx = ctx.but(actor=DETECTED)
    if is_closing(message):
        from core.memory.lifecycle import leave_todos  # few prompt hooks need that module

        return leave_todos(ctx)
    if is_goal(message):
        return _set_goal(ctx, message)
    if goal := _completed_goal(ctx, message):
        from core.memory.lifecycle import close_goal

        return [close_goal(ctx, goal, "completed")]
    return []


def detect_in_plan(ctx: Context, plan: str) -> list[Record]:
    """The heading of a plan that the user approved is a goal."""
    from core.memory.digesting.titles import specific_heading

    heading = specific_heading(plan)
    return _set_goal(ctx.but(actor=DETECTED), heading) if heading else []


def _set_goal(ctx: Context, words: str) -> list[Record]:
    text = mask(words.strip())
    repeated = any(goal.is_open and goal.session == ctx.session for goal in ctx.records.alike(GOAL, text))
    return [] if repeated else [create(ctx, GOAL, text, author=DETECTED)]


def _completed_goal(ctx: Context, message: str) -> Record | None:
    if not (subject := completed_subject(message)):
        return None
    isolated = ctx.isolated  # an isolated session closes no shared goal, which would reveal what was said
    scored = [(agreement(subject, goal.text), goal) for goal in ctx.records.open(GOAL) if goal.private or not isolated]
    best = max((score for score, _ in scored), default=0)
    # A message that names one goal in full picks it. Otherwise it must fit a single goal.
    fitting = [goal for score, goal in scored if score == 1 or 0 < score <= best < 1]
    if len({fingerprint(goal.text) for goal in fitting}) != 1:
        return None
    return min(fitting, key=lambda goal: (goal.session != ctx.session, goal.number))


def detect_in_result(ctx: Context, result: Event) -> list[Record]:
    """Register what a call wrote, or the plan that it presented, once its result shows that it succeeded."""
    from core.memory.assets import recognise_outputs

    if result.error or (call := ctx.events.call_of(result)) is None:
        return []
    writer = ctx.but(actor=AGENT, source_event=call.id, isolated_then=call.private)
    if action_of(call.tool) == "plan":  # a plan that is turned down ends in an error
        plan = call.arguments.get("plan")
        return detect_in_plan(writer, plan) if isinstance(plan, str) and not call.agent else []
    return [registered.record for registered in recognise_outputs(writer, call)]
