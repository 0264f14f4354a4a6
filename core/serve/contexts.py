"""Contexts for a long-lived server: stores stay open, while settings and projects are looked up afresh."""

import os

from core.config import Home, load_settings
from core.memory.context import Context
from core.project import find_project
from core.store.database import Patience


class Contexts:
    def __init__(self, home: Home, patience: Patience) -> None:
        self.home = home
        self._patience = patience
        self._first: Context | None = None

    def get(self, folder: str, viewer: str | None) -> Context:
        settings, project = load_settings(self.home), find_project(self.home, folder)
        if self._first is None:
            self._first = Context(self.home, settings, project, None, patience=self._patience)
        self._first.refresh()
        return self._first.but(settings=settings, project=project, viewer=viewer, cwd=folder)

    def rest(self) -> None:
        """Called between requests. Windows cannot replace an open file, which repairing a store has to do."""
        if os.name == "nt":
            self.close()

    def close(self) -> None:
        if self._first:
            self._first.close()
