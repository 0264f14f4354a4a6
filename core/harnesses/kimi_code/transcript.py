"""Kimi Code's wire logs, one for each agent of a session."""

import os

from core.hashing import hash_of
from core.history.branches import Branches
from core.history.fields import Json, arguments_of, name_of, text_of
from core.history.record_source import side_file
from core.history.transcript import TranscriptReader
from core.store.events import CHECKPOINT, NOTICE, Event
from core.store.usage import Usage

# Progress records, and the second log of messages that newer versions keep.
_DROPPED = frozenset(
    {"step.begin", "step.end", "llm.request", "usage.record", "agent.turn.started", "agent.turn.ended"}
    | {"token_counting.measured", "token_counting.turn_recorded", "agent.message.appended"}
)


class KimiCodeReader(TranscriptReader):
    harness = "kimi-code"
    patterns = ("*/*/agents/*/wire.jsonl",)
    _has_read_state = False

    @staticmethod
    def recognises(record: Json) -> bool:
        return record.get("type") == "metadata" and "protocol_version" in record

    def usage_in(self, record: Json) -> Usage | None:
        if record["type"] != "usage.record":
            return None
        counts = map(record["usage"].get, ("inputOther", "output", "inputCacheRead", "inputCacheCreation"))
        return self.usage(None, record.get("model"), *counts)

    def read(self, record: Json, line: int) -> list[Event]:
        self.locate(time=record.get("time") or record.get("created_at"))
        facts = [] if self._has_read_state else self._read_state()
        content = record["event"] if record["type"] == "context.append_loop_event" else record
        kind = str(content["type"])
        events = self.drop(kind) if kind in _DROPPED else self._content(kind, content)
        if events is None:
            return facts + self.raw(record, kind[:60])
        if events and kind != "context.undo":
            self.follow_branch(events[0].origin, None, events)
        return facts + events

    def _read_state(self) -> list[Event]:
        self._has_read_state = True
        agents, agent = os.path.split(os.path.dirname(os.path.abspath(self.path)))
        if os.path.basename(agents) != "agents":  # taken out of its folder
            self.state["session"] = f"{agent}-{os.path.basename(self.path).partition('.')[0]}"
            return []
        session = os.path.basename(folder := os.path.dirname(agents))
        about = side_file(os.path.join(folder, "state.json"))
        self.locate(session=session, cwd=about.get("cwd") or about.get("workDir"))
        self.state["agent"] = None if agent == "main" else f"{agent}@{session}"  # every session counts from 0
        title = self.fact("user_title" if about.get("isCustomTitle") else "title", about.get("title"))
        return self.fact("folder", self.state.get("cwd")) + title

    def _content(self, kind: str, record: Json) -> list[Event] | None:
        if kind in ("turn.prompt", "turn.steer"):
            self.state["prompted"] = [*self.state.get("prompted", [])[-15:], _mark(record["input"])]
            return self._user(record["input"], record.get("origin"))
        if kind == "context.append_message":
            return self._appended(record["message"])
        if kind == "content.part":
            return self.answer(self.origin_by_time(kind), [record["part"]])
        if kind == "tool.call":
            return [self._call(record["toolCallId"], record["name"], record.get("args"))]
        if kind == "tool.result":
            return [self._result(record["toolCallId"], record["result"].get("output"), record["result"].get("isError"))]
        if kind == "context.undo":
            return self.rewound(Branches(self.state).back_by(int(record["count"]))) or None
        if kind == "context.apply_compaction":
            return [self.event(self.origin_by_time(kind), CHECKPOINT, text_of(record["summary"], []))]
        return None

    def _user(self, content: object, source: Json | None) -> list[Event]:
        origin = self.origin_by_time("user")
        if not source or source.get("kind", "user") == "user":
            return self.prompt_of(origin, content)
        if source.get("trigger") == "user-slash" and source.get("skillName"):
            line = f"/{source['skillName']} {source.get('skillArgs') or ''}"
            return self.prompt(origin, [text_of(content, [])], [], shown=line)
        return [self.event(origin, NOTICE, text_of(content, []))]

    def _appended(self, message: Json) -> list[Event] | None:
        """Usually a second copy of the prompt. A migrated history has only these records."""
        content, source = message["content"], message.get("origin")
        if message["role"] == "assistant":
            calls = [call.get("function", call) | {"id": call["id"]} for call in message.get("toolCalls") or ()]
            made = [self._call(call["id"], call["name"], call.get("arguments")) for call in calls]
            return self.answer(self.origin_by_time("assistant"), content) + made
        if message["role"] == "tool":
            return [self._result(message["toolCallId"], content, message.get("isError"))]
        if _mark(content) in self.state.get("prompted", ()):
            self.state["prompted"].remove(_mark(content))
            return self.drop("second copy")
        return None if source and source["kind"] in ("injection", "hook_result") else self._user(content, source)

    # Some of its models count calls from 0 again and again, so those ids cannot be the origins.
    def _call(self, call: str, tool: str, arguments: object) -> Event:
        event = self.tool_call("", name_of(call), tool, arguments_of(arguments))
        event.origin = self.origin_by_time("call")
        return event

    def _result(self, call: str, output: object, failed: object) -> Event:
        event = self.tool_result(call, output, bool(failed))
        event.origin = self.origin_by_time("result")
        return event


def _mark(content: object) -> str:
    return hash_of(text_of(content, []))[:5]
