"""Entries on their way to a teammate, or from the original plugin."""

import os
import re
from collections.abc import Mapping

from core.config import Home
from core.errors import UsageError
from core.hashing import hash_of
from core.learning import layout
from core.learning.entries import drafts, library
from core.learning.entries.entry import LIMITS, Entry, checked, masked
from core.learning.entries.known import Known
from core.learning.entries.markdown import Document, header, render
from core.learning.entries.relevance import says_the_same
from core.learning.layout import LESSON, RECIPE, REJECTION
from core.memory import citations
from core.memory.context import Context
from core.project import project_labelled
from core.text.escaping import as_shown
from core.text.masking import mask


def _start_of_path_in(folder: str) -> str:
    """A pattern. On Windows people and agents write either slash, and either case."""
    if os.name != "nt":
        return f"{re.escape(folder)}(?=/)"
    slash = r"[\\/]"
    return f"(?i){slash.join(map(re.escape, folder.split(os.sep)))}(?={slash})"


def _portable(ctx: Context, entry: Entry) -> Entry:
    """The wording alone, with this machine's folders taken out of it."""

    def placeless(text: str) -> str:
        for folder, short in ((ctx.project.worktree, "."), (ctx.project.root, "."), (os.path.expanduser("~"), "~")):
            text = re.sub(_start_of_path_in(folder), short, text) if len(folder) > 1 else text
        return mask(as_shown(text))

    wording = {name: placeless(getattr(entry, name)) for name in (*LIMITS, "error")}
    return Entry(entry.id, kind=entry.kind).but(**wording)


def belongs_here(ctx: Context, entry: Entry) -> bool:
    """Of those that apply here, one for every project is the user's own, unless it was learnt here."""
    learnt_in = {project_labelled(ctx.home, source[0]).folder for source in citations.from_text(entry.sources)}
    return bool(entry.project) or learnt_in == {ctx.project.folder}


def shared_entries(ctx: Context) -> dict[str, str]:
    files = {}
    for entry in library.searchable_entries(ctx):
        if not belongs_here(ctx, entry):
            continue
        is_plain = drafts.is_safe_id(entry.id) and entry.id.startswith(f"{entry.kind}-") and entry.id.islower()
        name = entry.id if is_plain else f"{entry.kind}-{hash_of(entry.id)[:12]}"
        files[f"{name}.md"] = (header(entry.kind) + render(_portable(ctx, entry))).removesuffix("\n")
    return files


def offer_shared(ctx: Context, text: str, path: str) -> int:
    """Make drafts of the entries in a teammate's file. Only their wording is taken. Returns how many are new."""
    kind: layout.EntryKind = RECIPE if os.path.basename(path).lower().startswith(RECIPE) else LESSON
    offered = [entry for entry in Document(text, kind).entries.values() if entry.kind != REJECTION]
    if not offered:
        raise UsageError("it holds no lesson or recipe")
    offered = [checked(_portable(ctx, entry), entry) for entry in offered]
    made = 0
    with layout.memory_lock(ctx):
        known, root = Known(ctx.home), ctx.project.label
        for entry in offered:
            seed = hash_of(f"{entry.title}\n{entry.body_text}")[:12]
            own = library.here(ctx, known.entries + known.waiting)
            if known.has_seed(seed, root) or any(says_the_same(entry, _portable(ctx, old)) for old in own):
                continue
            # It keeps its id where it can, so that sharing it again writes the same file.
            taken = {
                old.id.removeprefix(drafts.REJECTION_ID).lower()
                for old in (*known.entries, *known.waiting, *known.rejected)
            }
            name = entry.id
            if name.lower() in taken or not drafts.is_safe_id(name):
                name = f"{entry.kind}-shared-{hash_of(seed + root)[:12]}"
            older = next((old.id for old in own if old.id == entry.id and old.is_live), "")
            entry = entry.but(id=name, project=root, seeds=seed, supersedes=older, attributed_to="teammate")
            evidence = f"Shared by a teammate in {mask(as_shown(os.path.basename(path)))}"
            known.waiting.append(drafts.write(ctx.home, entry.but(evidence=evidence), "teammate", ctx.now()).entry)
            made += 1
    return made


def relocated(entry: Entry, roots: Mapping[str, str]) -> Entry:
    cited = citations.from_text(entry.sources)
    if any(root in roots for root, *_ in cited):
        entry = entry.but(sources=citations.as_text([roots.get(root, root), *rest] for root, *rest in cited))
    return masked(entry).but(project=roots.get(entry.project, entry.project))


def merge_document(home: Home, incoming: Document) -> list[Entry]:
    """Add the entries whose ids are new. A file that we lack is taken whole, with its comments. Needs the lock."""
    entries = [masked(entry) for entry in incoming.entries.values()]
    own = library.load(home, incoming.kind)
    new = [entry for entry in entries if entry.id not in own.entries]
    if not os.path.exists(layout.memory_file(home, incoming.kind)):
        incoming.put(*entries)
        library.store(home, incoming)
    elif new:
        own.put(*new)
        library.store(home, own)
    return new


def merge_drafts(ctx: Context, incoming: list[drafts.Draft]) -> int:
    """Add those that are neither waiting nor settled. Needs the lock."""
    entries = library.all_entries(ctx.home)
    taken = {entry.id for entry in entries} | {entry.graduation for entry in entries}
    taken |= {rejection.id.removeprefix(drafts.REJECTION_ID) for rejection in library.rejections(ctx.home)}
    taken |= {draft.id for draft in drafts.on_disk(ctx.home)}
    new = [draft for draft in incoming if draft.id not in taken]
    for draft in new:
        drafts.write(ctx.home, masked(draft.entry), draft.origin, draft.created or ctx.now())
    return len(new)
