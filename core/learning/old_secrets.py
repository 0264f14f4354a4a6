"""Secrets in the `improve` files, stored under earlier masking rules or typed into them by hand."""

from collections.abc import Iterator
from contextlib import suppress

from core.config import Home
from core.errors import ThreadError
from core.files import remove, write_atomically
from core.learning import layout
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
    """The ids of entries and drafts."""
    return [entry.id for _, _, changed in _documents(home) for entry in changed]


def erase_secrets(ctx: Context) -> None:
    with layout.memory_lock(ctx):
        for path, document, changed in _documents(ctx.home):
            document.put(*changed)
            write_atomically(path, document.text)
        remove(layout.index_file(ctx.home))
