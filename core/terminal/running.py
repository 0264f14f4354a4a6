"""Running a command once its line is read.

Typer takes longer to load than a search takes, so a plain line for a quick command is read here.
"""

import os
import re
import sys
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from typing import Any

from core.commands.declaration import Argument, Command
from core.errors import UsageError
from core.spelling import closest
from core.terminal.call import Call
from core.terminal.prompts import asking_consent
from core.terminal.stdin import or_stdin

SEVERAL_WORDS = ("words", "text", "list")

Values = dict[str, Any]  # each option by its parameter, and the arguments as argument_0 and so on


def plain_values(command: Command, words: Sequence[str]) -> Values | None:
    """What Typer would make of the line. None leaves it to Typer: help, a mistake, a doubt."""
    options = {option.flag: option for option in (*command.options, *command.common)}
    values: Values = {option.parameter: None if option.value else False for option in options.values()}
    given, rest = [], iter(words)
    for word in rest:
        if not word.startswith("-"):
            given.append(word)
        elif (option := options.get(word)) is None:
            return None
        elif not option.value:
            values[option.parameter] = True
        elif (value := next(rest, None)) is None or (option.is_number and not re.fullmatch("[0-9]{1,18}", value)):
            return None
        else:
            values[option.parameter] = int(value) if option.is_number else value
    for place, argument in enumerate(command.arguments):
        if argument.is_required and not given:
            return None
        if argument.shape in SEVERAL_WORDS:
            values[f"argument_{place}"], given = given or None, []
        else:
            values[f"argument_{place}"] = given.pop(0) if given else None
    return None if given else values


def run_command(command: Command, package: str, values: Values) -> None:
    call = Call(command, **{option.parameter: values[option.parameter] for option in command.common})
    arguments = [_read(command, one, values[f"argument_{place}"]) for place, one in enumerate(command.arguments)]
    options = {option.parameter: values[option.parameter] for option in command.options}
    typed = {name: value for name, value in options.items() if value is not None and value is not False}
    if command.shell_function:
        module, _, name = command.shell_function.partition(":")
        getattr(import_module(f"{package}.{module}"), name)(call, *arguments, **typed)
    else:
        call.run(lambda ctx: asking_consent(partial(command.load(), ctx, *arguments, **typed)))


def _read(command: Command, argument: Argument, given: Any) -> str | list[str]:
    if argument.shape not in SEVERAL_WORDS:
        word: str = given or ""
        return os.path.abspath(os.path.expanduser(word)) if word and argument.shape == "path" else word
    words = list(given or ())
    if command.dashes == "words":
        _refuse_unknown_options(command, words)
    if argument.shape == "list":
        return words
    text = " ".join(words)
    if argument.shape == "words":
        return text
    if words and not text.strip():
        raise UsageError("The text is empty; write it, or leave the argument out.")
    return or_stdin(text)


def _refuse_unknown_options(command: Command, words: list[str]) -> None:
    """Click lets unknown options through for the sake of -word. After `--` they are words like any other."""
    escaped = sys.argv[sys.argv.index("--") :] if "--" in sys.argv else []
    for word in words:
        found = word.startswith("--") and re.fullmatch(r"(--[A-Za-z][\w-]*)(=\S*)?", word)
        if found and word not in escaped:
            flags = [option.flag for option in (*command.options, *command.common)]
            meant = closest(found[1], [*flags, "--help"], 0.75)
            advice = f"did you mean {meant}?" if meant else "to use it as text, put -- before the words."
            raise UsageError(f"{found[1][:40]} is not an option; {advice}")
