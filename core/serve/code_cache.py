"""One file with what Python compiles for a hook or a look-up: modules, patterns and named tuples' constructors.

Without it, a third of a hook's time goes into finding some 190 `.pyc` files and compiling the rest again. The file is
code, so it lies in `__pycache__` and not in the data folder, which a sandboxed agent may be allowed to write. It holds
nothing of the user's, and can be deleted at any time.
"""

import _frozen_importlib as importing
import _sre
import marshal
import os
import sys
from _frozen_importlib_external import SourceFileLoader

from core.cues import stamp_of

TYPE_CHECKING = False  # `typing` is among the modules that come from the cache
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from io import FileIO
    from types import CodeType, ModuleType
    from typing import Any

    Key = str | tuple[str | bytes, int]  # a module's name, a constructor's source, or a pattern and its flags
    NewPattern = tuple[Key, tuple[Any, ...], CodeType, dict[str, object]]  # with its program, and the code that asked

PATH = os.path.join(os.path.dirname(__file__), "__pycache__", f"hooks.{sys.implementation.cache_tag}.cache")
_OWNER = (sys.version, sys.flags.optimize, os.__file__, __file__)  # a copied installation makes a file of its own
_LENGTH_BYTES, _LONGEST_INDEX = 4, 1_000_000
_UNREADABLE = (OSError, EOFError, ValueError, TypeError)


class CodeCache:
    """In use from its making until `close`, by a single thread.

    Python offers no way in that is both public and quick, so private functions are replaced. A later Python that lacks
    one is only slower. The file is the length of its index, the index and the entries, each marshalled.
    """

    def __init__(self) -> None:
        self._file: FileIO | None = None
        self._places: dict[Key, tuple[int, int]] = {}  # each entry's offset from `_start`, and its length
        self._start = 0
        self._new_modules: list[str] = []
        self._new_patterns: list[NewPattern] = []
        self._new_constructors: dict[Key, bytes] = {}
        self._replaced: list[tuple[object, str, object]] = []
        try:
            self._file = open(PATH, "rb", buffering=0)  # noqa: SIM115
            length = int.from_bytes(self._file.read(_LENGTH_BYTES))
            owner, places = marshal.loads(self._file.read(min(length, _LONGEST_INDEX)))
            if owner == _OWNER:
                self._places, self._start = places, _LENGTH_BYTES + length
        except _UNREADABLE:
            pass
        self._import_as_usual = self._replace(importing, "_find_and_load", self._import)
        import collections

        self._replace(collections, "eval", self._make_constructor, usual=eval)
        import re

        self._compile_as_usual = self._replace(getattr(re, "_compiler", None), "compile", self._compile)

    def _replace(self, module: object, name: str, function: object, usual: object = None) -> "Any":
        if usual := getattr(module, name, usual):
            self._replaced.append((module, name, usual))
            setattr(module, name, function)
        return usual

    def _bytes_of(self, key: "Key") -> bytes:
        assert self._file
        offset, length = self._places[key]
        self._file.seek(self._start + offset)
        return self._file.read(length)

    def _entry(self, key: "Key") -> "Any":
        try:
            return marshal.loads(self._bytes_of(key)) if key in self._places else None
        except _UNREADABLE:
            return None

    def _import(self, name: str, import_: "Callable[[str], object]", *more: object, **named: object) -> object:
        parent, _, child = name.rpartition(".")
        if parent and parent not in sys.modules:
            import_(parent)
        if name in sys.modules:
            return self._import_as_usual(name, import_, *more, **named)
        if not (entry := self._entry(name)) or stamp_of(entry[0]) != entry[1]:
            self._new_modules.append(name)
            return self._import_as_usual(name, import_, *more, **named)
        path, _, code = entry
        sys.modules[name] = module = _empty_module(name, path)
        try:
            exec(code, vars(module))
        except BaseException:
            del sys.modules[name]
            raise
        if parent:
            setattr(sys.modules[parent], child, sys.modules[name])
        return sys.modules[name]

    def _make_constructor(self, source: str, names: dict[str, object]) -> object:
        if not (code := self._entry(source)):
            self._new_constructors[source] = marshal.dumps(code := compile(source, "<string>", "eval"))
        return eval(code, names)

    def _compile(self, pattern: "str | bytes", flags: int = 0) -> object:
        key, build, caller = (pattern, int(flags)), _sre.compile, sys._getframe(1)
        if arguments := self._entry(key):
            return build(*arguments)
        while caller.f_back and caller.f_globals.get("__name__") == "re":
            caller = caller.f_back

        def note(*arguments: "Any") -> object:
            self._new_patterns.append((key, arguments, caller.f_code, caller.f_globals))
            return build(*arguments)

        _sre.compile = note
        try:
            return self._compile_as_usual(pattern, flags)
        finally:
            _sre.compile = build

    def close(self) -> None:
        """Leave the rest to Python, and add to the file what it lacked, if it may be written."""
        from contextlib import suppress

        from core.files import write_atomically

        for replaced in self._replaced:
            setattr(*replaced)
        with suppress(*_UNREADABLE, ImportError, SyntaxError):
            try:
                may_write = not sys.dont_write_bytecode and os.access(os.path.dirname(PATH), os.W_OK)
                added = self._additions() if may_write else {}
                entries = added and {key: self._bytes_of(key) for key in self._places} | added
            finally:
                if self._file:
                    self._file.close()  # Windows cannot replace an open file
            if entries:
                write_atomically(PATH, _packed(entries), mode=0o644)

    def _additions(self) -> "dict[Key, bytes]":
        modules, patterns = _module_entries(self._new_modules), _pattern_entries(self._new_patterns)
        return self._new_constructors | dict(modules) | dict(patterns)


def _empty_module(name: str, path: str) -> "ModuleType":
    module, loader = type(sys)(name), SourceFileLoader(name, path)
    module.__spec__ = spec = importing.ModuleSpec(name, loader, origin=path)
    if path.endswith("__init__.py"):
        module.__path__ = spec.submodule_search_locations = [os.path.dirname(path)]
    module.__file__, module.__loader__, module.__package__, spec.has_location = path, loader, spec.parent, True
    return module


def _module_entries(names: list[str]) -> "Iterator[tuple[Key, bytes]]":
    """Of ours and of the standard library. Where any other is found depends on more than `_OWNER`."""
    for name in names:
        loader, package = getattr(sys.modules.get(name), "__loader__", None), name.partition(".")[0]
        is_wanted = package == "core" or package in sys.stdlib_module_names
        if is_wanted and isinstance(loader, SourceFileLoader) and loader.name == name:
            yield name, marshal.dumps((loader.path, stamp_of(loader.path), loader.get_code(name)))


def _pattern_entries(patterns: "list[NewPattern]") -> "Iterator[tuple[Key, bytes]]":
    """Of those that the caller has as a literal or a constant. Any other may be made of the user's words."""
    for key, (source, flags, program, *groups), code, names in patterns:
        if _holds([code.co_consts, [value for name, value in names.items() if name.isupper()]], source):
            yield key, marshal.dumps((source, int(flags), [*map(int, program)], *groups))


def _holds(value: object, pattern: object) -> bool:
    if isinstance(value, dict):
        value = list(value.values())
    return any(_holds(one, pattern) for one in value) if isinstance(value, tuple | list) else value is pattern


def _packed(entries: "dict[Key, bytes]") -> bytes:
    places, offset = {}, 0
    for key, entry in entries.items():
        places[key] = offset, len(entry)
        offset += len(entry)
    index = marshal.dumps((_OWNER, places))
    return b"".join([len(index).to_bytes(_LENGTH_BYTES), index, *entries.values()])
