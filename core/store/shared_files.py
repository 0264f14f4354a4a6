"""Which files `thread share` last wrote into a folder, so that it removes only its own. Both are kept as digests."""

from collections.abc import Iterable

from core.store.database import Store


def shared_files(store: Store, folder: str) -> set[str]:
    return {file for (file,) in store.db.execute("SELECT file FROM shared_files WHERE folder = ?", (folder,))}


def note_shared_files(store: Store, folder: str, files: Iterable[str]) -> None:
    store.db.execute("DELETE FROM shared_files WHERE folder = ?", (folder,))
    add_shared_files(store, folder, files)


def add_shared_files(store: Store, folder: str, files: Iterable[str]) -> None:
    store.db.executemany("INSERT OR IGNORE INTO shared_files VALUES (?, ?)", [(folder, file) for file in files])
