"""Wiring OpenCode: one plugin for both of its versions."""

import os

from core.harnesses.harness import Folder
from core.harnesses.plugin_wiring import PluginWiring


class OpenCodeWiring(PluginWiring):
    advice: tuple[str, ...] = ("Restart OpenCode to load the plugin.",)
    plugin = os.path.join(os.path.dirname(os.path.abspath(__file__)), "plugin.mjs")

    def loader_file(self) -> str:
        return self.harness.folder("plugins", "thread-memory.js")

    def other_loader_files(self) -> list[str]:
        return [Folder("XDG_CONFIG_HOME", "~/.config", self.harness.name)("plugins", "thread-memory.js")]
