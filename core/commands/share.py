"""thread share: a folder for git, a file to each decision, feedback row and entry, and reading such a folder."""

import os
import re

from core.commands.reply import PROSE, Reply
from core.errors import LimitError, ThreadError
from core.files import read_text, remove, write_atomically
from core.hashing import hash_of
from core.learning.entries.library import searchable_entries
from core.learning.transfer import belongs_here, offer_shared, shared_entries
from core.memory.context import Context
from core.memory.register import propose_once
from core.store.records import DECISION, FEEDBACK, Record, Records
from core.store.shared_files import known_files, note_files, written_files
from core.text.escaping import as_shown, plural
from core.text.words import fingerprint

DEFAULT_FOLDER = ".thread-memory"
_MARK_FILE = "THREAD.md"
_EXPLANATION = """# Shared memory

Decisions, feedback and lessons, written by `thread share`. To take them in, run `thread import` on this folder.
They arrive as candidates and drafts, and bind nothing until you confirm them.
"""
_SUBFOLDERS = {DECISION: "decisions", FEEDBACK: "feedback"}
_ENTRIES = "entries"
_MAX_FILE_BYTES = 256 * 1024


def _name(text: str) -> str:
    """From the text alone, so that two people who share one decision write one file."""
    return hash_of(fingerprint(text))[:16]


def _file_of(record: Record) -> str:
    return f"{_SUBFOLDERS[record.kind]}/{_name(record.text)}.md"


def run(ctx: Context, folder: str = "") -> Reply:
    ctx.require_user(f"thread share {folder}".strip())
    target = (
        os.path.abspath(os.path.join(ctx.cwd, os.path.expanduser(folder)))
        if folder
        else os.path.join(ctx.project.worktree, DEFAULT_FOLDER)
    )
    records = Records(ctx.store, None)  # as a stranger sees them
    rows = records.where(kinds=(DECISION, FEEDBACK))
    files = {_MARK_FILE: _EXPLANATION} | {f"{_ENTRIES}/{name}": text for name, text in shared_entries(ctx).items()}
    for row in filter(lambda row: row.is_open, rows):
        old = records.get(DECISION, row.replaces) if row.replaces else None
        files[_file_of(row)] = (f"<!-- supersedes: {_name(old.text)} -->\n" if old else "") + f"{row.text}\n"
    # A teammate's files stay. Ours go once their rows are closed or forgotten.
    ours = written_files(ctx.store) | {hash_of(_file_of(row)) for row in rows}
    stale = [name for name in _files_in(target) if hash_of(name) in ours and name not in files]
    base = os.path.realpath(target) if folder else target
    for name in (*files, *stale):
        if os.path.realpath(path := os.path.join(base, *name.split("/"))) != path:
            raise ThreadError(f"{path} leads through a link, so nothing was written; remove the link.")
    written = [name for name, text in files.items() if _write(os.path.join(target, name), text)]
    for name in stale:
        remove(os.path.join(target, name))
    with ctx.store.transaction():
        note_files(ctx.store, map(hash_of, files), is_written=True)
    counts = {part: sum(name.startswith(f"{part}/") for name in files) for part in (*_SUBFOLDERS.values(), _ENTRIES)}
    text = (
        f"Shared in {target}: decisions {counts['decisions']}, feedback {counts['feedback']}, "
        f"lessons and recipes {counts[_ENTRIES]}.\nWrote {plural(len(written), 'file')} and removed {len(stale)}. "
        "Commit the folder; teammates run `thread import` on it."
    )
    if own := sum(not belongs_here(ctx, entry) for entry in searchable_entries(ctx)):
        text += f"\nLeft out: {own} of your lessons and recipes for every project. "
        text += "`improve edit ID --here` makes one this project's."
    return Reply({"folder": target, **counts, "written": written, "removed": stale}, text, view=PROSE)


def _files_in(folder: str) -> list[str]:
    parts = [part for part in (*_SUBFOLDERS.values(), _ENTRIES) if os.path.isdir(os.path.join(folder, part))]
    return [f"{part}/{name}" for part in parts for name in sorted(os.listdir(os.path.join(folder, part)))]


def _write(path: str, text: str) -> bool:
    if (read_text(path) or "").replace("\r\n", "\n") == text:
        return False
    os.makedirs(os.path.dirname(path), exist_ok=True)
    write_atomically(path, text, mode=0o666, durable=False)
    return True


def unread_files(ctx: Context, folder: str) -> int:
    """How many files in a shared folder were neither written nor taken in by this user."""
    if not os.path.isfile(os.path.join(folder, _MARK_FILE)):
        return 0
    known = known_files(ctx.store)
    return sum(name.endswith(".md") and hash_of(name) not in known for name in _files_in(folder))


def shared_folder_of(path: str) -> str | None:
    parent = os.path.dirname(os.path.abspath(path))
    if os.path.basename(path) == _MARK_FILE:
        return parent
    is_member = os.path.basename(parent) in (*_SUBFOLDERS.values(), _ENTRIES) and path.endswith(".md")
    return (
        os.path.dirname(parent) if is_member and os.path.isfile(os.path.join(parent, os.pardir, _MARK_FILE)) else None
    )


def import_shared(ctx: Context, path: str) -> dict[str, int]:
    """A teammate's file becomes a candidate or a draft, once."""
    if os.path.basename(path) == _MARK_FILE:
        return {"candidates": 0}
    if os.path.islink(path):
        raise ThreadError("a link, which could lead to any file")
    if os.path.getsize(path) > _MAX_FILE_BYTES:
        raise LimitError(f"over the limit of {_MAX_FILE_BYTES >> 10} kB for a shared file")
    text, part = (
        as_shown(read_text(path) or "").strip(),
        os.path.basename(os.path.dirname(os.path.abspath(path))),
    )
    if re.search(r"(?m)^<{7} ", text):
        raise ThreadError("holds an unresolved merge conflict")
    with ctx.store.transaction():
        note_files(ctx.store, [hash_of(f"{part}/{os.path.basename(path)}")], is_written=False)
    if part == _ENTRIES:
        return {"drafts": offer_shared(ctx, text, path)}
    basis = None
    if link := re.match(r"<!-- supersedes: (\w+) -->\s*", text):
        text = text[link.end() :]
        basis = next(
            (row.typed_id for row in ctx.records.open(DECISION) if _name(row.text) == link[1] and not row.private), None
        )
    made = propose_once(
        ctx.but(isolated_then=False), text, DECISION if part == "decisions" else FEEDBACK, "teammate", basis
    )
    return {"candidates": int(made is not None)}
