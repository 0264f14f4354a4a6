"""Secrets in the `improve` files, stored under earlier masking rules or typed into them by hand."""

from collections.abc import Iterator
from contextlib import suppress

from core.config import Home
from core.errors import ThreadError
from core.files import remove, write_atomically
from core.learning import layout, state
from core.learning.distill import queue
from core.learning.entries import drafts, library
from core.learning.entries.entry import Entry, masked
from core.learning.entries.markdown import Document
from core.learning.layout import ENTRY_KINDS, LESSON, REJECTION
from core.memory.context import Context


def _documents(home: Home) -> Iterator[tuple[str, Document, list[Entry]]]:
    """Each file as it is stored, with those of its entries that masking changes."""
    kinds = {layout.memory_file(home, kind): kind for kind in (*ENTRY_KINDS, REJECTION)}
    for path in (*kinds, *drafts.paths(home)):
        with suppress(ThreadError):
            document = Document(library.read(path) or "", kinds.get(path, LESSON))
            if changed := [masked(entry) for entry in document.entries.values() if masked(entry) != entry]:
                yield path, document, changed


def entries_with_secrets(home: Home) -> list[str]:
    """The ids of entries, drafts and rules."""
    names = [entry.id for _, _, changed in _documents(home) for entry in changed]
    with suppress(OSError):
        names += [rule["id"] for rule in state.load(home)["promotions"] if state.masked(rule) != rule]
    return names


def erase_secrets(ctx: Context) -> None:
    with layout.memory_lock(ctx):
        for path, document, changed in _documents(ctx.home):
            document.put(*changed)
            write_atomically(path, document.text)
        if signals := queue.load(ctx.home):  # they are masked as they are read
            queue.store(ctx.home, signals)
        with state.changing(ctx) as found:
            found["errors"] = {key: state.masked(streak) for key, streak in found["errors"].items()}
            found["promotions"] = list(map(state.masked, found["promotions"]))
        remove(layout.index_file(ctx.home))
