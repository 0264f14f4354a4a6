"""lessons.md, recipes.md and decisions.md: the source of truth."""

import os
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import cache

from core import clock
from core.config import Home
from core.errors import NotFoundError, ThreadError, UsageError
from core.files import read_text, write_atomically
from core.learning import layout
from core.learning.entries.entry import BUILTIN, Entry
from core.learning.entries.markdown import Document, header, render
from core.learning.layout import ENTRY_KINDS, LESSON, REJECTION, EntryKind
from core.memory.context import USER, Context

_STARTER = Entry(
    "lesson-builtin-no-blind-retry",
    "Do not retry a failed call blindly",
    mistake="Repeating a call that has just failed, with nothing changed.",
    prevention="After a tool error, read it and change something before calling again.",
    keywords="tool error retry loop failure",
    confirmed=True,
    maturity="core",
    attributed_to=BUILTIN,
)
_SHORTEST_PART_OF_AN_ID = 4


def read(path: str) -> str | None:
    """A file that cannot be read is an error, never an empty file that the next write would replace."""
    try:
        return read_text(path)
    except OSError as error:
        raise ThreadError(f"Cannot read {path}: {error.strerror}.") from None


def load(home: Home, kind: EntryKind) -> Document:
    text = read(layout.memory_file(home, kind))
    if text is None:
        text = header(kind) + (render(_STARTER) if kind == LESSON else "")
    if "\0" in text:
        raise ThreadError(f"{layout.memory_file(home, kind)} holds NUL bytes; remove them, or save it as UTF-8.")
    return Document(text, kind, masks=True)


def store(home: Home, document: Document) -> None:
    """The caller holds the memory lock, and loaded the document under it."""
    write_atomically(layout.memory_file(home, document.kind), document.text)


def save(home: Home, *entries: Entry) -> None:
    """Write entries where they already are, else into the file of their kind. The caller holds the memory lock."""
    kinds: tuple[EntryKind, ...] = (REJECTION,) if all(entry.kind == REJECTION for entry in entries) else ENTRY_KINDS
    documents = [load(home, kind) for kind in kinds]
    holder = {name: document.kind for document in reversed(documents) for name in document.entries}
    for document in documents:
        if own := [entry for entry in entries if holder.get(entry.id, entry.kind) == document.kind]:
            document.put(*own)
            store(home, document)


def all_entries(home: Home) -> list[Entry]:
    found: dict[str, Entry] = {}
    for kind in ENTRY_KINDS:
        for entry in load(home, kind).entries.values():
            if entry.kind != REJECTION:
                found.setdefault(entry.id, entry)
    return list(found.values())


def rejections(home: Home) -> list[Entry]:
    return list(load(home, REJECTION).entries.values())


def here(ctx: Context, entries: Iterable[Entry]) -> list[Entry]:
    applies = cache(lambda project: layout.applies_here(ctx, project))
    return [entry for entry in entries if applies(entry.project)]


def in_force(entries: Iterable[Entry]) -> list[Entry]:
    live = [entry for entry in entries if entry.is_live]
    replaced = {entry.supersedes for entry in live if entry.supersedes != entry.id}
    return [entry for entry in live if entry.id not in replaced]


def searchable_entries(ctx: Context) -> list[Entry]:
    """What is in force in this project, apart from the lesson that we ship. Each has a time."""
    if not ctx.settings.improve_enabled:
        return []
    entries = [entry for entry in in_force(here(ctx, all_entries(ctx.home))) if entry.attributed_to != BUILTIN]
    return [entry if entry.updated else entry.but(updated=entry.created or _saved_at(ctx.home)) for entry in entries]


def _saved_at(home: Home) -> str:
    paths = filter(os.path.exists, (layout.memory_file(home, kind) for kind in ENTRY_KINDS))
    return clock.stamp(datetime.fromtimestamp(max(map(os.path.getmtime, paths), default=0), UTC))


def reachable(ctx: Context, entries: Iterable[Entry]) -> list[Entry]:
    """The user may name anything that is not excluded; an agent, only what applies to its project."""
    if ctx.actor != USER:
        return here(ctx, entries)
    return [entry for entry in entries if layout.is_shown(ctx, entry.project)]


def pick(entries: Iterable[Entry], typed: str) -> Entry | None:
    """The entry with this id, or the only one whose id starts or ends with it."""
    known, wanted = list(entries), typed.strip().lower()
    found = [entry for entry in known if entry.id == typed] or [entry for entry in known if entry.id.lower() == wanted]
    if not found and len(wanted) >= _SHORTEST_PART_OF_AN_ID:
        found = [entry for entry in known if entry.id.lower().endswith(wanted) or entry.id.lower().startswith(wanted)]
    if len(found) > 1:
        raise UsageError(f"{typed[:60]!r} fits {len(found)} ids, such as {found[0].id}; type more of it.")
    return found[0] if found else None


def find(ctx: Context, typed: str) -> Entry:
    if entry := pick(reachable(ctx, all_entries(ctx.home)), typed):
        return entry
    raise NotFoundError(f"There is no entry {typed[:60]!r}; `improve list` shows them.")


def file_warnings(home: Home, kinds: Iterable[EntryKind] = ENTRY_KINDS) -> list[str]:
    found = []
    for kind in kinds:
        try:
            path = layout.memory_file(home, kind)
            found += [f"{path}, line {line}: {cause}." for line, cause in load(home, kind).warnings]
        except ThreadError as error:
            found.append(str(error))
    return found
