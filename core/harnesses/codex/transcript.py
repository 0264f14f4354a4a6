"""Codex rollouts. Most content is logged twice; whichever copy comes first is kept."""

import json
import re
from contextlib import suppress
from typing import Any, Literal
from zlib import crc32

from core import clock
from core.harnesses.codex import lineage
from core.hashing import hash_of
from core.history.branches import Branches
from core.history.fields import Images, Json, arguments_of, lasting_id, name_of, path_of, text_of
from core.history.reader import MALFORMED
from core.history.transcript import TranscriptReader
from core.store.events import (
    ASSISTANT_MESSAGE,
    BOOKKEEPING_KINDS,
    CHECKPOINT,
    NOTICE,
    REASONING,
    TOOL_CALL,
    USER_MESSAGE,
    Event,
    EventKind,
    Meta,
    Via,
)
from core.store.usage import Usage

_TICKS = frozenset({"token_count", "token_usage_record", "task_started", "task_complete", "item_started", "state"})
_REPEATS = frozenset(
    {"agent_reasoning", "agent_reasoning_raw_content", "web_search_end", "Reasoning", "ContextCompaction"}
)
_MESSAGE_ROLES = {
    "user_message": "user",
    "UserMessage": "user",
    "agent_message": "assistant",
    "AgentMessage": "assistant",
}
_FOLDER = r"(?s)<environment_context>.*?(?:<cwd>|Current working directory: )([^<\n]+)"
_IMAGE_MARKUP = (
    r"</?image\b[^>]*>|\{\"type\": \"(local_?)?[iI]mage.*|The next image (?:shows|is untrusted) (?s:.*Comment \d.*)"
)
_BARE_HEADER_FIELDS = frozenset({"id", "timestamp", "git", "cwd", "originator", "cli_version"})
_OWN_WORDS = "user_note: "
_LATE_ANSWERS = r"(?s)\s*<send_user_message_question_reply>(.*?)(?:</send_user_message_question_reply>)?\s*"
_FAILURE = (
    r"(?m)^(?:Exit code:|Process exited with code|.{0,40}exited with code) -?[1-9]"
    r"|\A(?:Script failed|Command blocked by"
    r"|Tool call blocked by|apply_patch verification failed|execution error"
    r"|failed to parse|aborted by user|unsupported call)"
)
_DONE = ("answered", "returned")  # "returned": the model's copy of the result was read too
_REMEMBERED = 64

Channel = Literal["model", "screen"]


class CodexReader(TranscriptReader):
    harness = "codex"
    _line = 0
    _is_copy = False  # the record that was just read is one that a fork repeats

    @staticmethod
    def recognises(record: Json) -> bool:
        is_wrapped = record.get("type") in ("session_meta", "response_item", "event_msg") and "payload" in record
        return is_wrapped or _is_bare_header(record)

    @staticmethod
    def parent_files(path: str, session: str) -> list[str]:
        return lineage.rollouts_of(session, path)

    def usage_in(self, record: Json) -> Usage | None:
        """A count is logged again whenever the rate limits are, with the running total unchanged."""
        payload = record.get("payload") or {}
        if record.get("type") == "turn_context":
            self.state["model"] = payload.get("model")
        if payload.get("type") != "token_count" or not (info := payload.get("info")):
            return None
        total = f"{info['total_token_usage']['input_tokens']}+{info['total_token_usage']['output_tokens']}"
        before, self.state["total"] = self.state.get("total"), total
        if total == before or self._is_copy:
            return None
        names = ("input_tokens", "output_tokens", "cached_input_tokens", "cache_write_input_tokens")
        counts = map(info["last_token_usage"].get, names)
        return self.usage(None, self.state.get("model"), *counts, is_cache_in_input=True)

    def read(self, record: Json, line: int) -> list[Event]:
        if "session" not in self.state:
            self.state |= {"session": lineage.session_in_name(self.path), "said": [], "stages": {}}
        self.locate(time=record.get("timestamp"))
        kind, payload = str(record.get("type")), record.get("payload") or {}
        if _is_bare_header(record):
            kind, payload = "session_meta", record
            self.state["is_bare"] = True
        elif self.state.get("is_bare") and "payload" not in record:
            kind, payload = ("response_item", record) if "type" in record else (str(record["record_type"]), {})
        self._line, replay = line, lineage.follow_replay(self.state, kind, payload)
        self._is_copy = bool(replay and replay.is_certain)
        if (events := self._interpret(kind, payload, record)) is None:
            name = f"{kind}/{payload['type']}" if "type" in payload else kind
            return self.raw(record, name[:60], is_injected=payload.get("role") == "developer")
        for event in events:
            event.replay = None if event.kind in BOOKKEEPING_KINDS else replay
        return events

    def _interpret(self, kind: str, payload: Json, record: Json) -> list[Event] | None:
        if kind == "session_meta" and not self.state.get("introduced"):  # a fork repeats its parent's after its own
            self._introduce(payload)
            rewound = self.rewound(lineage.rewound_before(self.path, payload, self.state.get("ts") or clock.now()))
            return self.raw(record, kind) + self._place(payload) + rewound
        if kind == "turn_context":
            return self.raw(record, kind) + self.fact("folder", path_of(payload.get("cwd")))
        if kind == "response_item":
            return self._response(payload)
        if kind == "event_msg" and payload["type"] == "thread_goal_updated":
            return self._goal(payload, record)
        if kind == "event_msg":
            return self._notification(payload["item"] if payload["type"] == "item_completed" else payload)
        if kind == "compacted":
            return [self._said(CHECKPOINT, text_of(payload.get("message"), []) or "(compacted; no readable summary)")]
        return self.drop(kind) if kind in _TICKS else None

    def _said(self, kind: EventKind, text: str, identity: Any = None, **fields: Any) -> Event:
        return self._named(self.event(self.origin_by_time(kind), kind, text, **fields), identity)

    def _named(self, event: Event, identity: Any) -> Event:
        """Stores of format 1 named an event by its line number. The uid ties such a row to this one event."""
        event.formerly = self.own(f"line-{self._line}")
        event.uid = lasting_id(identity) or f"{self.state['session']}/{event.origin}"
        return event

    def _introduce(self, meta: Json) -> None:
        state, source = self.state, meta.get("source")
        spawn = source.get("subagent") if isinstance(source, dict) else None
        spawn = spawn.get("thread_spawn", {}) if isinstance(spawn, dict) else {}
        state |= {"session": name_of(meta["id"]), "introduced": True, "is_scripted": source == "exec"}
        self.locate(cwd=meta.get("cwd"))
        lineage.start_replay(state, meta)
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

    def _response(self, item: Json) -> list[Event] | None:
        kind = item["type"]
        if kind == "message" and item.get("role") in ("user", "assistant"):
            return self._message(item["role"], item["content"], "model", item)
        if kind == "agent_message":
            return [self._said(NOTICE, text_of(item["content"], []))]
        if kind == "reasoning" and (thought := text_of([item.get("summary"), item.get("content")], [])):
            return [self._said(REASONING, thought, item.get("id"))]
        if kind in ("function_call", "custom_tool_call", "local_shell_call", "web_search_call"):
            namespace = str(item.get("namespace") or "").rstrip("_")
            tool = item.get("name") or kind.removesuffix("_call")
            arguments = arguments_of(item.get("arguments", item.get("input", item.get("action"))))
            tool = f"{namespace}__{tool}" if namespace.startswith("mcp__") else tool
            if not item.get("call_id"):
                nameless = self._said(TOOL_CALL, "", tool=name_of(tool), input=arguments)
                nameless.formerly = f"{nameless.formerly}/call"
                return [nameless]
            if tool == "request_user_input":
                self.state["asking"] = item["call_id"]
            elif tool == "create_goal" and isinstance(arguments, dict):
                self._is_new_goal(str(arguments.get("objective")))
            return self._call(item["call_id"], tool, arguments, "model") or self.drop("second copy")
        if kind in ("function_call_output", "custom_tool_call_output"):
            results = self._output(item["call_id"], item.get("output"))
            return (
                results + self._answers(results[0])
                if results and item["call_id"] == self.state.get("asking")
                else results
            )
        return None

    def _answers(self, result: Event) -> list[Event]:
        given = arguments_of(result.body)
        replies = []
        for question, chosen in (given.get("answers") or {}).items() if isinstance(given, dict) else ():
            via: Via = "answer" if any(text.startswith(_OWN_WORDS) for text in chosen["answers"]) else "choice"
            words = "\n".join(text.removeprefix(_OWN_WORDS) for text in chosen["answers"])
            replies += self.reply(result, words, via, question)
        return replies

    def _late_answers(self, notice: Event) -> list[Event]:
        """A question that did not hold up the turn is answered by a message."""
        if self.state.get("agent") or not (wrapped := re.fullmatch(_LATE_ANSWERS, notice.body)):
            return []
        with suppress(*MALFORMED):
            given = json.loads(wrapped[1])
            return [reply for one in given for reply in self.reply(notice, one["answer"], "answer", one["question"])]
        return []

    def _goal(self, update: Json, record: Json) -> list[Event] | None:
        """The text typed after /goal, which is logged only here. A goal with a turn id was set by the model."""
        objective = update["goal"]["objective"]
        if not self._is_new_goal(objective) or update.get("turnId") or self.state.get("agent"):
            return None
        origin = f"goal/{update['goal']['createdAt']}/{self.state['goal']}"
        message = self.event(origin, USER_MESSAGE, f"/goal {objective}")
        message.part_of = self.as_raw(record)  # format 1 stored it raw, and may have a tombstone for that
        return [message]

    def _is_new_goal(self, objective: str) -> bool:
        before, self.state["goal"] = self.state.get("goal"), hash_of(objective.strip())[:5]
        return bool(before != self.state["goal"])

    def _notification(self, item: Json) -> list[Event] | None:
        kind = item["type"]
        call = item.get("call_id") or item.get("id")
        if kind in _TICKS or kind in _REPEATS:
            return self.drop(kind)
        if kind == "thread_name_updated":
            return self.fact("user_title", item.get("thread_name")) or self.drop("second copy")
        if kind == "thread_rolled_back":
            return self.rewound(Branches(self.state).back_by(int(item["num_turns"]))) or None
        if kind in _MESSAGE_ROLES:
            return self._message(_MESSAGE_ROLES[kind], item.get("content", item.get("message")), "screen", item)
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

    def _message(self, role: str, content: Any, channel: Channel, item: Json) -> list[Event]:
        images: Images = []
        parts = [text_of(block, images) for block in (content if isinstance(content, list) else [content])]
        texts = [part for part in parts if part and not re.fullmatch(_IMAGE_MARKUP, part)]
        text, said = "\n".join(texts), self.state["said"]
        if not text and not images:
            return self.drop("empty message")
        mark = crc32(f"{role}{text.strip()}".encode(errors="replace"))
        if [mark, other := "screen" if channel == "model" else "model"] in said:
            said.remove([mark, other])
            has_more = images and channel == "model"
            return [self._said(NOTICE, "", images=images, searchable=False)] if has_more else self.drop("second copy")
        said[:] = [*said[-7:], [mark, channel]]
        if role == "assistant":
            events = [self._said(ASSISTANT_MESSAGE, text, item.get("id"), images=images)]
        else:
            events = self.prompt(self.origin_by_time(role), texts, images)
            if _is_the_harness_speaking(item) and events[-1].kind == USER_MESSAGE:
                events = [self.event(events[-1].origin, NOTICE, text, images=images, searchable=False)]
            self._named(events[-1], item.get("id"))
            events += self._late_answers(events[-1])
        if not self.state.get("cwd") and role == "user" and (folder := re.search(_FOLDER, text)):
            self.locate(cwd=folder[1].strip())
            events += self.fact("folder", self.state.get("cwd"))
        return events + self.follow_branch(events[0].origin, None, events)

    def _call(self, call: Any, tool: Any, arguments: Any, channel: Channel = "screen") -> list[Event]:
        """Some providers count calls from zero in every reply, so the model may use an answered call's id again."""
        stage = self.state["stages"].get(name_of(call))
        if stage and (channel == "screen" or stage != "returned"):
            return []
        self._remember(call, "called")
        event = self.tool_call(self.state.get("ts", "") if stage else "", call, tool, arguments)
        event.uid = _call_uid(call, "call")
        return [event]

    def _output(self, call: Any, output: Any) -> list[Event]:
        """The result as the model got it."""
        results = self._result_in_text(call, output)
        if self.state["stages"].get(call) == "answered":
            self._remember(call, "returned")
        return results

    def _result_in_text(self, call: Any, output: Any) -> list[Event]:
        """Older rollouts have no error flag: failure is in the text."""
        if isinstance(wrapped := arguments_of(output), dict) and isinstance(facts := wrapped.get("metadata"), dict):
            return self._result(
                call, wrapped.get("output"), bool(facts.get("exit_code")), {"exit_code": facts.get("exit_code")}
            )
        header = text_of(output, [])[:400].partition("Output:\n")[0]
        return self._result(call, output, bool(re.search(_FAILURE, header)), running="Process running with" in header)

    def _result(
        self, call: Any, content: Any, failed: bool, meta: Meta | None = None, running: bool = False
    ) -> list[Event]:
        call = name_of(call)
        before = self.state["stages"].get(call)
        if before in _DONE:
            return self.drop("second copy")
        self._remember(call, "running" if running else "answered")
        event = self.tool_result(call, content, failed)
        part = "exit" if before == "running" else "result"  # a long command answers once early and once at its end
        event.origin, event.uid = event.origin.removesuffix("result") + part, _call_uid(call, part)
        event.meta = {"running": True} if running else meta or {}
        return [event]

    def _remember(self, call: str, stage: str) -> None:
        calls = self.state["stages"]
        calls[call] = stage
        if len(calls) > _REMEMBERED:
            del calls[next((old for old, reached in calls.items() if reached in _DONE), next(iter(calls)))]


def _call_uid(call: str, part: str) -> str | None:
    return f"{call}/{part}" if lasting_id(call) else None


def _is_bare_header(record: Json) -> bool:
    """Before September 2025, records had no wrapper and no times."""
    if "type" in record or not {"id", "timestamp"} <= record.keys():
        return False
    return "instructions" in record or record.keys() <= _BARE_HEADER_FIELDS


def _is_the_harness_speaking(message: Json) -> bool:
    blocks = (message.get("internal_chat_message_metadata_passthrough") or {}).get("content_item_metadata") or ()
    return bool(blocks) and all((block.get("provenance") or {}).get("type") == "harness" for block in blocks)
