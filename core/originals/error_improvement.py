"""Reading the folder of the original Error Improvement plugin: 0.3 files, and 0.2 settings and state."""

import json
import os
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from core import clock
from core.errors import NotFoundError, ThreadError
from core.files import names_in
from core.harnesses.dsh.declaration import folder as dsh_folder
from core.hashing import hash_of
from core.learning import layout
from core.learning.distill import queue
from core.learning.entries import drafts, library
from core.learning.entries.entry import BODY_FIELDS, Entry
from core.learning.entries.markdown import Document
from core.learning.guard import state
from core.learning.guard.streaks import DENY, WARN, Guard
from core.learning.layout import ENTRY_KINDS, RECIPE, REJECTION
from core.learning.transfer import merge_document, merge_drafts
from core.memory import calls
from core.memory.context import Context
from core.shell.errors import error_line, error_signature
from core.store.events import TOOL_CALL, Event
from core.store.learned import RULE, Learned
from core.text.masking import mask, mask_json

_NAME = "error-improvement"
_SETTINGS_FILES = ("settings.yaml", "settings.yaml.imported")


def original_folder() -> str | None:
    """The original's data in dsh's home, if there is any."""
    home = dsh_folder()
    if os.path.isdir(folder := os.path.join(home, _NAME)):
        return folder
    for name in _SETTINGS_FILES:
        with suppress(ThreadError):
            if _NAME in (library.read(os.path.join(home, name)) or ""):
                return home
    return None


class Migration:
    """Reads and never changes the original's files. Running it again adds nothing."""

    def __init__(self, ctx: Context, path: str) -> None:
        path = os.path.abspath(os.path.expanduser(path))
        if not os.path.exists(path):
            raise NotFoundError(f"There is no folder {path}; check the path.")
        path = path if os.path.isdir(path) else os.path.dirname(path)
        path = os.path.dirname(path) if os.path.basename(path) == "memory" else path
        self.ctx = ctx
        self.folder = os.path.join(path, _NAME) if os.path.isdir(os.path.join(path, _NAME)) else path
        self.added: Counter[str] = Counter()
        self.problems: list[str] = []
        self._files = 0

    def run(self) -> None:
        saved = self._state()
        with layout.memory_lock(self.ctx):
            self._memory_files()
            older = [*self._settings_entries(), *self._entries(saved, RECIPE, "state.json")]
            present = {entry.id for entry in library.all_entries(self.ctx.home)}
            new: dict[str, Entry] = {}
            for entry in older:
                if entry.id not in present:
                    new.setdefault(entry.id, entry)
            if new:
                library.save(self.ctx.home, *new.values())
            self.added.update(entry.kind for entry in new.values())
            self._queue()
        if saved.get("promotions"):
            self._rules(saved)
        if not self._files and not self.problems:
            raise NotFoundError(f"{self.folder} holds none of the original's files; name its {_NAME} folder.")

    def _read(self, *parts: str) -> str:
        try:
            text = library.read(os.path.normpath(os.path.join(self.folder, *parts)))
        except ThreadError as error:
            self.problems.append(str(error))
            return ""
        self._files += text is not None
        return text or ""

    def _memory_files(self) -> None:
        for kind in (*ENTRY_KINDS, REJECTION):
            if text := self._read("memory", f"{kind}s.md"):
                document = Document(text, kind)
                self.problems += [f"{kind}s.md, line {line}: {cause}." for line, cause in document.warnings]
                self.added[kind] += len(merge_document(self.ctx.home, document))
        names = [name for name in names_in(os.path.join(self.folder, "memory", "drafts")) if name.endswith(".md")]
        found = (drafts.parse(self._read("memory", "drafts", name)) for name in names)
        self.added["draft"] += merge_drafts(self.ctx, [draft for draft in found if draft])

    def _queue(self) -> None:
        """The original's watermark is ignored: it skipped signals that nobody had read."""
        signals = queue.parse(self._read("memory", "candidates.jsonl"))
        if signals:
            self.added["candidate"] += queue.add(self.ctx.global_store, signals)

    def _state(self) -> dict[str, Any]:
        with suppress(ValueError, RecursionError):
            if isinstance(found := json.loads(self._read("state.json") or "{}"), dict):
                return found
        self.problems.append("state.json is damaged, so its rules and recipes were left out.")
        return {}

    def _settings_entries(self) -> Iterator[Entry]:
        from ruamel.yaml import YAML
        from ruamel.yaml.error import YAMLError

        for name in _SETTINGS_FILES:
            text = self._read(name) or (self._read("..", name) if os.path.basename(self.folder) == _NAME else "")
            try:
                found = YAML(typ="safe").load(text)
            except (YAMLError, ValueError, RecursionError) as error:
                place = getattr(error, "problem_mark", None)
                self.problems.append(f"{name} is not valid YAML" + (f" at line {place.line + 1}." if place else "."))
                continue
            if isinstance(found, dict) and isinstance(found.get(_NAME), dict):
                for kind in ENTRY_KINDS:
                    yield from self._entries(found[_NAME], kind, "settings.yaml")

    def _entries(self, holder: dict[str, Any], kind: layout.EntryKind, source: str) -> Iterator[Entry]:
        for number, item in enumerate(_objects(holder.get(f"{kind}s")), 1):
            wording = {name: _text(item.get(name)) for name in ("title", "keywords", *BODY_FIELDS[kind])}
            entry = Entry("", kind=kind, applies_when=_text(item.get("scope"))).but(**wording)
            if not (entry.title and entry.advice):
                self.problems.append(f"{source}: {kind} {number} has no title or no {BODY_FIELDS[kind][1]}.")
                continue
            created = self.ctx.now()
            with suppress(ThreadError):
                created = clock.parse_time(item.get("createdAt"))
            name = "-".join(_text(item.get("id")).lstrip("#").split())
            yield entry.but(
                id=name or f"{kind}-legacy-{hash_of(entry.title + entry.advice)[:6]}",
                confirmed=str(item.get("confirmed")).lower() == "true",
                enabled=str(item.get("enabled")).lower() != "false",
                maturity="validated",
                created=created,
                updated=created,
                attributed_to=f"migration:{source}",
            )

    def _rules(self, saved: dict[str, Any]) -> None:
        """The original's rules name no project, so they go to this one. Most keep too little of their call."""
        ctx, errors = self.ctx, saved["errors"] if isinstance(saved.get("errors"), dict) else {}
        now, cut = clock.epoch_ms(ctx.now()), 0
        with state.changing(ctx) as own:
            guard = Guard(own, ctx.settings, ctx.project.label, now)
            taken = {key for store in (ctx.store, ctx.global_store) for key in Learned(store, RULE).keys_ever_used()}
            for old in _objects(saved.get("promotions")):
                try:
                    call = Event(
                        "", "", "", TOOL_CALL, tool=_text(old.get("tool")), input=mask_json(json.loads(old["argsHint"]))
                    )
                except (KeyError, TypeError, ValueError):
                    cut += 1
                    continue
                counted = errors.get(str(old.get("signature")))
                in_signature = str(old.get("signature")).partition("|")[2]
                sample = error_line(_text(counted.get("sample") if isinstance(counted, dict) else in_signature))
                key = hash_of(f"{ctx.project.label}\n{calls.identity(call)}\n{error_signature(sample)}")[:12]
                if key in taken:
                    continue
                rule = state.Streak(
                    id=f"rule-{key[:6]}",
                    signature=f"{calls.tool_of(call)}|{error_signature(sample)[:80]}|{key}",
                    tool=call.tool or "",
                    project=ctx.project.label,
                    call=calls.identity(call),
                    sample=sample,
                    argsHint=calls.hint(call),
                    mode=DENY if old.get("mode") == DENY else WARN,
                    count=old["count"] if type(old.get("count")) is int else ctx.settings.enforcement_threshold,
                    lastAt=now,
                    promotedAt=now,
                    armed=True,
                )
                if old.get("lessonId"):
                    rule["lessonId"] = _text(old["lessonId"])
                guard.admit(rule)
                taken.add(key)
                self.added["rule"] += 1
        if cut:
            self.problems.append(f"state.json: {cut} of its rules kept only a part of their call, and were left out.")


def _objects(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _text(value: Any) -> str:
    if isinstance(value, list):
        value = " ".join(str(part) for part in value if isinstance(part, str | int | float))
    return mask(str(value).strip()) if isinstance(value, str | int | float) else ""
