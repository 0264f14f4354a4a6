"""Building a WHERE clause, so that values only ever reach SQLite as parameters."""

import json
from collections.abc import Iterable
from typing import Any


class Conditions:
    """Tests that must all hold. Each method gives a new set, and adds nothing when it is given None."""

    def __init__(self, tests: tuple[str, ...] = (), values: dict[str, Any] | None = None) -> None:
        self._tests = tests
        self.values = values or {}

    @property
    def sql(self) -> str:
        return " AND ".join(self._tests) or "1"

    def plus(self, test: str, value: object) -> "Conditions":
        """`{}` in the test stands for the value."""
        if value is None:
            return self
        name = f"v{len(self.values)}"
        return Conditions((*self._tests, f"({test.replace('{}', f':{name}')})"), self.values | {name: value})

    def flag(self, test: str, holds: bool | None) -> "Conditions":
        if holds is None:
            return self
        return Conditions((*self._tests, f"({test})" if holds else f"NOT ({test})"), self.values)

    def one_of(self, column: str, choices: Iterable[object] | None) -> "Conditions":
        if choices is None:
            return self
        if len(listed := list(choices)) == 1:
            return self.plus(f"{column} = {{}}", listed[0])
        return self.plus(f"{column} IN (SELECT value FROM json_each({{}}))", json.dumps(listed))
