"""The slash line: a command, a few words, then text that arrives verbatim. Options go before or after the text."""

from typing import Any, NamedTuple

from core.commands.reply import Reply
from core.commands.table import COMMANDS, Command, find_command
from core.errors import UsageError
from core.memory.context import Context
from core.text.escaping import printable

_LINES_IN_A_HARNESS = 60


class Invocation(NamedTuple):
    command: Command
    arguments: list[str]
    options: dict[str, Any]


def run_line(ctx: Context, line: str) -> Reply:
    command, arguments, options = parse_line(line)
    return command.load()(ctx, *arguments, **options)


def answer_text(ctx: Context, line: str) -> str:
    return reply_text(run_line(ctx, line))


def reply_text(reply: Reply) -> str:
    """A reply as one text for a harness to show, cut to a screenful."""
    lines = printable(reply.text).splitlines()
    if len(lines) > _LINES_IN_A_HARNESS:
        lines[_LINES_IN_A_HARNESS:] = [
            f"{len(lines) - _LINES_IN_A_HARNESS} more lines; the same command in a terminal gives them all."
        ]
    return "\n".join([*lines, *map(printable, reply.notes)]) or "Done."


def parse_line(line: str) -> Invocation:
    name, rest = _first_word(line.strip()[1:])
    if (command := find_command(name)) is None:
        close = closest(name.lower().removeprefix("thread-"), [one.name.removeprefix("thread-") for one in COMMANDS])
        raise UsageError(
            f"There is no command /{name[:40]}; " + (f"did you mean /{close}?" if close else "/help lists them.")
        )
    if any(later.lstrip().startswith(("/thread-", "$thread-")) for later in rest.splitlines()[1:]):
        raise UsageError("This looks like several pasted commands, so none was run; send one to a message.")
    options: dict[str, Any] = {}
    arguments = []
    for _ in range(command.words):
        word, rest = _first_word(_take_leading(command, rest, options))
        arguments.append(word)
    rest = _take_trailing(command, _take_leading(command, rest, options), options)
    if command.takes_rest:
        return Invocation(command, [*arguments, rest], options)
    if rest:
        raise UsageError(f"/{command.name} takes no text, but {rest[:40]!r} follows it.")
    return Invocation(command, arguments, options)


def closest(word: str, known: list[str], cutoff: float = 0.6) -> str | None:
    from difflib import get_close_matches

    return next(iter(get_close_matches(word[:40], known, n=1, cutoff=cutoff)), None)


def _first_word(text: str) -> tuple[str, str]:
    word, rest = (*text.split(None, 1), "", "")[:2]
    return word, rest


def _as_option(word: str) -> tuple[str, str, str]:
    name, sign, value = word.partition("=")
    return name.lower(), sign, value


def _take_leading(command: Command, text: str, options: dict[str, Any]) -> str:
    while True:
        word, rest = _first_word(text)
        name, has_value, value = _as_option(word)
        if (option := command.options.get(name)) is None:
            _refuse_misspelt(command, name)
            if command.name == "thread-reg" and name.startswith("--"):
                raise UsageError(f"{name[:40]} is not an option, and the text may not start with --; reword it.")
            return text
        if option.kind is not bool and not has_value:
            value, rest = _first_word(rest)
        _set(command, name, value, options)
        text = rest


def _take_trailing(command: Command, text: str, options: dict[str, Any]) -> str:
    """An option's name in the middle of the text is part of the text."""
    while len(words := text.rsplit(None, 2)) > 1:
        name, has_value, value = _as_option(words[-1])
        if (option := command.options.get(name)) and (option.kind is bool or has_value or name == words[-1].lower()):
            taken = 1
        elif (option := command.options.get(words[-2].lower())) and option.kind is not bool and len(words) > 2:
            name, value, taken = words[-2].lower(), words[-1], 2
        else:
            for word in words[-2:]:
                _refuse_misspelt(command, word.lower())
            break
        _set(command, name, value, options)
        text = text.rsplit(None, taken)[0]
    return text


def _refuse_misspelt(command: Command, word: str) -> None:
    if word.startswith("--") and word not in command.options and (meant := closest(word, list(command.options), 0.85)):
        raise UsageError(f"{word[:40]} is not an option; did you mean {meant}?")


def _set(command: Command, name: str, value: str, options: dict[str, Any]) -> None:
    parameter, kind = command.options[name]
    if kind is not bool and not value:
        raise UsageError(f"{name} needs a value.")
    if kind is int and not (value.isdecimal() and len(value) < 16):
        raise UsageError(f"{name} takes a whole number, not {value[:40]!r}.")
    options[parameter] = True if kind is bool else kind(value)
