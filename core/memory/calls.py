"""What makes two tool calls the same, and which calls can change how another one ends."""

import json
import re
from typing import Any

from core.hashing import hash_of
from core.store.events import Event
from core.text.escaping import shorten
from core.text.toolcalls import OWN_TOOLS, shell_command, simple_commands

SHELL = "shell"

_COMMENTARY = ("description", "justification", "explanation")
_SHELL_OPTIONS = (
    *("workdir", "cwd", "shell", "tty", "run_in_background"),
    *("dangerouslyDisableSandbox", "sandbox_permissions", "with_escalated_permissions"),
)
_TIME_LIMITS = ("timeout", "timeout_ms", "timeoutMs")
_LOOKING_TOOLS = """read grep glob ls view view_image notebookread webfetch websearch web_fetch web_search toolsearch
    todowrite todoread todo_write update_plan taskcreate taskupdate tasklist taskget skill"""
_LOOKING_VERBS = ("get", "list", "read", "search", "find", "view", "describe", "lookup")
_LOOKING_PROGRAMS = """ls cat head tail less wc grep egrep rg ag find fd tree pwd echo printf which type whereis file
    stat du df ps lsof printenv env whoami id uname date diff cmp sort uniq cut tr jq awk sed nl basename dirname
    realpath readlink test [ true man xargs command od xxd strings ss netstat"""
_LOOKING_SUBCOMMANDS = "status log diff show blame grep ls-files ls-tree rev-parse describe ls list ps logs view info"
_WRITING_OPTIONS = ("-i", "--in-place", "-delete", "-exec", "-execdir")


def command_of(call: Event) -> str | None:
    return shell_command(call.tool or "", call.input)


def tool_of(call: Event) -> str:
    """Harnesses, and one harness's two channels, name their shell differently."""
    return SHELL if command_of(call) is not None else (call.tool or "").lower()


def plain_command(command: str) -> str:
    return " ".join(word for word in command.split() if word != "2>&1")


def identity(call: Event) -> str:
    """Equal for calls that differ only in spacing, key order or what they say about themselves."""
    if (command := command_of(call)) is not None:
        return hash_of(f"{SHELL} {plain_command(command)}")[:16]
    return hash_of(f"{tool_of(call)} {_arguments(call.input)}")[:16]


def _arguments(arguments: Any) -> str:
    if isinstance(arguments, dict):
        arguments = {name: value for name, value in arguments.items() if name not in _COMMENTARY} or arguments
    return json.dumps(arguments, sort_keys=True, ensure_ascii=False)


def stated_options(call: Event, *, timed_out: bool) -> list[str]:
    """How a command is run. Kept apart from its identity, because a hook may be told less than the transcript."""
    if command_of(call) is None:
        return []
    names = _SHELL_OPTIONS + (_TIME_LIMITS if timed_out else ())
    return [f"{name}={call.input[name]}" for name in names if call.input.get(name)]


def options(call: Event, *, timed_out: bool) -> list[str]:
    return [hash_of(option)[:8] for option in stated_options(call, timed_out=timed_out)]


def hint(call: Event, limit: int = 160) -> str:
    command = command_of(call)
    return shorten(_arguments(call.input) if command is None else command, limit)


def is_polling(call: Event) -> bool:
    """A command that waits before it asks expects time to change the answer."""
    command = command_of(call) or ""
    return "sleep" in command and any(words[0] == "sleep" for words in simple_commands(command))


def only_looks(call: Event) -> bool:
    """True only where we know it: an unknown tool or program may have changed anything."""
    if (command := command_of(call)) is not None:
        if ">" in command and re.search(r">(?![&>]|\s*/dev/null)", re.sub(r"""'[^']*+'|"[^"]*+\"""", "", command)):
            return False
        return all(map(_program_only_looks, simple_commands(command)))
    tool = tool_of(call)
    if isinstance(call.input, dict) and call.input.get("command") == "view":
        return True
    if tool in _LOOKING_TOOLS.split() or tool.endswith(OWN_TOOLS):
        return True
    name = tool.rpartition("__")[2]
    return name.startswith(_LOOKING_VERBS) and "replace" not in name and "_or_" not in name


def _program_only_looks(words: list[str]) -> bool:
    program, *rest = words
    if program in ("sed", "find", "awk"):
        return not any(word.startswith(_WRITING_OPTIONS) and word != "-iname" for word in rest)
    if program in _LOOKING_PROGRAMS.split() or rest[-1:] in (["--help"], ["--version"]):
        return True
    if program in ("thread", "improve"):
        return True
    return program in ("git", "npm", "pnpm", "pip", "docker") and bool(rest) and rest[0] in _LOOKING_SUBCOMMANDS.split()
