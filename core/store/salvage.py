"""Checking a store, and saving what can be read from a damaged one."""

import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Any

from core.errors import BusyError, DamageError
from core.files import overwrite_database
from core.store.database import Store, explain
from core.store.events import COLUMNS, from_row

_HEADER_BYTES = 100
_GIVE_UP_AFTER_MISSES = 2000


def damage_in(store: Store) -> str | None:
    """What is wrong with the file's contents, if anything. A newer format or a lock is raised instead."""
    try:
        verdict = store.value("PRAGMA quick_check(1)")
        store.epoch  # noqa: B018
    except sqlite3.Error as error:
        if isinstance(explained := explain(error, store.path), BusyError):
            raise explained from None
        return str(error)
    except DamageError as error:
        return error.finding
    return None if verdict == "ok" else str(verdict).splitlines()[-1]


def salvage(store: Store, stamp: str) -> tuple[str, dict[str, int]]:
    """Replace the store with its readable rows. Returns where the damaged file now is, and the rows saved by table."""
    store.close()
    aside = f"{store.path}.damaged-{stamp}"
    with tempfile.TemporaryDirectory(dir=store.folder) as work:
        fresh = Store(work, store.patience)
        with fresh.transaction():
            pass
        fresh.close()
        source = _readable_copy(store.path, work, fresh.path)
        with fresh.transaction(), closing(sqlite3.connect(source)) as damaged:
            damaged.text_factory = lambda data: data.decode(errors="replace")
            saved = _copy_tables(damaged, fresh.db)
        fresh.close()
        for suffix in ("", "-wal"):
            if os.path.exists(store.path + suffix):
                shutil.copy(store.path + suffix, aside + suffix)
        _put_in_place(fresh.path, store.path)
    return aside, saved


def _put_in_place(sound: str, path: str) -> None:
    try:
        for suffix in ("-shm", "-wal"):
            with suppress(FileNotFoundError):
                os.remove(path + suffix)
        os.replace(sound, path)
    except PermissionError:  # on Windows, while another process has it open
        overwrite_database(path, sound)


def _readable_copy(path: str, work: str, sound_file: str) -> str:
    """A copy to read from, with a sound header if its own is gone."""
    copy = shutil.copy(path, os.path.join(work, "damaged.db"))
    if os.path.exists(path + "-wal"):
        shutil.copy(path + "-wal", copy + "-wal")
    with open(copy, "r+b") as file, open(sound_file, "rb") as sound:
        header = bytearray(sound.read(_HEADER_BYTES))
        if file.read(18) != header[:18]:
            header[28:32] = bytes(4)  # no page count, so SQLite takes it from the file's size
            file.seek(0)
            file.write(header)
    return copy


def _copy_tables(damaged: sqlite3.Connection, fresh: sqlite3.Connection) -> dict[str, int]:
    with suppress(sqlite3.Error):
        damaged.execute("PRAGMA writable_schema = ON")  # tolerates a truncated file
    saved = {}
    # Without its cursors, importing the transcripts again fills the gaps.
    tables = fresh.execute(
        """SELECT name, sql FROM sqlite_master WHERE type = 'table'
           AND name NOT IN ('cursors', 'readings', 'digests', 'stale_digests', 'sqlite_sequence')"""
    )
    for table, definition in tables.fetchall():
        saved[table] = 0
        columns = [column for _, column, *_ in fresh.execute(f"PRAGMA table_info({table})")]
        for row in (
            _rows_in_order(damaged, table) if "WITHOUT ROWID" in definition else _rows_around_damage(damaged, table)
        ):
            with suppress(Exception):  # a torn row can fail in any decoder
                if table == "events":
                    from_row(row[: len(COLUMNS.split(","))])
                named = ", ".join(columns[: len(row)])  # an older format lacks the last ones
                sql = f"INSERT OR IGNORE INTO {table} ({named}) VALUES ({', '.join('?' * len(row))})"
                saved[table] += fresh.execute(sql, row).rowcount
    fresh.execute(
        "INSERT INTO counters SELECT kind, max(number) FROM records GROUP BY kind "
        "ON CONFLICT (name) DO UPDATE SET value = max(value, excluded.value)"
    )
    cited = (
        "SELECT max(coalesce((SELECT max(event) FROM changes), 0), "
        "coalesce((SELECT max(source_event) FROM records), 0))"
    )
    fresh.execute("INSERT INTO sqlite_sequence SELECT 'events', 0 WHERE NOT EXISTS (SELECT 1 FROM sqlite_sequence)")
    fresh.execute(f"UPDATE sqlite_sequence SET seq = max(seq, ({cited}))")
    fresh.execute("INSERT OR IGNORE INTO sessions (id) SELECT DISTINCT session FROM events")
    # A session whose isolation was lost, and whose last words were private, stays isolated.
    fresh.execute(
        """INSERT INTO isolation SELECT session, ts, NULL, 0 FROM events WHERE private
           AND id IN (SELECT max(id) FROM events GROUP BY session) AND session NOT IN (SELECT session FROM isolation)"""
    )
    return saved


def _rows_in_order(damaged: sqlite3.Connection, table: str) -> Iterator[tuple[Any, ...]]:
    with suppress(sqlite3.Error):
        yield from damaged.execute(f"SELECT * FROM {table}")


def _rows_around_damage(damaged: sqlite3.Connection, table: str) -> Iterator[tuple[Any, ...]]:
    position = misses = 0
    while misses < _GIVE_UP_AFTER_MISSES:
        try:
            row = damaged.execute(f"SELECT rowid, * FROM {table} WHERE rowid > ? LIMIT 1", (position,)).fetchone()
        except sqlite3.Error:
            misses += 1
            position += 1 + misses // 200
            continue
        if row is None:
            return
        position, misses = max(row[0], position + 1), 0
        yield row[1:]
