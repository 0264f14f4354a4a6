"""Finding the files that the harnesses declare, with those that they import."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from glob import glob
from typing import Literal, NamedTuple

from core.errors import ThreadError
from core.files import is_within, read_text, real_path
from core.git import repository_at
from core.harnesses import registry
from core.harnesses.harness import Harness
from core.memory.context import Context
from core.privacy.admission import Gate

# In git, the user's own for this project, or the user's own and outside it.
Reach = Literal["team", "personal", "outside"]

_MOST_FILES, _MOST_BYTES, _MOST_HOPS = 200, 256 * 1024, 5
_SECONDS_FOR_GIT = 1.0
_PROSE = (".md", ".mdc", ".markdown", ".txt", "rules")  # a link or an import must not lead us to read `.env`
_CODE = r"(?ms)^[ \t]*(```|~~~).*?(?:^[ \t]*\1|\Z)|`[^`\n]*`"


class MemoryFile(NamedTuple):
    path: str
    name: str  # as the user knows it
    text: str
    folder: str  # that it is limited to, as in `web/`
    reach: Reach
    readers: set[str]  # the harnesses that give it to their model


class Found:
    """The memory files of one checkout."""

    def __init__(self, ctx: Context, checkout: str) -> None:
        self.files: dict[str, MemoryFile] = {}  # by real path, so that a link is no second file
        self.watched = {ctx.home.config_file}  # while these paths keep their stamps, nothing has changed
        self._checkout, self._gate = real_path(checkout), Gate(ctx)
        if not ctx.settings.team_files:
            return
        folders = self._nested_folders()
        for harness in registry.harnesses():
            declared = harness.memory_files
            for names in (*declared.in_project, *declared.personal):
                reach: Reach = "team" if names in declared.in_project else "personal"
                for folder in ["", *(folders if _may_be_nested(names) else ())]:
                    self._take_all(harness, os.path.join(self._checkout, folder), names, reach, folder)
            if declared.notes:
                self._take_all(harness, declared.notes(ctx.project.root), "*.md", "personal")
            for names in declared.everywhere:
                self._take_all(harness, harness.folder(), names, "outside")

    def _nested_folders(self) -> list[str]:
        """Git knows which are the project's own, and which came with a dependency."""
        if (repository := repository_at(self._checkout)) is None:
            return []
        declared = (names for harness in registry.harnesses() for names in harness.memory_files.in_project)
        wanted = {f":(glob)*/**/{name}" for names in filter(_may_be_nested, declared) for name in names.split("|")}
        _, listed = repository.git("ls-files", "-zco", "--exclude-standard", *wanted, seconds=_SECONDS_FOR_GIT)
        folders = {f"{os.path.dirname(path)}/" for path in listed.split("\0") if path and not path.startswith(".")}
        return sorted(folders, key=lambda folder: (folder.count("/"), folder))[:_MOST_FILES]

    def _take_all(self, harness: Harness, base: str, names: str, reach: Reach, folder: str = "") -> None:
        for name in names.split("|"):
            if not folder:
                self.watched.add(os.path.join(base, name.partition("*")[0]))
            if found := sorted(glob(name, root_dir=base, recursive=True)):
                for path in found:
                    self._take(harness, os.path.join(base, path), reach, folder, _MOST_HOPS)
                return

    def _take(self, harness: Harness, path: str, reach: Reach, folder: str, hops: int) -> None:
        real = real_path(path)
        self.watched.add(path)
        if real not in self.files:
            if len(self.files) >= _MOST_FILES or (text := self._read(real)) is None:
                return
            is_inside = is_within(real, self._checkout)
            if not is_inside and (reach == "team" or hops < _MOST_HOPS or os.path.islink(path)):
                reach = "outside"
            self.files[real] = MemoryFile(real, self._name_of(real), text, folder, reach, set())
        file = self.files[real]
        if harness.name not in file.readers:
            file.readers.add(harness.name)
            for imported in _imports(file) if hops and harness.memory_files.follows_imports else ():
                self._take(harness, imported, file.reach, folder, hops - 1)

    def _read(self, path: str) -> str | None:
        if path.lower().endswith(_PROSE) and os.path.isfile(path) and not self._gate.excluded(os.path.dirname(path)):
            with suppress(OSError, ThreadError):  # what a harness cannot read either tells its model nothing
                return read_text(path) if os.path.getsize(path) <= _MOST_BYTES else None
        return None

    def _name_of(self, path: str) -> str:
        for top, sign in ((self._checkout, ""), (real_path(os.path.expanduser("~")), "~/")):
            if is_within(path, top):
                return sign + os.path.relpath(path, top).replace(os.sep, "/")
        return path


def _may_be_nested(names: str) -> bool:
    return not names.startswith(".")


def _imports(file: MemoryFile) -> Iterator[str]:
    for name in re.findall(r"(?<!\S)@([\w~./][\w./~-]*\w)", re.sub(_CODE, "", file.text)):
        if name.lower().endswith(_PROSE):
            yield os.path.normpath(os.path.join(os.path.dirname(file.path), os.path.expanduser(name)))
