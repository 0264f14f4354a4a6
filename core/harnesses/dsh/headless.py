"""dsh as a plain model: an overlay puts ask.mjs in the place of its headless runner."""

import json
import os

from core.harnesses.headless import Headless

_PLUGIN = os.path.join(os.path.dirname(os.path.abspath(__file__)), "ask.mjs")


class DshHeadless(Headless):
    def arguments(self, program: str, instructions_file: str) -> list[str]:
        rows = [
            {"id": "headless-runner", "disabled": True},
            {"insert": [{"id": "thread-ask", "name": _PLUGIN, "config": {"instructions": instructions_file}}]},
        ]
        overlay = os.path.join(os.path.dirname(instructions_file), "overlay.yml")
        with open(overlay, "w", encoding="utf-8") as file:
            json.dump(rows, file)  # JSON is YAML
        return ["headless", "--patch", overlay, "-"]
