"""Wiring Claude Code: hooks in settings.json, the MCP server in .claude.json, and skills."""

import os

from core.config import Home
from core.harnesses import wiring
from core.harnesses.hooks import CHECK_EVENT
from core.history.reader import Json

PROGRAM = "claude"
ADVICE = ("Start a new Claude Code session. It asks once before the first use of each memory tool.",)
_TIMEOUTS = dict.fromkeys(("SessionStart", "UserPromptSubmit", "PreCompact", "SubagentStop", "SessionEnd"), 15)
_TIMEOUTS |= dict.fromkeys(("PreToolUse", "PostToolUse", "PostToolUseFailure", "PostToolBatch"), 10) | {"Stop": 30}


def folder() -> str:
    return wiring.settings_folder("CLAUDE_CONFIG_DIR", "~/.claude")


def history_folders() -> list[str]:
    return [os.path.join(folder(), "projects")]


def _settings_file() -> str:
    return os.path.join(folder(), "settings.json")


def planned_command(home: Home) -> str:
    return wiring.shell_line(wiring.python_command(wiring.HOOK_MODULE, home, "claude-code"))


def plan(home: Home, *, installing: bool) -> list[wiring.Edit]:
    program, *arguments = wiring.python_command(wiring.MCP_MODULE, home)

    def set_server(settings: Json) -> None:
        servers = settings.get("mcpServers", {})
        is_ours = wiring.is_our_server(servers.get("thread"), refuse_other=installing)
        if installing:
            entry = {"type": "stdio", "command": program, "args": arguments, "alwaysLoad": True}
            settings["mcpServers"] = servers | {"thread": servers.get("thread", {}) | entry}
        elif is_ours:
            del servers["thread"]
            if not servers:
                del settings["mcpServers"]

    line = planned_command(home) if installing else None
    servers_file = os.path.join(wiring.settings_folder("CLAUDE_CONFIG_DIR", "~"), ".claude.json")
    return [
        wiring.edit_json(_settings_file(), lambda settings: wiring.set_hooks(settings, line, _TIMEOUTS), "hooks"),
        wiring.edit_json(servers_file, set_server, "MCP server `thread`"),
        *wiring.skill_edits(os.path.join(folder(), "skills"), installing=installing),
    ]


def wired_command() -> str | None:
    return next(iter(wiring.our_hook_lines(wiring.read_json(_settings_file()))), None)


def check(command: str) -> str | None:
    return wiring.try_command(command, {"hook_event_name": CHECK_EVENT}, '"ok"')


def obstacle() -> tuple[str, str] | None:
    """What keeps correct wiring from working, and the fix."""
    if wiring.read_json(_settings_file()).get("disableAllHooks"):
        return "all hooks are switched off", f"Remove disableAllHooks from {_settings_file()}."
    return None
