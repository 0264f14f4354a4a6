"""Distillation that nobody asked for: when it may run, and how much it may send."""

from typing import Literal

from core import clock
from core.learning.distill import messages, queue, usage
from core.memory.context import Context
from core.store.events import USER_MESSAGE

Refusal = Literal["disabled", "interval", "too-little"]
_MESSAGES_WORTH_A_CALL = 10


def refusal(ctx: Context) -> Refusal | None:
    settings = ctx.settings
    if not (settings.improve_enabled and settings.capture_enabled and settings.capture_distill_enabled):
        return "disabled"
    last = usage.spent(ctx, "last_run")
    if 0 <= clock.epoch_ms(ctx.now()) - last < settings.capture_min_interval_ms:
        return "interval"
    unread = messages.shared_events(ctx).where(
        session=ctx.session, kinds=[USER_MESSAGE], searchable=True, after=ctx.state.distilled_to
    )
    if unread.count() >= _MESSAGES_WORTH_A_CALL:
        return None
    return "too-little" if len(queue.load(ctx)) < settings.capture_min_queue_size else None
