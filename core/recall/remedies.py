"""The way out of a failure, among the calls that followed it. Only what bears on the error counts, and nothing
that gets round a refusal.
"""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from core.memory import calls
from core.memory.calls import is_failure, is_unfinished
from core.shell import refusals
from core.shell.blame import Blame, blame
from core.shell.errors import (
    error_line,
    error_signature,
    is_beside_the_point,
    is_finding,
    reports_findings,
    says_lacking,
)
from core.shell.lines import simple_commands
from core.shell.parts import Command, commands_in
from core.shell.programs import TAKE_TEXT, VERSION_CONTROL, WELL_KNOWN
from core.store.events import TOOL_CALL, TOOL_RESULT, Event
from core.store.queries import Events
from core.text.toolcalls import action_of, touched_paths

CALLS_AHEAD = 12
_QUOTING = r"""['"\\]"""
_VARIANT_WITHIN, _MOST_PREPARATIONS = 3, 2
_SUPPLYING = ("install", "add", "sync", "ci", "build", "generate", "migrate", "up", "start", "download", "fetch")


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
    change: tuple[Command, Command] | None = None  # the one command of the line that failed, and the one that worked
    is_sure: bool = True  # else it counts only once it has worked in two sessions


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


def steps_after(log: Events, call: Event) -> tuple[list[Step], bool]:
    """Those that may hold its way out, and whether the log has them all yet. A call beside it may have ended first."""
    later = list(
        log.beside(call).where(kinds=(TOOL_CALL, TOOL_RESULT), after=call.id).oldest_first(CALLS_AHEAD * 2 + 1)
    )
    return steps_in(later), len(later) > CALLS_AHEAD * 2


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
        word
        for words in simple_commands(command)
        for word in words[1:]
        if re.fullmatch(r"[\w./-]*[./][\w./-]+", word) and ("/" in word or words[0] not in TAKE_TEXT)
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
    found = next_success(failed, following)
    return found if found and is_fit_to_offer(found) else None


def is_fit_to_offer(remedy: Remedy) -> bool:
    output = remedy.failed.result.body
    if refusals.refuser(output) or not remedy.change:
        return False
    if remedy.retried and not remedy.is_sure and refusals.is_guarded(remedy.change[0]):
        return False
    if remedy.retried:
        return not any(refusals.is_unsafe_step(remedy.change[0], step, output) for step in remedy.right)
    return not refusals.gets_round(*remedy.change, output)


def next_success(failed: Step, following: list[Step]) -> Remedy | None:
    """What the agent did about a failure, whether or not others should do the same."""
    line, output = calls.command_of(failed.call) or "", failed.result.body
    written = commands_of(failed.call)
    blamed = blame(written, output)
    error = blamed.error if blamed else error_line(output)
    if not blamed and (not error or is_beside_the_point(output)):
        return None
    is_about_the_code = not blamed and is_finding(error)
    suspects = [blamed.command] if blamed else [one for one in written if one.does_work] or _acting(written)
    prepared: list[Command] = []
    instead, tries, is_work = None, 0, any(one.does_work for one in suspects)
    for step, later in _tries(following, blamed):
        repeated = [one for one in later if any(map(one.repeats, suspects))]
        changed = [one for one in suspects if not any(map(one.repeats, later))]
        if step.result.error or error_signature(error) == error_signature(error_line(step.result.body)):
            prepared = prepared if changed else []  # if it was the same call, they did not help
        elif repeated and not changed:
            before = later[: later.index(repeated[0])]
            prepared += [one for one in before if one.does_work and not any(map(one.repeats, written))]
            return None if is_about_the_code else _after_preparing(failed, step, repeated[-1], prepared)
        elif changed and tries < _VARIANT_WITHIN and not prepared and (pair := _variant(changed, later, blamed)):
            old, new = pair
            if is_about_the_code and new.words[-len(old.words) :] != old.words:
                return None  # only a wrapper or a variable shows that the tests were not at fault
            is_sure = bool(blamed) or new.operands == old.operands or set(old.words) < set(new.words)
            is_sure = is_sure and not _drops_unasked(old, new, blamed)
            return Remedy(failed, step, line, [new.shown(old)], change=pair, is_sure=is_sure and not is_about_the_code)
        else:
            prepared += [one for one in later if one.does_work]
            if not tries and len(suspects) == len(prepared) == 1 and _may_replace(suspects[0], prepared[0], output):
                pair = suspects[0], prepared[0]
                instead = Remedy(failed, step, line, [prepared[0].shown(suspects[0])], change=pair, is_sure=False)
        # A look at a manifest is no try, and a way out that took some looking is the one most worth keeping.
        tries += not is_work or any(one.does_work for one in later)
    return instead


def _tries(following: list[Step], blamed: Blame | None) -> Iterator[tuple[Step, list[Command]]]:
    """The shell calls, each with the commands of it that matter."""
    is_about_a_filter = blamed is not None and blamed.command.is_aside
    for step in following:
        if action_of(step.call.tool) == "write" and not blamed:
            return  # whatever works from here on may be the edit's doing
        if later := [
            one
            for one in commands_of(step.call)
            if not one.is_aside or (is_about_a_filter and one.is_piped and one.head)
        ]:
            yield step, later


def _may_replace(old: Command, new: Command, output: str) -> bool:
    """Another command on the same subject. Only several sessions can show that it does the same job."""
    if old.head == new.head or _supplies(new) or new.program in VERSION_CONTROL or reports_findings(output):
        return False
    return not set(old.words[1:]).isdisjoint(new.words[1:])


def commands_of(call: Event) -> list[Command]:
    return commands_in(calls.command_of(call) or "", is_unconfined=calls.is_unconfined(call))


def _acting(commands: list[Command]) -> list[Command]:
    return [one for one in commands if not one.is_aside]


def _after_preparing(failed: Step, worked: Step, again: Command, prepared: list[Command]) -> Remedy | None:
    prepared = [one for one in prepared if one.head != again.head]  # those were other tries
    steps = list(dict.fromkeys(one.shown() for one in prepared))
    if not 0 < len(steps) <= _MOST_PREPARATIONS:
        return None  # it went away by itself, or nothing shows which step helped
    output = failed.result.body
    is_lacking = says_lacking(error_line(output))
    is_sure = all(
        (is_lacking and _supplies(one)) or (one.program == again.program and one.head[1:2] in (["pull"], ["fetch"]))
        for one in prepared
    )
    line = calls.command_of(failed.call) or ""
    return Remedy(failed, worked, line, steps, retried=True, change=(again, again), is_sure=is_sure)


def _supplies(command: Command) -> bool:
    return command.words[:2] != ["git", "add"] and any(word in _SUPPLYING for word in command.words[1:5])


def _variant(changed: list[Command], later: list[Command], blamed: Blame | None) -> tuple[Command, Command] | None:
    """Every command that may have failed must have been run again, or the success says nothing about it."""
    pairs = [next(((old, new) for new in later if _has_same_intent(old, new, blamed)), None) for old in changed]
    return pairs[0] if all(pairs) else None


def _has_same_intent(old: Command, new: Command, blamed: Blame | None) -> bool:
    if not {"--help", "-h", "--version", "which"}.isdisjoint(set(new.words) - set(old.words)):
        return False
    if _supplies(new) and not _supplies(old):
        return False
    before, after = set(old.words), set(new.words)
    if blamed and blamed.parts[0].kind == "syntax":
        pattern = re.sub(_QUOTING, "", blamed.word)
        quoted = {re.sub(_QUOTING, "", token) for token in new.tokens if token not in old.tokens}
        return blamed.parts[0] not in new.parts and pattern in quoted
    if _drops_unasked(old, new, blamed):
        return True
    if blamed:
        if blamed.parts[-1] in new.parts:
            return False
        if before < after:
            return True
        kept = before - {blamed.word}
        is_alike = len(kept & after) * 2 >= len(kept) and (bool(kept) or blamed.word in " ".join(new.words))
        is_alike = is_alike or (old.is_piped and new.is_piped and new.program not in ("head", "tail", "grep"))
        if blamed.parts[0].kind == "import":
            return any(part.kind == "import" and blamed.word in word for part, word in new.parts.items())
        return (new.head == old.head and blamed.word not in new.words) or (
            is_alike and (new.head[:1] != old.head[:1] or blamed.word in old.head)
        )
    if old.words == new.words:
        return set(new.settings) > set(old.settings) or new.is_unconfined > old.is_unconfined or bool(new.folder)
    if before <= after or _is_unwrapped(old, new):
        return True  # something was added, or a wrapper was left out
    if old.head[:1] != new.head[:1]:
        return (
            1 < len(old.words) <= len(new.words) and old.words[1:] == new.words[1 - len(old.words) :]
        )  # another program
    gone, come = (" ".join(words) for words in (set(old.operands) - after, set(new.operands) - before))
    return old.head == new.head and old.options == new.options and _is_near(gone, come)


def _drops_unasked(old: Command, new: Command, blamed: Blame | None) -> bool:
    """It leaves out an option that the error does not name. Only several sessions can show that this is the cure."""
    return old.head == new.head and set(new.options) < set(old.options) and (not blamed or blamed.word in old.head)


def _is_unwrapped(old: Command, new: Command) -> bool:
    return (
        old.program not in WELL_KNOWN
        and 1 < len(new.words) < len(old.words)
        and old.words[-len(new.words) :] == new.words
    )


def _is_near(path: str, other: str) -> bool:
    """The same names with one step of the path added, dropped or changed."""
    steps, others = (set(re.sub(r"\d+", "N", one).split("/")) for one in (path, other))
    return " " not in path + other and len(steps & others) >= 2 and len(steps ^ others) <= 2


def words_of(line: str) -> set[str]:
    return {word for one in _acting(commands_in(line)) for word in (*one.words, *one.settings)}
