"""Who is acting, where and when. Every command takes one."""

from collections.abc import Callable
from typing import Any, Final

from core import clock
from core.config import Home, Settings
from core.errors import ThreadError
from core.project import Project, remember
from core.store import isolation
from core.store.database import Patience, Store
from core.store.homes import TERMINAL, UNKNOWN
from core.store.queries import Events
from core.store.records import Actor, Records
from core.store.session_state import SessionState

USER: Final = "user"
AGENT: Final = "agent"
DETECTED: Final = "detected"
_OPEN_STORES = 16


class Context:
    """Copies made with `but` share their open stores. Closing one closes them all."""

    def __init__(
        self,
        home: Home,
        settings: Settings,
        project: Project,
        viewer: str | None = TERMINAL,
        actor: Actor = USER,
        now: Callable[[], str] = clock.now,
        patience: Patience | None = None,
    ) -> None:
        self.home = home
        self.settings = settings
        self.project = project
        self.viewer = viewer  # None when the host did not say who is asking
        self.actor = actor
        self.now = now
        self.patience = patience or Patience(1.0, settings.busy_retries, settings.busy_retry_delay_ms / 1000)
        self.cwd = project.worktree
        self.source_event: int | None = None  # the message or call that is being acted on
        self.isolated_then: bool | None = None  # when acting on a past event: whether it was isolated
        self.reads_as_stored = False  # leaves unmasked the secrets that format 1 stored, so never for a model
        self.is_wanted: Callable[[Settings], bool] = lambda _: True  # work that nobody asked for may be called off
        self.team_memories: dict[tuple[str, str], Any] = {}  # see recall/team/statements.py
        self._stores: dict[str, Store] = {}

    def but(self, **changes: Any) -> "Context":
        other = object.__new__(Context)
        other.__dict__ = self.__dict__ | changes
        return other

    def in_project(self, project: Project) -> "Context":
        if project.folder == self.project.folder:
            return self
        # The right to see private rows does not carry over: a terminal session belongs to one project, and an agent's
        # claim to its session was checked only there.
        viewer = None if self.viewer == TERMINAL or self.actor == AGENT else self.viewer
        return self.but(project=project, cwd=project.worktree, viewer=viewer)

    @property
    def session(self) -> str:
        return self.viewer or UNKNOWN

    @property
    def store(self) -> Store:
        project = self.project
        return self._store_in(project.folder, lambda: remember(self.home, project))

    @property
    def global_store(self) -> Store:
        return self._store_in(self.home.path("global"))

    def _store_in(self, folder: str, on_create: Callable[[], None] | None = None) -> Store:
        if folder not in self._stores:
            if len(self._stores) >= _OPEN_STORES:  # a walk over every project must not run out of open files
                for store in list(self._stores.values())[1 : -_OPEN_STORES // 2]:
                    store.close_if_idle()
            self._stores[folder] = Store(folder, self.patience, on_create)
        return self._stores[folder]

    @property
    def events(self) -> Events:
        return Events(self.store, self.viewer, as_stored=self.reads_as_stored)

    @property
    def state(self) -> SessionState:
        return SessionState(self.store, self.session)

    @property
    def records(self) -> Records:
        days = self.settings.candidate_ttl_days
        return Records(
            self.store,
            self.viewer,
            clock.shifted(self.now(), -days * 86_400) if days else "",
            as_stored=self.reads_as_stored,
        )

    @property
    def global_records(self) -> Records:
        return Records(self.global_store, None, is_global=True, as_stored=self.reads_as_stored)

    @property
    def isolated(self) -> bool:
        return isolation.is_isolated(self.store, self.viewer) if self.isolated_then is None else self.isolated_then

    def as_stored(self) -> "Context":
        """A context that reads texts without masking old secrets. Only the user, in a terminal, gets one."""
        return self.but(reads_as_stored=True) if self.actor == USER and self.viewer == TERMINAL else self

    def require_user(self, line: str) -> None:
        """Refuse the agent. Commands that confirm, share or erase call this."""
        if self.actor != USER:
            raise ThreadError(f"Only the user may do this. Ask them to type: {line}")

    def refresh(self) -> None:
        self.team_memories.clear()
        for store in self._stores.values():
            store.refresh()

    def close(self) -> None:
        for store in self._stores.values():
            store.close()
