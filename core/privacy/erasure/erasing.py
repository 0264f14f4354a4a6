"""Taking what is forgotten out of every file: the stores, what is derived from them, and the `improve` files."""

import os
from collections.abc import Iterable
from contextlib import closing, suppress
from typing import Literal, NamedTuple

from core.errors import BusyError, StoreError, ThreadError
from core.files import names_in, remove, remove_file_or_folder, touch_private
from core.learning import layout
from core.learning.erasure import erase
from core.memory.context import Context
from core.project import DESCRIPTION_FILE, known_projects
from core.store import erasure, tombstones
from core.store.database import IN_A_HOOK, MEMORY_FILE, UNREADABLE, Store
from core.store.quotations import Forgetting, events_quoting
from core.text.redaction import Finder, Redact

UNFINISHED = "erasing"  # a folder with an empty file for each store that `finish` has work in


class Leftover(NamedTuple):
    """What one store kept. `finish` takes out text and old pages later; rows need the command again."""

    path: str
    what: Literal["rows", "text", "pages"]
    error: ThreadError


def erase_text(ctx: Context, text: str, finder: Finder, projects: list[Context], kept_out_by: Store) -> list[Leftover]:
    """Its tombstone is written first, so that no hook stores the text again meanwhile."""
    _keep_out(kept_out_by, finder.forms)
    known = set(finder.forms)
    improve_files_hold(ctx, finder)
    for form in {text} | (finder.forms - known):
        _erase_from_improve_files(ctx, form)
    stores = [*(inside.store for inside in projects), ctx.global_store]
    left = [one for store in stores for one in _erase_text_in(store, finder)]
    if finder.forms != known:
        with suppress(BusyError, StoreError):  # these are only further spellings of it
            _keep_out(kept_out_by, finder.forms)
    kept_out_by.close()
    return left


def apply_tombstones(ctx: Context, store: Store, refused: Forgetting | None = None) -> int:
    """Erase the rows that another machine has forgotten. `refused` are rows that it sent and we had forgotten: its
    quotations of them go too.

    Returns how many rows went.
    """
    if not store.exists:
        return 0
    going = erasure.rows_named_by(store, tombstones.deleted(store))
    count = len(going.events) + len(going.records)
    if refused:
        going = Forgetting([*refused.events.values(), *going.events.values()], refused.records + going.records)
    if going.events or going.records:
        _erase_rows(ctx, store, going)
    if redactor := tombstones.text_redactor(store):
        improve_files_hold(ctx, redactor)
        for text in redactor.met:
            _erase_from_improve_files(ctx, text)
        if erasure.holds(store, redactor):
            _erase_text_in(store, redactor)
    return count


def _erase_rows(ctx: Context, store: Store, going: Forgetting) -> None:
    going.is_known_by_id = False
    events = list(going.events.values())
    texts = [row.text for row in going.records] + [event.text for event in events]
    erase(ctx, texts=texts, events=events, sessions=[], whole_project=False, literal=None)
    if store.global_neighbour is None:  # every project's card may have quoted global feedback
        quoted = Forgetting(records=[row._replace(is_global=True) for row in going.records])
        quoted.is_known_by_id = False
        for inside in map(ctx.in_project, known_projects(ctx.home)):
            with suppress(*UNREADABLE):
                if events_quoting(inside.store, quoted):
                    erasure.erase_rows(inside.store, quoted, ctx.now())
                    remove_traces(inside.store)
    erasure.erase_rows(store, going, ctx.now())
    remove_traces(store)


def improve_files_hold(ctx: Context, redact: Redact) -> bool:
    """Reads every file even after a match, because the redactor notes each spelling that it finds."""
    found = False
    for parent, _, names in os.walk(layout.folder(ctx.home)):
        for name in names:
            with open(os.path.join(parent, name), encoding="utf-8", errors="replace") as file:
                found |= redact(text := file.read()) != text
    return found


def _keep_out(store: Store, forms: Iterable[str]) -> None:
    with store.transaction():
        for form in forms:
            tombstones.keep_out_text(store, form)


def _erase_from_improve_files(ctx: Context, text: str) -> None:
    erase(ctx, texts=[text], events=[], sessions=[], whole_project=False, literal=text)


def _erase_text_in(store: Store, redact: Redact) -> list[Leftover]:
    if not store.exists:
        return []
    try:
        if is_held := erasure.holds(store, redact):
            erasure.erase_text(store, redact)
    except (BusyError, StoreError) as error:
        return [_put_off(store, "text", error)]
    return remove_traces(store, has_changed=is_held)


def remove_traces(store: Store, *, has_changed: bool = True) -> list[Leftover]:
    """The index, the page, the REPL's history, files set aside as damaged and old pages may each hold a copy."""
    kept = {DESCRIPTION_FILE, "spool", "scheduled", MEMORY_FILE, f"{MEMORY_FILE}-wal", f"{MEMORY_FILE}-shm"}
    kept |= set() if has_changed else {name for name in names_in(store.folder) if name.startswith("index")}
    spool = os.path.join(store.folder, "spool")
    paths = [os.path.join(store.folder, name) for name in set(names_in(store.folder)) - kept]
    for path in paths + [os.path.join(spool, name) for name in names_in(spool) if not name.endswith(".json")]:
        remove_file_or_folder(path)
    has_log = os.path.exists(store.path + "-wal") and os.path.getsize(store.path + "-wal")
    return scrub(store) if has_changed or has_log else []


def scrub(store: Store) -> list[Leftover]:
    try:
        erasure.scrub_files(store)
    except (BusyError, StoreError) as error:
        return [_put_off(store, "pages", error)]
    finally:
        store.close()
    return []


def _put_off(store: Store, what: Literal["text", "pages"], error: ThreadError) -> Leftover:
    data = store.data_folder or os.path.dirname(store.folder)
    with suppress(OSError):
        touch_private(os.path.join(data, UNFINISHED, f"{os.path.basename(store.folder)}.{what}"))
    return Leftover(store.path, what, error)


def finish(ctx: Context) -> None:
    """Go on with the erasures that a busy store or a full disk held up, in any project. It waits for neither."""
    for name in names_in(ctx.home.path(UNFINISHED)):
        key, _, what = name.rpartition(".")
        folder = ctx.home.path(key) if key == "global" else ctx.home.path("projects", key)
        with suppress(ThreadError, OSError, *UNREADABLE), closing(Store(folder, IN_A_HOOK)) as store:
            if store.exists and not erasure.empty_log(store, 0):
                continue
            redactor = tombstones.text_redactor(store) if what == "text" else None
            left = _erase_text_in(store, redactor) if redactor else scrub(store) if store.exists else []
            if all(one.what != what for one in left):
                remove(ctx.home.path(UNFINISHED, name))
