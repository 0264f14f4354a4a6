"""Finding, in a session's calls, what was done between a failure and its going away."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from core.learning import calls
from core.learning.failures import error_line, error_signature, is_failure, is_unfinished
from core.learning.relevance import overlap
from core.store.events import TOOL_CALL, TOOL_RESULT, Event
from core.text.toolcalls import WRITING_TOOLS, simple_commands, touched_paths

_CALLS_AHEAD, _VARIANT_WITHIN = 15, 3
_ALIKE = 0.5
_FILTERS = ("cd", "head", "tail", "echo", "grep", "cat", "true", "sort", "wc", "tee")


class Step(NamedTuple):
    call: Event
    result: Event


class Fix(NamedTuple):
    failed: Step
    error: str
    between: list[Step]  # what could have changed something
    worked: Step  # the same call, or a variant of it

    @property
    def is_variant(self) -> bool:
        return calls.identity(self.failed.call) != calls.identity(self.worked.call)

    @property
    def commands(self) -> list[str]:
        return [command for step in self.between if (command := calls.command_of(step.call))]

    @property
    def edited(self) -> list[str]:
        writes = (step.call for step in self.between if calls.tool_of(step.call) in WRITING_TOOLS)
        return list(
            dict.fromkeys(path for call in writes for path in touched_paths(call.tool or "", call.input) or ["a file"])
        )


def steps_in(events: Iterable[Event]) -> list[Step]:
    """Calls that ran to an end, with their results. Our own are left out."""
    asked: dict[str | None, Event] = {}
    steps = []
    for event in events:
        if event.kind == TOOL_CALL:
            asked[event.call] = event
        elif event.kind == TOOL_RESULT and (call := asked.get(event.call)):
            has_ended = is_failure(event) if event.error else not is_unfinished(event)
            if has_ended and call.searchable and event.searchable:
                steps.append(Step(call, event))
    return steps


def fixes_in(steps: list[Step]) -> Iterator[Fix]:
    for at, step in enumerate(steps):
        if step.result.error and (fix := fix_for(step, steps[at + 1 : at + 1 + _CALLS_AHEAD])):
            yield fix


def fix_for(failed: Step, following: list[Step]) -> Fix | None:
    if not (error := error_line(failed.result.body)):
        return None
    identity = calls.identity(failed.call)
    between: list[Step] = []
    for distance, step in enumerate(following):
        is_same = calls.identity(step.call) == identity
        if step.result.error:
            if is_same:  # what was done until now did not help, or helped with another error
                return None
        elif is_same:
            return Fix(failed, error, between, step) if between else None
        elif distance < _VARIANT_WITHIN and not between and _is_variant(failed.call, step, error):
            return Fix(failed, error, [], step)
        elif not calls.only_looks(step.call):
            between.append(step)
    return None


def programs(command: str) -> list[list[str]]:
    """What a line is run for, without the programs that only move or trim."""
    every = list(simple_commands(command))
    return [words for words in every if words[0] not in _FILTERS] or every


def _is_variant(failed: Event, step: Step, error: str) -> bool:
    """The same intent, put differently where the error objected."""
    before, after = calls.command_of(failed), calls.command_of(step.call)
    if before is None or after is None or error_signature(error) == error_signature(error_line(step.result.body)):
        return False
    if after.count("|") > before.count("|") and programs(before) == programs(after):
        return False  # a pipe only hides the exit code
    old, new = (
        {word for words in programs(line) for word in words} | set(re.findall(r"\b[A-Z_]{3,}=\S*", line))
        for line in (before, after)
    )
    if old == new or "--help" in new:
        return False
    said = set(re.findall(r"[\w./=@-]*\w", error))
    is_answer = any(word in said or word.lstrip("-").partition("=")[0] in said for word in old - new)
    return (
        old < new
        or (is_answer and overlap(old, new) >= _ALIKE / 2)
        or (overlap(old, new) >= _ALIKE and len(old - new) <= 1)
    )
