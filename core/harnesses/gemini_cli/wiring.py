"""Wiring Gemini CLI: hooks and the MCP server in settings.json."""

import os

from core.config import Home
from core.harnesses import wiring
from core.history.fields import Json
from core.text.phrases import SLASH_COMMANDS


class GeminiCliWiring(wiring.HookWiring):
    advice = ("Start a new Gemini CLI session, in a folder that it trusts.",)
    takes_comments = True
    timeouts = (  # in milliseconds
        dict.fromkeys(("SessionStart", "BeforeAgent", "SessionEnd"), 15_000)
        | dict.fromkeys(("BeforeTool", "AfterTool"), 10_000)
        | {"AfterAgent": 30_000}
    )

    def plan(self, home: Home, *, installing: bool) -> list[wiring.Edit]:
        return [self.hooks_and_server_edit(home, installing=installing)]

    def change_other_settings(self, settings: Json, *, installing: bool) -> None:
        """Disable our shared skills, which would shadow the commands and send the typed lines to the model."""
        skills = settings.get("skills", {})
        present = skills.get("disabled", [])
        others = [name for name in present if name not in SLASH_COMMANDS]
        if installing:
            settings["skills"] = skills | {
                "disabled": [*present, *(name for name in SLASH_COMMANDS if name not in present)]
            }
        elif others:
            skills["disabled"] = others
        elif present:
            del skills["disabled"]
            if not skills:
                del settings["skills"]

    def obstacle(self, project: str) -> tuple[str, str] | None:
        own = os.path.join(project, ".gemini", "settings.json")
        return wiring.hooks_switched_off([own, self.hooks_file()], "hooksConfig.enabled", False)
