"""Wiring Kilo, with OpenCode's plugin."""

from core.harnesses.opencode.wiring import OpenCodeWiring


class KiloWiring(OpenCodeWiring):
    advice = ("Restart Kilo to load the plugin.",)
