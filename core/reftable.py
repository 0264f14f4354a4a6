"""Reading the references of a repository that keeps them in tables: https://git-scm.com/docs/reftable"""

import os
from collections.abc import Iterator
from contextlib import suppress

from core.errors import ThreadError
from core.files import read_text

_HEADER_BYTES = {1: 24, 2: 28}  # by version
_REF_BLOCK = b"r"
_DELETED, _SYMBOLIC = 0, 3  # a record of type 1 or 2 holds that many object ids


def references(git_dir: str, prefix: str) -> dict[str, str]:
    """Those that start so, each with the reference that it points to, or "" if it names an object.

    Empty for any other repository, and if git has just replaced a table.
    """
    folder, found = os.path.join(git_dir, "reftable"), {}
    with suppress(OSError, ValueError, LookupError, ThreadError):
        for table in (read_text(os.path.join(folder, "tables.list")) or "").split():  # the oldest first
            with open(os.path.join(folder, os.path.basename(table)), "rb") as file:
                data = file.read()
            for name, target in _records(data):
                if name.startswith(prefix):
                    found[name] = target
                elif name > prefix:
                    break
        return {name: target for name, target in found.items() if target is not None}
    return {}


def _records(table: bytes) -> Iterator[tuple[str, str | None]]:
    """Sorted by name. The target of a deleted one is None."""
    block, at = 0, _HEADER_BYTES[table[4]]  # the first block includes the header
    id_bytes = 32 if table[24:at] == b"s256" else 20
    while table[at : at + 1] == _REF_BLOCK:
        end = block + int.from_bytes(table[at + 1 : at + 4])
        restart_bytes = 3 * int.from_bytes(table[end - 2 : end]) + 2
        name, at = b"", at + 4
        while at < end - restart_bytes:
            shared, at = _number(table, at)
            length_and_type, at = _number(table, at)
            length, kind = divmod(length_and_type, 8)
            name = name[:shared] + table[at : at + length]
            _, at = _number(table, at + length)  # when it was updated
            length, at = _number(table, at) if kind == _SYMBOLIC else (kind * id_bytes, at)
            target = table[at : at + length].decode(errors="replace") if kind == _SYMBOLIC else ""
            yield name.decode(errors="replace"), None if kind == _DELETED else target
            at += length
        at = max(at, end)
        while not table[at]:  # padding
            at += 1
        block = at


def _number(table: bytes, at: int) -> tuple[int, int]:
    """A number of any length, and the position after it."""
    value = table[at] & 0x7F
    while table[at] & 0x80:
        at += 1
        value = (value + 1) << 7 | table[at] & 0x7F
    return value, at + 1
