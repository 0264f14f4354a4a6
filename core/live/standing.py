"""The user's standing words, each at its moment and once in a context window."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING

from core.harnesses import registry
from core.harnesses.moment import COMPACTION, PROMPT
from core.live import recall
from core.live.situation import Situation
from core.memory.context import Context
from core.store.events import CHECKPOINT, Event
from core.store.queries import MAIN_AGENT

if TYPE_CHECKING:
    from core.recall.block import Occasion
    from core.recall.standing.lines import Line

_OPENED = "standing"  # among the keys of what a window holds: the lines for its start
_PROMPT_CHARS = 2000
# Once a window holds this many characters of quotation since its start, it gets no more of that kind.
_ENOUGH_AT_TOPICS, _ENOUGH_AT_CALLS = 100, 300


def at_start(now: Situation) -> Iterator[str]:
    """Also at the first prompt, where a harness takes no context at the start."""
    if recall.reaches_others(now.ctx) and _OPENED not in recall.held(now.ctx):
        occasion: Occasion = "compaction" if now.moment.kind == COMPACTION else "start"
        due = [line for line in _owed(now.ctx) if line.is_for_start]
        yield _told(now, "prompt" if now.moment.kind == PROMPT else occasion, due, _OPENED)


def at_prompt(now: Situation) -> Iterator[str]:
    if (prompt := now.moment.prompt) and (owed := _owed(now.ctx)) and not all(line.is_for_start for line in owed):
        yield _told(now, "prompt", filter(called_for_by(prompt), owed))


def called_for_by(prompt: str) -> "Callable[[Line], bool]":
    from core.recall.standing.moments import commands_named
    from core.text.words import content_terms

    commands, terms = set(commands_named(prompt)), content_terms(prompt[:_PROMPT_CHARS])
    return lambda line: not commands.isdisjoint(line.triggers) or any(map(terms.issuperset, line.topics))


def after_calls(now: Situation) -> Iterator[str]:
    """At the first touch of a file, and when a command draws near."""
    if (calls := now.calls_just_made()) and (waiting := [line for line in _owed(now.ctx) if line.triggers]):
        from core.memory.uses import Use

        uses = [*map(Use, calls)]
        due = [line for line in waiting if any(use.calls_for(one) for one in line.triggers for use in uses)]
        yield _told(now, "call", due)


def before_call(now: Situation, call: Event) -> str:
    """Holds back a commit, push or pull request whose lines have had no earlier moment. A retry passes."""
    if call.agent or not now.ctx.settings.enforcement_enabled:
        return ""
    if not (waiting := [line for line in _owed(now.ctx) if line.triggers]):
        return ""
    from core.memory.uses import PUBLISHING, Use

    running = set(filter(Use(call).runs, PUBLISHING))
    return _told(now, "stop", [line for line in waiting if not running.isdisjoint(line.triggers)])


def cues_before_call(ctx: Context) -> list[str]:
    from core.memory.uses import PUBLISHING

    return [trigger for line in _owed(ctx) for trigger in line.triggers if trigger in PUBLISHING]


def cues_after_call(ctx: Context) -> list[str]:
    from core.memory.uses import cues_of
    from core.recall.team.reminders import FIRST_EDIT

    owed = _not_in_window(ctx, _owed(ctx))
    triggers = {trigger for line in owed for trigger in line.triggers}
    harness = ctx.state.harness if FIRST_EDIT in triggers else None
    tools = registry.harness(harness).tools if harness in registry.NAMES else {}
    editing = tools.get("write", ())
    return [*cues_of(triggers - {FIRST_EDIT} if editing else triggers, after_call=True), *editing]


def _owed(ctx: Context) -> "list[Line]":
    if not recall.reaches_others(ctx):
        return []
    from core.recall.team.reminders import lines_for

    lines = lines_for(ctx, ctx.state.harness)
    held = recall.held(ctx) if lines else set()
    told = [line for line in lines if line.key in held and not line.is_for_start]
    at_calls = sum(line.end - line.start for line in told if line.triggers) < _ENOUGH_AT_CALLS
    at_topics = sum(line.end - line.start for line in told if not line.triggers) < _ENOUGH_AT_TOPICS
    owed = (line for line in lines if line.key not in held)
    return [line for line in owed if line.is_for_start or (at_calls if line.triggers else at_topics)]


def _told(now: Situation, occasion: "Occasion", due: "Iterable[Line]", *keys: str) -> str:
    ctx = now.ctx
    if now.moment.kind == COMPACTION:  # the session's own words are the business of recall/compaction.py
        due = [line for line in due if list(line.repeats) != [ctx.session]]
    else:
        due = _not_in_window(ctx, due)
    if not due:
        return ""
    from core.recall.standing.telling import recall_of

    told = recall_of(ctx, due, occasion, now.budget())
    return recall.send(now, told and told._replace(keys=[*told.keys, *keys]))


def _not_in_window(ctx: Context, lines: "Iterable[Line]") -> "list[Line]":
    """The model still holds what the user has said in this session since the last compaction."""
    summaries = ctx.events.where(session=ctx.session, kinds=[CHECKPOINT], agent=MAIN_AGENT)
    opened = cache(summaries.last_id)
    return [line for line in lines if ctx.session not in line.repeats or line.repeats[ctx.session] <= opened()]
