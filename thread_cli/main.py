"""The `thread` app, and the six short commands. They are declared in core/commands/table.py."""

import sys

import typer

from core.commands.declaration import Command
from core.commands.table import COMMANDS
from core.terminal.app import build_group, build_single
from core.terminal.boundary import run_app

ROOT = Command(
    "thread",
    "Session memory for coding agents. Without a command: this project's card.",
    ("thread import", "thread search connection reset", "thread-reg dec use SQLite"),
    "overview:run",
)
SHORT_COMMANDS = {command.short_name: command for command in COMMANDS if command.name != command.short_name}


def build_app(first_word: str = "") -> typer.Typer:
    return build_group(ROOT, COMMANDS, __package__, first_word)


def build_short_app(name: str) -> typer.Typer:
    return build_single(SHORT_COMMANDS[name], __package__)


def thread() -> None:
    run_app(build_app(*sys.argv[1:2]))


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
