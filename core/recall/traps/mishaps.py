"""One failed call, read for what it may teach: which parts to suspect, who refused it, and what worked next."""

import re
from typing import Any, NamedTuple

from core.hashing import hash_of
from core.memory import calls
from core.recall import remedies
from core.recall.remedies import Remedy, Step
from core.recall.traps.trap import WayOut
from core.shell import refusals
from core.shell.blame import Blame, blame, by_the_program, by_the_shell
from core.shell.errors import (
    error_key,
    error_line,
    is_beside_the_point,
    is_finding,
    is_only_an_error,
    paths_in,
    reports_a_lack,
    says_lacking,
    says_unknown,
)
from core.shell.parts import Command, Part, PartKind, commands_in
from core.shell.refusals import Refuser

_SHAPE_WORDS = 8
_PROBING = frozenset({"--version", "--help"})
_OPENING_CHARS, _COMPLAINT_CHARS = 600, 100


class Suspect(NamedTuple):
    part: Part
    command: str  # that holds it, abridged
    program: str
    is_clear: bool  # one failure is enough to blame it


class Mishap(NamedTuple):
    event: int  # the result
    session: str
    ts: str
    error: str  # a hash, equal for the same error
    way: str  # a hash, equal for errors that differ only in the names that they give
    parts: list[int]  # all that the line holds, as `key_of` gives them
    suspects: list[Suspect]
    failed: str  # the command, abridged
    outline: str  # the same without its operands
    word: str  # of the command, if the error names one
    shell: str  # if the shell itself objected
    is_unknown: bool  # the error says that there is no such word
    is_hidden: bool  # the call ended well, since a pipe or a later command hid the exit code
    refuser: Refuser | None
    way_out: WayOut | None


def mishap_from(row: list[Any]) -> Mishap:
    mishap = Mishap(*row)
    suspects = [Suspect(Part(*part), *rest) for part, *rest in row[Mishap._fields.index("suspects")]]
    return mishap._replace(suspects=suspects, way_out=mishap.way_out and WayOut(*mishap.way_out))


def key_of(part: Part) -> int:
    return int(hash_of("\n".join(part))[:15], 16)


def hidden_error(commands: list[Command], output: str) -> str:
    """A pipe or a later command hides an exit code, but not the complaint. Empty if there is none."""
    if len(commands) < 2:
        return ""
    if blamed := _hidden_blame(commands, output):
        return blamed.error
    acting = [one for one in commands if not one.is_aside]  # of several, any may have printed it
    is_stated = len(acting) == 1 and (is_only_an_error(output) or reports_a_lack(output[:_OPENING_CHARS]))
    return error_line(output[:_OPENING_CHARS]) if is_stated and acting[0].does_work else ""


def _hidden_blame(commands: list[Command], output: str) -> Blame | None:
    opening = output[:_OPENING_CHARS]
    lines = opening.split("\n") if says_unknown(opening) else []
    complaints = (line for line in lines if len(line) < _COMPLAINT_CHARS and says_unknown(line))
    return by_the_shell(commands, output) or by_the_program(commands, next(complaints, ""))


def mishap_of(failed: Step, following: list[Step]) -> Mishap | None:
    """None for a failing test, and for a call that the user or a sibling's failure cut short."""
    call, result = failed
    commands, output = remedies.commands_of(call), result.body
    refuser = refusals.refuser(output) if result.error else None
    if not commands or not (refuser or calls.is_failure(result) if result.error else hidden_error(commands, output)):
        return None
    blamed = blame(commands, output) if result.error else _hidden_blame(commands, output)
    error = blamed.error if blamed else error_line(output)
    if not blamed and (not error or is_beside_the_point(output)):
        return None
    remedy = remedies.next_success(failed, [step for step in following if not _hides_a_failure(step)])
    if not blamed and is_finding(error) and not (remedy and remedies.is_fit_to_offer(remedy)):
        return None
    if refuser := _overridden(remedy, refuser):
        # A hook may have objected to a word in a message or a script.
        holds_text = "\n" in (calls.command_of(call) or "").replace("\\\n", "")
        is_clear = refuser != "other" and not (refuser == "hook" and holds_text)
        suspects = _refused(commands, output, remedy, is_clear=is_clear)
        if refuser == "sandbox":  # one path that it kept out is seldom wanted again
            suspects = [one._replace(is_clear=one.is_clear and one.part.kind != "operand") for one in suspects]
    else:
        remedy = remedy if remedy and remedies.is_fit_to_offer(remedy) else None
        suspects = _suspects(blamed, remedy)
    culprit = blamed.command if blamed else remedy.change[0] if remedy and remedy.change else commands[0]
    return Mishap(
        event=result.id,
        session=result.session,
        ts=result.ts,
        error=error_key(error),
        way="refused" if refuser else _way_of(error, blamed),
        parts=sorted({key_of(part) for command in commands for part in command.parts}),
        suspects=suspects,
        failed=culprit.shown(),
        outline=" ".join([*culprit.head[:3], *(one for one in culprit.options if len(one) == 2), "…"]),
        word=blamed.word if blamed and not refuser else "",
        shell=blamed.shell if blamed else "",
        is_unknown=bool(blamed) and says_unknown(error),
        is_hidden=not result.error,
        refuser=refuser,
        way_out=_way_out(remedy, blamed) if remedy and not refuser else None,
    )


def _hides_a_failure(step: Step) -> bool:
    if step.result.error or len(commands := remedies.commands_of(step.call)) < 2:
        return False
    return bool(hidden_error(commands, step.result.body)) or reports_a_lack(step.result.body[:_OPENING_CHARS])


def _overridden(remedy: Remedy | None, refuser: Refuser | None) -> Refuser | None:
    """What the agent did next can show a refusal that the error's words do not."""
    if not remedy or not remedy.change or remedy.retried:
        return refuser
    old, new = remedy.change
    if new.is_unconfined and not old.is_unconfined:
        return "sandbox"
    if refusals.is_overridden(old, new, remedy.failed.result.body):
        return "policy" if refuser == "other" else refuser or "other"
    return refuser


def _way_of(error: str, blamed: Blame | None) -> str:
    if blamed:
        return "shell" if blamed.shell else hash_of(blamed.word)[:12]
    return hash_of(" ".join(re.sub(r"\S*[/\\\d]\S*", "", error.lower()).split()[:_SHAPE_WORDS]))[:12]


def _way_out(remedy: Remedy, blamed: Blame | None) -> WayOut:
    assert remedy.change
    old, new = remedy.change
    step = commands_in(remedy.right[-1])[-1]
    installs_one = step.head[1:2] in (["install"], ["add"], ["i"]) and len(step.head) + len(step.operands) > 2
    loaded = [piece for part, name in new.parts.items() if part.kind == "import" for piece in name.split("/")]
    is_replaced = blamed is not None and blamed.word not in loaded
    return WayOut(
        commands=remedy.right,
        brief=remedy.right[-1] if remedy.retried else new.shown(beside=old, is_brief=True),
        event=remedy.worked.call.id,
        retried=remedy.retried,
        is_sure=remedy.is_sure,
        is_routine=not installs_one and " ".join(step.head[:2]) not in remedy.failed.result.body,
        only_drops=_only_drops(old, new),
        unwraps=new.head[0] in old.words[1:] and old.head[0] not in new.words,
        module=next((name for name in loaded if blamed and is_replaced and blamed.word in name), ""),
    )


def _only_drops(old: Command, new: Command) -> bool:
    # If it was given paths as well, a new option is likely to serve another purpose.
    has_new_purpose = len(new.operands) > len(old.operands) + 1 or "--" in set(new.words) - set(old.words)
    swaps_options = not set(new.options) <= set(old.options) and not has_new_purpose
    return (old.head, old.settings) == (new.head, new.settings) and old.words != new.words and not swaps_options


def _of_kinds(command: Command, *kinds: PartKind, is_clear: bool) -> list[Suspect]:
    shown = command.shown()
    return [Suspect(part, shown, command.program, is_clear) for part in command.parts if part.kind in kinds]


def _suspects(blamed: Blame | None, remedy: Remedy | None) -> list[Suspect]:
    """What the error names. Else what the command that failed has, and the one that worked has not."""
    if blamed:
        kind, is_replaced = blamed.parts[0].kind, remedy is not None and not remedy.retried
        if blamed.shell:
            is_probe = not _PROBING.isdisjoint(blamed.command.words)  # it only asked whether the program is there
            is_clear = kind == "syntax" or not ("/" in blamed.word or is_probe)
        else:
            is_clear = says_unknown(blamed.error) or (kind == "import" and says_lacking(blamed.error))
            is_clear = (is_clear or (is_replaced and kind != "program")) and "/tmp/" not in blamed.command.head[0]
        return [Suspect(part, blamed.command.shown(), blamed.command.program, is_clear) for part in blamed.parts]
    if not remedy or not remedy.change or remedy.retried:
        return []
    old, new = remedy.change
    named = paths_in(error_line(remedy.failed.result.body))
    is_program_sound = (old.head, old.settings) == (new.head, new.settings) or not old.does_work
    if is_program_sound and any(one.rstrip("/") in named for one in old.operands):
        return _of_kinds(old, "operand", is_clear=False)  # a wrong path is a slip, unless it keeps coming back
    is_clear = remedy.is_sure and len(new.operands) <= len(old.operands) + len(set(new.options) - set(old.options))
    differing: tuple[PartKind, ...] = ("program", "place", "exact", "operand")
    for kind in differing:
        if found := [
            one for one in _of_kinds(old, kind, is_clear=is_clear and kind != "operand") if one.part not in new.parts
        ]:
            # If the program works at other times, it may be one option or path that it cannot take.
            return found + (_of_kinds(old, "option", "operand", is_clear=False) if kind == "program" else [])
    return []


def _refused(commands: list[Command], output: str, remedy: Remedy | None, *, is_clear: bool) -> list[Suspect]:
    """The path, value or option that it names. A refusal seldom names any, so then all is suspected."""
    error = error_line(output)
    if remedy and remedy.change and not remedy.retried:
        commands = [remedy.change[0]]
    acting = [one for one in commands if one.does_work] or [one for one in commands if not one.is_aside]
    for command in commands:
        is_quoted = len(command.words) == 2 and re.search(rf": (?:\w+ )?{re.escape(command.shown())}\b", error)
        if is_quoted and (values := _of_kinds(command, "operand", is_clear=True)):
            return values
    said = {*paths_in(output[:1000]), *output[:1000].split("\n")}
    operands = [one for command in acting for one in _of_kinds(command, "operand", is_clear=is_clear)]
    if paths := [one for one in operands if one.part.text.rpartition(" ")[2] in said]:
        return paths
    if re.match(r"\w+: \S*/", error):
        return []  # it is about a path, so nothing is wrong with the program
    words = set(re.findall(r"[a-z]{4,}", error.lower())) - {word for command in acting for word in command.head}
    options = [one for command in acting for one in _of_kinds(command, "option", is_clear=True)]
    named = [one for one in options if one.part.text.rpartition(" --")[2] in words]
    if named and not any(" ".join(command.words) in error for command in acting):
        return named
    is_clear = is_clear and any(one.does_work for one in acting)  # else the words may be of a file that it printed
    return [one for command in acting for one in _of_kinds(command, "program", "option", "exact", is_clear=is_clear)]
