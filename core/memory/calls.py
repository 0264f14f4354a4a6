"""What makes two tool calls the same, whether one failed, and which can change how another one ends."""

import json
from typing import Any

from core.hashing import hash_of
from core.shell import lines
from core.shell.errors import never_ran
from core.store.events import Event
from core.text.escaping import shorten
from core.text.toolcalls import OWN_TOOLS, shell_command

SHELL = "shell"

_COMMENTARY = ("description", "justification", "explanation")
_OUT_OF_THE_SANDBOX = ("dangerouslyDisableSandbox", "sandbox_permissions", "with_escalated_permissions")
_SHELL_OPTIONS = ("workdir", "cwd", "shell", "tty", "run_in_background", *_OUT_OF_THE_SANDBOX)
_TIME_LIMITS = ("timeout", "timeout_ms", "timeoutMs")
_LOOKING_TOOLS = """read grep glob ls view view_image notebookread webfetch websearch web_fetch web_search toolsearch
    todowrite todoread todo_write update_plan taskcreate taskupdate tasklist taskget skill"""
_LOOKING_VERBS = ("get", "list", "read", "search", "find", "view", "describe", "lookup")


def command_of(call: Event) -> str | None:
    return shell_command(call.tool or "", call.input)


def tool_of(call: Event) -> str:
    """The tool's name, with one name for every shell: harnesses differ, and so may a hook and its transcript."""
    return SHELL if command_of(call) is not None else (call.tool or "").lower()


def plain_command(command: str) -> str:
    return " ".join(word for word in command.split() if word != "2>&1")


def identity(call: Event) -> str:
    """A hash that is equal for calls that differ only in spacing, key order or description."""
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


def is_unconfined(call: Event) -> bool:
    """Whether a call asks to run outside the harness's sandbox."""
    return any(call.arguments.get(name) not in (None, False, "", "use_default") for name in _OUT_OF_THE_SANDBOX)


def options(call: Event, *, timed_out: bool) -> list[str]:
    return [hash_of(option)[:8] for option in stated_options(call, timed_out=timed_out)]


def hint(call: Event, limit: int = 160) -> str:
    command = command_of(call)
    return shorten(_arguments(call.input) if command is None else command, limit)


def is_polling(call: Event) -> bool:
    """Whether the command sleeps first. Repeating it is no mistake, since time may change the answer."""
    command = command_of(call) or ""
    return "sleep" in command and any(words[0] == "sleep" for words in lines.simple_commands(command))


def only_looks(call: Event) -> bool:
    """True only where we know it: an unknown tool or program may have changed anything."""
    if (command := command_of(call)) is not None:
        return lines.only_looks(command)
    tool = tool_of(call)
    if call.arguments.get("command") == "view":
        return True
    if tool in _LOOKING_TOOLS.split() or tool.endswith(OWN_TOOLS):
        return True
    name = tool.rpartition("__")[2]
    return name.startswith(_LOOKING_VERBS) and "replace" not in name and "_or_" not in name


def is_failure(result: Event) -> bool:
    if not result.error or is_unfinished(result):
        return False
    if not result.body.strip():  # a command that the user declined may have neither output nor an exit code
        return result.meta.get("exit_code") not in (None, 0, -1)
    return not never_ran(result.body)


def is_unfinished(result: Event) -> bool:
    return bool(result.meta.get("running") or result.meta.get("outcome_unknown"))
