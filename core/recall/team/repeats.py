"""Comparing what the user said with the team's files."""

import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, NamedTuple

from core import clock
from core.memory.context import Context
from core.recall.standing import lines as standing
from core.recall.standing.lines import Line, key_of
from core.recall.standing.moments import topics_of, triggers_of
from core.recall.standing.stance import gives_licence
from core.recall.standing.telling import text_of
from core.recall.team.files import Found
from core.recall.team.matching import claims_of, contradicts
from core.recall.team.reminders import FIRST_EDIT, WISHES
from core.recall.team.statements import Statement, TeamMemory
from core.store.queries import Events
from core.text.words import distinctive_terms

_MOST_REMINDERS = 20
_SAYINGS = f"SELECT json_array(key, event, start, end, session, ts) FROM {WISHES} ORDER BY ts DESC LIMIT 1500"


class Reminder(NamedTuple):
    line: Line
    readers: list[str] | None  # of a file that is not the team's; its lines go to no other harness


class _Said(NamedTuple):
    key: str
    event: int
    start: int
    end: int
    session: str
    ts: str


class Repeats:
    """`known` is kept between updates, so that each sentence is compared once."""

    def __init__(self, ctx: Context, known: dict[str, Any]) -> None:
        self._ctx = ctx
        self.known: dict[str, Any] = {"statements": [], "since": {}, "matches": {}} | known
        self.memory = TeamMemory([Statement(*row) for row in self.known["statements"]])

    def read_files(self, found: Found) -> None:
        before, self.memory = self.memory, TeamMemory.read(self._ctx, found)
        if self.memory.statements != before.statements:
            since = {
                key: self.known["since"].get(key) or self._written(one.path)
                for one in self.memory.statements
                for key in [key_of(one.text)]
            }
            self.known = {"statements": self.memory.statements, "since": since, "matches": {}}

    def _written(self, path: str) -> str:
        with suppress(OSError, ValueError, OverflowError):
            return min(clock.stamp(datetime.fromtimestamp(os.path.getmtime(path), UTC)), self._ctx.now())
        return self._ctx.now()

    def told(self) -> dict[str, Any]:
        """What a hook needs: the harnesses that already read each standing line, and the reminders."""
        if not self.memory.statements:
            return {"readers": {}, "reminders": []}
        lines = standing.every_line(self._ctx)
        said = [_Said(*row) for row in standing.FILE.read(self._ctx, _SAYINGS)]
        said += [
            _Said(line.key, line.event, line.start, line.end, session, line.last)
            for line in lines
            for session, event in line.repeats.items()
            if event == line.event
        ]
        matches = self._matched(said)
        readers = {
            line.key: sorted({name for one in matches[line.key] for name in one.readers})
            for line in lines
            if matches.get(line.key)
        }
        by_statement = defaultdict(list)
        for one in sorted(said, key=lambda one: one.ts, reverse=True):
            if matches[one.key]:
                by_statement[self.memory.statements.index(matches[one.key][0])].append(one)
        reminders = [
            reminder
            for place, uses in by_statement.items()
            for reminder in self._reminder(self.memory.statements[place], uses, lines)
        ]
        reminders.sort(key=lambda reminder: -len(reminder.line.repeats))
        return {"readers": readers, "reminders": reminders[:_MOST_REMINDERS]}

    def _matched(self, said: list[_Said]) -> dict[str, list[Statement]]:
        statements, known = self.memory.statements, self.known["matches"]
        new = {one.key: one for one in said if one.key not in known}
        messages = Events(self._ctx.store, None).where(ids={one.event for one in new.values()})
        bodies = {message.id: message.body for message in messages if not message.is_rewound}
        texts = [bodies.get(one.event, "")[one.start : one.end] for one in new.values()]
        for key, found in zip(new, self.memory.saying(texts), strict=True):
            known[key] = [*map(statements.index, found[:3])]
        self.known["matches"] = {one.key: known[one.key] for one in said}
        return {key: [statements[place] for place in places] for key, places in self.known["matches"].items()}

    def _reminder(self, statement: Statement, uses: list[_Said], lines: list[Line]) -> Iterator[Reminder]:
        """`uses` come latest first. What was said once, and written down afterwards, has not been repeated."""
        keys, key, latest = {one.key for one in uses}, key_of(statement.text), uses[0]
        own = [line for line in lines if line.key in keys]
        repeats = {session: event for line in own for session, event in line.repeats.items()}
        repeats |= {one.session: one.event for one in reversed(uses)}
        if (len(repeats) < 2 and latest.ts <= self.known["since"][key]) or gives_licence(statement.text):
            return
        later = [text_of(self._ctx, line) for line in lines if line.last > latest.ts]
        written, *wishes = claims_of([statement.text, *later])
        if any(contradicts(written, wish) for wish in wishes):
            return
        triggers = triggers_of(statement.text) or [trigger for line in own for trigger in line.triggers]
        topics = [] if triggers or statement.folder else topics_of(sorted(distinctive_terms(statement.text)))
        triggers = [trigger.lower() for trigger in triggers or [statement.folder or FIRST_EDIT]]
        place = latest.event, latest.start, latest.end
        line = Line(key, *place, latest.ts, repeats, sorted({key, *keys}), triggers, topics, is_for_start=False)
        line = line._replace(file=statement.file, written=statement.text)
        yield Reminder(line, None if statement.reach == "team" else statement.readers)
