"""Typer apps, made from a table of commands."""

import os
import re
import sys
from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module
from inspect import Parameter, Signature
from typing import Any

import typer

from core.commands.declaration import Argument, Command, Offers, Option
from core.config import APP_NAME
from core.errors import UsageError
from core.spelling import closest
from core.terminal.boundary import is_completing
from core.terminal.call import Call
from core.terminal.coercion import QuickCommand, QuickGroup
from core.terminal.prompts import asking_consent
from core.terminal.stdin import or_stdin

_SEVERAL_WORDS = ("words", "text", "list")


def build_group(root: Command, commands: Sequence[Command], package: str, first_word: str = "") -> typer.Typer:
    """`root` runs when no command is named. If `first_word` names one, the others are spared the cost of building."""

    def run_root(line: typer.Context, version: bool, **common: Any) -> None:
        if line.invoked_subcommand is None:
            Call(root, **common).run(root.load())
        elif any(common.values()):
            line.fail(f"Put the options after the command: {root.name} {line.invoked_subcommand} ... --json")

    app = _new_app(help=root.summary, epilog=_examples(root))
    version = typer.Option(False, "--version", callback=_print_version, is_eager=True, help="Print the version.")
    own = [_parameter("line", typer.Context), _parameter("version", bool, version)]
    app.callback(invoke_without_command=True)(_taking([*own, *map(_option, root.common)], run_root))
    in_shell = [command for command in commands if command.where != "slash"]
    for command in [command for command in in_shell if command.short_name == first_word] or in_shell:
        _add(app, command, package)
    return app


def build_single(command: Command, package: str) -> typer.Typer:
    app = _new_app()
    _add(app, command, package)
    return app


def _new_app(**texts: Any) -> typer.Typer:
    return typer.Typer(
        cls=QuickGroup, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None, **texts
    )


def _examples(command: Command) -> str:
    """Click rewraps any paragraph that does not start with a backspace."""
    return "\b\nExample:\n" + "\n".join(f"  {line}" for line in command.examples)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version  # slow to import

        print(f"{APP_NAME} {version(APP_NAME)}")
        raise typer.Exit


def _add(app: typer.Typer, command: Command, package: str) -> None:
    def run(**values: Any) -> None:
        _run(command, package, values)

    parameters = [_argument(place, argument) for place, argument in enumerate(command.arguments)]
    parameters += map(_option, (*command.options, *command.common))
    app.command(
        command.short_name,
        cls=QuickCommand,
        help=command.summary,
        epilog=_examples(command),
        context_settings={"ignore_unknown_options": command.dashes != "options"},
    )(_taking(parameters, run))


def _taking(parameters: list[Parameter], function: Callable[..., None]) -> Callable[..., None]:
    """Typer reads what a command takes from its function's signature."""
    vars(function)["__signature__"] = Signature(parameters)
    function.__annotations__ = {}
    return function


def _parameter(name: str, annotation: object, default: object = Parameter.empty) -> Parameter:
    return Parameter(name, Parameter.KEYWORD_ONLY, annotation=annotation, default=default)


def _argument(place: int, argument: Argument) -> Parameter:
    described = typer.Argument(
        ... if argument.is_required else None,
        metavar=argument.name,
        help=argument.help,
        autocompletion=_completer(argument.offers),
    )
    return _parameter(f"argument_{place}", list[str] if argument.shape in _SEVERAL_WORDS else str, described)


def _option(option: Option) -> Parameter:
    if not option.value:
        return _parameter(option.parameter, bool, typer.Option(False, option.flag, help=option.help))
    described = typer.Option(
        None, option.flag, metavar=option.value, help=option.help, autocompletion=_completer(option.offers)
    )
    return _parameter(option.parameter, int if option.is_number else str, described)


def _completer(offers: Offers) -> Callable[..., list[tuple[str, str]]] | None:
    if not (offers and is_completing()):
        return None
    from core.terminal.completion import in_shell  # it loads every kind of thing that has an id

    def complete(ctx: typer.Context, incomplete: str) -> list[tuple[str, str]]:
        given = ctx.params
        return in_shell(offers, incomplete, given.get("argument_0") or "", given.get("project"), given.get("session"))

    return complete


def _run(command: Command, package: str, values: dict[str, Any]) -> None:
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
    if argument.shape not in _SEVERAL_WORDS:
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
