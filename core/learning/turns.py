"""The end of a turn: what it taught is queued, and the entries that served it are credited."""

from core.learning import layout
from core.learning.entries import injection
from core.memory.context import Context
from core.store import sessions
from core.store.events import Event, select_events

_CURSOR = "learned"
_MOST_IN_A_TURN = 40
_NEW_EVENTS = """session = :viewer AND id > :after AND id <= :last AND ts >= :since AND agent IS NULL AND NOT private
                 AND kind IN ('user_message', 'assistant_message', 'tool_call', 'tool_result')"""
_LAST_REPLY = "session = :viewer AND id <= :after AND agent IS NULL AND NOT private AND kind = 'assistant_message'"


def end_turn(ctx: Context) -> None:
    store, session = ctx.store, ctx.session
    after = sessions.get_state(store, session, _CURSOR, 0)
    last = store.value("SELECT max(id) FROM events WHERE session = ?", (session,)) or 0
    if last <= after:
        return
    events: list[Event] = []
    if ctx.settings.improve_enabled and not ctx.isolated:
        since = sessions.get_state(store, session, "live_since", "")
        events = list(select_events(store, session, _NEW_EVENTS, after=after, last=last, since=since))
    if events and ctx.settings.capture_enabled:
        earlier = list(select_events(store, session, _LAST_REPLY, "ORDER BY id DESC LIMIT 1", after=after))
        _capture(ctx, earlier + events)
    # The queue takes a candidate once, so the cursor follows it. A use must not count twice, so it comes last.
    with store.transaction():
        sessions.set_state(store, session, _CURSOR, last)
        matched = injection.take_matched(ctx)
    if matched and events:
        from core.learning.entries import maturity

        if maturity.went_well(ctx, events):
            maturity.credit(ctx, matched)


def _capture(ctx: Context, events: list[Event]) -> None:
    from core.learning.distill.noticing import candidates_in

    if found := candidates_in(ctx.project.root, events)[:_MOST_IN_A_TURN]:
        from core.learning.distill import queue
        from core.learning.entries.known import Known

        with layout.memory_lock(ctx):
            known = Known(ctx.home)
            queue.add(ctx.home, (one for one in found if not known.has_seed(one.seed, one.cwd)))
