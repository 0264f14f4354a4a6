"""Cline's sessions: one document of messages, with another beside it that describes the session."""

import os
from collections.abc import Iterator
from typing import Any

from core.errors import ThreadError
from core.history.fields import Json, arguments_of, name_of, text_of
from core.history.record_source import DocumentSource, load_document, side_file
from core.history.source import Source
from core.history.transcript import TranscriptReader
from core.store.events import CHECKPOINT, NOTICE, Event
from core.store.usage import Usage

_MESSAGES = ".messages.json"


class ClineReader(TranscriptReader):
    harness = "cline"
    patterns = (f"*/*{_MESSAGES}",)

    @classmethod
    def sources_in(cls, path: str, session: str | None = None) -> list[Source] | None:
        if path.endswith(_MESSAGES):
            return [DocumentSource(cls, path, _records)]
        describes_a_session = path.endswith(".json") and os.path.exists(path.removesuffix(".json") + _MESSAGES)
        return [] if describes_a_session else None

    def usage_in(self, record: Json) -> Usage | None:
        if not (used := record.get("metrics")):
            return None
        counts = map(used.get, ("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens"))
        return self.usage(record.get("id"), (record.get("modelInfo") or {}).get("id"), *counts, is_cache_in_input=True)

    def read(self, record: Json, line: int) -> list[Event]:
        if line == 1:
            return self._introduce(record)
        self.locate(time=record.get("ts"))
        content = record["content"]
        origin = self.own(name_of(record["id"])) if record.get("id") else self.origin_by_time(record["role"])
        if record["role"] == "assistant":
            events = self.answer(origin, content)
        elif (record.get("metadata") or {}).get("kind") == "compaction_summary":
            events = [self.event(origin, CHECKPOINT, text_of(content, []))]
        else:
            events = self._user(origin, content if isinstance(content, list) else [{"type": "text", "text": content}])
        if record.get("id") and record.get("ts"):  # a fork keeps both
            for event in events:
                event.uid = f"{event.origin}/{record['ts']}"
        return events

    def _introduce(self, header: Json) -> list[Event]:
        self.locate(session=header["session"], cwd=header["cwd"], time=header["time"])
        self.state["agent"] = header["agent"]
        return self.fact("folder", self.state.get("cwd")) + self.fact("title", header["title"])

    def _user(self, origin: str, blocks: list[Json]) -> list[Event]:
        events, said = [], []
        for position, block in enumerate(blocks):
            if block["type"] == "tool_result":
                output, failed = _outcome(block.get("content"))
                events.append(self.tool_result(block["tool_use_id"], output, failed or bool(block.get("is_error"))))
            elif block["type"] == "file":
                attached = text_of([block.get("path"), block.get("content")], [])
                events.append(self.event(f"{origin}/{position}", NOTICE, attached))
            else:
                said.append(block)
        return events + (self.prompt_of(origin, said) if said else [])


def _outcome(content: Any) -> tuple[Any, bool]:
    """Cline's tools return one result for each command or file, as a list or as JSON text."""
    parsed = arguments_of(content)
    reports = parsed if isinstance(parsed, list) else [parsed]
    if not all(isinstance(report, dict) and "success" in report for report in reports):
        return content, False
    return [report.get("result") or report.get("error") for report in reports], not all(
        one["success"] for one in reports
    )


def _records(path: str) -> Iterator[Json]:
    document = load_document(path)
    if not isinstance(document, dict):
        raise ThreadError("not a session's messages")
    folder, own = os.path.split(os.path.abspath(path).removesuffix(_MESSAGES))
    is_subagent = document.get("agent") not in (None, "lead")
    about = side_file(os.path.join(folder, f"{os.path.basename(folder) if is_subagent else own}.json"))
    yield {
        "session": os.path.basename(folder) if is_subagent else document.get("sessionId") or own,
        "agent": own if is_subagent else None,
        "cwd": about.get("cwd") or about.get("workspace_root"),
        "time": about.get("started_at") or document.get("updated_at"),
        "title": (about.get("metadata") or {}).get("title"),
    }
    yield from document["messages"]
