"""Up to format 2, all projects' signals, streaks and rules shared JSON files. This moves them into the stores."""

import json
import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from core.files import locked, remove
from core.learning import layout
from core.memory.context import Context
from core.project import project_labelled
from core.store import counters, learned
from core.store.database import UNREADABLE, Store
from core.store.learned import RULE, SIGNAL, Learned, Row

QUEUE, STATE, VERSIONS = "memory/candidates.jsonl", "state.json", "versions.json"
OLD_FILES = (QUEUE, STATE, VERSIONS)
_TAKEN = "took the old files"
_USAGE = {"charsSent": "chars_sent", "charsReceived": "chars_received", "lastRunAt": "last_run"}

_Old = tuple[str, str, str, Row | None]  # its project's label, its kind, its key, and the row unless it was removed


def move_old_files(ctx: Context) -> None:
    """Each store takes its share once, and the files go last, so this can be killed or raced at any point.

    While a store cannot be written, the files stay.
    """
    paths = {name: layout.folder(ctx.home, *name.split("/")) for name in OLD_FILES}
    if not any(map(os.path.exists, paths.values())):
        return
    with suppress(OSError), locked(layout.folder(ctx.home, "state.lock"), ctx.patience.total):
        files = {name: layout.any_text(path) for name, path in paths.items() if os.path.exists(path)}
        shares = _shares(ctx, _rows(files), {})
        taken = [_take_once(ctx, store, shares.get(store, []), files) for store in {ctx.global_store, *shares} if files]
        if all(taken):
            for path in paths.values():
                remove(path)


def take_old_export(
    ctx: Context, files: Mapping[str, str], labels: Mapping[str, str], left_out: Collection[str]
) -> None:
    """`labels` maps the labels that projects have in the export to those that they have here."""
    rows = (row for row in _rows(files) if row[0] not in left_out)
    for store, items in _shares(ctx, rows, labels).items():
        with store.transaction():
            for item in items:
                if item["kind"] in (SIGNAL, RULE):
                    learned.take(store, item)


def _take_once(ctx: Context, store: Store, items: list[Row], files: Mapping[str, str]) -> bool:
    try:
        with store.transaction():
            if not counters.get(store, _TAKEN):
                counters.put(store, _TAKEN, 1)
                for item in items:
                    learned.take(store, item)
                if store is ctx.global_store:
                    _take_counts(store, files)
    except UNREADABLE:
        return False
    return True


def _take_counts(store: Store, files: Mapping[str, str]) -> None:
    from core.learning.versions import Versions

    state = _state(files)
    counts = {"stops": state.get("stops")}
    counts |= {f"distill {_USAGE.get(name, name)}": count for name, count in _part(state, "distill").items()}
    counts |= {f"unheeded {key}": count for key, count in _part(state, "unheeded").items()}
    for name, count in counts.items():
        if type(count) is int:
            counters.put(store, name, count)
    Learned(store, "versions").replace_all(Versions(files.get(VERSIONS)).rows)


def _shares(ctx: Context, rows: Iterable[_Old], labels: Mapping[str, str]) -> dict[Store, list[Row]]:
    """What names no project goes to the global store."""
    shares: dict[Store, list[Row]] = {}
    for label, kind, key, row in rows:
        project = label and project_labelled(ctx.home, labels.get(label, label))
        store = ctx.in_project(project).store if project else ctx.global_store
        shares.setdefault(store, []).append({"kind": kind, "key": key, "changes": 1, "data": row})
    return shares


def _rows(files: Mapping[str, str]) -> Iterator[_Old]:
    from core.learning.distill import queue
    from core.learning.guard.state import is_streak, stored

    state = _state(files)
    for signal in queue.parse(files.get(QUEUE, "")):
        yield signal.cwd, SIGNAL, signal.id, signal.row
    for streak in filter(is_streak, _part(state, "errors").values()):
        yield streak["project"], "streak", *stored(streak)
    for rule in filter(is_streak, state.get("promotions") or ()):
        yield rule["project"], RULE, *stored(rule)
    # What `improve import` took from the original plugin is not taken again.
    taken, queued = _part(state, "migrated"), {signal.id for signal in queue.parse(files.get(QUEUE, ""))}
    yield from (("", SIGNAL, key, None) for key in taken.get("candidates", ()) if key not in queued)
    yield from (("", RULE, key, None) for key in taken.get("rules", ()))


def _state(files: Mapping[str, str]) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(found := json.loads(files.get(STATE, "")), dict):
            return found
    return {}


def _part(state: Mapping[str, Any], name: str) -> dict[str, Any]:
    return found if isinstance(found := state.get(name), dict) else {}
