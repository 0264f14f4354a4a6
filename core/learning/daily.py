"""What happens at most once a day in a project."""

from typing import Literal

from core import clock
from core.memory.context import Context
from core.store import counters

Chore = Literal["reminded"]


def is_due(ctx: Context, chore: Chore) -> bool:
    return ctx.store.exists and counters.get(ctx.store, f"last {chore}") != today(ctx)


def note_done(ctx: Context, chore: Chore) -> None:
    with ctx.store.transaction():
        counters.put(ctx.store, f"last {chore}", today(ctx))


def today(ctx: Context) -> int:
    """The local date as a number, such as 20270131."""
    return int(clock.local(ctx.now())[:10].replace("-", ""))
