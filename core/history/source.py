"""A source is a piece of history that is read from a cursor: a transcript, or one session of a database."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from core.history.tally import Tally
from core.store.cursors import Cursor
from core.store.events import FACT, Event
from core.store.usage import Anchor, Usage


class Clues:
    """What a session recorded about its repository."""

    def __init__(self, events: Sequence[Event] = ()) -> None:
        self.folders = [event for event in events if event.kind == FACT and event.meta.get("name") == "folder"]
        facts = {event.meta["name"]: event.body for event in events if event.kind == FACT and event.meta}
        self.branch = facts.get("branch", "")
        self.commit = facts.get("commit", "")
        self.remote = facts.get("remote", "")


BATCH_EVENTS = 4000


class Heading(NamedTuple):
    """What the start of a source says about where it belongs."""

    session: str | None
    cwd: str | None = None
    depth: int = 0  # above zero for a side file of a session, such as a subagent's
    first_time: str = ""
    clues: Clues = Clues()
    is_scripted: bool = False
    is_fork: bool = False  # it names the session that it was copied from


class Batch:
    """Events that are stored in one transaction."""

    def __init__(self) -> None:
        self.events: list[tuple[int | None, Event]] = []  # each with its line
        self.usage: list[tuple[Anchor, Usage]] = []
        self.cursor: Cursor | None = None  # where to go on after them; None if they must be read again
        self.is_last = True  # the source may have no more
        self.size = 0  # in bytes of the source
        self.forked_from: str | None = None  # the session that theirs was copied from

    def drop_repeated(self) -> None:
        """Where a later event repeats an earlier one under its proper name, only the later one is kept."""
        if repeated := {event.formerly for _, event in self.events if event.formerly}:
            self.events = [pair for pair in self.events if (pair[1].part_of or pair[1]).origin not in repeated]


class Source:
    is_rewritten = False  # its harness changes messages in place

    def __init__(self, harness: str | None, path: str) -> None:
        self.harness = harness  # None for event lines, where each names its own session and folder
        self.path = path

    @property
    def key(self) -> str:
        """The name under which its cursor is kept."""
        return os.path.realpath(self.path).encode(errors="replace").decode()

    @property
    def size(self) -> int:
        return os.path.getsize(self.path) if os.path.exists(self.path) else 0

    def heading(self) -> Heading:
        raise NotImplementedError

    def parent_files(self, session: str) -> list[str]:
        """The files that may hold the main transcript of its session."""
        return []

    def read(self, cursor: Cursor | None, tally: Tally) -> Iterator[Batch]:
        """What it has gained since the cursor, or all of it if the cursor no longer fits."""
        raise NotImplementedError
