"""OpenCode's plugin is not told where the database is."""

import os

from core.files import names_in
from core.harnesses.relay import Relay
from core.history.reader import Json


class OpenCodeRelay(Relay):
    def completed(self, payload: Json) -> Json:
        [folder] = self.harness.history_folders()
        named = os.environ.get(f"{self.harness.name.upper()}_DB")
        # Each release channel has a database of its own; the one that was written last is in use.
        found = [os.path.join(folder, name) for name in names_in(folder) if name.endswith((".db", ".db-wal"))]
        path = os.path.join(folder, named) if named else max(found, key=os.path.getmtime, default="")
        return payload | {"transcript_path": path.removesuffix("-wal")}
