"""Reading a source into the log: in batches, from where the last reading stopped."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager

from core.errors import LimitError
from core.history.source import Batch, Source
from core.history.tally import Tally
from core.memory.context import DETECTED, Context
from core.privacy.admission import Intake
from core.store.cursors import Cursor, save_cursor, saved_cursor
from core.store.database import Store
from core.store.events import FACT, Event
from core.store.reading import Reading
from core.store.records import GOAL
from core.store.revision import Reviser, mark_rewound
from core.store.usage import note_usage_after

# Says which project an event belongs to; None for an excluded folder.
Router = Callable[[Event], Context | None]

_BULK_FROM_EVENTS = 20
_EVENTS_IN_A_TURN, _PAUSE_SECONDS = 300, 0.02


class Feed:
    """Reads each source in this process, and commits each batch by itself."""

    def read(self, source: Source, cursor: Cursor | None, tally: Tally) -> Iterator[Batch]:
        return source.read(cursor, tally)

    def transaction(self, store: Store) -> AbstractContextManager[None]:
        return store.transaction()


HERE = Feed()


def ingest(
    ctx: Context,
    source: Source,
    tally: Tally,
    *,
    route: Router | None = None,
    progress: Callable[[int], None] | None = None,
    deadline: float | None = None,
    may_copy: bool = False,
    feed: Feed = HERE,
) -> bool:
    """A cursor commits with the events that it covers. False if the deadline left the rest for a later reading."""
    reading = Reading(ctx.store, source.key, source.path, source.harness, may_copy=may_copy)
    cursor = saved_cursor(ctx.store, source.key)
    for batch in feed.read(source, cursor, tally):
        if route:
            _store_elsewhere(ctx, source, batch, tally, route, reading)
        is_late = bool(deadline and time.monotonic() > deadline) and not batch.is_last
        cursor = batch.cursor
        if cursor and is_late and source.harness:
            cursor["unread"] = [source.harness, os.path.abspath(source.path), source.heading().session or ""]
        _commit(ctx, source, batch, cursor, tally, reading, feed)
        if progress:
            progress(batch.size)
        if is_late:
            from core.history.survey import ask_for_more

            ask_for_more(ctx.home)
            return False
    if cursor and cursor.pop("unread", None):  # nothing was left to read after all
        _commit(ctx, source, Batch(), cursor, tally, reading, feed)
    reading.reach_end()
    return True


def _commit(
    ctx: Context, source: Source, batch: Batch, cursor: Cursor | None, tally: Tally, reading: Reading, feed: Feed
) -> None:
    if not batch.events and not cursor:
        return
    if ctx.patience.gives_way:
        for part in _in_turns(batch):
            with ctx.store.transaction():
                store_batch(ctx, source, part, tally, reading)
                reading.save()
            time.sleep(_PAUSE_SECONDS)
    with feed.transaction(ctx.store):
        store_batch(ctx, source, batch, tally, reading)
        reading.save()
        if cursor and not reading.has_left_out:  # so it is read again if the exclusion ends
            save_cursor(ctx.store, source.key, cursor)


def _in_turns(batch: Batch) -> Iterator[Batch]:
    """Takes small parts off the front of a batch, until little is left."""
    batch.drop_repeated()
    while len(batch.events) > _EVENTS_IN_A_TURN:
        part = Batch()
        part.events, batch.events = batch.events[:_EVENTS_IN_A_TURN], batch.events[_EVENTS_IN_A_TURN:]
        part.forked_from, batch.forked_from = batch.forked_from, None
        yield part


def store_batch(ctx: Context, source: Source, batch: Batch, tally: Tally, reading: Reading | None = None) -> None:
    """The caller holds the transaction."""
    in_bulk = len(batch.events) >= _BULK_FROM_EVENTS
    appender = Intake(ctx, source.harness, reading, parent=batch.forked_from, in_bulk=in_bulk)
    if batch.events and batch.forked_from:
        _, first = batch.events[0]
        appender.inherit_isolation(first.session, batch.forked_from, first.ts, is_starting=False)
    tally.projects.setdefault(ctx.project.folder, ctx)
    reviser = Reviser(ctx.store, appender, follows_rewrites=source.is_rewritten)
    batch.drop_repeated()
    appender.meet([event for _, event in batch.events])
    for line, event in batch.events:
        if not appender.admits(event):
            _leave_out(tally, reading)
            continue
        if not appender.attribute(event):
            continue
        try:
            outcome = reviser.append(event)
        except LimitError as error:
            tally.bad_line(source.path, line, str(error))
            continue
        tally.count(event, outcome)
        if event.kind == FACT and event.meta == {"name": "rewound"}:
            _take_back(ctx, event)
    for anchor, usage in batch.usage:
        note_usage_after(ctx.store, anchor, usage)
    if reviser.redacted:
        from core.store.repair import forget_again

        if forget_again(ctx.store, reviser.redacted):
            tally.erased_in.add(ctx.project.folder)


def _leave_out(tally: Tally, reading: Reading | None) -> None:
    tally.dropped["excluded folder"] += 1
    if reading:
        reading.has_left_out = True


def _take_back(ctx: Context, fact: Event) -> None:
    """The goals that were detected in a rewound branch go with it."""
    from core.memory.lifecycle import close_goal

    since, _, until = fact.body.partition("/")
    rewound = set(mark_rewound(ctx.store, fact.session, since, until))
    acting = ctx.but(viewer=fact.session, actor=DETECTED)
    for goal in acting.records.open(GOAL):
        if goal.author == DETECTED and goal.source_event in rewound:
            close_goal(acting, goal, "abandoned")


def _store_elsewhere(ctx: Context, source: Source, batch: Batch, tally: Tally, route: Router, reading: Reading) -> None:
    """Leave in the batch only what belongs to this project."""
    parts: dict[str, tuple[Context, Batch]] = {}
    for line, event in batch.events:
        if (home := route(event)) is None:
            _leave_out(tally, reading)
            continue
        if home.project.folder not in parts:
            parts[home.project.folder] = home, Batch()
        parts[home.project.folder][1].events.append((line, event))
    _, own = parts.pop(ctx.project.folder, (ctx, Batch()))
    batch.events = own.events
    for home, part in parts.values():
        part.forked_from = batch.forked_from
        with home.store.transaction():
            store_batch(home, source, part, tally, reading)
