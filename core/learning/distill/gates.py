"""When distillation may run by itself."""

from core import clock
from core.learning import state
from core.learning.distill import queue
from core.memory.context import Context


def refusal(ctx: Context) -> str | None:
    settings = ctx.settings
    if not (settings.improve_enabled and settings.capture_enabled and settings.capture_distill_enabled):
        return "disabled"
    last = state.load(ctx.home)["distill"].get("lastRunAt", 0)
    if 0 <= clock.epoch_ms(ctx.now()) - last < settings.capture_min_interval_ms:
        return "interval"
    return "queue-too-small" if queue.size(ctx.home) < settings.capture_min_queue_size else None
