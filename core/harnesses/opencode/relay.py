"""OpenCode's plugin is not told where the database is."""

import os

from core.files import names_in
from core.harnesses.harness import Harness
from core.harnesses.relay import Relay
from core.history.fields import Json


def named_database(harness: Harness) -> str | None:
    """The one that OPENCODE_DB or KILO_DB names."""
    named = os.environ.get(f"{harness.name.upper()}_DB")
    return harness.history[0](named) if named else None


class OpenCodeRelay(Relay):
    def completed(self, payload: Json) -> Json:
        folder = self.harness.history[0]()
        # Each release channel has a database of its own; the one that was written last is in use.
        found = [os.path.join(folder, name) for name in names_in(folder) if name.endswith((".db", ".db-wal"))]
        path = named_database(self.harness) or max(found, key=os.path.getmtime, default="")
        return payload | {"transcript_path": path.removesuffix("-wal")}
