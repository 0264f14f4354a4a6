"""Distillation that nobody asked for: when it may run, and how much it may send."""

from typing import Literal

from core import clock
from core.learning.distill import messages, queue, usage
from core.memory.context import Context

Occasion = Literal["session start", "turn end", "session end"]
Refusal = Literal["disabled", "cap", "interval", "too-little"]


def calls_left(ctx: Context) -> int:
    return max(0, ctx.settings.capture_max_daily_calls - usage.calls_today(ctx))


def refusal(ctx: Context, at: Occasion = "turn end") -> Refusal | None:
    settings = ctx.settings
    if not (settings.improve_enabled and settings.capture_enabled and settings.capture_distill_enabled):
        return "disabled"
    if not calls_left(ctx):
        return "cap"
    unread = messages.unread(ctx, [ctx.session])
    if at == "session end":  # however little and however soon, so that the next session can be told of it
        return None if any(unread) else "too-little"
    if 0 <= clock.epoch_ms(ctx.now()) - usage.spent(ctx, "last_run") < settings.capture_min_interval_ms:
        return "interval"
    if at == "session start":  # other sessions may have left something, which is too slow to find out here
        return None if settings.capture_history else "too-little"
    waiting = max(len(list(unread)), len(queue.load(ctx)))
    return "too-little" if waiting < settings.capture_min_queue_size else None
