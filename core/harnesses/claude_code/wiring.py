"""Wiring Claude Code: hooks in settings.json, the MCP server in .claude.json, and skills."""

from core.config import Home
from core.harnesses import wiring
from core.harnesses.claude_code.declaration import folder
from core.harnesses.harness import Folder


class ClaudeCodeWiring(wiring.HookWiring):
    advice = ("Start a new Claude Code session. It asks once before the first use of each memory tool.",)
    timeouts = (
        dict.fromkeys(
            ("SessionStart", "UserPromptSubmit", "PreCompact", "SubagentStart", "SubagentStop", "SessionEnd"), 15
        )
        | dict.fromkeys(("PreToolUse", "PostToolUse", "PostToolUseFailure", "PostToolBatch"), 10)
        | {"Stop": 30}
    )

    def hooks_file(self) -> str:
        return folder("settings.json")

    def plan(self, home: Home, *, installing: bool) -> list[wiring.Edit]:
        entry = {"type": "stdio", **wiring.server_entry(home), "alwaysLoad": True} if installing else None
        servers_file = Folder("CLAUDE_CONFIG_DIR", "~")(".claude.json")
        return [
            self.hooks_edit(home, installing=installing),
            wiring.edit_json(servers_file, lambda settings: wiring.set_server(settings, entry), "MCP server `thread`"),
            *wiring.skill_edits(folder("skills"), installing=installing),
        ]

    def obstacle(self, project: str) -> tuple[str, str] | None:
        if wiring.read_json(self.hooks_file()).get("disableAllHooks"):
            return "all hooks are switched off", f"Remove disableAllHooks from {self.hooks_file()}."
        return None
