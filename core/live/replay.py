"""Replaying a project's history through the live pipeline, so that each session meets only its past."""

import os
import re
import tempfile
from collections.abc import Callable, Iterator
from copy import copy
from itertools import groupby
from typing import NamedTuple

from core.config import Home
from core.files import make_private_folder, write_atomically
from core.harnesses import moment as moments
from core.harnesses.moment import Moment
from core.live.pipeline import respond
from core.live.situation import Host
from core.memory.context import Context
from core.project import find_project
from core.recall import sent
from core.store import picks
from core.store.events import (
    ASSISTANT_MESSAGE,
    CHECKPOINT,
    FACT,
    TOOL_CALL,
    TOOL_RESULT,
    USER_MESSAGE,
    Event,
    last_event_id,
)
from core.store.log import Appender
from core.store.picks import Picked
from core.store.queries import Events, Outline
from core.store.session_state import SessionState
from core.text.phrases import command_line

_UNKNOWN_HARNESS = "other"
_CONTEXT_LIMIT = 9800
_READ_AT_ONCE = 500


class Scene(NamedTuple):
    """A moment at which recall could speak, and what it said."""

    kind: str  # of the moment
    event: Event  # the prompt, the call, its result or the summary; at a start, the session's first prompt
    recalls: list[sent.Sent]
    past: Context  # the replay's own memory as that session sees it; good until the next scene


def replay(
    ctx: Context,
    *,
    hides_branches: bool = False,
    progress: Callable[[str, int, int], None] | None = None,
    picked: list[Picked] | None = None,
) -> Iterator[Scene]:
    """Replay the shared log in a scratch store. That lies in the project's folder, so forgetting reaches it.

    A model's picks, which are the stored ones unless others are given, count from the next session that starts.
    """
    shared = Events(ctx.store, None)
    order, turn_ends = in_time_order(shared)
    make_private_folder(ctx.project.folder)
    with tempfile.TemporaryDirectory(prefix="replay-", dir=ctx.project.folder) as folder:
        read = picks.read_messages(ctx.store) if picked is None else set(order)
        stage = _Stage(ctx, folder, hides_branches, picks.shared(ctx.store) if picked is None else picked, read)
        try:
            for start in range(0, len(order), _READ_AT_ONCE):
                ids = order[start : start + _READ_AT_ONCE]
                events = {event.id: event for event in shared.where(ids=ids)}
                for number in filter(events.__contains__, ids):
                    yield from stage.play(events[number], ends_turn=number in turn_ends)
                if progress:
                    progress("Replaying", len(ids), len(order))
        finally:
            stage.ctx.close()


def in_time_order(events: Events) -> tuple[list[int], set[int]]:
    """The ids, and those of the answers that end a turn. Each agent's events keep their order, whatever their times."""
    timed: list[tuple[str, bool, int]] = []
    turn_ends = set()

    def thread(row: Outline) -> tuple[str, str]:
        return row.session, row.agent or ""

    for (_, agent), group in groupby(sorted(events.outlines(), key=thread), key=thread):
        rows = list(group)
        spoken = [row for row in rows if row.kind != FACT]
        time = spoken[0].ts if spoken else ""
        for row in rows:
            time = time if row.kind == FACT else max(time, row.ts)
            timed.append((time, row.kind != FACT, row.id))  # a fact is logged after the prompt that it holds for
        for row, following in zip(spoken, [*spoken[1:], None], strict=False):
            if not agent and row.kind == ASSISTANT_MESSAGE and (following is None or following.kind == USER_MESSAGE):
                turn_ends.add(row.id)
    return [number for *_, number in sorted(timed)], turn_ends


class _Stage:
    def __init__(self, real: Context, folder: str, hides_branches: bool, picked: list[Picked], read: set[int]) -> None:
        home, checkout = Home.at(os.path.join(folder, "home")), os.path.join(folder, "checkout")
        self._head = os.path.join(checkout, ".git", "HEAD")
        self._branch: str | None = None
        self._move_to("")
        # The team's files are left out, since today's would tell the past what it had yet to learn.
        switches = {"recall": True, "enforcement.enabled": True, "improve.enabled": False, "team_files": False}
        settings = real.settings.but(switches)
        self.ctx = Context(
            home, settings, find_project(home, checkout), None, patience=real.patience._replace(durable=False)
        )
        self._host = Host(_CONTEXT_LIMIT, len, lambda ctx, line: "", lambda: None, sends_events=True, is_replay=True)
        self._real = real.store
        self._hides_branches = hides_branches
        self._branches: dict[str, str] = {}
        self._started: set[str] = set()
        self._calls: dict[tuple[str, str | None, str | None], Event] = {}
        self._real_ids: dict[int, int] = {}  # by the id in the replay's store, which is in time order
        self._harnesses: dict[str, str] = {}
        self._unstored: list[Event] = []
        self._unpicked = picked
        self._read = read  # by a model, so that only its picks count

    def play(self, event: Event, *, ends_turn: bool) -> Iterator[Scene]:
        session, is_main = event.session, not event.agent and event.searchable
        if event.kind == FACT and event.meta.get("name") == "branch":
            if self._hides_branches:
                return
            self._branches[session] = event.body
        if event.kind == USER_MESSAGE and is_main and not command_line(event.body):
            if session not in self._started:
                self._started.add(session)
                self._add_picks()
                yield self._scene(moments.SESSION_START, event, [])
            yield self._scene(moments.PROMPT, event, [event])
            return
        if event.kind == TOOL_CALL and event.searchable:
            self._calls[session, event.agent, event.call] = event
            yield self._scene(moments.BEFORE_TOOL, event, [event])
        self._unstored.append(event)
        if event.kind == TOOL_RESULT:
            if call := self._calls.pop((session, event.agent, event.call), None):
                yield self._scene(moments.AFTER_TOOL, event, [call, event])
        elif event.kind == CHECKPOINT and is_main and session in self._started:
            yield self._scene(moments.COMPACTION, event, [])
        elif ends_turn:
            self._scene(moments.TURN_END, event, [])

    def _add_picks(self) -> None:
        """Those of the messages that have been played."""
        if not self._read and not self._unpicked:
            return
        ids, store = {real: own for own, real in self._real_ids.items()}, self.ctx.store
        events = ((one, Events(store, None).get(ids[one.event.id])) for one in self._unpicked if one.event.id in ids)
        said = Events(store, None).where(kinds=[USER_MESSAGE]).outlines()
        read = [row.id for row in said if self._real_ids.get(row.id) in self._read]
        with store.transaction():
            picks.note_read(store, read)
            picks.add(store, [one._replace(event=event) for one, event in events if event])
        self._unpicked = [one for one in self._unpicked if one.event.id not in ids]

    def _scene(self, kind: str, event: Event, handed_over: list[Event]) -> Scene:
        ctx = self.ctx.but(viewer=event.session, now=lambda: event.ts)
        if self._unstored:
            with ctx.store.transaction():
                appender = Appender(ctx.store, ctx.project, in_bulk=True)
                for earlier in self._unstored:
                    appender.append(stored := unnumbered(earlier))
                    self._real_ids[stored.id] = earlier.id
            self._unstored.clear()
        self._move_to(self._branches.get(event.session, ""))
        if event.session not in self._harnesses:
            self._harnesses[event.session] = SessionState(self._real, event.session).harness or _UNKNOWN_HARNESS
        copies = [*map(unnumbered, handed_over)]
        harness = self._harnesses[event.session]
        moment = Moment(kind, harness, event.session, event.ts, copies, agent=event.agent, reason="startup")
        before = last_event_id(ctx.store)
        answer = respond(ctx, moment, self._host)
        if kind == moments.PROMPT:
            self._real_ids[copies[0].id] = event.id
        told = sent.to_session(ctx, event.session, before) if answer.context or answer.denial else []
        recalls = [one._replace(text=self._with_real_ids(one.text), why=self._with_real_ids(one.why)) for one in told]
        return Scene(kind, event, recalls, ctx)

    def _with_real_ids(self, text: str) -> str:
        return re.sub(
            r"\bevent-(\d{1,18})\b", lambda found: f"event-{self._real_ids.get(int(found[1]), found[1])}", text
        )

    def _move_to(self, branch: str) -> None:
        if branch != self._branch:
            self._branch, is_detached = branch, branch in ("", "HEAD")
            write_atomically(self._head, "0" * 40 if is_detached else f"ref: refs/heads/{branch}", durable=False)


def unnumbered(event: Event) -> Event:
    """A copy as a hook would see it, before it has an id."""
    made = copy(event)
    made.id, made.is_masked = 0, True
    return made
