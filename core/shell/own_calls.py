"""Whether a tool call asks this product, so that its output may quote our memory."""

import re
from typing import Any

from core.shell.lines import simple_commands
from core.shell.programs import SHELLS, WRAPPERS
from core.text.toolcalls import OWN_PROGRAMS, OWN_TOOLS, action_of, describe_arguments, shell_command

_FILTER_OPERANDS = dict.fromkeys(("head", "tail", "wc", "sort", "uniq", "cut"), 0) | dict.fromkeys(("grep", "jq"), 1)
_ASKING_IN_CODE = "|".join(OWN_TOOLS) + r"""|["'`;&|] *(?:thread|improve)(?:-[a-z]+)? +[a-z-]"""
_NAMESAKE = r"(?<![^\s;&|(])(?!\.?venv/)[\w.-]+/(?:[\w.-]+/)*+(?:thread|improve)\b"  # a project's own, as ./thread


def is_own_call(tool: str, arguments: Any) -> bool:
    """Whether a call does nothing but ask this product, so that all it prints is ours."""
    if tool.endswith(OWN_TOOLS):
        return tool in OWN_TOOLS or tool.rpartition("__")[0] == "mcp__thread"
    commands = _commands_if_any_is_ours(tool, arguments)
    if not commands or re.search(_NAMESAKE, shell_command(tool, arguments) or ""):
        return False
    return all(_is_ours(words) or _prints_nothing_of_its_own(words) for words in commands)


def may_ask_us(tool: str, arguments: Any) -> bool:
    """Whether it may ask this product among other things, as a shell line or a script that calls tools can."""
    if tool.endswith(OWN_TOOLS) or _commands_if_any_is_ours(tool, arguments):
        return True
    return action_of(tool) == "other" and bool(re.search(_ASKING_IN_CODE, describe_arguments(arguments)))


def _commands_if_any_is_ours(tool: str, arguments: Any) -> list[list[str]]:
    command = shell_command(tool, arguments)
    if not command or ("thread" not in command and "improve" not in command):
        return []
    commands = list(simple_commands(command))
    return commands if any(map(_is_ours, commands)) else []


def _is_ours(words: list[str]) -> bool:
    is_launched = words[0] == "uvx" or words[:2] in (["uv", "run"], ["pipx", "run"])
    return not OWN_PROGRAMS.isdisjoint(words[: 3 if is_launched else 1])


def _prints_nothing_of_its_own(words: list[str]) -> bool:
    """A wrapper, `cd`, or a filter that is given no file to read."""
    program, *rest = words
    if program in SHELLS:
        return rest[:1] in (["-c"], ["-lc"])
    if program in _FILTER_OPERANDS:
        operands = [word for word in rest if not word.startswith("-") and not word.isdigit()]
        return len(operands) <= _FILTER_OPERANDS[program] and not any(
            re.match("-[a-zA-Z]*[rR]", word) for word in rest if program == "grep"
        )
    return program in WRAPPERS or program in ("cd", "true")
