"""Saying that something waits for the user's review."""

from contextlib import suppress

from core import clock
from core.errors import ThreadError
from core.files import names_in
from core.learning import layout
from core.memory.context import Context
from core.store import counters
from core.store.records import CANDIDATE
from core.text.escaping import plural


def drafts_note(ctx: Context) -> tuple[int, list[str]]:
    count = 0
    if names_in(layout.drafts_folder(ctx.home)):
        from core.learning.entries.drafts import pending_here

        with suppress(ThreadError):  # an unreadable lesson file must not cost the session its card
            count = len(pending_here(ctx))
    return count, [f"{plural(count, 'draft')} waiting for the user's review: /improve-review"] if count else []


def daily_reminder(ctx: Context) -> list[str]:
    """A line on the drafts and candidates that wait, unless this project has had one today."""
    with suppress(OSError, ThreadError):
        today = clock.day_number(ctx.now())
        if ctx.isolated or not ctx.store.exists or counters.get(ctx.store, "last reminded") == today:
            return []
        counts = {"draft": drafts_note(ctx)[0], "candidate": len(ctx.records.open(CANDIDATE))}
        if waiting := " and ".join(plural(count, noun) for noun, count in counts.items() if count):
            with ctx.store.transaction():
                counters.put(ctx.store, "last reminded", today)
            return [f"{waiting} waiting for the user's review: /improve-review, or `improve review` in a terminal"]
    return []
