"""The Markdown files of `improve` in an export, and merging those of another machine with ours."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from core.config import Home
from core.errors import ThreadError
from core.files import remove
from core.hashing import hash_of
from core.learning import layout
from core.learning.entries import drafts, library
from core.learning.entries.entry import LIMITS, MATURITIES, Entry
from core.learning.entries.markdown import Document
from core.learning.layout import ENTRY_KINDS, REJECTION
from core.learning.transfer import relocated
from core.learning.upgrade import OLD_FILES, VERSIONS, move_old_files
from core.learning.versions import Versions, as_text
from core.memory import citations
from core.memory.citations import Citation
from core.memory.context import Context
from core.store.database import UNREADABLE
from core.store.learned import Learned

_DRAFTS = "memory/drafts/"
_MEMORY_FILES = {f"memory/{kind}s.md": kind for kind in (*ENTRY_KINDS, REJECTION)}
_FILE, _GONE = "file", ""  # the part that says where an item is kept, and its value for one that was removed
_WORDING = tuple(dict.fromkeys(("kind", *LIMITS, "error")))
_COUNTED = ("hits", "maturity", "last_hit", "updated")  # these only ever grow
# The parts of an entry that change apart from each other, each with its fields.
_PARTS = {"wording": _WORDING} | {name: (name,) for name in Entry._fields if name not in ("id", *_WORDING, *_COUNTED)}


class _Copy:
    """One machine's files, with its projects under the labels that they have here."""

    def __init__(self, files: Mapping[str, str], labels: Mapping[str, str] | None = None) -> None:
        self.files = files
        self.versions = Versions(files.get(VERSIONS))
        self.entries: dict[str, Entry] = {}
        self.drafts: dict[str, drafts.Draft] = {}
        self.file_of: dict[str, str] = {}
        for name, text in files.items():
            if name.startswith(_DRAFTS) and (draft := drafts.parse(text, name)):
                self.drafts[draft.id], self.entries[draft.id], self.file_of[draft.id] = draft, draft.entry, _DRAFTS
        for name, kind in reversed(_MEMORY_FILES.items()):
            found = Document(files.get(name, ""), kind).entries
            self.entries |= found
            self.file_of |= dict.fromkeys(found, name)
        if labels is not None:
            self.entries = {name: relocated(entry, labels) for name, entry in self.entries.items()}

    def values(self, item: str) -> dict[str, str]:
        values = {_FILE: self.file_of.get(item, _GONE)}
        if entry := self.entries.get(item):
            return values | {part: _value(entry, part) for part in _PARTS}
        return values

    def note_changes(self) -> None:
        for item in {*self.file_of, *self.versions.items}:
            if item not in self.file_of and self._is_lost(item):
                self.versions.drop(item)
            else:
                self.versions.note(item, self.values(item))

    def _is_lost(self, item: str) -> bool:
        """A file that is gone or blank, or an entry that cannot be read, is an accident, and not to be passed on."""
        name = next((name for name in _MEMORY_FILES if self.versions.has_value(item, _FILE, name)), "")
        text = self.files.get(name)
        return bool(name) and (not (text or "").strip() or f"## {item}" in (text or ""))


def _value(entry: Entry, part: str) -> str:
    """Empty for what a new entry has."""
    fields = [getattr(entry, name) for name in _PARTS[part]]
    return "" if fields == [Entry._field_defaults[name] for name in _PARTS[part]] else json.dumps(fields)


def _read(ctx: Context) -> dict[str, str]:
    """The Markdown files, and their versions under the name that an export gives them."""
    waiting = (_DRAFTS + os.path.basename(draft.path) for draft in drafts.pending(ctx.home))
    found = {name: library.read(_path(ctx.home, name)) for name in (*_MEMORY_FILES, *waiting)}
    with suppress(*UNREADABLE):
        if rows := Learned(ctx.global_store, "versions").load():
            found[VERSIONS] = as_text(rows)
    return {name: text for name, text in found.items() if text is not None}


def _store_versions(ctx: Context, versions: Versions) -> None:
    with ctx.global_store.transaction():
        Learned(ctx.global_store, "versions").replace_all(versions.rows)


def _path(home: Home, name: str) -> str:
    return layout.folder(home, *name.split("/"))


def export_files(ctx: Context) -> dict[str, str]:
    move_old_files(ctx)
    if not (files := _read(ctx)):
        return files
    with suppress(OSError, *UNREADABLE), layout.memory_lock(ctx):  # a folder that cannot be written is still exported
        ours = _Copy(files := _read(ctx))
        ours.note_changes()
        files[VERSIONS] = ours.versions.text
        _store_versions(ctx, ours.versions)
    return files


def labels_in(files: Mapping[str, str]) -> set[str]:
    """The projects that the files speak of."""
    labels = set()
    for entry in _Copy(files).entries.values():
        labels |= {entry.project, *(source[0] for source in citations.from_text(entry.sources))}
    return labels - {""}


def without(files: Mapping[str, str], is_left_out: Callable[[str, Sequence[Citation]], bool]) -> dict[str, str]:
    """The files as if some items had never been in them, so that nothing counts as removed.

    An item is judged by its project's label and, unless the user has approved it, by its sources.
    """
    kept, copy = dict(files), _Copy(files)

    going = {
        name
        for name, entry in copy.entries.items()
        if is_left_out(entry.project, citations.from_text(entry.sources) if name in copy.drafts else ())
    }
    if not going:
        return kept
    for name in going & set(copy.versions.items):
        copy.versions.drop(name)
    for name in going & copy.drafts.keys():
        del kept[copy.drafts[name].path]
    for name in _MEMORY_FILES.keys() & files.keys():
        document = Document(files[name], _MEMORY_FILES[name])
        document.drop(*(going & document.entries.keys()))
        kept[name] = document.text
    return kept | ({VERSIONS: copy.versions.text} if VERSIONS in files else {})


def restore_files(ctx: Context, files: Mapping[str, str], labels: Mapping[str, str] | None = None) -> int:
    """`labels` maps those that projects have there to those that they have here. Returns how many entries changed."""
    ctx.require_user("thread import FILE")
    for name in files:
        is_draft = name.startswith(_DRAFTS) and name.endswith(".md") and drafts.is_safe_id(name.removeprefix(_DRAFTS))
        if not is_draft and name not in (*_MEMORY_FILES, *OLD_FILES):
            raise ThreadError(f"{name[:80]!r} is not a file that improve keeps; none of its files were restored.")
    if not files:
        return 0
    move_old_files(ctx)
    theirs = _Copy(files, labels or {})
    if VERSIONS not in files:  # format 1, which can only add
        for item, name in theirs.file_of.items():
            theirs.versions.note(item, {_FILE: name})
    with layout.memory_lock(ctx):
        merge = _Merge(ctx, ours := _Copy(_read(ctx)), theirs)
        ours.note_changes()
        changed = merge.write()
        ours.versions.take_changes(theirs.versions)
        merged = _Copy(_read(ctx))
        for item in ours.versions.items:
            ours.versions.note(item, merged.values(item), is_change=False)
        _store_versions(ctx, ours.versions)
    return changed


class _Merge:
    def __init__(self, ctx: Context, ours: _Copy, theirs: _Copy) -> None:
        self._ctx, self._ours, self._theirs = ctx, ours, theirs

    def write(self) -> int:
        ours, theirs = self._ours, self._theirs
        entries = {name: self._entry(name) for name in (*ours.entries, *theirs.entries) if self._file(name)}
        for name in _MEMORY_FILES:
            self._write_document(name, [entry for entry in entries.values() if self._file(entry.id) == name])
        self._write_drafts([entry for entry in entries.values() if self._file(entry.id) == _DRAFTS])
        for name in entries.keys() & ours.entries.keys() & theirs.entries.keys():
            self._offer_other_wording(entries[name])
        return sum(entries.get(name) != ours.entries.get(name) for name in {*entries, *ours.entries})

    def _later(self, item: str, part: str) -> str:
        return self._ours.versions.later(self._theirs.versions, item, part)

    def _is_theirs(self, item: str, part: str) -> bool:
        later = self._later(item, part)
        is_tie_lost = later == "neither" and not self._ours.versions.wins_tie(self._theirs.versions, item, part)
        return later == "theirs" or is_tie_lost

    def _file(self, item: str) -> str:
        """Where both moved it, being approved counts most, and then being removed."""
        own, other = (copy.file_of.get(item, _GONE) for copy in (self._ours, self._theirs))
        if (later := self._later(item, _FILE)) == "neither":
            return max(own, other, key=lambda name: (name != _DRAFTS, name))
        return other if later == "theirs" else own if later == "ours" else own or other

    def _entry(self, name: str) -> Entry:
        own, other = self._ours.entries.get(name), self._theirs.entries.get(name)
        if own is None or other is None:
            return own or self._theirs.entries[name]
        taken = (field for part, fields in _PARTS.items() if self._is_theirs(name, part) for field in fields)
        fields: dict[str, Any] = {field: getattr(other, field) for field in taken}
        fields |= {field: max(getattr(own, field), getattr(other, field)) for field in _COUNTED}
        fields["maturity"] = max(own.maturity, other.maturity, key=MATURITIES.index)
        if self._later(name, "enabled") == "neither":
            fields["enabled"] = own.enabled and other.enabled
        return own.but(**fields)

    def _offer_other_wording(self, kept: Entry) -> None:
        """An entry that was reworded on both machines keeps one wording. The other waits as a draft to replace it."""
        if self._later(kept.id, "wording") != "neither" or kept.kind == REJECTION:
            return
        for lost in (copy.entries[kept.id] for copy in (self._ours, self._theirs)):
            if (wording := _value(lost, "wording")) != _value(kept, "wording"):
                draft = Entry(f"{lost.kind}-conflict-{hash_of(kept.id + wording)[:12]}", project=kept.project)
                draft = draft.but(**{name: getattr(lost, name) for name in _WORDING}, attributed_to=lost.attributed_to)
                draft = draft.but(supersedes=kept.id, evidence=f"{kept.id} was reworded on two machines.")
                drafts.write(self._ctx.home, draft, "conflict", kept.updated or self._ctx.now())

    def _write_document(self, name: str, entries: list[Entry]) -> None:
        """A file that we lack is taken whole, with its comments."""
        before = self._ours.files.get(name, "")
        if text := (before.strip() and before) or self._theirs.files.get(name):
            document, kept = Document(text, _MEMORY_FILES[name]), {entry.id for entry in entries}
            document.drop(*(one for one in document.entries if one not in kept and not self._file(one)))
            document.put(*(entry for entry in entries if entry != document.entries.get(entry.id)))
            if document.text != before:
                library.store(self._ctx.home, document)

    def _write_drafts(self, entries: list[Entry]) -> None:
        home, own = self._ctx.home, self._ours.drafts
        for entry in entries:
            if entry.id not in own:
                arrived = self._theirs.drafts[entry.id]
                drafts.write(home, entry, arrived.origin, arrived.created or self._ctx.now())
            elif entry != own[entry.id].entry:
                drafts.rewrite(own[entry.id]._replace(path=_path(home, own[entry.id].path)), entry)
        for name in own.keys() - {entry.id for entry in entries}:
            remove(_path(home, own[name].path))
