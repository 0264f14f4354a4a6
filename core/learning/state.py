"""state.json: the guard's counts and rules, and what distillation has used."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal, Required, TypedDict, cast

from core.config import Home
from core.files import locked, names_in, write_atomically
from core.learning import layout
from core.memory.context import Context
from core.text.masking import mask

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


class State(TypedDict, total=False):
    version: Required[int]
    errors: Required[dict[str, Streak]]
    promotions: Required[list[Streak]]  # the rules
    seen: Required[dict[str, list[int]]]  # the failures that were counted, with their events
    distill: Required[dict[str, int]]
    stops: int
    unheeded: dict[str, int]  # by an entry's key, the turns in a row that it was sent for and did not bear on
    migrated: dict[str, list[str]]  # what `improve import` has taken already


SET_ASIDE = "state.json.damaged-"
_PARTS = {"errors": dict, "promotions": list, "distill": dict, "seen": dict}
_STREAK = {"signature": str, "tool": str, "project": str, "call": str, "count": int, "lastAt": int}


def path_of(home: Home) -> str:
    return layout.folder(home, "state.json")


def empty() -> State:
    return {"version": 2, "errors": {}, "promotions": [], "distill": {}, "seen": {}}


def parse(content: str | bytes) -> State | None:
    """None if it is damaged. Counts and rules in another shape, such as the original's, are left out."""
    try:
        found = json.loads(content)
    except (ValueError, RecursionError):
        return None
    if not isinstance(found, dict):
        return None
    if not all(isinstance(found[name], kind) for name, kind in _PARTS.items() if name in found):
        return None
    state = cast(State, {**empty(), **found})
    state["errors"] = {key: streak for key, streak in state["errors"].items() if _is_ours(streak)}
    state["promotions"] = [rule for rule in state["promotions"] if _is_ours(rule) and "id" in rule and "mode" in rule]
    return state


def masked(streak: Streak) -> Streak:
    """For one that was stored under earlier masking rules."""
    copy = streak.copy()
    for name in ("argsHint", "sample"):
        if name in copy:
            copy[name] = mask(copy[name])
    return copy


def _is_ours(streak: Any) -> bool:
    return isinstance(streak, dict) and all(type(streak.get(name)) is kind for name, kind in _STREAK.items())


def _read(home: Home) -> State | None:
    try:
        with open(path_of(home), "rb") as file:
            return parse(file.read())
    except FileNotFoundError:
        return empty()


def load(home: Home) -> State:
    return _read(home) or empty()


@contextmanager
def changing(ctx: Context) -> Iterator[State]:
    """Lock, read again, and write only what changed. A damaged file is set aside, not overwritten."""
    with locked(layout.folder(ctx.home, "state.lock"), ctx.patience.total):
        if (state := _read(ctx.home)) is None:
            os.replace(path_of(ctx.home), layout.folder(ctx.home, SET_ASIDE + os.urandom(4).hex()))
            state = empty()
        before = json.dumps(state)
        yield state
        if json.dumps(state) != before:
            write_atomically(path_of(ctx.home), _text(state), durable=ctx.patience.durable)


def _text(state: State) -> str:
    """A line for each count and rule. Asking `json` to indent would switch off its C encoder."""

    def part(value: Any) -> str:
        if value and isinstance(value, dict):
            return "{\n" + ",\n".join(f"    {line(key)}: {line(item)}" for key, item in value.items()) + "\n  }"
        if value and isinstance(value, list):
            return "[\n" + ",\n".join(f"    {line(item)}" for item in value) + "\n  ]"
        return line(value)

    line = json.JSONEncoder(ensure_ascii=False).encode
    return "{\n" + ",\n".join(f"  {line(name)}: {part(value)}" for name, value in state.items()) + "\n}\n"


def problems(home: Home) -> list[str]:
    aside = [layout.folder(home, name) for name in names_in(layout.folder(home)) if name.startswith(SET_ASIDE)]
    found = [f"{path} was damaged and set aside; delete it once you have looked at it." for path in aside]
    try:
        if _read(home) is None:
            found.append(f"{path_of(home)} is damaged; mend or delete it, or the next change sets it aside.")
    except OSError as error:
        found.append(f"Cannot read {path_of(home)}: {error.strerror}.")
    return found
