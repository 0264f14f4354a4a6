"""Kilo's database and exports, which are laid out as OpenCode's."""

import os

from core.harnesses.kilo.declaration import HARNESS
from core.harnesses.opencode.relay import named_database
from core.harnesses.opencode.transcript import OpenCodeReader
from core.history.source import Source


class KiloReader(OpenCodeReader):
    harness = "kilo"

    @classmethod
    def sources_in(cls, path: str, session: str | None = None) -> list[Source] | None:
        is_kilos = os.path.basename(path).startswith("kilo") or path == named_database(HARNESS)
        return super().sources_in(path, session) if is_kilos else None
