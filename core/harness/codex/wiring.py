"""Wiring Codex: hooks.json, the MCP server in config.toml, and skills."""

import os

import tomlkit
from tomlkit.exceptions import TOMLKitError

from core.config import Home
from core.errors import ThreadError
from core.files import read_text
from core.harness import wiring
from core.harness.hooks import CHECK_EVENT

PROGRAM = "codex"
ADVICE = (
    "Codex skips hooks until you trust them: start `codex` and approve them under /hooks.",
    "In Codex, type $thread-reg where the other harnesses take /thread-reg.",
)
_TIMEOUTS = dict.fromkeys(("SessionStart", "UserPromptSubmit", "PreCompact", "SubagentStop"), 15)
_TIMEOUTS |= {"PreToolUse": 10, "PostToolUse": 10, "Stop": 30, "SessionEnd": 3}


def folder() -> str:
    return wiring.settings_folder("CODEX_HOME", "~/.codex")


def history_folders() -> list[str]:
    return [os.path.join(folder(), name) for name in ("sessions", "archived_sessions")]


def _hooks_file() -> str:
    return os.path.join(folder(), "hooks.json")


def _config_file() -> str:
    return os.path.join(folder(), "config.toml")


def planned_command(home: Home) -> str:
    return wiring.shell_line(wiring.python_command(wiring.HOOK_MODULE, home, "codex"))


def plan(home: Home, *, installing: bool) -> list[wiring.Edit]:
    line = planned_command(home) if installing else None
    skills = os.path.expanduser(os.path.join("~", ".agents", "skills"))
    return [
        wiring.edit_json(_hooks_file(), lambda settings: wiring.set_hooks(settings, line, _TIMEOUTS), "hooks"),
        _server_edit(home, installing),
        *wiring.skill_edits(skills, installing=installing, with_policy_file=True),
    ]


def _parse(text: str | None) -> tomlkit.TOMLDocument:
    try:
        return tomlkit.parse(text or "")
    except TOMLKitError as error:
        raise ThreadError(
            f"{_config_file()} is not valid TOML ({error}), so it was left alone; mend it first."
        ) from None


def _server_edit(home: Home, installing: bool) -> wiring.Edit:
    path, summary = _config_file(), "MCP server `thread`"
    before = read_text(path)
    config = _parse(before)
    servers = config.get("mcp_servers", {})
    if not isinstance(servers, dict):
        raise ThreadError(f"mcp_servers in {path} is not a table, so the file was left alone; mend it first.")
    is_ours = wiring.is_our_server(servers.get("thread"), refuse_other=installing)
    if installing:
        program, *arguments = wiring.python_command(wiring.MCP_MODULE, home)
        # Codex gives a server almost no environment, and the hooks would follow THREAD_HOME without it.
        entry = {"command": program, "args": arguments, "env_vars": ["THREAD_HOME", "THREAD_CWD"]}
        if is_ours:
            servers["thread"].update(entry)
        elif "mcp_servers" in config:
            servers["thread"] = entry
        else:
            config["mcp_servers"] = {"thread": entry}
    elif is_ours:
        del servers["thread"]
        if not servers:
            del config["mcp_servers"]
    if config.unwrap() == _parse(before).unwrap():
        return wiring.Edit(path, before, before, summary)
    after, backup = wiring.like(before, tomlkit.dumps(config)), read_text(path + wiring.BACKUP_SUFFIX)
    _parse(after)
    return wiring.Edit(
        path,
        before,
        backup if backup is not None and backup.split() == after.split() else after if after.strip() else None,
        summary,
    )


def wired_command() -> str | None:
    return next(iter(wiring.our_hook_lines(wiring.read_json(_hooks_file()))), None)


def check(command: str) -> str | None:
    return wiring.try_command(command, {"hook_event_name": CHECK_EVENT}, '"ok"')


def obstacle() -> tuple[str, str] | None:
    """What keeps correct wiring from working, and the fix."""
    if _parse(read_text(_config_file())).unwrap().get("features", {}).get("hooks") is False:
        return "hooks are switched off", f"Remove `hooks = false` from {_config_file()}."
    return None
