"""The slash line: a command, a few words, then text that arrives verbatim. Options go before or after the text."""

from typing import Any, NamedTuple

from core.commands.declaration import Command, Option
from core.commands.reply import Reply
from core.commands.table import SLASH_TABLE, find_command
from core.errors import UsageError
from core.memory.context import Context
from core.spelling import closest
from core.text.escaping import printable
from core.text.phrases import asks_for_isolation

_LINES_IN_A_HARNESS = 60


class Invocation(NamedTuple):
    command: Command
    arguments: list[str]
    options: dict[str, Any]


def run_line(ctx: Context, line: str) -> Reply:
    if asks_for_isolation(line) and len(line.split()) > 1:  # refusing it would leave those words, and the next, shared
        reply = run_line(ctx, "/thread-iso")
        return reply._replace(notes=(*reply.notes, "The words after /thread-iso were not sent. Send them again."))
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
        close = closest(name.lower().removeprefix("thread-"), [one.short_name for one in SLASH_TABLE])
        raise UsageError(
            f"There is no command /{name[:40]}; " + (f"did you mean /{close}?" if close else "/help lists them.")
        )
    if any(later.lstrip().startswith(("/thread-", "$thread-")) for later in rest.splitlines()[1:]):
        raise UsageError("This looks like several pasted commands, so none was run; send one to a message.")
    options: dict[str, Any] = {}
    arguments = []
    for _ in command.arguments[:-1]:
        word, rest = _first_word(_take_leading(command, rest, options))
        arguments.append(word)
    rest = _take_trailing(command, _take_leading(command, rest, options), options)
    if command.arguments:
        return Invocation(command, [*arguments, rest], options)
    if rest:
        raise UsageError(f"/{command.name} takes no text, but {rest[:40]!r} follows it.")
    return Invocation(command, arguments, options)


def _first_word(text: str) -> tuple[str, str]:
    word, *rest = text.split(None, 1) or [""]
    return word, "".join(rest)


def _as_option(word: str) -> tuple[str, str, str]:
    flag, sign, value = word.partition("=")
    return flag.lower(), sign, value


def _take_leading(command: Command, text: str, options: dict[str, Any]) -> str:
    while True:
        word, rest = _first_word(text)
        flag, sign, value = _as_option(word)
        if (option := command.option(flag)) is None:
            _refuse_misspelt(command, flag)
            if command.name in ("thread-reg", "config") and flag.startswith("--"):
                raise UsageError(f"{flag[:40]} is not an option, and the text may not start with --; reword it.")
            return text
        if option.value and not sign:
            value, rest = _first_word(rest)
        options[option.parameter] = _value_of(option, value)
        text = rest


def _take_trailing(command: Command, text: str, options: dict[str, Any]) -> str:
    """An option's name in the middle of the text is part of the text."""
    while len(words := text.rsplit(None, 2)) > 1:
        flag, _, value = _as_option(words[-1])
        if option := command.option(flag):
            taken = 1
        elif len(words) > 2 and (option := command.option(words[-2].lower())) and option.value:
            value, taken = words[-1], 2
        else:
            for word in words[-2:]:
                _refuse_misspelt(command, word.lower())
            break
        options[option.parameter] = _value_of(option, value)
        text = text.rsplit(None, taken)[0]
    return text


def _refuse_misspelt(command: Command, word: str) -> None:
    flags = [option.flag for option in command.options]
    if word.startswith("--") and word not in flags and (meant := closest(word, flags, 0.85)):
        raise UsageError(f"{word[:40]} is not an option; did you mean {meant}?")


def _value_of(option: Option, typed: str) -> bool | int | str:
    if not option.value:
        return True
    if not typed:
        raise UsageError(f"{option.flag} needs a value.")
    if not option.is_number:
        return typed
    if not typed.isdecimal() or len(typed) > 15:
        raise UsageError(f"{option.flag} takes a whole number, not {typed[:40]!r}.")
    return int(typed)
