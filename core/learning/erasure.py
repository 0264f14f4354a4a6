"""`thread forget`, for the Markdown files under improve/."""

import os
import re
from collections.abc import Iterable
from typing import Any

from core.files import remove, write_atomically
from core.learning import layout
from core.learning.entries import drafts, library, skills
from core.learning.entries.entry import LIMITS, Entry
from core.learning.entries.markdown import Document, escape
from core.learning.layout import ENTRY_KINDS, REJECTION
from core.learning.upgrade import OLD_FILES, move_old_files
from core.memory import citations
from core.memory.context import Context
from core.store import learned
from core.store.events import Event
from core.text.escaping import one_line
from core.text.redaction import FORGOTTEN

_SHORTEST_QUOTE, _QUOTE_CHARS = 12, 60
_TEXT_FIELDS = (*LIMITS, "evidence", "error")


class _Target:
    def __init__(
        self,
        ctx: Context,
        texts: Iterable[str],
        events: Iterable[Event],
        sessions: Iterable[str] = (),
        whole_project: bool = False,
    ) -> None:
        self.ctx, self.sessions, self.whole_project = ctx, set(sessions), whole_project
        self.events: dict[str, list[Event]] = {}
        for event in events:
            self.events.setdefault(event.session, []).append(event)
        # A quotation is often cut short, so its opening stands for it. A very short text would match anything.
        openings = (one_line(text[: _QUOTE_CHARS * 8]).lower()[:_QUOTE_CHARS] for text in texts)
        self.quotes = {opening for opening in openings if len(opening) >= _SHORTEST_QUOTE}

    def is_source_of(self, project: str, cited: Any) -> bool:
        if self.whole_project and project and layout.applies_here(self.ctx, project):
            return True
        return any(
            any(citations.names(one, event) for event in self.events.get(one[1], ()))
            or ((self.whole_project or one[1] in self.sessions) and layout.applies_here(self.ctx, one[0]))
            for one in citations.valid(cited)
        )

    def is_quoted_in(self, project: str, *texts: str) -> bool:
        text = one_line(" ".join(texts)).lower()
        return any(quote in text for quote in self.quotes) and layout.applies_here(self.ctx, project)

    def made(self, entry: Entry) -> bool:
        cited = citations.from_text(entry.sources)
        return self.is_source_of(entry.project, cited) or self.is_quoted_in(entry.project, *_texts(entry))


def _texts(entry: Entry) -> list[str]:
    return [getattr(entry, name) for name in _TEXT_FIELDS]


def entries_quoting(ctx: Context, texts: list[str], events: list[Event]) -> list[Entry]:
    target = _Target(ctx, texts, events)
    short = [text.strip().lower() for text in texts[:1] if len(texts) == 1 and not events and text.strip()]
    return [
        entry
        for entry in library.all_entries(ctx.home)
        if entry.confirmed and (target.made(entry) or any(text in " ".join(_texts(entry)).lower() for text in short))
    ]


def erase(
    ctx: Context,
    *,
    texts: list[str],
    events: list[Event],
    sessions: list[str],
    whole_project: bool,
    literal: str | None,
) -> None:
    """Confirmed entries keep their wording, which the user approved, unless it holds the literal."""
    move_old_files(ctx)
    if whole_project and ctx.store.exists:  # with the rules and signals that cite no event
        with ctx.store.transaction():
            learned.erase(ctx.store, lambda row: True)
    if not os.path.isdir(layout.folder(ctx.home)):
        return
    target = _Target(ctx, texts, events, sessions, whole_project)
    pattern = (
        re.compile(r"\s+".join(map(re.escape, literal.split())), re.IGNORECASE) if literal and literal.strip() else None
    )

    with layout.memory_lock(ctx):
        _clean_skills(target, pattern)
        for kind in (*ENTRY_KINDS, REJECTION):
            _clean_file(layout.memory_file(ctx.home, kind), kind, target, pattern, literal)
        for path in drafts.paths(ctx.home):
            text = layout.any_text(path)
            draft = drafts.parse(text)
            if (
                target.made(draft.entry)
                if draft
                else target.is_quoted_in("", text) or (pattern and pattern.search(text))
            ):
                remove(path)
            elif draft:
                _clean_file(path, draft.entry.kind, target, pattern, literal)
        _remove_leftovers(ctx)


def _clean_skills(target: _Target, pattern: re.Pattern[str] | None) -> None:
    """A skill is a copy of its entry, put where harnesses list it. It goes with the entry's source."""
    for entry in library.all_entries(target.ctx.home):
        for path in skills.written_for(target.ctx.home, entry):
            if target.made(entry) or (pattern and pattern.search(layout.any_text(path))):
                skills.withdraw(path)


def _clean_file(
    path: str, kind: layout.EntryKind, target: _Target, pattern: re.Pattern[str] | None, literal: str | None
) -> None:
    if (before := library.read(path)) is None:
        return
    document = Document(before, kind)
    made = [entry for entry in document.entries.values() if target.made(entry)]
    if kind == REJECTION:
        document.drop(*(entry.id for entry in made))
    elif made:
        document.put(*(entry.but(evidence="", sources="") for entry in made))
    text = document.text
    if pattern and literal:
        holding = [entry for entry in document.entries.values() if any(map(pattern.search, _texts(entry)))]
        cleaned = ({name: pattern.sub(FORGOTTEN, getattr(entry, name)) for name in _TEXT_FIELDS} for entry in holding)
        if holding:
            document.put(*(entry.but(**fields) for entry, fields in zip(holding, cleaned, strict=True)))
        text = "".join(_clean_line(line, pattern, literal) for line in document.text.splitlines(keepends=True))
    if text != before:
        write_atomically(path, text)


def _clean_line(line: str, pattern: re.Pattern[str], literal: str) -> str:
    """Comments, headings and unknown keys. The format's own words stay, even if the literal is one of them."""
    key = re.match(r"- (\w+): ", line)
    if line.startswith(("# dsh-error-improvement", "<!-- format:", "<!-- draft-kind:")):
        return line
    if key and key[1] in Entry._fields and key[1] not in ("project", "sources", "supersedes", "skill"):
        return line
    return pattern.sub(FORGOTTEN, line).replace(escape(literal), FORGOTTEN)


def _remove_leftovers(ctx: Context) -> None:
    """The caches, old files that a store could not take, and what a crash left behind."""
    for name in OLD_FILES:
        remove(layout.folder(ctx.home, name))
    remove(layout.index_file(ctx.home))
    remove(layout.triggers_file(ctx.home))
    for parent, _, names in os.walk(layout.folder(ctx.home)):
        for name in names:
            if name.endswith(".tmp") or name.startswith(("state.json.damaged-", "editing-")):
                remove(os.path.join(parent, name))
