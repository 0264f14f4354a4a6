"""The `improve` app. Its commands are declared in table.py."""

import sys

import typer

from core.commands.declaration import Command
from core.terminal.app import build_group
from core.terminal.boundary import run_app
from improve_cli.table import COMMANDS

ROOT = Command(
    "improve",
    "Mistakes become rules, fixes become recipes, and both become skills.",
    (
        "improve           # what you keep saying, and what keeps failing",
        "improve mine      # drafts from past sessions",
        "improve review    # keep the good ones",
    ),
    shell_function="status:run",
)


def build_app(first_word: str = "") -> typer.Typer:
    return build_group(ROOT, COMMANDS, __package__, first_word)


def improve() -> None:
    run_app(build_app(*sys.argv[1:2]))
