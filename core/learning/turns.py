"""The end of a turn: what it taught is queued, and the entries that served it are credited."""

from typing import Final

from core.learning.entries import injection
from core.learning.upgrade import move_old_files
from core.memory.context import Context
from core.store.events import ASSISTANT_MESSAGE, TOOL_CALL, TOOL_RESULT, USER_MESSAGE, Event
from core.store.queries import MAIN_AGENT, Events

_MOST_IN_A_TURN = 40


def end_turn(ctx: Context) -> bool:
    """True if an entry was credited, which leaves their index out of date."""
    after, last = ctx.state.learned_to, ctx.events.where(session=ctx.session).last_id()
    if last <= after:
        return False
    move_old_files(ctx)
    shared = Events(ctx.store, None).where(session=ctx.session, agent=MAIN_AGENT)
    events: list[Event] = []
    if ctx.settings.improve_enabled and not ctx.isolated:
        kinds: Final = (USER_MESSAGE, ASSISTANT_MESSAGE, TOOL_CALL, TOOL_RESULT)
        events = list(shared.where(after=after, before=last + 1, since=ctx.state.live_since, kinds=kinds))
    if events and ctx.settings.capture_enabled:
        _queue_signals(ctx, events)
    # If this is killed, queuing again is harmless but crediting again is not: so the cursor moves between the two.
    with ctx.store.transaction():
        ctx.state.learned_to = last
        matched = injection.take_matched(ctx)
    if matched and events:
        from core.learning.entries import maturity

        maturity.note_heed(ctx, matched, events)
        if maturity.went_well(ctx, events):
            maturity.credit(ctx, matched)
            return True
    return False


def _queue_signals(ctx: Context, events: list[Event]) -> None:
    from core.learning.distill.noticing import signals_in

    if found := signals_in(ctx, events)[:_MOST_IN_A_TURN]:
        from core.learning.distill import queue
        from core.learning.entries.known import Known

        known = Known(ctx.home)
        queue.add(ctx.store, (one for one in found if not known.has_seed(one.seed, one.cwd)))
