"""pi's sessions: a header, then entries that form a tree."""

import os

from core.harnesses.harness import Harness
from core.history.branches import Branches, parent_in
from core.history.fields import Json, name_of, path_of, text_of
from core.history.record_source import side_file
from core.history.transcript import TranscriptReader
from core.store.events import CHECKPOINT, NOTICE, Event
from core.store.usage import Usage


class PiReader(TranscriptReader):
    harness = "pi"

    @staticmethod
    def recognises(record: Json) -> bool:
        return record.get("type") == "session" and {"id", "cwd", "timestamp"} <= record.keys()

    def usage_in(self, record: Json) -> Usage | None:
        if not (used := (message := record.get("message") or {}).get("usage")):
            return None
        counts = map(used.get, ("input", "output", "cacheRead", "cacheWrite"))
        return self.usage(record.get("id"), message.get("model"), *counts)

    def read(self, record: Json, line: int) -> list[Event]:
        kind = str(record.get("type"))
        self.state.setdefault("session", _session_in_name(self.path))
        self.locate(time=record.get("timestamp"))
        if kind == "session":
            self.locate(session=record["id"], cwd=record.get("cwd"))
            if parent := record.get("parentSession"):
                self.state["forked_from"] = _session_in_name(parent)
            return self.raw(record, kind) + self.fact("folder", self.state.get("cwd"))
        entry = name_of(record["id"]) if "id" in record else self.origin_by_time(kind)  # version 1 has no ids
        if kind == "message" and (events := self._message(entry, record["message"])) is not None:
            self.share_identity(events, f"{entry}/{self.state['ts']}")  # a fork keeps both
            return events + self.follow_branch(entry, parent_in(record, "parentId"), events)
        Branches(self.state).note_link(entry, record.get("parentId"))
        if kind in ("compaction", "branch_summary"):
            summary = self.event(entry, CHECKPOINT if kind == "compaction" else NOTICE, text_of(record["summary"], []))
            summary.uid = f"{entry}/{summary.ts}"
            return [summary]
        if kind == "session_info" and (title := self.fact("user_title", record.get("name"))):
            return title
        return self.raw(record, kind[:60], is_injected=kind == "custom_message")

    def _message(self, entry: str, message: Json) -> list[Event] | None:
        role = message["role"]
        if role == "user":
            return self.prompt_of(entry, message["content"])
        if role == "assistant":
            failure = message.get("errorMessage")
            notice = [self.event(f"{entry}/error", NOTICE, text_of(failure, []))] if failure else []
            return self.answer(entry, message["content"]) + notice
        if role == "toolResult":
            return [self.tool_result(message["toolCallId"], message.get("content"), bool(message.get("isError")))]
        if role == "bashExecution":  # a command that the user ran
            return [self.event(entry, NOTICE, text_of([f"$ {message['command']}", message.get("output")], []))]
        return None


def _session_in_name(path: str) -> str:
    return os.path.basename(path).partition(".jsonl")[0].rpartition("_")[2]


def configured_folder(harness: Harness) -> str | None:
    """A project's own `sessionDir` is not followed: a cloned repository could bring transcripts that nobody had."""
    folder = path_of(side_file(harness.folder("settings.json")).get("sessionDir"))
    return folder and os.path.expanduser(folder)
