"""Which part of a line an error names. It goes by the command's own words, so the error may be in any language."""

import re
from typing import NamedTuple

from core.shell.errors import error_line, is_finding, says_lacking
from core.shell.parts import Command, Part

_READ_CHARS = 3000
# A shell's own complaint starts with its name, or with "(eval)" where a harness runs lines through zsh's eval.
_FROM_THE_SHELL = (
    r"(?m)^(?:\S*/)?(\(eval\)|(?:z|ba|da|k|fi)?sh)(?::(?:\w+:)?\d+|: (?:eval: |-c: )?(?:line |行 ?)?\d+)?: (.*)$"
)
_PROGRAM = r"\S*/\S+|[a-z][\w+-]*(?:\.\d+)?"  # not prose that backticks ran by accident
_QUOTES = "'\"`‘’“”「」"


class Blame(NamedTuple):
    command: Command
    word: str
    parts: list[Part]
    error: str  # the line that names it
    shell: str = ""  # if the shell objected, and not the program


def blame(commands: list[Command], output: str) -> Blame | None:
    return by_the_shell(commands, output) or by_the_program(commands, error_line(output))


def by_the_shell(commands: list[Command], output: str) -> Blame | None:
    """It names a program that it cannot start, a glob that it cannot expand, or a variable that it will not set."""
    if "\\!=" in output[:_READ_CHARS]:  # a harness escapes a `!` that zsh then leaves escaped
        for command in commands:
            if Part("syntax", "!=") in command.parts and "\\!=" not in " ".join(command.tokens):
                return Blame(command, "!=", [Part("syntax", "!=")], "\\!=", "zsh")
    for said in re.finditer(_FROM_THE_SHELL, output[:_READ_CHARS]):
        named = {word.strip(_QUOTES + ":").replace("\\", "") for word in said[2].split()}
        halves = [half.strip() for half in re.split(": |：", said[2])]  # a builtin's own complaint has more, or one
        cannot_start = says_lacking(said[2]) or "denied" in said[2].lower() or "code 127" in output[:80]
        for command in commands:
            for part, word in command.parts.items():
                if part.kind == "syntax":
                    is_named = re.sub(r"""['"\\]""", "", word.removeprefix("=")) in named
                else:
                    is_program = part.kind == "program" and part.text == word and bool(re.fullmatch(_PROGRAM, word))
                    is_named = cannot_start and is_program and len(halves) == 2 and word in halves
                if is_named:
                    return Blame(command, word, [part], said[0], "zsh" if said[1] == "(eval)" else said[1])
    return None


def by_the_program(commands: list[Command], error: str) -> Blame | None:
    if not error or is_finding(error):
        return None
    words = re.findall(r"[\w@-][\w@/.:-]*(?<![.:])", error, re.ASCII)
    options = {word for word in words if word.startswith("-")}
    options |= {f"-{letter}" for letter in re.findall(rf" -- [{_QUOTES}]?(\w)\b", error)}  # as getopt words it
    # Any other word is blamed only if it is set apart, since it may also be a word of the sentence.
    apart = set(re.findall(rf"(?:[{_QUOTES}]|[:：] ?)([\w@][\w@/.:-]*)(?=[{_QUOTES}]|\s*$)", error, re.ASCII))
    for kinds, named in ((("option",), options), (("value", "import"), apart), (("program",), apart)):
        for command in commands:
            if len(command.words) > 2 and " ".join(command.words) in error:
                continue  # the error only repeats the command
            found = {part: word for part, word in command.parts.items() if part.kind in kinds and word in named}
            if found and _may_have_said(command, error) and _paths(command).isdisjoint(found.values()):
                word = [*found.values()][-1 if kinds == ("program",) else 0]
                return Blame(command, word, [part for part in found if found[part] == word], error)
    return None


def _may_have_said(command: Command, error: str) -> bool:
    """A filter such as `head -n 5` is blamed only for an error that bears its name."""
    return not command.is_aside or error.startswith(f"{command.program}: ")


def _paths(command: Command) -> set[str]:
    return {word for word in command.operands if "/" in word and not word.startswith("@")}
