"""What distillation has spent, in all projects."""

from core import clock
from core.memory.context import Context
from core.store import counters

AMOUNTS = ("runs", "calls", "failures", "chars_sent", "chars_received")


def spent(ctx: Context, name: str) -> int:
    """One of the `AMOUNTS`, or `last_run` in milliseconds."""
    return counters.get(ctx.global_store, f"distill {name}")


def calls_today(ctx: Context) -> int:
    return spent(ctx, "calls that day") if spent(ctx, "day") == clock.day_number(ctx.now()) else 0


def note(ctx: Context, **amounts: int) -> None:
    with ctx.global_store.transaction():
        counters.put(ctx.global_store, "distill calls that day", calls_today(ctx) + amounts.get("calls", 0))
        counters.put(ctx.global_store, "distill day", clock.day_number(ctx.now()))
        for name, amount in amounts.items():
            counters.add(ctx.global_store, f"distill {name}", amount)
        counters.put(ctx.global_store, "distill last_run", clock.epoch_ms(ctx.now()))
