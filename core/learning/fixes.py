"""Finding, in a session's calls, what was done between a failure and its going away."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from core.learning.entries.relevance import overlap
from core.memory import calls
from core.memory.failures import error_line, error_signature, is_failure, is_unfinished
from core.store.events import TOOL_CALL, TOOL_RESULT, Event
from core.text.escaping import shorten
from core.text.toolcalls import action_of, simple_commands, touched_paths

_CALLS_AHEAD, _VARIANT_WITHIN = 15, 3
_ALIKE, _SOMEWHAT_ALIKE = 0.6, 0.2
_COMMAND_CHARS, _EDIT_CHARS = 300, 160
_SILENCING = r"continue-on-error|allow_failure|\|\| true|mark\.(?:skip|xfail)|\b(?:it|test|describe)\.skip|t\.Skip\("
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
        return list(dict.fromkeys(path for step in self.between for path in _written(step.call)))

    @property
    def remedy(self) -> str:
        if self.is_variant:
            return f"Run `{calls.hint(self.worked.call, _COMMAND_CHARS)}` instead."
        if not self.between:
            return f"Run it with {', '.join(_new_options(self.failed.call, self.worked.call))}."
        text = ", then ".join(dict.fromkeys(_told(step.call, len(self.between) <= 3) for step in self.between))
        return f"{text[0].upper()}{text[1:]}, then try again."


def _written(call: Event) -> list[str]:
    paths = touched_paths(call.tool or "", call.input) or ["a file"]
    return [re.split(r"[/\\]", path)[-1] for path in paths] if action_of(call.tool) == "write" else []


def _told(call: Event, in_detail: bool) -> str:
    if command := calls.command_of(call):
        return f"run `{shorten(command, _COMMAND_CHARS)}`"
    if not (files := ", ".join(_written(call))):
        return f"use {call.tool}"
    edit = call.input if in_detail and isinstance(call.input, dict) else {}
    old, new = (str(edit.get(name, "")).splitlines() for name in ("old_string", "new_string"))
    if added := " ".join(line for line in new if line not in old).strip():
        return f"edit {files} to have `{shorten(added, _EDIT_CHARS)}`"
    removed = " ".join(line for line in old if line not in new).strip()
    return f"remove `{shorten(removed, _EDIT_CHARS)}` from {files}" if removed else f"edit {files}"


def _new_options(failed: Event, worked: Event) -> list[str]:
    before = calls.stated_options(failed, timed_out=True)
    return [option for option in calls.stated_options(worked, timed_out=True) if option not in before]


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


def failures_in(steps: list[Step]) -> Iterator[tuple[Step, list[Step]]]:
    """Each failure, with the calls that follow it."""
    return ((step, steps[at + 1 : at + 1 + _CALLS_AHEAD]) for at, step in enumerate(steps) if step.result.error)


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
            is_mended = (between or _new_options(failed.call, step.call)) and not any(map(_silences, between))
            return Fix(failed, error, between, step) if is_mended else None
        elif distance < _VARIANT_WITHIN and not between and _is_variant(failed.call, step, error):
            return Fix(failed, error, [], step)
        elif not calls.only_looks(step.call):
            between.append(step)
    return None


def _silences(step: Step) -> bool:
    """Switching the check off ends its error, and is no fix to teach."""
    edit = step.call.input if isinstance(step.call.input, dict) else {}
    old, new = (len(re.findall(_SILENCING, str(edit.get(name, "")))) for name in ("old_string", "new_string"))
    return new > old


def words_of(command: str) -> set[str]:
    """What a line runs and sets, without the programs that only move or trim."""
    every = list(simple_commands(command))
    chosen = [words for words in every if words[0] not in _FILTERS] or every
    return {word for words in chosen for word in words} | set(re.findall(r"\b[A-Z_]{3,}=\S*", command))


def _is_variant(failed: Event, step: Step, error: str) -> bool:
    """The same intent: the command with something added, or put differently where the error objected."""
    before, after = calls.command_of(failed), calls.command_of(step.call)
    if before is None or after is None or error_signature(error) == error_signature(error_line(step.result.body)):
        return False
    old, new = words_of(before), words_of(after)
    if not new.isdisjoint(("--help", "--version", "which", "install", "add")) and old.isdisjoint(("install", "add")):
        return False  # looking into the failure, or preparing another try
    if old == new:  # a pipe at the end only hides the exit code
        return calls.plain_command(after).endswith(calls.plain_command(before))
    said = set(re.findall(r"[\w./=@-]*\w", error))
    answers_it = any(word in said or word.lstrip("-").partition("=")[0] in said for word in old - new)
    if calls.only_looks(step.call) and not calls.only_looks(failed):
        return False
    if answers_it:
        return overlap(old, new) >= _SOMEWHAT_ALIKE or len(old) == 1 == len(new)
    swaps_the_program = before.split()[1:] == after.split()[1:] != []
    return (
        old < new or swaps_the_program or (overlap(old, new) >= _ALIKE and all(word[:1] == "-" for word in old ^ new))
    )
