"""The table names functions and parameters as text, so these tests check what mypy cannot."""

import inspect
import re
import tomllib
from importlib import import_module
from typing import get_args

import pytest

from core.commands.table import COMMANDS, SLASH_TABLE
from core.text.phrases import SLASH_COMMANDS
from improve_cli import main as improve
from tests.generated import ROOT
from thread_cli import main as thread

DECLARED = [("thread_cli", command) for command in (thread.ROOT, *COMMANDS)]
DECLARED += [("improve_cli", command) for command in (improve.ROOT, *improve.COMMANDS)]


def assert_takes(function, command, types):
    arguments = [types.get(argument.shape, str) for argument in command.arguments]
    options = {one.parameter: int if one.is_number else str if one.value else bool for one in command.options}
    signature = inspect.signature(function, eval_str=True)
    signature.bind(None, *arguments)
    for name, passed in list(signature.bind(None, *arguments, **options).arguments.items())[1:]:
        expected = signature.parameters[name].annotation
        assert isinstance(passed, dict) or passed in (expected, *get_args(expected)), (command.name, name)


@pytest.mark.parametrize(("package", "command"), DECLARED, ids=lambda value: getattr(value, "name", value))
def test_a_function_takes_what_its_command_declares(package, command):
    is_slash = package == "thread_cli" and command in SLASH_TABLE
    if is_slash:
        assert_takes(command.load(), command, {})
    if command.shell_function:
        module, _, name = command.shell_function.partition(":")
        assert_takes(getattr(import_module(f"{package}.{module}"), name), command, {"list": list[str]})
    elif command.where != "slash":
        assert_takes(command.load(), command, {"list": list[str]})


def test_the_names_that_hooks_know_are_those_of_the_table():
    assert set(SLASH_COMMANDS) == {one.name for one in SLASH_TABLE if one.name.startswith(("thread-", "improve-"))}


def test_every_short_command_is_installed():
    scripts = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["scripts"]
    assert set(scripts) == {"thread", "improve", *(command.name for command in thread.SHORT_COMMANDS.values())}


def test_a_slash_line_takes_the_options_of_the_shell(world):
    world.append("s", "the word is swordfish")
    assert world.slash("/forget --text swordfish --yes").ok
    assert not world.slash("/grep swordfish").ok


def test_help_lists_each_command_once_with_the_everyday_ones_first_and_those_for_harnesses_last(world):
    listed = re.findall(r"(?m)^  ([a-z]+)  +[A-Z]", world.run("thread", "--help").stdout)
    assert sorted(listed) == sorted(command.short_name for command in COMMANDS if command.where != "slash")
    assert (listed[:3], listed[-1]) == (["search", "why", "report"], "mcp")
