"""The `thread` app, and the six short commands. They are declared in core/commands/table.py."""

import sys
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from core.commands.declaration import Command
from core.commands.table import COMMANDS, HELP_GROUPS
from core.terminal.boundary import is_completing, run_app
from core.terminal.running import plain_values, run_command
from thread_cli.look_ups import LOOK_UPS

if TYPE_CHECKING:
    import typer

ROOT = Command(
    "thread",
    "Session memory for coding agents. Without a command: where this project stands.",
    ("thread search connection reset", "thread why src/auth.py:42", "thread-reg dec use SQLite"),
    "overview:run",
)
SHORT_COMMANDS = {command.short_name: command for command in COMMANDS if command.name != command.short_name}
QUICK = {command.name: command for command in COMMANDS if command.name in LOOK_UPS} | SHORT_COMMANDS


def build_app(first_word: str = "") -> "typer.Typer":
    from core.terminal.app import build_group

    return build_group(ROOT, COMMANDS, __package__, first_word, HELP_GROUPS)


def build_short_app(name: str) -> "typer.Typer":
    from core.terminal.app import build_single

    return build_single(SHORT_COMMANDS[name], __package__)


def _without_typer(name: str, words: list[str]) -> Callable[[], None] | None:
    if name in QUICK and not is_completing() and (values := plain_values(QUICK[name], words)):
        return partial(run_command, QUICK[name], __package__, values)
    return None


def thread() -> None:
    name, *words = sys.argv[1:] or [""]
    run_app(_without_typer(name, words) or build_app(name))


def _run_short(name: str) -> None:
    run_app(_without_typer(name, sys.argv[1:]) or build_short_app(name))


thread_reg = partial(_run_short, "reg")
thread_rev = partial(_run_short, "rev")
thread_cfm = partial(_run_short, "cfm")
thread_iso = partial(_run_short, "iso")
thread_uniso = partial(_run_short, "uniso")
thread_pub = partial(_run_short, "pub")
