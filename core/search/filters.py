"""What narrows a search or a listing: kinds, times, tools and files."""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple

from core import clock
from core.errors import UsageError
from core.learning.layout import ENTRY_KINDS
from core.memory.context import Context
from core.memory.ids import KIND_SPELLINGS
from core.store.events import ASSISTANT_MESSAGE, CHECKPOINT, SEARCHABLE_KINDS, USER_MESSAGE
from core.store.records import RECORD_KINDS
from core.store.visibility import visible

KINDS = (*SEARCHABLE_KINDS, *RECORD_KINDS, *ENTRY_KINDS)
_SPELLINGS = KIND_SPELLINGS | {"user": USER_MESSAGE, "assistant": ASSISTANT_MESSAGE, "compact": CHECKPOINT}

_TOUCHING = "SELECT event FROM touches WHERE path = :{0} OR substr(path, -length(:{0}) - 1) = '/' || :{0}"
_SQL = {
    "kind": "kind = :{0}",
    "tool": "coalesce(tool, '') = :{0} COLLATE NOCASE",
    "file": f"""(id IN ({_TOUCHING}) OR (call IS NOT NULL AND (session, call) IN (
        SELECT session, call FROM events WHERE call IS NOT NULL AND id IN ({_TOUCHING}))))""",
    "session": "session = :{0}",
}


class Condition(NamedTuple):
    field: str  # kind, tool, file or session
    value: str
    is_negated: bool = False


def kind_named(word: str) -> str | None:
    plain = word.strip().lower().replace("-", "_")
    return next((kind for kind in (plain, plain.removesuffix("s"), _SPELLINGS.get(plain)) if kind in KINDS), None)


class Filters(NamedTuple):
    """Conditions on one field are alternatives; those on different fields must all hold."""

    conditions: tuple[Condition, ...] = ()
    since: str = ""
    until: str = ""

    @classmethod
    def of(cls, kind: str | None = None, since: str | None = None, until: str | None = None) -> "Filters":
        """From options as typed. Several kinds are joined by commas."""
        conditions = []
        for word in kind.split(",") if kind else ():
            if (named := kind_named(word)) is None:
                raise UsageError(f"{word[:40]!r} is not a kind; use one of {', '.join(KINDS)}.")
            conditions.append(Condition("kind", named))
        first = clock.parse_time(since) if since else ""
        last = clock.parse_time(until, end_of_day=True) if until else ""
        if last and first > last:
            raise UsageError(f"The range is empty: {since} is after {until}; swap since and until.")
        return cls(tuple(conditions), first, last)

    @property
    def narrows(self) -> bool:
        return any(self)

    def plus(self, conditions: Iterable[Condition]) -> "Filters":
        return self._replace(conditions=(*self.conditions, *conditions))

    def values(self, field: str, *, negated: bool = False) -> list[str]:
        return [one.value for one in self.conditions if one.field == field and one.is_negated == negated]

    def allows_kind(self, kind: str) -> bool:
        return kind in (self.values("kind") or KINDS) and kind not in self.values("kind", negated=True)

    @property
    def allows_events(self) -> bool:
        return any(map(self.allows_kind, SEARCHABLE_KINDS))

    def allows_memory(self, kind: str, ts: str, path: str | None, session: str | None) -> bool:
        def is_file(name: str) -> bool:
            return f"/{path}".endswith("/" + name.removeprefix("./"))

        return (
            self.allows_kind(kind)
            and self.since <= ts <= (self.until or ts)
            and not self.values("tool")
            and (not self.values("session") or session in self.values("session"))
            and (not self.values("file") or any(map(is_file, self.values("file"))))
            and not any(map(is_file, self.values("file", negated=True)))
        )

    def sql(self, ctx: Context) -> tuple[str, dict[str, Any]]:
        """A condition on `events`, and its named parameters."""
        values: dict[str, Any] = {"since": self.since, "until": self.until}
        clauses = ["searchable", *["ts >= :since"] * bool(self.since), *["ts <= :until"] * bool(self.until)]
        alternatives: dict[str, list[str]] = {}
        for number, (field, value, is_negated) in enumerate(dict.fromkeys(self.conditions)):
            values[f"v{number}"] = ctx.project.relative(value) if field == "file" else value
            test = _SQL[field].format(f"v{number}")
            (clauses if is_negated else alternatives.setdefault(field, [])).append(
                f"NOT {test}" if is_negated else test
            )
        return " AND ".join([*clauses, *(f"({' OR '.join(tests)})" for tests in alternatives.values())]), values

    def passing(self, ctx: Context, events: Iterable[int], tail: str = "") -> list[int]:
        """Those of some events that are visible and meet every condition."""
        where, values = self.sql(ctx)
        sql = f"""SELECT id FROM events WHERE id IN (SELECT value FROM json_each(:ids))
                  AND {visible("events")} AND {where} {tail}"""
        rows = ctx.store.db.execute(sql, values | {"viewer": ctx.viewer, "ids": json.dumps(list(events))})
        return [event for (event,) in rows]
