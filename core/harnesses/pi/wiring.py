"""Wiring pi: one extension."""

import os

from core.harnesses.pi.declaration import folder
from core.harnesses.plugin_wiring import PluginWiring


class PiWiring(PluginWiring):
    advice = ("Restart pi, or type /reload, to load the extension.",)
    plugin = os.path.join(os.path.dirname(os.path.abspath(__file__)), "plugin.mjs")

    def loader_file(self) -> str:
        return folder("extensions", "thread-memory.js")
