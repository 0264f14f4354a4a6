"""What every transcript reader has in common."""

import json
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from core import clock
from core.errors import LimitError, ThreadError
from core.hashing import hash_of
from core.history.fields import Json, lasting_id, name_of, path_of
from core.history.source import Clues, Heading, Source
from core.history.tally import Tally
from core.store.events import BOOKKEEPING_KINDS, FACT, RAW, Event, EventKind, FactName, Meta, to_json
from core.store.usage import MOST_TOKENS, Anchor, Usage
from core.text.masking import mask_json

MALFORMED = (AttributeError, IndexError, KeyError, TypeError, ValueError, OverflowError)


class Reader:
    """Turns one file's records into events. `state` is JSON, saved with the cursor, and never holds user text."""

    harness: str | None = None
    patterns: tuple[str, ...] = ()  # of its files within a history folder, if that holds much else
    rewrites = False  # a later record may change an earlier message

    def __init__(self, path: str, tally: Tally | None = None) -> None:
        self.path = path
        self.state: Json = {}
        self.tally = tally or Tally()
        self._usage: dict[str, tuple[Anchor, Usage]] = {}
        self._told: dict[str, object] = {}  # most records repeat the last facts, which spares a hash

    @staticmethod
    def recognises(record: Json) -> bool:
        """Whether a record shows that a file of JSON lines is this harness's."""
        return False

    @classmethod
    def sources_in(cls, path: str, session: str | None = None) -> list[Source] | None:
        """The sources in a file of this harness that is not JSON lines; None for any other file.

        Where a file holds many sessions, `session` narrows them to that one and its subagents.
        """
        return None

    @staticmethod
    def parent_files(path: str, session: str) -> list[str]:
        """Where the transcript of a subagent's session may lie."""
        return []

    @property
    def awaits_copy(self) -> bool:
        """A coming record may repeat an event under its proper name, so a batch had better not end here."""
        return False

    def saved_state(self) -> Json:
        """A copy, since reading may go on before the cursor is stored."""
        copy: Json = json.loads(json.dumps(self.state))
        return copy

    def heading(self, records: Iterable[Json]) -> Heading:
        """Reads no further than to the first record that names a folder."""
        first_time, seen = "", []
        for number, record in enumerate(records, 1):
            with suppress(ThreadError):
                events = self.events_in(record, number)
                seen += events
                first_time = first_time or self.state.get("ts", "")
                if self.harness is None and events:
                    return Heading(events[0].session, events[0].cwd)
                if self.state.get("cwd"):
                    break
        depth = self.state.get("depth", 1) if self.state.get("agent") else 0
        session, cwd, is_scripted = (
            self.state.get("session"),
            self.state.get("cwd"),
            self.state.get("is_scripted", False),
        )
        return Heading(session, cwd, depth, first_time, Clues(seen), is_scripted, is_fork="forked_from" in self.state)

    def events_in(self, record: Json, line: int) -> list[Event]:
        """A record of an unexpected shape is kept raw, so that a new harness version loses nothing."""
        try:
            try:
                events = self.read(record, line)
                self._note_usage(record, events)
                return events
            except MALFORMED:
                return self.salvage(record)
            except LimitError:
                raise
            except ThreadError:
                if self.harness is None:
                    raise
                return self.salvage(record)
        except RecursionError:
            raise LimitError("nested too deeply") from None

    def read(self, record: Json, line: int) -> list[Event]:
        raise NotImplementedError

    def usage_in(self, record: Json) -> Usage | None:
        """The tokens of a request to the model, if the record that was just read counts them."""
        return None

    def usage(self, request: object, model: object, *counts: Any, is_cache_in_input: bool = False) -> Usage | None:
        """`counts` are input, output, cache read and cache write. They and the time stand in for a missing id."""
        input, output, read, written = (min(max(int(count or 0), 0), MOST_TOKENS) for count in counts)
        if not (input or output or read or written):  # a message that the harness made up
            return None
        name = lasting_id(request) or f"{self.session}/{self.own(str(request or (self.state.get('ts'), counts)))}"
        input = max(0, input - read - written) if is_cache_in_input else input
        model = model if isinstance(model, str) and re.fullmatch(r"[\w.:/@\[\] -]{1,100}", model) else "unknown"
        return Usage(hash_of(name)[:16], model, input, output, read, written)

    def _note_usage(self, record: Json, events: list[Event]) -> None:
        for event in reversed(events):
            if event.kind not in BOOKKEEPING_KINDS:
                self.state["anchor"] = [event.session, event.origin, event.uid]
                break
        try:
            if (usage := self.usage_in(record)) and "anchor" in self.state:
                self._usage[usage.request] = tuple(self.state["anchor"]), usage
        except MALFORMED:
            pass  # the conversation is worth more than its counts

    def take_usage(self) -> list[tuple[Anchor, Usage]]:
        """Of the records read since it was last taken."""
        taken, self._usage = list(self._usage.values()), {}
        return taken

    def salvage(self, record: Json) -> list[Event]:
        """What becomes of a record whose shape `read` did not expect."""
        return self.raw(record, f"unexpected {str(record.get('type'))[:40]}")

    def event(self, origin: str, kind: EventKind, body: str = "", **fields: Any) -> Event:
        state = self.state
        ts = state.get("ts") or self.time_if_unknown()
        event = Event(state.get("session") or self.session, origin, ts, kind, body, **fields)
        event.agent, event.cwd = state.get("agent"), state.get("cwd")
        return event

    @property
    def session(self) -> str:
        """Until a record names it, the file does."""
        return self.state.get("session") or os.path.basename(self.path).partition(".json")[0]

    def time_if_unknown(self) -> str:
        return clock.now()

    def locate(self, *, session: object = None, cwd: object = None, time: object = None) -> None:
        """Take over what a record says about where and when it is."""
        state = self.state
        if session and session != state.get("session"):
            state["session"] = name_of(session)
        if cwd != state.get("cwd") and (folder := path_of(cwd)):
            state["cwd"] = folder
        if time:
            state["ts"] = clock.parse_time(time)

    def fact(self, name: FactName, value: object, about: str | None = None) -> list[Event]:
        """A fact about the session, if it has changed. `about` is the uid of the last event that a title sums up."""
        if self._told.get(name) == (told := (self.session, value, about)):
            return []
        if not isinstance(value, str) or not value.strip() or self.state.get("agent"):
            return []
        self._told[name] = told
        mark, marks = hash_of(f"{self.session}\n{value}\n{about}"), self.state.setdefault("facts", {})
        if marks.get(name) == mark:
            return []
        marks[name] = mark
        meta: Meta = {"name": name, "about": about} if about else {"name": name}
        if name in ("title", "user_title"):  # it may sum up what was said in isolation, whenever it is written
            meta["undated"] = True
        return [self.event(f"fact/{name}/{mark}/{self.state.get('ts', '')}", FACT, value, meta=meta)]

    def own(self, origin: str) -> str:
        """A subagent shares its parent's session, so its origins carry its own id."""
        return f"{self.state['agent']}:{origin}" if self.state.get("agent") else origin

    def drop(self, name: str) -> list[Event]:
        self.tally.dropped[name] += 1
        return []

    def raw(self, record: Json, name: str, uid: str | None = None, *, is_injected: bool = False) -> list[Event]:
        """`is_injected`: it holds what a hook or a plugin gave the model."""
        self.tally.kept_raw[name] += 1
        event = self.as_raw(record, uid)
        event.meta["type"] = mask_json(name)
        # Without a time of its own, or quoting our own output, it may hold what an isolated session saw.
        if "<thread_" in event.body or not record.keys() & {"timestamp", "time", "ts"}:
            event.meta["undated"] = True
        if is_injected:
            event.meta["injected"] = True
        return [event]

    def as_raw(self, record: Json, uid: str | None = None) -> Event:
        body = to_json(mask_json(record))
        return self.event(f"raw/{uid or hash_of(body)}", RAW, body, uid=uid, is_masked=True)
