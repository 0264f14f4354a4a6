"""GitHub Copilot CLI's event logs. A subagent's events are in its session's file."""

import json
import os
from contextlib import suppress

from core.files import read_text
from core.history.fields import Json, arguments_of, name_of, text_of
from core.history.transcript import TranscriptReader
from core.store.events import ASSISTANT_MESSAGE, CHECKPOINT, NOTICE, REASONING, Event
from core.store.usage import Usage

# Progress records, and a hook's input, which repeats the prompt or the call.
_DROPPED = frozenset({"assistant.turn_start", "session.usage_record", "session.usage_checkpoint", "hook.start"})
_GUIDANCE = r"\n\n[^\n]{0,200}guidance from postToolUse\w* hooks:\n"


class CopilotCliReader(TranscriptReader):
    harness = "copilot-cli"
    patterns = ("*/events.jsonl", "*.jsonl")
    _has_read_title = False

    @staticmethod
    def recognises(record: Json) -> bool:
        return "." in str(record.get("type")) and {"data", "id", "parentId"} <= record.keys()

    def usage_in(self, record: Json) -> Usage | None:
        if record["type"] != "session.usage_record":
            return None
        used = record["data"]["usage"]
        counts = map(used.get, ("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens"))
        return self.usage(record["id"], used.get("model"), *counts, is_cache_in_input=True)

    def read(self, record: Json, line: int) -> list[Event]:
        kind, data = str(record["type"]), record.get("data") or {}
        folder, name = os.path.split(os.path.abspath(self.path))
        self.state.setdefault("session", os.path.basename(folder) if name == "events.jsonl" else name.partition(".")[0])
        self.locate(time=record.get("timestamp"))
        self.state["agent"] = name_of(record["agentId"]) if record.get("agentId") else None
        if kind in _DROPPED:
            return self.drop(kind)
        if kind == "assistant.turn_end":
            return self._title(folder) or self.drop(kind)
        if kind in ("session.start", "session.resume", "session.context_changed"):
            context = data.get("context") or data
            self.locate(session=data.get("sessionId"), cwd=context.get("cwd"))
            facts = self.fact("folder", self.state.get("cwd")) + self.fact("branch", context.get("branch"))
            return self.raw(record, kind) + facts
        if kind == "hook.end":
            return self.injected((data.get("output") or {}).get("additionalContext")) or self.drop(kind)
        origin = name_of(record["id"])
        if (events := self._content(kind, origin, data)) is None:
            return self.raw(record, kind[:60])
        self.share_identity(events, f"{origin}/{self.state.get('ts')}")
        return events + self._title(folder) if kind == "session.task_complete" else events

    def _content(self, kind: str, origin: str, data: Json) -> list[Event] | None:
        if kind == "user.message":
            if data.get("source") not in (None, "user") or data.get("isAutopilotContinuation"):
                return [self.event(origin, NOTICE, text_of(data["content"], []))]
            return self.prompt_of(origin, data["content"])
        if kind == "assistant.message":
            events = []
            if thought := text_of(data.get("reasoningText"), []):
                events.append(self.event(f"{origin}/reasoning", REASONING, thought))
            if text := text_of(data.get("content"), []):
                events.append(self.event(origin, ASSISTANT_MESSAGE, text))
            for call in data.get("toolRequests") or ():
                events.append(
                    self.tool_call(origin, call["toolCallId"], call["name"], arguments_of(call.get("arguments")))
                )
            return events
        if kind == "tool.execution_start":
            if data["toolCallId"] in self.state.get("calls", ()):
                return self.drop("second copy")
            return [self.tool_call(origin, data["toolCallId"], data["toolName"], arguments_of(data.get("arguments")))]
        if kind == "tool.execution_complete":
            failed = not data.get("success", True) or bool((data.get("shellExecution") or {}).get("exitCode"))
            output = [(data.get("result") or {}).get("content"), (data.get("error") or {}).get("message")]
            return self.parted_from_context(self.tool_result(data["toolCallId"], output, failed), _GUIDANCE)
        if kind == "session.compaction_complete" and data.get("summaryContent"):
            return [self.event(origin, CHECKPOINT, text_of(data["summaryContent"], []))]
        if kind == "session.task_complete" and data.get("summary") and data.get("success") is not False:
            return [self.event(origin, ASSISTANT_MESSAGE, text_of(data["summary"], []))]  # how autopilot answers
        return None

    def _title(self, folder: str) -> list[Event]:
        """The title, read once. One of several lines is just the first prompt, and is ignored."""
        if self._has_read_title or self.state["agent"]:
            return []
        self._has_read_title = True
        lines = (read_text(os.path.join(folder, "workspace.yaml")) or "").splitlines()
        fields = {name: value for name, _, value in (line.partition(": ") for line in lines)}
        title = _scalar(fields.get("name") or fields.get("summary", ""))
        return self.fact("user_title" if fields.get("user_named") == "true" else "title", title)


def _scalar(written: str) -> str:
    """A YAML value that stands on one line, and nothing for a block."""
    written = written.strip()
    if written.startswith("'"):
        return written[1:].removesuffix("'").replace("''", "'")
    if written.startswith('"'):
        with suppress(ValueError):
            return str(json.loads(written))
    return "" if written.startswith(("|", ">")) else written.strip('"')
