"""Drafts: entries that wait for the user. Approving or rejecting one takes effect in a single write elsewhere."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from core import clock
from core.config import Home
from core.errors import NotFoundError, ThreadError
from core.files import names_in, write_atomically
from core.hashing import hash_of
from core.learning import layout
from core.learning.entries import library
from core.learning.entries.entry import Entry
from core.learning.entries.markdown import Document, header, render
from core.learning.layout import ENTRY_KINDS, LESSON, RECIPE, REJECTION
from core.memory import citations
from core.memory.context import Context

GRADUATION, RETIREMENT = "graduation", "retirement"
PROPOSAL_OF, RETIREMENT_OF = "graduation-proposal:", "retirement-proposal:"
REJECTION_ID = "decision-reject-"
_FIRST_LINE = r"(?i)\s*<!--\s*draft-kind:\s*(\w+);\s*from:\s*([^;\n]*);\s*created:\s*(\S*)\s*-->"


class Draft(NamedTuple):
    entry: Entry
    origin: str
    created: str
    path: str

    @property
    def id(self) -> str:
        return self.entry.id

    @property
    def graduates(self) -> str:
        """The id of the entry that this proposes as a skill."""
        is_proposal = self.origin == GRADUATION or self.entry.attributed_to.startswith(PROPOSAL_OF)
        return self.entry.attributed_to.removeprefix(PROPOSAL_OF) if is_proposal else ""

    @property
    def retires(self) -> str:
        """The id of the entry that this proposes to disable."""
        return self.entry.attributed_to.removeprefix(RETIREMENT_OF) if self.origin == RETIREMENT else ""


def is_safe_id(name: str) -> bool:
    return bool(re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,99}", name))


def parse(text: str, path: str = "") -> Draft | None:
    first = re.match(_FIRST_LINE, text.removeprefix("\ufeff"))
    document = Document(text, RECIPE if first and first[1].lower() == RECIPE else LESSON, masks=True)
    if not (entry := next((one for one in document.entries.values() if one.kind != REJECTION), None)):
        return None
    created = entry.created
    with suppress(ThreadError):
        created = clock.parse_time(first[3]) if first else created
    return Draft(entry.but(confirmed=False), first[2].strip() if first else "unknown", created, path)


def paths(home: Home) -> list[str]:
    folder = layout.drafts_folder(home)
    return [os.path.join(folder, name) for name in names_in(folder) if name.endswith(".md") and name[0] != "."]


def on_disk(home: Home) -> Iterator[Draft]:
    for path in paths(home):
        with suppress(ThreadError):
            if draft := parse(library.read(path) or "", path):
                yield draft


def _settled(home: Home) -> set[str]:
    """Ids that were approved or rejected. A process that was killed just then leaves their files behind."""
    text = "\n".join(library.read(layout.memory_file(home, kind)) or "" for kind in (*ENTRY_KINDS, REJECTION))
    return set(re.findall(rf"(?m)^(?:## (?:{REJECTION_ID})?|- graduation: )(\S+)\s*$", text))


def split(home: Home) -> tuple[list[Draft], list[Draft]]:
    """Those that wait, oldest first, and those that are settled."""
    found = sorted(on_disk(home), key=lambda draft: (draft.created, draft.id))
    settled = _settled(home) if found else set()
    return [draft for draft in found if draft.id not in settled], [draft for draft in found if draft.id in settled]


def pending(home: Home) -> list[Draft]:
    return split(home)[0]


def shown(ctx: Context) -> list[Draft]:
    """Those of every project that the `exclude` setting does not hide."""
    return [
        draft
        for draft in pending(ctx.home)
        if layout.is_shown(ctx, draft.entry.project)
        and not layout.rests_on_excluded_session(ctx, citations.from_text(draft.entry.sources))
    ]


def pending_here(ctx: Context) -> list[Draft]:
    return [draft for draft in shown(ctx) if layout.applies_here(ctx, draft.entry.project)]


def lookup(ctx: Context, typed: str) -> Draft | None:
    """Only a listed draft can be named, so an id never becomes a path."""
    waiting = pending(ctx.home)
    entry = library.pick(library.reachable(ctx, (draft.entry for draft in waiting)), typed)
    return next((draft for draft in waiting if draft.entry is entry), None)


def find(ctx: Context, typed: str) -> Draft:
    if draft := lookup(ctx, typed):
        return draft
    raise NotFoundError(f"There is no waiting draft {typed[:60]!r}; `improve drafts` lists them.")


def write(home: Home, entry: Entry, origin: str, created: str) -> Draft:
    """The caller holds the memory lock."""
    name = entry.id if is_safe_id(entry.id) else f"{entry.kind}-{hash_of(entry.id)}"
    entry = entry.but(confirmed=False, created=entry.created or created, updated=entry.updated or created)
    origin = re.sub(r"[^\w -]|--", "", origin)
    first = f"<!-- draft-kind: {entry.kind}; from: {origin}; created: {created} -->\n"
    path = os.path.join(layout.drafts_folder(home), f"{name}.md")
    write_atomically(path, first + header(entry.kind) + render(entry))
    return Draft(entry, origin, created, path)


def in_turn(now: str, earlier: int) -> str:
    """Drafts are listed oldest first, so a millisecond apart keeps the order in which a run made them."""
    return clock.shifted(now, earlier / 1000)


def rewrite(draft: Draft, entry: Entry) -> None:
    document = Document(library.read(draft.path) or "", draft.entry.kind, masks=True)
    document.put(entry)
    write_atomically(draft.path, document.text)


def file_problems(home: Home) -> list[str]:
    """What is wrong with any of the files under improve/."""
    return library.file_warnings(home, (*ENTRY_KINDS, REJECTION)) + problems(home)


def problems(home: Home) -> list[str]:
    found = []
    for path in paths(home):
        try:
            if (text := library.read(path)) is not None and not parse(text):
                found.append(f"{path} holds no entry with a title; mend or delete it.")
        except ThreadError as error:
            found.append(str(error))
    return found
