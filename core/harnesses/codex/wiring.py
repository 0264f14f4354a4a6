"""Wiring Codex: hooks.json, the MCP server in config.toml, and skills."""

import os
import re
import tomllib
from contextlib import suppress
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from core.config import Home
from core.errors import ThreadError
from core.files import read_text
from core.harnesses import skills, wiring
from core.harnesses.codex.declaration import folder
from core.harnesses.codex.trust import skipped_hooks
from core.history.fields import Json


class CodexWiring(wiring.HookWiring):
    advice = (
        "Codex skips hooks until you trust them: start `codex`, and trust them when it asks.",
        "In Codex, type $thread-reg where the other harnesses take /thread-reg.",
    )
    shares_stubs = True
    timeouts = dict.fromkeys(
        ("SessionStart", "UserPromptSubmit", "PreCompact", "SubagentStart", "SubagentStop"), 15
    ) | {
        "PreToolUse": 10,
        "PostToolUse": 5,
        "Stop": 30,
        "SessionEnd": 3,
    }

    def hooks_file(self) -> str:
        return folder("hooks.json")

    def plan(self, home: Home, *, installing: bool) -> list[wiring.Edit]:
        return [
            self.hooks_edit(home, installing=installing),
            _server_edit(home, installing),
            *skills.shared_edits(self, installing=installing),
        ]

    def wired_home(self) -> Home | None:
        server = _read_config(_config_file()).get("mcp_servers", {}).get("thread")
        return Home(*server["args"][-2:]) if wiring.is_our_server(server, refuse_other=False) else None

    def obstacle(self, project: str) -> tuple[str, str] | None:
        for path in (os.path.join(project, ".codex", "config.toml"), _config_file()):
            if (is_on := _read_config(path).get("features", {}).get("hooks")) is False:
                return "hooks are switched off", f"Remove `hooks = false` from {path}."
            if is_on:
                break
        states = _read_config(_config_file()).get("hooks", {}).get("state", {})
        if skipped := skipped_hooks(self.hooks_file(), states):
            return (
                f"Codex skips our hooks for {', '.join(skipped)}: they are new, moved, changed or switched off",
                "Start `codex`, and trust them when it asks, or in /hooks.",
            )
        return None


def _config_file() -> str:
    return folder("config.toml")


def _read_config(path: str) -> Json:
    return _parse(read_text(path), path)


def _parse(text: str | None, path: str) -> Json:
    try:
        return tomllib.loads(text or "")
    except tomllib.TOMLDecodeError as error:
        raise ThreadError(f"{path} is not valid TOML ({error}), so it was left alone; mend it first.") from None


def _server_edit(home: Home, installing: bool) -> wiring.Edit:
    path, summary = _config_file(), "MCP server `thread`"
    before = read_text(path)
    config = _parse(before, path)
    servers = config.pop("mcp_servers", {})
    if not isinstance(servers, dict):
        raise ThreadError(f"mcp_servers in {path} is not a table, so the file was left alone; mend it first.")
    is_ours = wiring.is_our_server(servers.get("thread"), refuse_other=installing)
    # Codex gives a server almost no environment, and the hooks would follow THREAD_HOME without it.
    ours = wiring.server_entry(home) | {"env_vars": ["THREAD_HOME", "THREAD_CWD", "THREAD_OFF"]}
    entry = servers.get("thread", {}) | ours if installing else None
    if entry == servers.get("thread") or not (installing or is_ours):
        return wiring.Edit(path, before, before, summary)
    wanted = {name: server for name, server in (servers | {"thread": entry}).items() if server is not None}
    for rewrite in (_as_own_table, _as_inline_entry):
        with suppress(ThreadError, TOMLKitError, KeyError):
            result = _parse(after := wiring.like(before, rewrite(before or "", entry)), path)
            if result.pop("mcp_servers", {}) == wanted and result == config:
                backup = read_text(path + wiring.BACKUP_SUFFIX)
                is_as_before = backup is not None and backup.split() == after.split()
                return wiring.Edit(path, before, backup if is_as_before else after if after.strip() else None, summary)
    raise ThreadError(f"{path} could not be edited safely, so it was left alone; use [mcp_servers.NAME] tables there.")


def _as_own_table(text: str, entry: Json | None) -> str:
    """tomlkit would take the comments after a table away with it, and put a new one in front of top-level keys."""
    kept, is_ours = [], False
    for line in text.splitlines(keepends=True):
        if line.lstrip().startswith("["):
            is_ours = line.lstrip().startswith(("[mcp_servers.thread]", "[mcp_servers.thread."))
        if not is_ours or line.lstrip().startswith("#"):
            kept.append(line)
    rest = "".join(kept)
    if entry is None:  # the blank line before a last table was ours too
        return re.sub(r"(?<=\n)\r?\n\Z", "", rest) if is_ours else rest
    return (f"{rest.rstrip()}\n\n" if rest.strip() else "") + tomlkit.dumps({"mcp_servers": {"thread": entry}})


def _as_inline_entry(text: str, entry: Json | None) -> str:
    document = tomlkit.parse(text)
    servers: Any = document["mcp_servers"]
    if entry is None:
        del servers["thread"]
    else:
        servers["thread"] = entry
    return tomlkit.dumps(document)
