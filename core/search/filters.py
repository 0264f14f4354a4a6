"""What narrows a search or a listing: kinds, times, tools, files and sessions."""

from collections.abc import Iterable
from typing import NamedTuple

from core.errors import UsageError
from core.memory.context import Context
from core.memory.ids import ENTRY_KINDS, KIND_SPELLINGS
from core.store.events import ASSISTANT_MESSAGE, CHECKPOINT, SEARCHABLE_KINDS, USER_MESSAGE
from core.store.lookup import Field, having
from core.store.queries import Events
from core.store.records import RECORD_KINDS
from core.text.dates import typed_time

SESSION = "session"  # the kind of a digest
KINDS = (*SEARCHABLE_KINDS, *RECORD_KINDS, *ENTRY_KINDS, SESSION)
_SPELLINGS = KIND_SPELLINGS | {"user": USER_MESSAGE, "assistant": ASSISTANT_MESSAGE, "compact": CHECKPOINT}
_SPELLINGS |= {"summary": CHECKPOINT, "digest": SESSION}


class Condition(NamedTuple):
    field: Field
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
        first = typed_time(since) if since else ""
        last = typed_time(until, end_of_day=True) if until else ""
        if last and first > last:
            raise UsageError(f"The range is empty: {since} is after {until}; swap since and until.")
        return cls(tuple(conditions), first, last)

    @property
    def narrows(self) -> bool:
        return bool(self.conditions or self.since or self.until)

    def plus(self, conditions: Iterable[Condition]) -> "Filters":
        return self._replace(conditions=(*self.conditions, *conditions))

    def values(self, field: Field, *, negated: bool = False) -> list[str]:
        return [one.value for one in self.conditions if one.field == field and one.is_negated == negated]

    def allows_kind(self, kind: str) -> bool:
        return kind in (self.values("kind") or KINDS) and kind not in self.values("kind", negated=True)

    @property
    def asks_for_sessions(self) -> bool:
        return SESSION in self.values("kind")

    @property
    def allows_events(self) -> bool:
        return any(map(self.allows_kind, SEARCHABLE_KINDS))

    def allows_time(self, ts: str) -> bool:
        return self.since <= ts <= (self.until or ts)

    def allows_memory(self, kind: str, ts: str, path: str | None, session: str | None) -> bool:
        def is_file(name: str) -> bool:
            return f"/{path}".endswith("/" + name.removeprefix("./"))

        return (
            self.allows_kind(kind)
            and self.allows_time(ts)
            and not self.values("tool")
            and (not self.values("session") or session in self.values("session"))
            and (not self.values("file") or any(map(is_file, self.values("file"))))
            and not any(map(is_file, self.values("file", negated=True)))
        )

    def events(self, ctx: Context) -> Events:
        events = ctx.events.where(searchable=True, since=self.since or None, until=self.until or None)
        for field, negated in dict.fromkeys((one.field, one.is_negated) for one in self.conditions):
            values = self.values(field, negated=negated)
            if field == "file":
                values = [ctx.project.relative(path) for path in values]
            events = having(events, field, values, negated=negated)
        return events
