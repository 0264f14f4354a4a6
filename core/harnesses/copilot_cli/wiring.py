"""Wiring GitHub Copilot CLI: a file of hooks, the MCP server in mcp-config.json, and skills."""

import json
import os

from core.config import Home
from core.cues import EVENT_VARIABLE
from core.harnesses import skills, wiring
from core.harnesses.copilot_cli.declaration import folder

_SHELL = "powershell" if os.name == "nt" else "bash"
_EVENTS = {  # each with its common name and its seconds
    "sessionStart": ("SessionStart", 15),
    "userPromptSubmitted": ("UserPromptSubmit", 15),
    "preToolUse": ("PreToolUse", 10),
    "postToolUse": ("PostToolUse", 10),
    "postToolUseFailure": ("PostToolUseFailure", 10),
    "subagentStart": ("SubagentStart", 15),
    "agentStop": ("Stop", 30),
    "sessionEnd": ("SessionEnd", 15),
}


class CopilotCliWiring(wiring.HookWiring):
    advice = ("Start a new Copilot CLI session.",)
    shares_stubs = True

    def hooks_file(self) -> str:
        return folder("hooks", "thread-memory.json")

    def planned_command(self, home: Home) -> str:
        return f"{super().planned_command(home)}; exit 0"  # a missing Python must not deny every tool call

    def wired_command(self) -> str | None:
        try:
            return str(wiring.read_json(self.hooks_file())["hooks"]["sessionStart"][0][_SHELL])
        except (LookupError, TypeError):
            return None

    def plan(self, home: Home, *, installing: bool) -> list[wiring.Edit]:
        hook = {"type": "command", _SHELL: self.planned_command(home)}
        hooks = {
            event: [hook | {"env": {EVENT_VARIABLE: common}, "timeoutSec": seconds}]
            for event, (common, seconds) in _EVENTS.items()
        }
        text = json.dumps({"$comment": wiring.OUR_FILE, "version": 1, "hooks": hooks}, indent=2) + "\n"
        server = {"type": "local", **wiring.server_entry(home, self.harness.name), "tools": ["*"]}
        return [
            wiring.own_file(self.hooks_file(), text if installing else None, "hooks"),
            wiring.server_edit(folder("mcp-config.json"), server if installing else None),
            *skills.shared_edits(self, installing=installing),
        ]

    def obstacle(self, project: str) -> tuple[str, str] | None:
        own = [os.path.join(project, ".github", "copilot", name) for name in ("settings.local.json", "settings.json")]
        return wiring.hooks_switched_off([*own, folder("settings.json")], "disableAllHooks", True)
