"""Whether something may be stored.

A `Gate` reads the settings when it is made. The one that decides is made inside the transaction that writes, so a
process that is already running obeys a change at once. Callers may ask one earlier too, only to save themselves work.
"""

from typing import Literal

from core.config import load_settings
from core.errors import ThreadError
from core.memory.context import Context
from core.privacy.exclusion import excluded_repositories, excluding_folder, keep_out, kept_out_by, why_excluded
from core.store.events import FACT, Event
from core.store.log import Appender
from core.store.reading import Reading

Admission = Literal["everything", "answers only", "nothing"]


class Gate:
    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx
        self._settings = load_settings(ctx.home)
        self._by_folder: dict[str, str | None] = {}
        self._by_session: dict[str, str | None] = {}
        self.is_shut = bool(self._settings.exclusion_problem)  # any folder may be excluded
        self.reason = why_excluded(self._settings)
        self.terms = self._settings.exclude  # when they change, a file that was refused may be admitted

    def excluded(self, *folders: str | None) -> str | None:
        """The first of these folders, or of their repositories, that is excluded."""
        for folder in filter(None, folders) if self._settings.exclude or self.is_shut else ():
            if folder not in self._by_folder:
                self._by_folder[folder] = excluding_folder(self._ctx.home, self._settings, folder)
            if cause := self._by_folder[folder]:
                return cause
        return None

    def excluded_repositories(self) -> list[str]:
        return list(excluded_repositories(self._settings))

    def admits(self, session: str, *folders: str | None, parent: str | None = None) -> bool:
        """A session that is refused for one of its folders, or for its parent, stays out wherever it goes on."""
        if self.is_shut:
            return False
        if cause := self.excluded(*folders) or (parent and self._kept_out_by(parent)):
            if self._by_session.get(session) != cause:
                keep_out(self._ctx.home, session, cause)
            self._by_session[session] = cause
        return not self._kept_out_by(session)

    def _kept_out_by(self, session: str) -> str | None:
        if session not in self._by_session:
            self._by_session[session] = kept_out_by(self._ctx.home, self._settings, session)
        return self._by_session[session]

    def require(self, *folders: str | None, otherwise: str) -> None:
        if self.is_shut or self.excluded(*folders):
            raise ThreadError(f"{otherwise}, because {self.reason}")


class Intake(Appender):
    """The way into the log for all that a harness reports. Make one in each transaction."""

    def __init__(
        self,
        ctx: Context,
        harness: str | None,
        reading: Reading | None = None,
        *,
        parent: str | None = None,
        in_bulk: bool = False,
    ) -> None:
        super().__init__(ctx.store, ctx.project, harness, reading, in_bulk=in_bulk)
        self.gate = Gate(ctx)
        self._root_folder = ctx.project.root
        self._parent = parent

    def admits(self, event: Event) -> bool:
        # Some harnesses name the folder in every record, and some only note that it has changed.
        folder = event.body if event.kind == FACT and event.meta.get("name") == "folder" else event.cwd
        return self.gate.admits(event.session, folder, self._root_folder, parent=self._parent)

    def append(self, event: Event) -> bool:
        return self.admits(event) and super().append(event)


def admission_of(ctx: Context, session: str, cwd: str | None, parent: str | None) -> Admission:
    """How much a live moment gets. A project that is not excluded has its card and bans, even if nothing is kept."""
    gate = Gate(ctx)
    if gate.admits(session, ctx.cwd, cwd, parent=parent):
        return "everything"
    return "nothing" if not gate.is_shut and gate.excluded(ctx.cwd) else "answers only"


def require_agent_may_record(ctx: Context) -> None:
    gate = Gate(ctx)
    if gate.excluded(ctx.cwd, ctx.project.root) or not gate.admits(ctx.session):
        raise ThreadError(f"Memory is off here, because {gate.reason}")
