"""What a reading added, already knew and passed over."""

from collections import Counter
from typing import NamedTuple

from core.memory.context import Context
from core.store.events import BOOKKEEPING_KINDS, Event
from core.store.revision import Outcome

_NAMED_PROBLEMS = 200


class Problem(NamedTuple):
    file: str
    line: int | None
    reason: str
    may_pass: bool = False  # it is natural in a file that is still being written

    def as_json(self) -> dict[str, str | int | None]:
        return {"file": self.file, "line": self.line, "reason": self.reason}

    def __str__(self) -> str:
        return f"{self.file}{f':{self.line}' if self.line else ''}: {self.reason}"


class Tally:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.added = 0
        self.corrected = 0  # stored before, but misfiled or since rewritten
        self.known = 0
        self.records = 0
        self.updated = self.erased = self.entries = 0  # rows and entries that followed another machine's
        self.bad_lines = 0
        self.dropped: Counter[str] = Counter()  # duplicates and progress records, by name
        self.kept_raw: Counter[str] = Counter()
        self.problems: list[Problem] = []
        self.erased_in: set[str] = set()  # projects whose files may keep traces of a forgotten text
        self.sessions: set[str] = set()
        self.projects: dict[str, Context] = {}

    def add(self, read: "Tally") -> None:
        """Take over what a reading elsewhere found, before anything was stored."""
        self.bad_lines += read.bad_lines
        self.dropped.update(read.dropped)
        self.kept_raw.update(read.kept_raw)
        self.problems += read.problems[: max(1, _NAMED_PROBLEMS - len(self.problems))]

    def count(self, event: Event, outcome: Outcome) -> None:
        if outcome == "added":
            self.added += 1
            if event.kind not in BOOKKEEPING_KINDS:
                self.sessions.add(event.session)
        elif outcome == "forgotten":
            self.dropped["forgotten"] += 1
        else:
            self.known += 1
            self.corrected += outcome == "corrected"

    def problem(self, path: str, line: int | None, reason: str, *, may_pass: bool = False) -> None:
        if len(self.problems) < _NAMED_PROBLEMS:
            self.problems.append(Problem(path, line, reason, may_pass=may_pass))

    def bad_line(self, path: str, line: int | None, reason: str, *, may_pass: bool = False) -> None:
        self.bad_lines += 1
        self.problem(path, line, reason, may_pass=may_pass)

    def no_messages(self, path: str) -> None:
        self.problem(path, None, "holds no messages; its records were kept raw", may_pass=True)

    def unreadable_from(self, path: str, line: int | None, reason: str) -> None:
        """The rest of a file is lost. That is named first, however many single lines were bad."""
        self.bad_lines += 1
        self.problems.insert(0, Problem(path, line, reason))
