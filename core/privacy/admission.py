"""Whether something may be stored.

A `Gate` reads the settings when it is made. The one that decides is made inside the transaction that writes, so a
process that is already running obeys a change at once. Callers may ask one earlier too, only to save themselves work.
"""

from typing import Literal

from core.config import Home, load_settings
from core.errors import ThreadError
from core.memory.context import Context
from core.privacy import children
from core.privacy.exclusion import (
    SWITCHED_OFF,
    excluded_reading,
    excluded_repositories,
    excluding_folder,
    keep_out,
    kept_out_by,
    why_excluded,
)
from core.store import homes
from core.store.events import FACT, USER_MESSAGE, Event
from core.store.log import Appender
from core.store.reading import Reading
from core.text.phrases import command_line

Admission = Literal["everything", "answers only", "nothing"]


class CalledOffError(Exception):
    """The user has stopped the work that this process does unasked. It is no ThreadError, which callers pass over."""


class Gate:
    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx
        self._settings = load_settings(ctx.home)
        if not ctx.is_wanted(self._settings):
            raise CalledOffError
        self._by_folder: dict[str, str | None] = {}
        self._by_session: dict[str, str | None] = {}
        self.is_shut = bool(self._settings.exclusion_problem)  # any folder may be excluded
        self._parents: dict[str, str | None] = {}
        self.terms = self._settings.exclude  # when they change, a file that was refused may be admitted

    def excluded(self, *folders: str | None) -> str | None:
        """The first of these folders, or of their repositories, that is excluded."""
        for folder in filter(None, folders) if self._settings.exclude or self.is_shut else ():
            if folder not in self._by_folder:
                self._by_folder[folder] = excluding_folder(self._ctx.home, self._settings, folder)
            if cause := self._by_folder[folder]:
                return cause
        return None

    def folder_of(self, event: Event) -> str | None:
        """Some harnesses name the folder in every record, and some only note that it has changed."""
        if event.kind != FACT or event.meta.get("name") != "folder":
            return event.cwd
        return (excluded_reading(self._settings, event.body) if event.meta.get("guessed") else None) or event.body

    def excluded_repositories(self) -> list[str]:
        return list(excluded_repositories(self._settings))

    def admits(self, session: str, *folders: str | None, parent: str | None = None) -> bool:
        """A session that is refused for one of its folders, or for its parent, stays out wherever it goes on."""
        if self.is_shut:
            return False
        parent = parent or self.parent_of(session)
        if cause := self.excluded(*folders) or (parent and self._kept_out_by(parent)):
            if self._by_session.get(session) != cause:
                keep_out(self._ctx.home, session, cause)
            self._by_session[session] = cause
        return not self._kept_out_by(session)

    def follow_copy(self, session: str, first_prompt: str | None) -> None:
        """A fork may not name the session that it copies, but it repeats the uid of that session's first prompt."""
        if first_prompt and self._kept_out_by(first_prompt) == SWITCHED_OFF:
            keep_out(self._ctx.home, session, SWITCHED_OFF)
            self._by_session[session] = SWITCHED_OFF

    def parent_of(self, session: str) -> str | None:
        if session not in self._parents:
            self._parents[session] = children.root_parent(self._ctx.home, session)
        return self._parents[session]

    def reason_for(self, session: str) -> str:
        """Completes "Nothing is stored, because"."""
        if self._kept_out_by(session) == SWITCHED_OFF:
            return "the session has run with THREAD_OFF set."
        return why_excluded(self._settings)

    def _kept_out_by(self, session: str) -> str | None:
        if session not in self._by_session:
            self._by_session[session] = kept_out_by(self._ctx.home, self._settings, session)
        return self._by_session[session]

    def require(self, *folders: str | None, otherwise: str) -> None:
        if self.is_shut or self.excluded(*folders):
            raise ThreadError(f"{otherwise}, because {why_excluded(self._settings)}")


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
        self._ctx = ctx
        self._parent = parent
        self._admitted: tuple[str, str | None] | None = None

    def meet(self, events: list[Event]) -> None:
        """Before a batch of one transcript: find out from its first prompt whose child or copy its session is."""
        prompts = [event for event in events if event.kind == USER_MESSAGE]
        if not (prompts and self._harness):
            return
        prompt, store = prompts[0], self._store
        self.gate.follow_copy(prompt.session, next((one.uid for one in prompts if one.uid), None))
        is_new = not homes.has_conversation(store, prompt.session)
        if not (is_new or prompt.is_scripted) or children.starter_of(self._ctx.home, prompt.session) is not None:
            return
        if not is_new:
            children.follow_private_call(store, self._harness, prompt)
        elif call := children.starting_call(store, self._harness, prompt):
            children.note_starter(self._ctx.home, prompt.session, call.session)

    def attribute(self, event: Event) -> bool:
        """Say who an admitted event is from. False if it is then of no use."""
        if parent := self.gate.parent_of(event.session):
            children.adopt(event, parent)
            return not children.describes_only_child(event)
        is_prompt = event.is_scripted and event.kind == USER_MESSAGE and not command_line(event.body)
        if is_prompt and children.starter_of(self._ctx.home, event.session) != children.BY_THE_USER:
            event.meta["via"] = "script"
        return True

    def admits(self, event: Event) -> bool:
        place = event.session, self.gate.folder_of(event)
        if place != self._admitted:  # as most events are where the last one was
            self._admitted = place if self.gate.admits(*place, self._ctx.project.root, parent=self._parent) else None
        return self._admitted is not None

    def append(self, event: Event) -> bool:
        return self.admits(event) and super().append(event)


def admission_of(ctx: Context, session: str, cwd: str | None, parent: str | None) -> Admission:
    """How much a live moment gets. A project that is not excluded has its card and bans, even if nothing is kept."""
    gate = Gate(ctx)
    if gate.admits(session, ctx.cwd, cwd, parent=parent):
        return "everything"
    return "nothing" if not gate.is_shut and gate.excluded(ctx.cwd) else "answers only"


def keep_switched_off(home: Home, name: str) -> None:
    """`name` is a session that runs with THREAD_OFF, or the uid of its first prompt."""
    keep_out(home, name, SWITCHED_OFF)


def require_agent_may_record(ctx: Context) -> None:
    gate = Gate(ctx)
    if gate.excluded(ctx.cwd, ctx.project.root) or not gate.admits(ctx.session):
        raise ThreadError(f"Memory is off here, because {gate.reason_for(ctx.session)}")
