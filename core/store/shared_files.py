"""The files of shared folders that this user has written or taken in, as hashes of their names.

A name comes from the file's text, so it means the same in any folder, checkout or machine.
"""

from collections.abc import Iterable

from core.store.database import Store

_TAKEN_IN, _WRITTEN = "taken in", "written"  # format 1 named the folder that a file was written to


def written_files(store: Store) -> set[str]:
    return {file for (file,) in store.db.execute("SELECT file FROM shared_files WHERE folder != ?", (_TAKEN_IN,))}


def known_files(store: Store) -> set[str]:
    return {file for (file,) in store.db.execute("SELECT file FROM shared_files")}


def note_files(store: Store, files: Iterable[str], *, is_written: bool) -> None:
    rows = [(_WRITTEN if is_written else _TAKEN_IN, file) for file in files]
    store.db.executemany("INSERT OR IGNORE INTO shared_files VALUES (?, ?)", rows)
