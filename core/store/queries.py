"""Reading the log as one viewer."""

from collections.abc import Iterable, Iterator
from typing import Any, Literal, NamedTuple

from core.store.conditions import Conditions
from core.store.database import Store
from core.store.events import COLUMNS, Event, EventKind, from_row, masked_if_old
from core.store.visibility import visible

Order = Literal["id", "time", "session"]
MAIN_AGENT = ""  # as `agent`: the events of no subagent

_SORTED_BY: dict[Order, tuple[str, ...]] = {"id": ("id",), "time": ("ts", "id"), "session": ("session", "id")}


class Outline(NamedTuple):
    id: int
    session: str
    agent: str | None
    ts: str
    kind: EventKind


class Events:
    """The events that a viewer may see, narrowed step by step. Nothing is read until it is asked for.

    ctx.events.where(session=name, kinds=[USER_MESSAGE], agent=MAIN_AGENT).last()
    """

    def __init__(
        self, store: Store, viewer: str | None, conditions: Conditions | None = None, *, as_stored: bool = False
    ) -> None:
        self.store = store
        self.viewer = viewer
        self.conditions = conditions or Conditions()
        self.as_stored = as_stored  # else the secrets that format 1 let through are masked

    def where(
        self,
        *,
        ids: Iterable[int] | None = None,
        after: int | None = None,
        before: int | None = None,
        session: str | None = None,
        agent: str | None = None,
        kinds: Iterable[EventKind] | None = None,
        origins: Iterable[str] | None = None,
        call: str | None = None,
        tools: Iterable[str] | None = None,
        since: str | None = None,
        until: str | None = None,
        error: bool | None = None,
        searchable: bool | None = None,
    ) -> "Events":
        """`after` and `before` are ids, and exclusive. `since` and `until` are times, and inclusive."""
        narrowed = (
            self.conditions.one_of("id", ids)
            .plus("id > {}", after)
            .plus("id < {}", before)
            .plus("session = {}", session)
            .plus("coalesce(agent, '') = {}", agent)
            .one_of("kind", kinds)
            .one_of("origin", origins)
            .plus("call = {}", call)
            .one_of("lower(tool)", None if tools is None else map(str.lower, tools))
            .plus("ts >= {}", since)
            .plus("ts <= {}", until)
            .flag("error", error)
            .flag("searchable", searchable)
        )
        return Events(self.store, self.viewer, narrowed, as_stored=self.as_stored)

    def beside(self, event: Event) -> "Events":
        """Those of the same agent in the same session."""
        return self.where(session=event.session, agent=event.agent or MAIN_AGENT)

    def rows(self, columns: str, tail: str = "", joined: str = "") -> Iterator[Any]:
        """For the store's own modules: some columns of these events."""
        sql = f"SELECT {columns} FROM events {joined} WHERE {visible('events')} AND {self.conditions.sql} {tail}"
        return self.store.db.execute(sql, self.conditions.values | {"viewer": self.viewer})

    def oldest_first(self, limit: int = -1, offset: int = 0, *, by: Order = "id") -> Iterator[Event]:
        return self._sorted(", ".join(_SORTED_BY[by]), limit, offset)

    def newest_first(self, limit: int = -1, offset: int = 0, *, by: Order = "id") -> Iterator[Event]:
        return self._sorted(", ".join(f"{column} DESC" for column in _SORTED_BY[by]), limit, offset)

    def _sorted(self, order: str, limit: int, offset: int) -> Iterator[Event]:
        return self._read(f"ORDER BY {order} LIMIT {limit:d} OFFSET {offset:d}")

    def _read(self, tail: str = "") -> Iterator[Event]:
        events = map(from_row, self.rows(COLUMNS, tail))
        last_old = 0 if self.as_stored else self.store.last_old_event
        return (masked_if_old(event, last_old) for event in events) if last_old else events

    def __iter__(self) -> Iterator[Event]:
        return self.oldest_first()

    def first(self) -> Event | None:
        return next(self.oldest_first(1), None)

    def last(self) -> Event | None:
        return next(self.newest_first(1), None)

    def get(self, number: int) -> Event | None:
        return self.where(ids=[number]).first()

    def named(self, session: str, origin: str) -> Event | None:
        return next(self.where(session=session, origins=[origin])._read(), None)

    def count(self) -> int:
        total: int = next(self.rows("count(*)"))[0]
        return total

    def first_id(self) -> int:
        """0 if there is none."""
        return next((number for (number,) in self.rows("id", "ORDER BY id LIMIT 1")), 0)

    def last_id(self) -> int:
        """0 if there is none."""
        return next((number for (number,) in self.rows("id", "ORDER BY id DESC LIMIT 1")), 0)

    def outlines(self) -> list[Outline]:
        """Without their bodies, oldest first. Records that nothing interprets are left out."""
        rows = self.rows("id, session, agent, ts, kind", "AND kind != 'raw' ORDER BY id")
        return [Outline(*row) for row in rows]

    def tools(self) -> list[str]:
        return [tool for (tool,) in self.rows("DISTINCT tool") if tool]

    def touched_paths(self) -> list[str]:
        """The files that these calls name, relative to the project where they lie in it."""
        return [path for (path,) in self.rows("DISTINCT path", joined="JOIN touches ON event = id")]

    def call_of(self, result: Event) -> Event | None:
        if result.call is None:
            return None
        return self.beside(result).where(kinds=["tool_call"], call=result.call, before=result.id).last()
