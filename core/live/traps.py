"""Traps in a live session: the lines at a start, and the stop before a call."""

from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from core.errors import BusyError
from core.harnesses.moment import COMPACTION, PROMPT
from core.live.recall import held, reaches_others, send
from core.live.situation import Situation
from core.memory.context import Context
from core.store.events import Event
from core.text.toolcalls import action_of

if TYPE_CHECKING:
    from core.recall.block import Occasion
    from core.recall.traps.trap import Trap

_CATCHING_UP_SECONDS = 0.3


def at_start(now: Situation) -> Iterator[str]:
    """With the card, which some harnesses take only at the first prompt."""
    if reaches_others(now.ctx) and (now.moment.kind != PROMPT or "cards" in now.sent):
        from core.recall.traps import index, telling

        if telling.WORST not in held(now.ctx):
            occasion: Occasion = "compaction" if now.moment.kind == COMPACTION else "start"
            yield send(now, telling.worst(index.listed(now.ctx), occasion, now.budget()))


def before_call(now: Situation, call: Event) -> str:
    """Why the call is stopped; empty if it may run."""
    ctx = now.ctx
    if action_of(call.tool) != "shell" or not (ctx.settings.improve_enabled or now.host.is_replay):
        return ""
    if not _unheeded(now, call):
        return ""
    from core.recall.traps import index, telling

    with suppress(BusyError):  # it may have worked since the last turn ended
        index.update(ctx, _CATCHING_UP_SECONDS)
    if not (met := _unheeded(now, call)):
        return ""
    stop = telling.stop(met, call.agent)
    reason = send(now, stop)
    return reason if held(ctx).issuperset(stop.keys) else ""  # a stop that could not be noted would stop the retry too


def cues(ctx: Context) -> list[str]:
    """What marks a call that a trap may stop. They stay after a stop, since each subagent is stopped once too."""
    return [cue for trap in _stopping(ctx) for cue in trap.cues] if ctx.settings.improve_enabled else []


def _stopping(ctx: Context) -> "list[Trap]":
    if not (ctx.settings.enforcement_enabled and reaches_others(ctx)):
        return []
    from core.recall.traps import index

    return index.stopping(ctx)


def _unheeded(now: Situation, call: Event) -> "list[Trap]":
    if not (traps := _stopping(now.ctx)):
        return []
    from core.recall.traps import telling

    return [trap for trap in telling.met_by(call, traps) if telling.stop_key(trap, call.agent) not in held(now.ctx)]
