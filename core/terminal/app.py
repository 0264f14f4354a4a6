"""Typer apps, made from a table of commands."""

from collections.abc import Callable, Mapping, Sequence
from inspect import Parameter, Signature
from typing import Any

import typer

from core.commands.declaration import Argument, Command, Offers, Option
from core.config import APP_NAME
from core.terminal.boundary import is_completing
from core.terminal.coercion import QuickCommand, QuickGroup
from core.terminal.running import SEVERAL_WORDS, run_command

HelpGroups = Mapping[str, Sequence[str]]  # a heading, and the commands under it


def build_group(
    root: Command, commands: Sequence[Command], package: str, first_word: str = "", groups: HelpGroups | None = None
) -> typer.Typer:
    """`root` runs when no command is named. If `first_word` names one, the others are spared the cost of building."""

    def run_root(line: typer.Context, version: bool, **common: Any) -> None:
        if line.invoked_subcommand is None:
            run_command(root, package, common)
        elif any(common.values()):
            line.fail(f"Put the options after the command: {root.name} {line.invoked_subcommand} ... --json")

    app = _new_app(_grouping(groups) if groups else QuickGroup, help=root.summary, epilog=_examples(root))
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


def _grouping(groups: HelpGroups) -> type[QuickGroup]:
    class Grouped(QuickGroup):
        def format_commands(self, ctx: Any, formatter: Any) -> None:
            width = max(map(len, self.commands))
            for heading, names in groups.items():
                with formatter.section(heading):
                    formatter.write_dl([(name.ljust(width), self.commands[name].help) for name in names])

    return Grouped


def _new_app(group: type[QuickGroup] = QuickGroup, **texts: Any) -> typer.Typer:
    return typer.Typer(cls=group, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None, **texts)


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
        run_command(command, package, values)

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
    return _parameter(f"argument_{place}", list[str] if argument.shape in SEVERAL_WORDS else str, described)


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
