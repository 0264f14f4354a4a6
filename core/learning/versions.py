"""Which changes each part of an entry or draft has been through, as hashes.

The files are edited by hand too, so a change is noticed only when they are exported or merged. Of two copies of a part,
the one that has seen all the other's changes is the later. If neither has, both were changed. No clock is asked.
"""

import json
from collections.abc import Mapping
from typing import Literal

from core.hashing import hash_of
from core.store.learned import Row

Later = Literal["ours", "theirs", "neither", "same"]
_Part = tuple[str, frozenset[str]]  # the hash of its value, and its changes
_UNCHANGED: _Part = ("", frozenset())


def _short_hash(value: str) -> str:
    return value and hash_of(value)[:12]


def as_text(rows: Mapping[str, Row]) -> str:
    return json.dumps({row["text"]: row["parts"] for row in rows.values()}, sort_keys=True)


class Versions:
    """A part whose value is empty and always was is not stored."""

    def __init__(self, text: str | None) -> None:
        self._parts: dict[str, dict[str, _Part]] = {}
        try:
            for item, parts in json.loads(text or "{}").items():
                self._parts[item] = {
                    name: (str(part[0]), frozenset(map(str, part[1:]))) for name, part in parts.items()
                }
        except (ValueError, AttributeError, TypeError, LookupError):  # without it, nothing counts as deleted
            self._parts = {}

    @property
    def text(self) -> str:
        """As an export holds them."""
        return as_text(self.rows)

    @property
    def rows(self) -> dict[str, Row]:
        """As the global store holds them. An id that was typed by hand is the user's text, so it is no key."""
        return {
            hash_of(item): {"text": item, "parts": {name: [part[0], *sorted(part[1])] for name, part in parts.items()}}
            for item, parts in self._parts.items()
            if not item.startswith(("rule ", "signal "))  # which format 2 kept here too
        }

    @property
    def items(self) -> list[str]:
        return list(self._parts)

    def _part(self, item: str, name: str) -> _Part:
        return self._parts.get(item, {}).get(name, _UNCHANGED)

    def has_value(self, item: str, name: str, value: str) -> bool:
        return self._part(item, name)[0] == _short_hash(value)

    def note(self, item: str, values: Mapping[str, str], *, is_change: bool = True) -> None:
        """The same change to the same part gets the same name on every machine."""
        for name, value in values.items():
            if not self.has_value(item, name, value):
                changes = self._part(item, name)[1]
                if is_change:
                    changes |= {_short_hash(" ".join((*sorted(changes), "to", value)))}
                self._parts.setdefault(item, {})[name] = (_short_hash(value), changes)

    def drop(self, item: str) -> None:
        del self._parts[item]

    def later(self, theirs: "Versions", item: str, name: str) -> Later:
        own, other = self._part(item, name)[1], theirs._part(item, name)[1]
        return "same" if own == other else "ours" if own > other else "theirs" if own < other else "neither"

    def wins_tie(self, theirs: "Versions", item: str, name: str) -> bool:
        """An arbitrary choice that both machines make alike."""
        return min(self._part(item, name)[1] ^ theirs._part(item, name)[1]) in self._part(item, name)[1]

    def take_changes(self, theirs: "Versions") -> None:
        for item, parts in theirs._parts.items():
            for name, (_, changes) in parts.items():
                value, own = self._part(item, name)
                self._parts.setdefault(item, {})[name] = (value, own | changes)
