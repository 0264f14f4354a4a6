"""Curated memory as one viewer sees it: records, registered documents, lessons and recipes."""

import os
from typing import NamedTuple

from core.errors import ThreadError
from core.learning import layout
from core.learning.entries import library
from core.memory.assets import read_asset
from core.memory.context import Context
from core.search.filters import Filters
from core.store.records import ASSET, Record, last_change


class Item(NamedTuple):
    id: str
    kind: str
    title: str
    body: str  # empty for a record; a document's is read on demand
    ts: str
    record: Record | None = None

    @property
    def session(self) -> str | None:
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


def record_item(record: Record) -> Item:
    return Item(record.typed_id, record.kind, record.text, "", record.created, record)


def record_items(ctx: Context) -> list[Item]:
    """A revoked decision stays findable, as a warning. Other revoked rows and closed candidates do not."""
    where = "kind = 'decision' OR (status != 'revoked' AND (kind != 'candidate' OR status = 'pending'))"
    return [record_item(record) for record in ctx.records.select(where)]


def shared_items(ctx: Context) -> list[Item]:
    """What every project sees."""
    items = [record_item(record) for record in ctx.global_records.select("status != 'revoked'")]
    return items + entry_items(ctx)


def entry_items(ctx: Context) -> list[Item]:
    """A Markdown file that cannot be read is for `thread doctor` to report; the history can still be searched."""
    try:
        entries = library.searchable_entries(ctx)
    except ThreadError:
        return []
    return [Item(entry.id, entry.kind, entry.title, entry.body_text, entry.updated) for entry in entries]


def stamp_of(ctx: Context) -> tuple[object, ...]:
    """Changes whenever the items may have. The hour is there because candidates expire."""
    stores = [(store.epoch, last_change(store)) for store in (ctx.store, ctx.global_store) if store.exists]
    return (*stores, layout.signature(ctx.home), ctx.settings.improve_enabled, ctx.now()[:13])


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
    try:
        text = read_asset(ctx, item.record)
    except (ThreadError, OSError, ValueError):
        return ""
    return "" if "\0" in text else text
