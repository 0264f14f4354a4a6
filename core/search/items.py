"""Curated memory as one viewer sees it: records, registered documents, lessons and recipes."""

import os
from collections.abc import Callable
from typing import NamedTuple

from core.errors import ThreadError
from core.memory.context import Context
from core.search.filters import SESSION, Filters
from core.store.changes import last_change
from core.store.events import Event
from core.store.records import ASSET, CANDIDATE, DECISION, Record
from core.text.own_output import without_own_output


class Item(NamedTuple):
    id: str
    kind: str
    title: str
    body: str  # empty for a record; a document's is read on demand
    ts: str
    record: Record | None = None

    @property
    def session(self) -> str | None:
        if self.kind == SESSION:
            return self.id
        return self.record.session if self.record and not self.record.is_global else None

    @property
    def path(self) -> str | None:
        return self.record.path if self.record else None

    @property
    def is_listed(self) -> bool:
        return not self.record or self.record.status != "revoked"

    @property
    def heading(self) -> str:
        return f"{self.title} ({self.path})" if self.path else self.title

    def passes(self, filters: Filters) -> bool:
        return filters.allows_memory(self.kind, self.ts, self.path, self.session)


class Shared(NamedTuple):
    """What every project sees: global feedback, lessons and recipes. The caller supplies them."""

    stamp: object  # changes whenever a lesson or a recipe does
    load: Callable[[], list[Item]]


NOTHING_SHARED = Shared(None, list)


def record_item(record: Record) -> Item:
    return Item(record.typed_id, record.kind, record.text, "", record.created, record)


def record_items(ctx: Context) -> list[Item]:
    return [record_item(record) for record in ctx.records.where() if _is_findable(record)]


def _is_findable(record: Record) -> bool:
    """A revoked decision stays findable, so that nobody adopts it again. Other revoked rows do not."""
    if record.kind == CANDIDATE:
        return record.is_open
    return record.kind == DECISION or record.status != "revoked"


def stamp_of(ctx: Context, shared: Shared) -> tuple[object, ...]:
    """Changes whenever the items may have. The hour is there because candidates expire."""
    stores = [(store.epoch, last_change(store)) for store in (ctx.store, ctx.global_store) if store.exists]
    return (*stores, shared.stamp, ctx.now()[:13])


def file_stamp(ctx: Context, item: Item) -> tuple[int, ...]:
    for top in (ctx.project.worktree, ctx.project.root) if item.path else ():
        try:
            status = os.lstat(os.path.join(top, item.path or ""))
        except (OSError, ValueError):
            continue
        return status.st_ino, status.st_size, status.st_mtime_ns
    return ()


def body_of(ctx: Context, item: Item) -> str:
    """A document that is gone, too large or not text is still found by its title and path."""
    if item.record is None or item.kind != ASSET:
        return item.body
    from core.memory.assets import read_asset  # it brings all that writes records

    try:
        text = read_asset(ctx, item.record)
    except (ThreadError, OSError, ValueError):
        return ""
    return "" if "\0" in text else text


def text_of(ctx: Context, row: Event | Item) -> str:
    """What is searched."""
    if isinstance(row, Event):
        return without_own_output(row.text)
    return "\n".join(filter(None, (row.heading, body_of(ctx, row))))
