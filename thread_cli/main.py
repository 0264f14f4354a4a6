"""The `thread` app, and the six short commands. They are declared in core/commands/table.py."""

import os
import sys
from functools import partial
from typing import TYPE_CHECKING

from core.commands.declaration import Command
from core.commands.table import COMMANDS, HELP_GROUPS
from core.terminal.boundary import is_completing, run_app
from core.terminal.running import plain_values, run_command

if TYPE_CHECKING:
    import typer

ROOT = Command(
    "thread",
    "Session memory for coding agents. Without a command: this project's card.",
    ("thread search connection reset", "thread why src/auth.py:42", "thread-reg dec use SQLite"),
    "overview:run",
)
SHORT_COMMANDS = {command.short_name: command for command in COMMANDS if command.name != command.short_name}
LOOK_UPS = {
    command.name: command
    for command in COMMANDS
    if command.name in ("search", "grep", "ls", "show", "cat", "why", "report")
}


def build_app(first_word: str = "") -> "typer.Typer":
    from core.terminal.app import build_group

    return build_group(ROOT, COMMANDS, __package__, first_word, HELP_GROUPS)


def build_short_app(name: str) -> "typer.Typer":
    from core.terminal.app import build_single

    return build_single(SHORT_COMMANDS[name], __package__)


def thread() -> None:
    name, *words = sys.argv[1:] or [""]
    if name in LOOK_UPS and not is_completing() and (values := plain_values(LOOK_UPS[name], words)):
        run_app(partial(run_command, LOOK_UPS[name], __package__, values))
    else:
        run_app(build_app(name))


def program() -> None:
    """`thread` in a process of its own. A look-up ends at once, since Python's own exit is slow beside it."""
    thread()
    if len(sys.argv) > 1 and sys.argv[1] in LOOK_UPS:
        sys.stderr.flush()
        os._exit(0)


def thread_reg() -> None:
    run_app(build_short_app("reg"))


def thread_rev() -> None:
    run_app(build_short_app("rev"))


def thread_cfm() -> None:
    run_app(build_short_app("cfm"))


def thread_iso() -> None:
    run_app(build_short_app("iso"))


def thread_uniso() -> None:
    run_app(build_short_app("uniso"))


def thread_pub() -> None:
    run_app(build_short_app("pub"))
