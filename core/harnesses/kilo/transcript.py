"""Kilo's database, which has OpenCode's tables."""

from core.harnesses.opencode.transcript import OpenCodeReader


class KiloReader(OpenCodeReader):
    harness = "kilo"
    file_prefix = "kilo"
