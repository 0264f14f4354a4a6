"""What a tool call does, whichever harness made it."""

import json
import re
from functools import cache
from typing import Any

from core.harnesses.harness import ToolAction
from core.harnesses.registry import declared_action

# Names that agents without a folder of their own commonly use, in event lines.
_COMMON_WRITING_TOOLS = ("create_file", "write_to_file", "replace_in_file", "str_replace_based_edit_tool")
OWN_TOOLS = ("query_session_memory", "record_decision", "improve_record_recipe", "improve_review_drafts")
OWN_PROGRAMS = frozenset(
    {"thread", "improve"} | {f"thread-{name}" for name in ("reg", "rev", "cfm", "iso", "uniso", "pub")}
)
# How our own stops of a call begin.
DENIAL_OPENING, GUARD_MARK = "Stopped by Thread:", "[improve guard]"


@cache
def action_of(tool: str | None) -> ToolAction:
    """What a tool does. It goes by the name alone, so it holds for any event, however and whenever it was stored."""
    if not tool or tool.startswith("mcp__") or tool.endswith(OWN_TOOLS):
        return "other"
    return "write" if tool.lower() in _COMMON_WRITING_TOOLS else declared_action(tool.lower()) or "other"


def shell_command(tool: str, arguments: Any) -> str | None:
    """The command line of a shell call; None for any other tool."""
    if action_of(tool) != "shell" or not isinstance(arguments, dict):
        return None
    if isinstance(lines := arguments.get("commands"), list):
        return "\n".join(map(str, lines))
    command = arguments.get("command", arguments.get("cmd"))
    if isinstance(command, list):
        words = [str(word) for word in command]
        return words[2] if len(words) == 3 and words[1] in ("-c", "-lc") else " ".join(words)
    return command if isinstance(command, str) else None


def patch_text(arguments: Any) -> str:
    if isinstance(arguments, dict):
        arguments = arguments.get("command") or arguments.get("input") or arguments.get("patch")
    return arguments if isinstance(arguments, str) else ""


def touched_paths(tool: str, arguments: Any) -> list[str]:
    """The files that a call names, as it names them."""
    paths = []
    if isinstance(arguments, dict):
        paths = [arguments.get(field) for field in ("file_path", "filePath", "path", "absolute_path", "notebook_path")]
        if isinstance(changes := arguments.get("changes"), dict):
            paths += changes
    if tool.lower() == "apply_patch":
        paths += re.findall(r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\r?$", patch_text(arguments))
    return list(dict.fromkeys(path for path in paths if isinstance(path, str) and 0 < len(path) < 4096))


def describe_arguments(arguments: Any) -> str:
    """Arguments as a person reads them and as they are searched: `name: value` lines with real line breaks."""
    if isinstance(arguments, str):
        return arguments
    if isinstance(arguments, dict):
        return "\n".join(f"{name}: {describe_arguments(value)}" for name, value in arguments.items())
    if isinstance(arguments, list):
        return "\n".join(describe_arguments(item) for item in arguments)
    return json.dumps(arguments)
