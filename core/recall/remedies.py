"""The way out of a failure, among the calls that followed it. Only what bears on the error counts."""

import posixpath
import re
from collections.abc import Callable, Iterable
from itertools import takewhile
from typing import NamedTuple

from core.memory import calls
from core.memory.calls import is_failure, is_unfinished
from core.shell.errors import error_line, error_signature
from core.shell.lines import simple_commands
from core.store.events import TOOL_CALL, TOOL_RESULT, Event
from core.text.toolcalls import action_of, touched_paths

CALLS_AHEAD = 12
_VARIANT_WITHIN, _MOST_PREPARATIONS = 3, 2
_LONGEST_COMMAND = 300
_FILTERS = ("cd", "head", "tail", "echo", "grep", "cat", "true", "sort", "wc", "tee")
# A failing test or lint run is mended by an edit that fits that one failure.
_FINDING = (
    r"(?i)\S\.\w+[:(]\d+|^(?:--- )?fail|\bassert|\bexpect|\btests? failed|\d+ (?:failed|errors?|problems?|issues?)\b"
    r"|\b(?:script|task|command|recipe|process)\b.* (?:exited|failed)\b"  # a runner only names what failed
)
# These end an error by losing work or by switching a check off.
_HARMFUL = (
    r"--force|--no-verify|--hard|--insecure|--skip|--ignore|--no-check|\bSKIP\w*=|=0 |\|\| *true"
    r"|\bsudo\b|\bchmod\b|\b(?:p?kill|rm)\b"
    r"|\bgit\b.* (?:stash|checkout|restore|reset|clean)\b|\bpush\b.* -f\b|\bcommit\b.* -n\b|\bcurl\b.* -k\b|grep -v"
)
_SUPPLYING = ("install", "add", "sync", "ci", "build", "generate", "migrate", "up", "start", "download", "fetch")
_LACKING = (
    r"(?i)not found|no such|no module|missing|not installed|refused|does not exist"
    r"|(?:cannot|can't|could not|unable to) (?:find|locate|resolve)"
)


class Step(NamedTuple):
    call: Event
    result: Event


class Remedy(NamedTuple):
    failed: Step
    worked: Step
    wrong: str  # the path or the command that failed
    right: list[str]  # the path that was there, or the commands that were run
    is_path: bool = False
    retried: bool = False  # the commands prepared for the same call, and did not replace it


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


def for_path(failed: Step, wrong: str, following: list[Step], named: Callable[[str], str]) -> Remedy | None:
    """The path that was used in place of a missing one. `named` gives a path as the project names it."""
    used = [(step, named(path)) for step in following if not step.result.error for path in _paths_used(step.call)]
    if any(path == wrong or path.startswith(f"{wrong}/") for _, path in used):
        return None  # it was made afterwards
    for is_the_one in (_is_same_file, _is_parent):
        for step, path in used:
            if is_the_one(wrong, path):
                return Remedy(failed, step, wrong, [path], is_path=True)
    return None


def _paths_used(call: Event) -> list[str]:
    if (command := calls.command_of(call)) is None:
        return touched_paths(call.tool or "", call.input)
    if "||" in command or "|" in command or ";" in command:  # its success says nothing of one part
        return []
    return [
        word for words in simple_commands(command) for word in words[1:] if re.fullmatch(r"[\w./-]*[./][\w./-]+", word)
    ]


def _is_same_file(wrong: str, path: str) -> bool:
    """In another folder, or in the same one with another extension or spelling."""
    (folder, name), (other_folder, other_name) = posixpath.split(wrong), posixpath.split(path)
    if name == other_name:
        parts, other_parts = set(folder.split("/")) - {""}, set(other_folder.split("/")) - {""}
        return parts < other_parts or parts > other_parts or len(parts ^ other_parts) == 2
    stem, other_stem = (re.sub(r"[-_]", "", posixpath.splitext(one)[0].lower()) for one in (name, other_name))
    return folder == other_folder and stem == other_stem


def _is_parent(wrong: str, path: str) -> bool:
    return (
        not posixpath.splitext(wrong)[1]
        and not posixpath.basename(wrong).startswith(".")
        and path == posixpath.dirname(wrong)
    )


def for_command(failed: Step, following: list[Step]) -> Remedy | None:
    """The command put differently, or what was run before the same command worked."""
    command, error = calls.command_of(failed.call), error_line(failed.result.body)
    if not command or not error or re.search(_FINDING, error):
        return None
    prepared: list[str] = []
    for distance, step in enumerate(following):
        if action_of(step.call.tool) == "write":
            return None  # whatever works from here on may be the edit's doing
        if (later := calls.command_of(step.call)) is None:
            continue
        is_repeat = _repeats(later, command)
        if step.result.error or error_signature(error) == error_signature(error_line(step.result.body)):
            if is_repeat:
                prepared = []  # that did not help
        elif is_repeat and prepared:
            bearing = [one for one in prepared if _prepares(one, command, failed.result.body)]
            is_clear = 0 < len(bearing) == len(prepared) <= _MOST_PREPARATIONS
            return _harmless(Remedy(failed, step, command, bearing, retried=True)) if is_clear else None
        elif distance < _VARIANT_WITHIN and not prepared and _is_variant(command, later, failed.result.body):
            return _harmless(Remedy(failed, step, command, [later]))
        elif is_repeat:
            return None  # it went away by itself
        elif not calls.only_looks(step.call):
            prepared.append(later)
    return None


def _harmless(remedy: Remedy) -> Remedy | None:
    is_plain = all(len(command) <= _LONGEST_COMMAND and "\n" not in command.strip() for command in remedy.right)
    brings_harm = {found for command in remedy.right for found in re.findall(_HARMFUL, command)}
    return remedy if is_plain and not brings_harm - set(re.findall(_HARMFUL, remedy.wrong)) else None


def programs_of(command: str) -> list[list[str]]:
    """What a line runs, without the programs that only move or trim."""
    every = list(simple_commands(command))
    return [words for words in every if words[0] not in _FILTERS] or every or [[""]]


def _repeats(later: str, command: str) -> bool:
    """Whether a command runs the last program of another just as that did."""
    old, new = programs_of(command), programs_of(later)
    return new[-1] == old[-1] and words_of(later) <= words_of(command) and _folders(later) == _folders(command)


def _folders(command: str) -> list[str]:
    return re.findall(r"\bcd (\S+)", command)


def words_of(command: str) -> set[str]:
    settings = re.findall(r"\b[A-Z_]{3,}=\S*", command)
    return {word for words in programs_of(command) for word in words} | set(settings)


def _is_variant(before: str, after: str, output: str) -> bool:
    """The same intent: without what the error objects to, or with something added."""
    old, new = words_of(before), words_of(after)
    if not new.isdisjoint(("--help", "-h", "--version", "which")) or len(old & new) * 2 < len(old) - 1:
        return False
    if _installs(after) and not _installs(before) and not old < new:
        return False
    objected_to = set(re.findall(r"[\w./=@-]*\w", error_line(output)))
    if any(word.partition("=")[0] in objected_to for word in old - new):
        changes_verb = _verbs(before) != _verbs(after) and not _is_unknown(output)
        return not changes_verb and (bool(old & new) or len(new) == 1)
    hides_exit_code = "|" in after and "|" not in before
    return old < new and not hides_exit_code


def _verbs(command: str) -> list[str]:
    """What the last program is told to do, as in `npm run lint`."""
    return list(takewhile(lambda word: not word.startswith("-"), programs_of(command)[-1][1:3]))


def _is_unknown(output: str) -> bool:
    return (
        re.search(r"(?i)unknown|unrecognized|invalid|not found|no such|not a |missing script", error_line(output))
        is not None
    )


def _installs(command: str) -> bool:
    return any(word in _SUPPLYING for words in programs_of(command) for word in words[1:4])


def _prepares(command: str, failed: str, output: str) -> bool:
    """The error asks for it, or it supplies what the error finds lacking."""
    is_asked_for = any(
        " ".join(words[:2]) in output[:4000] and words != programs_of(failed)[-1] for words in programs_of(command)
    )
    return is_asked_for or (_installs(command) and re.search(_LACKING, error_line(output)) is not None)
