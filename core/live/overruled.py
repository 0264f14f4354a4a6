"""Telling the user when an agent has replaced a decision of theirs. The model's word for it is not enough."""

from core import clock
from core.memory.context import Context
from core.store.changes import untold_overrulings
from core.store.events import mark_applied
from core.store.records import DECISION
from core.text.escaping import shorten

_QUOTED_CHARS = 200
_STILL_NEWS_SECONDS = 7 * 86_400


def overruled(ctx: Context, *, in_any_session: bool) -> str:
    """A message on the user's decisions that an agent has replaced. Each is reported once."""
    recent = ctx.events.where(since=clock.shifted(ctx.now(), -_STILL_NEWS_SECONDS))
    lines = []
    for event, number in untold_overrulings(recent, None if in_any_session else ctx.session):
        with ctx.store.transaction():
            is_first = mark_applied(ctx.store, event)
        new = ctx.records.get(DECISION, number)
        if is_first and new and (old := ctx.records.get(DECISION, new.replaces or 0)):
            if (holding := ctx.records.current(new)) is None or holding.author != "agent":
                continue  # the user has dealt with it
            lines += [
                f"The agent replaced your decision {old.short_id} ({shorten(old.text, _QUOTED_CHARS)}) "
                f"with {new.short_id}: {shorten(new.text, _QUOTED_CHARS)}",
                f"To go back, type: /thread-reg dec YOUR WORDS --supersedes {holding.number}",
            ]
    return "\n".join(lines)
