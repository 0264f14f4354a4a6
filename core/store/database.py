"""Opening memory.db and writing to it in transactions."""

import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from core.errors import BusyError, DamageError, StoreError, ThreadError
from core.files import is_busy, touch_private
from core.project import MEMORY_FILE as MEMORY_FILE
from core.store import migrations

UNREADABLE = (StoreError, sqlite3.DatabaseError)  # what reading a damaged store raises
_BULK_LOG_PAGES = 16_000  # of 4 kB
ANOTHER_PYTHON = "Install thread-memory again with another Python, such as uv's own; nothing stored is lost."


class Patience(NamedTuple):
    """How long to wait for a lock: `wait` seconds, then that again `retries` times."""

    wait: float = 1.0
    retries: int = 20
    pause: float = 0.1
    durable: bool = True  # wait for the disk; capture need not, since a transcript can be read again
    gives_way: bool = False  # write little at a time and pause between, so that no hook finds the store locked
    in_bulk: bool = False  # much will be written, so the write-ahead log may grow longer between checkpoints
    in_a_hook: bool = False  # a hook's writes outdate the cues (core/cues.py) only if it sets `changes_cues`

    @property
    def total(self) -> float:
        return self.wait + self.retries * (self.wait + self.pause)


IN_A_HOOK = Patience(wait=0.25, retries=0, durable=False, in_a_hook=True)


def lacks_fts5(error: sqlite3.Error) -> bool:
    return str(error).startswith("no such module")  # we use no other


def explain(error: sqlite3.Error, path: str) -> ThreadError:
    if is_busy(error):
        return BusyError(f"Another process is writing to {path}; nothing was changed, so try again.")
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code == sqlite3.SQLITE_FULL:
        return StoreError(f"The disk that holds {path} is full; nothing was changed. Free some space and try again.")
    if code in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM):
        return StoreError(f"Cannot write to {path} ({error}); check its permissions, or run outside the sandbox.")
    if code == sqlite3.SQLITE_IOERR:
        return StoreError(f"Cannot use {path} ({error}); check that the disk has room and is writable.")
    if lacks_fts5(error):
        return StoreError(f"This Python's SQLite was built without FTS5, which search needs. {ANOTHER_PYTHON}")
    if code == sqlite3.SQLITE_ERROR and sqlite3.sqlite_version_info < (3, 34):
        return StoreError(f"This Python has SQLite {sqlite3.sqlite_version} ({error}); use one with 3.34 or later.")
    return DamageError(path, str(error))


def is_writable(path: str) -> bool:
    return os.access(path, os.W_OK) and os.access(os.path.dirname(path), os.W_OK)


def _has_no_room_to_open(error: BaseException, path: str) -> bool:
    """Even a reader must create the write-ahead log's index. While that log is empty, the main file is complete."""
    code = getattr(error, "sqlite_errorcode", 0)
    return code == sqlite3.SQLITE_IOERR_SHMSIZE and not os.path.getsize(path + "-wal")


def connect_read_only(path: str, *, has_no_log: bool = False) -> sqlite3.Connection:
    """Open a WAL database without creating a file beside it."""
    address = "file:" + path.replace("%", "%25").replace("?", "%3F").replace("#", "%23").replace(os.sep, "/")
    # Without a write-ahead log the main file is complete, and SQLite could not create the log's index here.
    options = "mode=ro" if not has_no_log and os.path.exists(path + "-wal") else "immutable=1"
    return sqlite3.connect(f"{address}?{options}", uri=True, isolation_level=None, check_same_thread=False)


def _migrated_copy(db: sqlite3.Connection) -> sqlite3.Connection:
    """An older format that cannot be written here, as in a sandbox, is read through a copy in memory."""
    copy = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
    db.backup(copy)
    db.close()
    migrations.migrate(copy)
    copy.execute("PRAGMA query_only = ON")
    return copy


class Store:
    """One memory.db. Until its first transaction a missing store reads as empty and leaves nothing on disk."""

    def __init__(self, folder: str, patience: Patience, on_create: Callable[[], None] | None = None) -> None:
        self.folder = folder
        self.path = os.path.join(folder, MEMORY_FILE)
        self.change_file = os.path.join(folder, "changed")  # its time changes with whatever cues are made from
        self.changes_cues = False  # if set, the open or the next transaction outdates the cues when it commits
        self.patience = patience
        self.may_be_created = True
        self._on_create = on_create
        self._db: sqlite3.Connection | None = None
        self._inode: int | None = None
        self._is_snapshot = False  # opened for reading alone, so it may not see later writes
        self._neighbours: dict[str, Store] = {}

    def neighbour(self, folder: str) -> "Store":
        """Another store of the same user, for reading. It is closed with this one."""
        if folder != self.folder and folder not in self._neighbours:
            self._neighbours[folder] = Store(folder, self.patience)
        return self._neighbours.get(folder, self)

    @property
    def data_folder(self) -> str | None:
        """The user's, if this is a project's store."""
        projects = os.path.dirname(self.folder)
        return os.path.dirname(projects) if os.path.basename(projects) == "projects" else None

    @property
    def global_neighbour(self) -> "Store | None":
        return self.neighbour(os.path.join(self.data_folder, "global")) if self.data_folder else None

    @property
    def exists(self) -> bool:
        return os.path.exists(self.path)

    @property
    def writable(self) -> bool:
        return not self.exists or is_writable(self.path)

    @property
    def db(self) -> sqlite3.Connection:
        if self._db is None:
            self._retrying(self._open)
        assert self._db is not None
        return self._db

    def _open(self, *, for_writing: bool = False) -> None:
        self._inode, self._is_snapshot = self._current_inode(), False
        if self._inode is None:
            db = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
        elif is_writable(self.path):
            db = sqlite3.connect(self.path, timeout=self.patience.wait, isolation_level=None, check_same_thread=False)
        else:
            db, self._is_snapshot = connect_read_only(self.path), True
        try:
            db = self._prepared(db)
        except BaseException as error:
            db.close()
            if for_writing or not _has_no_room_to_open(error, self.path):
                raise
            self._is_snapshot = True
            db = self._prepared(connect_read_only(self.path, has_no_log=True))
        if not self.patience.durable:
            db.execute("PRAGMA synchronous = NORMAL")
        if self.patience.in_bulk:  # each checkpoint copies the same index pages again, and waits for the disk
            db.execute(f"PRAGMA wal_autocheckpoint = {_BULK_LOG_PAGES}")
        self._db = db

    def _prepared(self, db: sqlite3.Connection) -> sqlite3.Connection:
        found, newest = migrations.format_of(db), len(migrations.STEPS)
        if found > newest:
            raise StoreError(
                f"{self.path} has format {found}, newer than this version's {newest}; upgrade thread-memory."
            )
        if found == newest:
            return db
        if self._is_snapshot:
            return _migrated_copy(db)
        db.execute("PRAGMA journal_mode = WAL")
        migrations.migrate(db)
        return db

    def _retrying(self, attempt: Callable[[], object]) -> None:
        deadline = time.monotonic() + self.patience.total
        while True:
            try:
                attempt()
                return
            except sqlite3.Error as error:
                # Switching to WAL reports a lock at once, without waiting, so time is the measure here.
                if not is_busy(error) or time.monotonic() >= deadline:
                    raise explain(error, self.path) from None
                time.sleep(min(self.patience.pause, self.patience.total / 20))

    def _current_inode(self) -> int | None:
        try:
            return os.stat(self.path).st_ino
        except (FileNotFoundError, NotADirectoryError):
            return None

    def refresh(self) -> None:
        """For long-lived processes: notice that the file was created, written, repaired or linked meanwhile."""
        for neighbour in self._neighbours.values():
            neighbour.close()
        if self._db is not None and (self._is_snapshot or self._inode != self._current_inode()):
            self.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Take the write lock first, and commit all or nothing. Inside another transaction it is a savepoint."""
        if self._db is None or self._inode is None or (self._is_snapshot and self.writable):
            self._create()
            self._retrying(lambda: self._open(for_writing=True))
        db = self.db
        nested = db.in_transaction
        self._retrying(lambda: db.execute("SAVEPOINT inner" if nested else "BEGIN IMMEDIATE"))
        try:
            yield
            db.execute("RELEASE inner" if nested else "COMMIT")
        except BaseException as error:
            if db.in_transaction:
                db.execute("ROLLBACK TO inner" if nested else "ROLLBACK")
                if nested:
                    db.execute("RELEASE inner")
            if type(error) in (sqlite3.OperationalError, sqlite3.DatabaseError):
                assert isinstance(error, sqlite3.Error)
                raise explain(error, self.path) from None
            raise
        if not nested and (self.changes_cues or not self.patience.in_a_hook):
            self.outdate_cues()

    def outdate_cues(self) -> None:
        """Gives `change_file` a random time, since a file system's clock can give two changes the same one."""
        self.changes_cues, when = False, time.time() - int.from_bytes(os.urandom(3))
        with suppress(OSError):
            touch_private(self.change_file)
            os.utime(self.change_file, (when, when))

    def _create(self) -> None:
        self.close()
        if not self.exists:
            if not self.may_be_created:
                raise StoreError("Nothing is stored for this folder.")
            try:
                if self._on_create:
                    self._on_create()
                touch_private(self.path)
            except OSError as error:
                raise StoreError(f"Cannot create {self.path}: {error.strerror}.") from None

    def value(self, sql: str, parameters: Any = ()) -> Any:
        row = self.db.execute(sql, parameters).fetchone()
        return row[0] if row else None

    @property
    def epoch(self) -> int:
        """Changes whenever stored rows are erased or rewritten. An index from another epoch must be rebuilt."""
        epoch: int = self.value("SELECT value FROM counters WHERE name = 'epoch'")
        return epoch

    @property
    def version(self) -> object:
        """Changes whenever another process or connection has written."""
        return self.db, self.value("PRAGMA data_version")

    @property
    def last_old_event(self) -> int:
        """Events up to this one, and any record while it is not 0, may hold secrets: see `old_secrets.py`."""
        return self.value("SELECT value FROM counters WHERE name = 'last old event'") or 0

    def new_epoch(self) -> None:
        self.db.execute("UPDATE counters SET value = abs(random() / 2) WHERE name = 'epoch'")

    def close_if_idle(self) -> None:
        """It opens again on its next use."""
        if self._db is not None and not self._db.in_transaction:
            self.close()

    def close(self) -> None:
        for neighbour in self._neighbours.values():
            neighbour.close()
        if self._db is not None:
            self._db.close()
            self._db = None
