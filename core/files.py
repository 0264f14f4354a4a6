"""Owner-only files, atomic writes and locks. Paths are strings: pathlib is too slow to import in a hook."""

import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress

from core.errors import BusyError, ThreadError

_SECONDS_FOR_A_READER = 2.0 if os.name == "nt" else 0.0
# A process that nobody waits for names a file in the data folder here, so that it never brings back a deleted one.
needed_to_make_folders: list[str] = []


def make_private_folder(path: str) -> None:
    if os.path.isdir(path):
        return
    if not all(map(os.path.exists, needed_to_make_folders)):
        raise FileNotFoundError(f"{path} was deleted")
    make_private_folder(os.path.dirname(os.path.abspath(path)))
    with suppress(FileExistsError):
        os.mkdir(path, 0o700)


def touch_private(path: str) -> None:
    """Create an empty owner-only file. An existing one is not opened: closing it would drop SQLite's locks."""
    make_private_folder(os.path.dirname(path))
    with suppress(FileExistsError):
        os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))


def read_text(path: str) -> str | None:
    """A text file as saved, without a byte-order mark; None if it does not exist."""
    try:
        with open(path, encoding="utf-8-sig", newline="") as file:
            return file.read()
    except FileNotFoundError:
        return None
    except UnicodeDecodeError as error:
        raise ThreadError(f"{path} is not UTF-8 text (byte {error.start}); save it as UTF-8.") from None


def write_atomically(path: str, text: str | bytes, *, mode: int = 0o600, durable: bool = True) -> None:
    """Replace a file in one step, through a symbolic link if it is one."""
    path = os.path.realpath(path)
    make_private_folder(os.path.dirname(path))
    temporary = f"{path}.{os.urandom(4).hex()}.tmp"
    try:
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(text.encode("utf-8", "replace") if isinstance(text, str) else text)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        _patiently(os.replace, temporary, path)
    except BaseException:
        remove(temporary)
        raise


def _patiently(change: Callable[..., None], *paths: str) -> None:
    """Windows will not replace or delete a file while any process has it open, as a hook or a virus scanner may."""
    deadline = time.monotonic() + _SECONDS_FOR_A_READER
    while True:
        try:
            return change(*paths)
        except PermissionError:
            if time.monotonic() >= deadline:
                raise
            time.sleep(0.02)


def remove(path: str) -> None:
    with suppress(FileNotFoundError):
        _patiently(os.remove, path)


def remove_file_or_folder(path: str) -> None:
    """A database that Windows will not delete, because another process has it open, is emptied instead."""
    if os.path.isdir(path):
        import shutil

        shutil.rmtree(path)
    elif not path.endswith((".db", ".db-wal", ".db-shm")):
        remove(path)
    else:
        try:
            os.remove(path)
        except FileNotFoundError:
            pass
        except PermissionError:
            overwrite_database(path.removesuffix("-wal").removesuffix("-shm"), ":memory:")


def overwrite_database(path: str, source: str) -> None:
    """Give a database another's contents through SQLite, so that those who have it open follow. No old page stays."""
    try:
        with closing(sqlite3.connect(source)) as new, closing(sqlite3.connect(path, timeout=5)) as old:
            new.backup(old, progress=_give_up_if_busy)
            is_blocked = old.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
    except sqlite3.Error:
        is_blocked = True
    if is_blocked:
        raise BusyError(f"Another process has {path} open; close your agents, and run this again.")


def _give_up_if_busy(status: int, remaining: int, total: int) -> None:
    """Python would wait for ever."""
    if status in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
        raise sqlite3.OperationalError("database is locked")


def names_in(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return []


def bytes_in(folder: str) -> int:
    """Of the files that lie directly in it."""
    return sum(map(os.path.getsize, filter(os.path.isfile, (os.path.join(folder, name) for name in names_in(folder)))))


def with_tilde(path: str) -> str:
    home = os.path.join(os.path.expanduser("~"), "")
    return "~" + os.sep + path.removeprefix(home) if path.startswith(home) else path


def real_path(path: str) -> str:
    """Absolute, through symbolic links."""
    try:
        return os.path.realpath(path)
    except ValueError:  # a NUL or a lone surrogate, from a recorded path
        return path


def as_spelt_on_disk(path: str) -> str:
    """A real path in the letter case that the file system has for it. On macOS `realpath` keeps the case given."""
    drive, rest = os.path.splitdrive(path)
    spelt = drive + os.sep
    for name in filter(None, rest.split(os.sep)):
        if all(os.path.lexists(os.path.join(spelt, form)) for form in (name.swapcase(), name)):
            with suppress(OSError):
                if name not in (names := names_in(spelt)):
                    name = next((other for other in names if other.casefold() == name.casefold()), name)
        spelt = os.path.join(spelt, name)
    return spelt


def ascii_words(path: str) -> list[str]:
    """What is left of a path in the name that Cursor gives its folder."""
    return "".join(sign if sign.isascii() and sign.isalnum() else " " for sign in path).split()


def is_within(path: str, folder: str) -> bool:
    return os.path.normcase(os.path.join(path, "")).startswith(os.path.normcase(os.path.join(folder, "")))


def is_busy(error: sqlite3.Error) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED)


@contextmanager
def locked(path: str, wait: float) -> Iterator[None]:
    """Hold a lock between processes. SQLite's own is portable, dies with its holder, and costs a hook no import."""
    touch_private(path)
    lock = sqlite3.connect(path, timeout=wait, isolation_level=None)
    try:
        try:
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN IMMEDIATE")
        except sqlite3.OperationalError as error:
            if is_busy(error):
                raise BusyError(f"Another process holds {path}; try again in a moment.") from None
            raise ThreadError(f"Cannot lock {path}: {error}.") from None
        yield
    finally:
        lock.close()
