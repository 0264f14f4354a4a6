"""Cursor's agent transcripts. They hold no ids, as a rule no results, and a time only in newer prompts."""

import os
import re
from collections.abc import Iterator
from datetime import datetime, timedelta, timezone
from typing import Any

from core import clock
from core.files import ascii_words, names_in
from core.history.fields import Json, text_of
from core.history.transcript import TranscriptReader
from core.store.events import TOOL_RESULT, Event

_TIMESTAMP = r"<timestamp>\w+, (\w{3})\w* (\d+, \d{4}, \d+:\d\d [AP]M) \(UTC(?:([+-])(\d+)(?::(\d\d))?)?\)</timestamp>"
_NAMELESS_LEVELS = 4  # of folders whose names have no ASCII letter
_HIDDEN_REASONING = "[REDACTED]"


class CursorReader(TranscriptReader):
    harness = "cursor"
    patterns = tuple(f"*/agent-transcripts/{inside}*.jsonl" for inside in ("", "*/", "*/subagents/"))

    @staticmethod
    def recognises(record: Json) -> bool:
        return "role" in record and "type" not in record and isinstance(record.get("message"), dict)

    def time_if_unknown(self) -> str:
        return clock.parse_time(os.path.getmtime(self.path)) if os.path.isfile(self.path) else clock.now()

    def read(self, record: Json, line: int) -> list[Event]:
        if "session" not in self.state:
            self._introduce()
        if record.get("type") == "turn_ended" and record.get("status") == "success":
            return self.drop("turn_ended")
        if record.get("role") not in ("user", "assistant"):
            return self.raw(record, str(record.get("type") or record.get("role"))[:60])
        content = record["message"]["content"]
        if record["role"] == "user":
            return self._user(content)
        events = self.answer(self.origin_by_time(str(content)), content)
        for event in events:
            event.body = event.body.removesuffix(_HIDDEN_REASONING).rstrip()
        return [event for event in events if event.body or event.tool]

    def _user(self, content: Any) -> list[Event]:
        self.locate(time=_time_in(text_of(content, [])))
        origin, events, said = self.origin_by_time(str(content)), [], []
        for position, block in enumerate(content if isinstance(content, list) else [content]):
            if isinstance(block, dict) and block.get("type") in ("tool_result", "tool-result"):
                events.append(self.event(f"{origin}/{position}/result", TOOL_RESULT, text_of(block.get("content"), [])))
            else:
                said.append(block)
        return self._folders() + events + (self.prompt_of(origin, said) if said else [])

    def _introduce(self) -> None:
        folder, name = os.path.split(os.path.abspath(self.path))
        self.state["session"] = name.partition(".jsonl")[0]
        if os.path.basename(folder) == "subagents":
            self.state |= {"agent": self.state["session"], "session": os.path.basename(os.path.dirname(folder))}
        project, found, _ = (folder + os.sep).rpartition(f"{os.sep}agent-transcripts{os.sep}")
        if found:
            self.state["folders"] = folders_named(os.path.basename(project))
            self.locate(cwd=self.state["folders"][0])

    def _folders(self) -> list[Event]:
        """Every folder that it may have run in, so that excluding any of them keeps it out."""
        facts = [fact for folder in self.state.pop("folders", ()) for fact in self.fact("folder", folder)]
        for fact in facts:
            if not os.path.isdir(fact.body):
                fact.meta["guessed"] = True
        return facts


def _time_in(prompt: str) -> str | None:
    if not (found := re.search(_TIMESTAMP, prompt)):
        return None
    month, rest, sign, hours, minutes = found.groups()
    offset = timedelta(hours=int(hours or 0), minutes=int(minutes or 0))
    local = datetime.strptime(f"{month} {rest}", "%b %d, %Y, %I:%M %p")
    return clock.stamp(local.replace(tzinfo=timezone(-offset if sign == "-" else offset)))


def folders_named(dashed: str) -> list[str]:
    """The folders that Cursor's name for one may stand for, the plainest first. If all are gone, it is a guess.

    The name has dashes for punctuation, and nothing for letters outside ASCII.
    """
    words = ascii_words(dashed)
    has_drive = os.name == "nt" and len("".join(words[:1])) == 1
    start, words = (f"{words[0].upper()}:{os.sep}", words[1:]) if has_drive else (os.sep, words)
    reached = sorted(_reached(start, words, _NAMELESS_LEVELS), key=lambda one: (len(one[1]), len(one[0].encode())))
    path, left = reached[0]
    return [os.path.join(path, "-".join(left))] if left else [path for path, left in reached if not left]


def _reached(path: str, words: list[str], nameless: int) -> Iterator[tuple[str, list[str]]]:
    """Each folder that the first words may name, with the words that are left."""
    yield path, words
    for name in names_in(path) if os.access(path, os.R_OK) else ():
        own = ascii_words(name)
        if (own or nameless) and own == words[: len(own)] and os.path.isdir(inside := os.path.join(path, name)):
            yield from _reached(inside, words[len(own) :], nameless - (not own))
