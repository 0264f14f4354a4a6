"""A project's streaks and rules, as the guard holds them and as its store does."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal, Required, TypedDict

from core.memory.context import Context
from core.store.learned import RULE, Learned, Row

RuleMode = Literal["warn", "deny"]


class Streak(TypedDict, total=False):
    """One call failing with one error. The keys are spelt as in the original plugin's file."""

    signature: Required[str]
    tool: Required[str]
    project: Required[str]
    call: Required[str]  # the call's identity
    count: Required[int]
    lastAt: Required[int]
    firstAt: int
    ts: str  # of the last failure, on its transcript's clock
    run: int  # failures with nothing between them
    armed: bool
    arrival: str
    timedOut: bool
    wantsRead: bool
    options: list[str]
    sources: list[list[Any]]
    argsHint: str
    sample: str
    # Once it is a rule:
    id: str
    mode: RuleMode
    pinned: bool
    promotedAt: int
    lessonId: str
    warnedAt: int
    warnedAtCount: int
    stops: int


class State(TypedDict):
    errors: dict[str, Streak]  # by signature
    promotions: list[Streak]  # the rules
    seen: dict[str, list[int]]  # the failures that were counted, with their events


_REQUIRED = {"signature": str, "tool": str, "project": str, "call": str, "count": int, "lastAt": int}


def empty() -> State:
    return {"errors": {}, "promotions": [], "seen": {}}


def is_streak(found: Any) -> bool:
    return isinstance(found, dict) and all(type(found.get(name)) is kind for name, kind in _REQUIRED.items())


def stored(streak: Streak) -> tuple[str, Row]:
    """Its key, which is the hash that ends its signature, and its row. The store says whose project it is."""
    return streak["signature"][-12:], {**streak, "project": ""}


def load(ctx: Context) -> State:
    """Without `seen`, which only counting a failure needs."""
    streaks, rules = (
        [row | {"project": ctx.project.label} for row in Learned(ctx.store, kind).load().values() if is_streak(row)]
        for kind in ("streak", RULE)
    )
    return {"errors": {streak["signature"]: streak for streak in streaks}, "promotions": rules, "seen": {}}


@contextmanager
def changing(ctx: Context) -> Iterator[State]:
    with ctx.store.transaction():
        state, seen = load(ctx), Learned(ctx.store, "counted failure")
        state["seen"] = {arrival: row["events"] for arrival, row in seen.load().items()}
        yield state
        Learned(ctx.store, "streak").replace_all(dict(map(stored, state["errors"].values())))
        Learned(ctx.store, RULE).replace_all(dict(map(stored, state["promotions"])))
        seen.replace_all({arrival: {"events": events} for arrival, events in state["seen"].items()})
