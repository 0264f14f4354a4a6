"""Wiring Qwen Code: hooks and the MCP server in settings.json, and skills."""

import os

from core.config import Home
from core.harnesses import skills, wiring


class QwenCodeWiring(wiring.HookWiring):
    advice = ("Start a new Qwen Code session.",)
    shares_stubs = True
    hook_fields = {"shell": "powershell"} if os.name == "nt" else {}  # or the environment would choose
    takes_comments = True
    timeouts = (
        dict.fromkeys(("SessionStart", "UserPromptSubmit", "SubagentStart", "SessionEnd"), 15)
        | dict.fromkeys(("PreToolUse", "PostToolUseFailure"), 10)
        | {"Stop": 30}
    )

    def plan(self, home: Home, *, installing: bool) -> list[wiring.Edit]:
        return [
            self.hooks_and_server_edit(home, installing=installing),
            *skills.shared_edits(self, installing=installing),
        ]

    def obstacle(self, project: str) -> tuple[str, str] | None:
        own = os.path.join(project, ".qwen", "settings.json")
        return wiring.hooks_switched_off([own, self.hooks_file()], "disableAllHooks", True)
