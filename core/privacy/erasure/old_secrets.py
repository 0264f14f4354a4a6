"""Secrets that an earlier version stored: `doctor` counts them, and `forget --secrets` erases them."""

from contextlib import suppress
from typing import NamedTuple

from core.errors import BusyError
from core.learning.old_secrets import entries_with_secrets, erase_secrets
from core.memory.context import Context
from core.privacy.erasure.erasing import Leftover, remove_traces
from core.project import known_projects
from core.store import erasure, old_secrets
from core.store.database import UNREADABLE, Store
from core.store.events import Event
from core.store.records import Record
from core.store.visibility import can_see
from core.text.escaping import one_line
from core.text.masking import MASK

_PREVIEWED, _CONTEXT_CHARS = 8, 56


class Found(NamedTuple):
    stores: list[Store]
    total: int  # of rows and entries, isolated ones too
    shown: list[str]  # those that the viewer may see, each with the place of its first mask


def find(ctx: Context) -> Found:
    """In every project. A store without any is not read again."""
    stores, entries = [], entries_with_secrets(ctx.home)
    count, shown = len(entries), list(entries)
    places = [(inside, inside.store) for inside in map(ctx.in_project, known_projects(ctx.home))]
    for inside, store in (*places, (ctx, ctx.global_store)):
        with suppress(*UNREADABLE, BusyError):
            if not (store.exists and store.last_old_event):
                continue
            events = old_secrets.events_with_secrets(store)
            records = old_secrets.records_with_secrets(store)
            if events or records:
                stores.append(store)
            elif store.writable:
                old_secrets.note_none_left(store)
            count += len(events) + len(records)
            tag = "" if inside is ctx else f"@{inside.project.tag}"
            rows: list[Record | Event] = [*records, *events]
            seen = [row for row in rows if can_see(inside.viewer, row.session, row.private)]
            shown += [f"{row.typed_id}{tag}  {_around_mask(row.text)}" for row in seen[:_PREVIEWED]]
    return Found(stores, count, shown[:_PREVIEWED])


def _around_mask(text: str) -> str:
    place = max(0, text.find(MASK))
    return one_line(text[max(0, place - _CONTEXT_CHARS) : place + len(MASK)])


def erase(ctx: Context, found: Found) -> list[Leftover]:
    erase_secrets(ctx)
    for store in found.stores:
        erasure.erase_old_secrets(store)
    return [one for store in found.stores for one in remove_traces(store)]
