"""Claude Code's transcripts, from version 1.0 on."""

import os
import re
from typing import Any

from core import clock
from core.harnesses.claude_code.spills import Spill, is_spill
from core.history.reader import Json, Reader, name_of, path_of, text_of
from core.history.source import Source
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
    FactName,
)
from core.text.phrases import command_line

_DROPPED = frozenset(
    {"progress", "queue-operation", "last-prompt", "call-started"}
    | {"api-request", "api-request-blob", "api-request-shape", "api-request-route"}
)
_FACTS: dict[str, tuple[FactName, str]] = {
    "summary": ("title", "summary"),
    "ai-title": ("title", "aiTitle"),
    "custom-title": ("user_title", "customTitle"),
    "pr-link": ("pull_request", "prUrl"),
}
_NOT_TYPED = (
    *("<task-notification>", "[Request interrupted", "<command-name>", "<command-message>", "<local-command-", "<ide_"),
    *("<bash-", "<system-reminder>", "<teammate-message", "<user-prompt-submit-hook>", "<thread_memory"),
    *("Caveat: The messages below", "Base directory for this skill"),
)
_BOILERPLATE = ("Caveat:", "<local-command-caveat>", "[Request interrupted", "Warmup")
_CONTINUED = "This session is being continued"
_BLOCKED_PROMPT = "\n\nOriginal prompt: "


class ClaudeCodeReader(Reader):
    harness = "claude-code"

    @staticmethod
    def recognises(record: Json) -> bool:
        return "type" in record and ("sessionId" in record or "leafUuid" in record or "snapshot" in record)

    @classmethod
    def sources_in(cls, path: str, session: str | None = None) -> list[Source] | None:
        return [Spill(cls.harness, path)] if is_spill(path) else None

    @staticmethod
    def parent_files(path: str, session: str) -> list[str]:
        folder = os.path.dirname(path)
        return [os.path.join(folder, f"{session}.jsonl"), os.path.dirname(folder) + ".jsonl"]

    def read(self, record: Json, line: int) -> list[Event]:
        kind = record.get("type")
        self._locate(record)
        if kind in _DROPPED:
            return self.drop(kind)
        if kind in ("user", "assistant"):
            uuid = name_of(record["uuid"]) if "uuid" in record else None
            content = record["message"]["content"]
            blocks = content if isinstance(content, list) else [content]
            origin = uuid or f"{self.state.get('agent') or 'line'}-{line}"
            events = self._user(record, blocks, origin) if kind == "user" else self._assistant(blocks, origin)
            for position, event in enumerate(events):
                event.uid = uuid and (f"{uuid}/{position}" if position else uuid)
            # After the message, which may be the one that isolates the session.
            place = self.fact("folder", self.state.get("cwd")) + self.fact("branch", record.get("gitBranch"))
            return (events or self.drop("empty message")) + place
        if kind in _FACTS:
            name, field = _FACTS[kind]
            about = name_of(record["leafUuid"]) if kind == "summary" else None  # often in another session
            return self.fact(name, record[field], about) or self.drop("second copy")
        return self._other(record, str(kind))

    def _locate(self, record: Json) -> None:
        state = self.state
        if "session" not in state:
            folder, name = os.path.split(os.path.splitext(self.path)[0])
            is_subagent = os.path.basename(folder) == "subagents"
            state["session"] = os.path.basename(os.path.dirname(folder)) if is_subagent else name
            state["file_agent"] = name.removeprefix("agent-") if is_subagent or name.startswith("agent-") else None
        if session := record.get("sessionId"):
            state["session"] = name_of(session)
        is_sidechain = record.get("isSidechain") or state["file_agent"]
        state["agent"] = name_of(record.get("agentId") or state["file_agent"] or "sidechain") if is_sidechain else None
        if cwd := path_of(record.get("cwd")):
            state["cwd"] = cwd
        if ts := record.get("timestamp"):
            state["ts"] = clock.parse_time(ts)

    def _assistant(self, blocks: list[Any], origin: str) -> list[Event]:
        events = []
        for position, block in enumerate(blocks):
            own = f"{origin}/{position}" if position else origin
            kind = block.get("type") if isinstance(block, dict) else "text"
            images: list[tuple[str, bytes]] = []
            if kind in ("tool_use", "server_tool_use"):
                call, tool = name_of(block["id"]), name_of(block["name"])
                events.append(self.event(f"{call}/call", TOOL_CALL, tool=tool, call=call, input=block.get("input")))
            elif kind == "thinking":
                if thought := text_of(block.get("thinking"), images):
                    events.append(self.event(own, REASONING, thought))
            elif kind == "redacted_thinking":
                events += self.raw(block, kind)
            elif (text := text_of(block, images)) or images:
                events.append(self.event(own, ASSISTANT_MESSAGE, text, images=images))
        return events

    def _user(self, record: Json, blocks: list[Any], origin: str) -> list[Event]:
        events, typed, inserted = [], [], []
        images: list[tuple[str, bytes]] = []
        for block in blocks:
            if isinstance(block, dict) and block.get("type") == "tool_result":
                events.append(self._result(block))
            elif text := text_of(block, images):
                if record.get("isCompactSummary") or text.startswith(_CONTINUED):
                    events.append(self.event(f"{origin}/{len(events)}" if events else origin, CHECKPOINT, text))
                elif not self.state["agent"] and (command := _typed_command(text)):
                    typed.append(command)
                elif (
                    record.get("isMeta")
                    or self.state["agent"]
                    or text == "Warmup"
                    or text.lstrip().startswith(_NOT_TYPED)
                ):
                    inserted.append(text)
                else:
                    typed.append(text)
        if inserted:
            text = "\n".join(inserted)
            own = f"{origin}/notice" if typed else origin
            searchable = not text.startswith(_BOILERPLATE)
            events.append(self.event(own, NOTICE, text, searchable=searchable, images=None if typed else images))
        if typed or (images and not inserted):
            kind: EventKind = NOTICE if self.state["agent"] or record.get("isMeta") else USER_MESSAGE
            events.append(self.event(origin, kind, "\n".join(typed), images=images))
        return events

    def _result(self, block: Json) -> Event:
        images: list[tuple[str, bytes]] = []
        call, text = name_of(block["tool_use_id"]), text_of(block.get("content"), images)
        return self.event(
            f"{call}/result", TOOL_RESULT, text, call=call, error=bool(block.get("is_error")), images=images
        )

    def _other(self, record: Json, kind: str) -> list[Event]:
        uuid = name_of(record["uuid"]) if record.get("uuid") else None
        if kind == "attachment":
            attachment = record["attachment"]
            kind = f"attachment/{attachment.get('type')}"
            if kind == "attachment/queued_command" and uuid and attachment.get("commandMode", "prompt") == "prompt":
                prompt = attachment["prompt"]
                events = self._user(record, prompt if isinstance(prompt, list) else [prompt], uuid)
                for position, event in enumerate(events):
                    event.uid = f"{uuid}/{position}"
                return events
        elif kind == "system" and uuid and str(record.get("content")).startswith("UserPromptSubmit operation blocked"):
            # A line that a hook answered leaves no user record. What precedes it here is the hook's own answer.
            prompt = record["content"].partition(_BLOCKED_PROMPT)[2]
            if command_line(prompt) and not self.state["agent"]:
                return [self.event(uuid, USER_MESSAGE, prompt, uid=uuid)]
        return self.raw(record, kind[:60], uuid)


def _typed_command(text: str) -> str | None:
    """One of our commands, from the markup in which Claude Code records a slash command."""
    if not text.startswith(("<command-name>", "<command-message>")):
        return None
    name = re.search(r"<command-name>/?([\w-]+)</command-name>", text)
    arguments = text.partition("<command-args>")[2].rpartition("</command-args>")[0]
    return command_line(f"/{name[1]} {arguments}") if name else None
