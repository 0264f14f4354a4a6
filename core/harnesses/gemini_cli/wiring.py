"""Wiring Gemini CLI: hooks and the MCP server in settings.json."""

import os

from core.config import Home
from core.harnesses import wiring
from core.harnesses.gemini_cli.declaration import folder


class GeminiCliWiring(wiring.HookWiring):
    advice = ("Start a new Gemini CLI session, in a folder that it trusts.",)
    timeouts = (  # in milliseconds
        dict.fromkeys(("SessionStart", "BeforeAgent", "SessionEnd"), 15_000)
        | dict.fromkeys(("BeforeTool", "AfterTool"), 10_000)
        | {"AfterAgent": 30_000}
    )

    def hooks_file(self) -> str:
        return folder("settings.json")

    def plan(self, home: Home, *, installing: bool) -> list[wiring.Edit]:
        return [self.hooks_and_server_edit(home, installing=installing)]

    def obstacle(self, project: str) -> tuple[str, str] | None:
        own = os.path.join(project, ".gemini", "settings.json")
        return wiring.hooks_switched_off([own, self.hooks_file()], "hooksConfig.enabled", False)
