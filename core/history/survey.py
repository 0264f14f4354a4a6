"""What is left to read: whether a reading ran out of time, and which of the harnesses' files were dealt with."""

import json
import os
from collections.abc import Iterable
from contextlib import suppress

from core.config import Home
from core.errors import ThreadError
from core.files import read_text, touch_private, write_atomically
from core.hashing import hash_of
from core.memory.context import Context
from core.privacy.admission import Gate
from core.store.cursors import EDITION

FOLDER = "background"
_NAMED_PROBLEMS = 20


def request_file(home: Home) -> str:
    return home.path(FOLDER, "asked")


def ask_for_more(home: Home) -> None:
    """A background process that is running goes round again; otherwise the next chance starts one."""
    with suppress(OSError):
        touch_private(request_file(home))


class Survey:
    """Files are known by a hash of their path. Only one that could not be read is named."""

    def __init__(self, ctx: Context) -> None:
        self._path = ctx.home.path(FOLDER, "survey.json")
        self.terms = Gate(ctx).terms
        self._terms = hash_of(f"{EDITION}{self.terms}")
        self._stamps: dict[str, str] = {}
        self._met: dict[str, str] = {}
        self.problems: dict[str, str] = {}
        with suppress(ThreadError, OSError, ValueError, KeyError, TypeError):
            saved = json.loads(read_text(self._path) or "{}")
            if saved["terms"] == self._terms:
                self._stamps, self.problems = dict(saved["files"]), dict(saved["problems"])

    def has_met(self, path: str) -> bool:
        return hash_of(path) in self._stamps

    def changed(self, paths: Iterable[str]) -> list[str]:
        """The files that changed. Call it before reading any, so that one that grows meanwhile is read again."""
        names = {path: hash_of(path) for path in paths}
        self._met = {name: _stamp(path) for path, name in names.items()}
        self._stamps = {name: stamp for name, stamp in self._stamps.items() if name in self._met}
        self.problems = {path: reason for path, reason in self.problems.items() if path in names}
        return [path for path, name in names.items() if self._stamps.get(name) != self._met[name]]

    def note_done(self, paths: Iterable[str], problems: dict[str, str]) -> None:
        for path in paths:
            self._stamps[hash_of(path)] = self._met[hash_of(path)]
            self.problems.pop(path, None)
        self.problems = dict(list((self.problems | problems).items())[-_NAMED_PROBLEMS:])
        saved = {"terms": self._terms, "files": self._stamps, "problems": self.problems}
        write_atomically(self._path, json.dumps(saved), durable=False)


def _stamp(path: str) -> str:
    """A database's latest rows are in its write-ahead log."""
    parts = []
    for name in (path, f"{path}-wal"):
        with suppress(OSError):
            status = os.stat(name)
            parts.append(f"{status.st_size}@{status.st_mtime_ns}")
    return " ".join(parts)
