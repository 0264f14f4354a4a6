"""Codex rollouts. Most content is logged twice; whichever copy comes first is kept."""

import re
from typing import Any
from zlib import crc32

from core import clock
from core.history.reader import Json, arguments_of, name_of, path_of, text_of
from core.history.transcript import TranscriptReader
from core.store.events import (
    ASSISTANT_MESSAGE,
    CHECKPOINT,
    NOTICE,
    REASONING,
    TOOL_CALL,
    TOOL_RESULT,
    USER_MESSAGE,
    Event,
    EventKind,
)

_TICKS = frozenset({"token_count", "token_usage_record", "task_started", "task_complete", "item_started"})
_REPEATS = frozenset(
    {"agent_reasoning", "agent_reasoning_raw_content", "web_search_end", "Reasoning", "ContextCompaction"}
)
_MESSAGE_ROLES = {
    "user_message": "user",
    "UserMessage": "user",
    "agent_message": "assistant",
    "AgentMessage": "assistant",
}
_NOT_TYPED = (
    r"\s*(?:# AGENTS\.md instructions|<(?:environment_context"
    r"|user_instructions|turn_aborted|skill|subagent_notification"
    r"|user_shell_command|user_action|hook_prompt|thread_memory|INSTRUCTIONS)\b)"
)
_FAILURE = (
    r"(?m)^(?:Exit code:|Process exited with code|.{0,40}exited with code) -?[1-9]"
    r"|\A(?:Script failed|Command blocked by"
    r"|Tool call blocked by|apply_patch verification failed|execution error"
    r"|failed to parse|aborted by user|unsupported call)"
)
_REMEMBERED = 64


class CodexReader(TranscriptReader):
    harness = "codex"

    @staticmethod
    def recognises(record: Json) -> bool:
        return record.get("type") in ("session_meta", "response_item", "event_msg") and "payload" in record

    def read(self, record: Json, line: int) -> list[Event]:
        if "session" not in self.state:
            self.state |= {"session": _session_in_name(self.path), "said": [], "calls": {}}
        if ts := record.get("timestamp"):
            self.state["ts"] = clock.parse_time(ts)
        kind, payload = str(record.get("type")), record.get("payload") or {}
        events = None
        if kind == "session_meta" and not self.state.get("introduced"):  # a fork repeats its parent's after its own
            self._introduce(payload)
            events = self.raw(record, kind) + self._place(payload)
        elif kind == "turn_context":
            events = self.raw(record, kind) + self.fact("folder", path_of(payload.get("cwd")))
        elif kind == "response_item":
            events = self._response(payload, line)
        elif kind == "event_msg":
            events = self._notification(payload["item"] if payload["type"] == "item_completed" else payload, line)
        elif kind == "compacted":
            summary = text_of(payload.get("message"), [])
            events = [self.event(self.own(f"line-{line}"), CHECKPOINT, summary or "(compacted; no readable summary)")]
        elif kind in _TICKS:
            events = self.drop(kind)
        if events is None:
            return self.raw(record, f"{kind}/{payload['type']}"[:60] if "type" in payload else kind[:60])
        return events

    def _introduce(self, meta: Json) -> None:
        state, source = self.state, meta.get("source")
        spawn = source.get("subagent") if isinstance(source, dict) else None
        spawn = spawn.get("thread_spawn", {}) if isinstance(spawn, dict) else {}
        state |= {"session": name_of(meta["id"]), "introduced": True}
        if path_of(meta.get("cwd")):
            state["cwd"] = meta["cwd"]
        if parent := meta.get("parent_thread_id") or spawn.get("parent_thread_id"):
            root = meta.get("session_id") if meta.get("session_id") not in (None, meta["id"]) else parent
            state |= {"agent": state["session"], "session": name_of(root), "depth": int(spawn.get("depth") or 1)}
        elif parent := meta.get("forked_from_id"):
            state["forked_from"] = name_of(parent)

    def _place(self, meta: Json) -> list[Event]:
        git = meta.get("git") or {}
        return [
            *self.fact("folder", self.state.get("cwd")),
            *self.fact("branch", git.get("branch")),
            *self.fact("commit", git.get("commit_hash")),
            *self.fact("remote", git.get("repository_url")),
        ]

    def _response(self, item: Json, line: int) -> list[Event] | None:
        kind = item["type"]
        if kind == "message" and item.get("role") in ("user", "assistant"):
            return self._message(item["role"], item["content"], "model", line, item.get("id"))
        if kind == "agent_message":
            return [self.event(self.own(f"line-{line}"), NOTICE, text_of(item["content"], []))]
        if kind == "reasoning" and (thought := text_of([item.get("summary"), item.get("content")], [])):
            return [self.event(self.own(f"line-{line}"), REASONING, thought, uid=_uuid(item.get("id")))]
        if kind in ("function_call", "custom_tool_call", "local_shell_call", "web_search_call"):
            namespace = str(item.get("namespace") or "").rstrip("_")
            tool = item.get("name") or kind.removesuffix("_call")
            arguments = arguments_of(item.get("arguments", item.get("input", item.get("action"))))
            tool = f"{namespace}__{tool}" if namespace.startswith("mcp__") else tool
            return self._call(item.get("call_id") or f"line-{line}", tool, arguments) or self.drop("second copy")
        if kind in ("function_call_output", "custom_tool_call_output"):
            return self._output(item["call_id"], item.get("output"))
        return None

    def _notification(self, item: Json, line: int) -> list[Event] | None:
        kind = item["type"]
        call = item.get("call_id") or item.get("id")
        if kind in _TICKS or kind in _REPEATS:
            return self.drop(kind)
        if kind == "thread_name_updated":
            return self.fact("user_title", item.get("thread_name")) or self.drop("second copy")
        if kind in _MESSAGE_ROLES:
            return self._message(_MESSAGE_ROLES[kind], item.get("content", item.get("message")), "screen", line, call)
        failed = (
            item.get("status") in ("failed", "declined") or item.get("success") is False or bool(item.get("exit_code"))
        )
        if kind in ("CommandExecution", "exec_command_end"):
            output = item.get("aggregated_output") or text_of([item.get("stdout"), item.get("stderr")], [])
            made = self._call(call, "exec_command", {"command": item.get("command")})
            return made + self._result(call, output, failed, {"exit_code": item.get("exit_code")})
        if kind in ("FileChange", "patch_apply_end"):
            made = self._call(call, "apply_patch", {"changes": item.get("changes")})
            return made + self._result(call, [item.get("stdout"), item.get("stderr")], failed)
        if kind == "McpToolCall":
            made = self._call(call, f"mcp__{item['server']}__{item['tool']}", item.get("arguments"))
            return made + self._result(call, (item.get("result") or {}).get("content") or item.get("error"), failed)
        return None

    def _message(self, role: str, content: Any, channel: str, line: int, identity: Any) -> list[Event]:
        images: list[tuple[str, bytes]] = []
        parts = [text_of(block, images) for block in (content if isinstance(content, list) else [content])]
        text = "\n".join(
            part
            for part in parts
            if part and not re.fullmatch(r"</?image\b[^>]*>|\{\"type\": \"(local_?)?[iI]mage.*", part)
        )
        origin, said, mark = (
            self.own(f"line-{line}"),
            self.state["said"],
            crc32(f"{role}{text.strip()}".encode(errors="replace")),
        )
        if not text and not images:
            return self.drop("empty message")
        if [mark, other := "screen" if channel == "model" else "model"] in said:
            said.remove([mark, other])
            return (
                [self.event(origin, NOTICE, images=images, searchable=False)]
                if images and channel == "model"
                else self.drop("second copy")
            )
        said[:] = [*said[-7:], [mark, channel]]
        kind: EventKind = ASSISTANT_MESSAGE if role == "assistant" else USER_MESSAGE
        searchable = True
        if role == "user" and ((inserted := re.match(_NOT_TYPED, text)) or self.state.get("agent")):
            kind, searchable = NOTICE, not inserted or "subagent" in inserted[0] or "shell" in inserted[0]
        return [self.event(origin, kind, text, images=images, searchable=searchable, uid=_uuid(identity))]

    def _call(self, call: Any, tool: Any, arguments: Any) -> list[Event]:
        calls, call = self.state["calls"], name_of(call)
        if call in calls:
            return []
        self._remember(call, "called")
        return [
            self.event(
                self.own(f"{call}/call"),
                TOOL_CALL,
                tool=name_of(tool),
                call=call,
                input=arguments,
                uid=_call_uid(call, "call"),
            )
        ]

    def _output(self, call: Any, output: Any) -> list[Event]:
        """Older rollouts have no error flag: failure is in the text."""
        if isinstance(wrapped := arguments_of(output), dict) and isinstance(facts := wrapped.get("metadata"), dict):
            return self._result(
                call, wrapped.get("output"), bool(facts.get("exit_code")), {"exit_code": facts.get("exit_code")}
            )
        header = text_of(output, [])[:400].partition("Output:\n")[0]
        return self._result(call, output, bool(re.search(_FAILURE, header)), running="Process running with" in header)

    def _result(
        self, call: Any, content: Any, failed: bool, meta: Json | None = None, running: bool = False
    ) -> list[Event]:
        call = name_of(call)
        before = self.state["calls"].get(call)
        if before == "answered":
            return self.drop("second copy")
        self._remember(call, "running" if running else "answered")
        images: list[tuple[str, bytes]] = []
        part = "exit" if before == "running" else "result"  # a long command answers once early and once at its end
        body, meta = text_of(content, images), {"running": True} if running else meta
        fields = {"call": call, "error": failed, "meta": meta, "images": images, "uid": _call_uid(call, part)}
        return [self.event(self.own(f"{call}/{part}"), TOOL_RESULT, body, **fields)]

    def _remember(self, call: str, stage: str) -> None:
        calls = self.state["calls"]
        calls[call] = stage
        if len(calls) > _REMEMBERED:
            del calls[next((old for old, reached in calls.items() if reached == "answered"), next(iter(calls)))]


def _uuid(identity: Any) -> str | None:
    """Only an id long enough to be random holds across sessions; some providers count from call_1."""
    return name_of(identity) if isinstance(identity, str) and len(identity) >= 28 else None


def _call_uid(call: str, part: str) -> str | None:
    return f"{call}/{part}" if _uuid(call) else None


def _session_in_name(path: str) -> str:
    name = re.split(r"[/\\]", path)[-1].partition(".jsonl")[0]
    return name[-36:] if name.startswith("rollout-") else name
