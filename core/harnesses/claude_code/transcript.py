"""Claude Code's transcripts, from version 1.0 on."""

import os
import re
from typing import Any

from core.harnesses.claude_code.queue import Queue
from core.harnesses.claude_code.spills import Spill, is_spill
from core.history.branches import Branches, parent_in
from core.history.fields import Images, Json, name_of, text_of
from core.history.source import Source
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
    FactName,
)
from core.store.usage import Usage
from core.text.envelopes import unwrap
from core.text.phrases import asks_for_isolation, command_line

# Progress records, and copies of what `user` and `assistant` records hold.
_DROPPED = frozenset(
    {"progress", "last-prompt", "call-started"}
    | {"api-request", "api-request-blob", "api-request-shape", "api-request-route"}
)
_FACTS: dict[str, tuple[FactName, str]] = {
    "summary": ("title", "summary"),
    "ai-title": ("title", "aiTitle"),
    "custom-title": ("user_title", "customTitle"),
    "pr-link": ("pull_request", "prUrl"),
}
_MARKUP = ("<command-name>", "<command-message>")
_BOILERPLATE = ("Caveat: The messages below", "<local-command-caveat>", "No response requested.", "Tool loaded.")
_NOT_TYPED = (
    *_MARKUP,
    *("Caveat: The messages below", "Base directory for this skill"),
    *("Operation stopped by hook", "Stop hook feedback:\n", '{"task_id":'),
)
_CONTINUED = "This session is being continued from a previous conversation"
_PLAN = "Implement the following plan:\n"
_BLOCKED_PROMPT = "\n\nOriginal prompt: "
_REFUSED = ("The user doesn't want to ", "Permission for this tool use was denied")
_REFUSAL_WORDS = r"(?s).{0,300}?(?:the user said:|reason for the rejection:)\s*(?!\s|The user wants to clarify)(.+)"


class ClaudeCodeReader(TranscriptReader):
    harness = "claude-code"

    @staticmethod
    def recognises(record: Json) -> bool:
        message = record.get("message")
        is_lookalike = "systemPayload" in record or (isinstance(message, dict) and "parts" in message)
        return (
            not is_lookalike
            and "type" in record
            and ("sessionId" in record or "leafUuid" in record or "snapshot" in record)
        )

    @classmethod
    def sources_in(cls, path: str, session: str | None = None) -> list[Source] | None:
        return [Spill(cls.harness, path)] if is_spill(path) else None

    @staticmethod
    def parent_files(path: str, session: str) -> list[str]:
        folder = os.path.dirname(path)
        return [os.path.join(folder, f"{session}.jsonl"), os.path.dirname(folder) + ".jsonl"]

    @property
    def awaits_copy(self) -> bool:
        return Queue(self.state).is_waiting

    def usage_in(self, record: Json) -> Usage | None:
        if record.get("type") == "progress" and self.state["agent"]:  # the only copy of a subagent's message
            record = record["data"]["message"]
        if record.get("type") != "assistant" or not (used := (message := record["message"]).get("usage")):
            return None
        names = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
        return self.usage(message.get("id"), message.get("model"), *map(used.get, names))

    def read(self, record: Json, line: int) -> list[Event]:
        kind = record.get("type")
        self._locate(record)
        if kind in ("user", "assistant"):
            return self._message(record, line)
        if "parentUuid" in record and not self.state["agent"]:
            Branches(self.state).note_link(record.get("uuid"), record["parentUuid"])
        if kind == "progress" and (only_copy := self._subagent_progress(record)):
            return only_copy
        if kind in _DROPPED:
            return self.drop(kind)
        if kind == "queue-operation":
            return self._queue_operation(record)
        if kind in _FACTS:
            name, field = _FACTS[kind]
            about = name_of(record["leafUuid"]) if kind == "summary" else None  # often in another session
            return self.fact(name, record[field], about) or self.drop("second copy")
        return self._other(record, str(kind))

    def _locate(self, record: Json) -> None:
        state = self.state
        if "session" not in state:
            folder, name = os.path.split(self.path)
            name = name.partition(".jsonl")[0]
            is_subagent = os.path.basename(folder) == "subagents"
            state["session"] = os.path.basename(os.path.dirname(folder)) if is_subagent else name
            state["file_agent"] = name.removeprefix("agent-") if is_subagent or name.startswith("agent-") else None
        self.locate(session=record.get("sessionId"), cwd=record.get("cwd"), time=record.get("timestamp"))
        if "entrypoint" in record:
            state["is_scripted"] = record["entrypoint"] == "sdk-cli"
        is_sidechain = record.get("isSidechain") or state["file_agent"]
        state["agent"] = name_of(record.get("agentId") or state["file_agent"] or "sidechain") if is_sidechain else None

    def _message(self, record: Json, line: int) -> list[Event]:
        uuid = name_of(record["uuid"]) if "uuid" in record else None
        content = record["message"]["content"]
        blocks = content if isinstance(content, list) else [content]
        origin = uuid or self.origin_by_time(str(content))
        if record["type"] == "user":
            events, parts = self._user(record, blocks, origin)
        else:
            events, parts = self._assistant(record, blocks, origin), []
        for position, event in enumerate(events):
            event.uid = uuid and (f"{uuid}/{position}" if position else uuid)
            if not uuid and event.origin.startswith(origin):  # format 1 named it by its line
                event.formerly = f"{self.state['agent'] or 'line'}-{line}{event.origin.removeprefix(origin)}"
        for part in parts:
            part.uid = uuid and part.origin
        # Facts come after the message, which may be the one that isolates the session.
        facts = self.fact("folder", self.state.get("cwd")) + self.fact("branch", record.get("gitBranch"))
        rewound = self.follow_branch(origin, parent_in(record, "parentUuid"), events)
        return (events + parts or self.drop("empty message")) + rewound + facts

    def _assistant(self, record: Json, blocks: list[Any], origin: str) -> list[Event]:
        if self.state.get("queue"):
            Queue(self.state).note_answer()
        events = []
        for position, block in enumerate(blocks):
            own = f"{origin}/{position}" if position else origin
            kind = block.get("type") if isinstance(block, dict) else "text"
            images: Images = []
            if kind in ("tool_use", "server_tool_use"):
                call, tool = name_of(block["id"]), name_of(block["name"])
                events.append(self.event(f"{call}/call", TOOL_CALL, tool=tool, call=call, input=block.get("input")))
            elif kind == "thinking":
                if thought := text_of(block.get("thinking"), images):
                    events.append(self.event(own, REASONING, thought))
            elif kind == "redacted_thinking":
                events += self.raw(block, kind)
            elif (text := text_of(block, images)) and record["message"].get("model") == "<synthetic>":
                events.append(self.event(own, NOTICE, text, searchable=not text.startswith(_BOILERPLATE)))
            elif text or images:
                events.append(self.event(own, ASSISTANT_MESSAGE, text, images=images))
        return events

    def _user(self, record: Json, blocks: list[Any], origin: str) -> tuple[list[Event], list[Event]]:
        """The events made from whole blocks, and those made from a part of one, such as a typed refusal."""
        events: list[Event] = []
        parts: list[Event] = []
        texts: list[str] = []
        images: Images = []
        for block in blocks:
            if isinstance(block, dict) and block.get("type") == "tool_result":
                events.append(result := self._result(block))
                parts += self._replies(record, result)
            elif text := text_of(block, images):
                if record.get("isCompactSummary") or text.startswith(_CONTINUED):
                    events.append(self.event(f"{origin}/{len(events)}" if events else origin, CHECKPOINT, text))
                else:
                    texts.append(_typed_command(text) or text)
        if not texts and not images:
            return events, parts
        if texts and self.state.get("isolation_waits") and asks_for_isolation(texts[0]):
            del self.state["isolation_waits"]
        queue = Queue(self.state) if self.state.get("queue") and record["type"] != "queue-operation" else None
        first, *joined = queue.parted(texts) if queue else [texts]
        said = self._said(record, origin, first, images)
        said[-1].formerly = queue.take(first, is_from_queue=record["type"] == "attachment") if queue else None
        if len(said) > 1 and all(unwrap(text).typed for text in first):
            parts.append(said.pop(0))
        for position, prompt in enumerate(joined, 1):
            parts += self._said(record, f"{origin}/joined/{position}", prompt, [])
            parts[-1].formerly, parts[-1].part_of = Queue(self.state).take(prompt), said[-1]
        return events + said, parts

    def _said(self, record: Json, origin: str, texts: list[str], images: Images) -> list[Event]:
        first = texts[0].lstrip() if texts else ""
        if (
            _is_inserted(record)
            or self._lacks_mark_of_prompt(record)
            or texts == ["Warmup"]
            or first.startswith(_NOT_TYPED)
        ):
            searchable = not first.startswith((*_BOILERPLATE, "Warmup", "{"))
            return [self.event(origin, NOTICE, "\n".join(texts), searchable=searchable, images=images)]
        said = self.prompt(origin, texts, images)
        if first.startswith(_PLAN) and said[-1].kind == USER_MESSAGE:
            said[-1].meta = {"via": "plan"}
        return said

    def _lacks_mark_of_prompt(self, record: Json) -> bool:
        """Whether the shape of a `user` record shows that Claude Code wrote its text."""
        if record["type"] != "user":
            return False
        content = record["message"]["content"]
        if isinstance(content, list):
            # Text beside a result is the user's note on allowing the call, but loading a tool needs no permission.
            return any(_loads_tools(block) for block in content)
        if "permissionMode" in record:
            self.state["marking_version"] = record.get("version")
        # A version that gives prompts a permission mode gives it to all but slash commands and plans.
        is_marking = record.get("version") and self.state.get("marking_version") == record["version"]
        if not is_marking or "permissionMode" in record or "origin" in record or not isinstance(content, str):
            return False
        return not (content.startswith(("/", "<", _PLAN)) or Queue(self.state).holds([content]))

    def _result(self, block: Json) -> Event:
        images: Images = []
        call, text = name_of(block["tool_use_id"]), text_of(block.get("content"), images)
        return self.event(
            f"{call}/result", TOOL_RESULT, text, call=call, error=bool(block.get("is_error")), images=images
        )

    def _replies(self, record: Json, result: Event) -> list[Event]:
        """What the user typed on refusing a call, or gave as answers to the agent's questions."""
        if result.error and result.body.startswith(_REFUSED):
            words = re.match(_REFUSAL_WORDS, result.body)
            return self.reply(result, unwrap(words[1]).typed, "refusal") if words else []
        outcome = record.get("toolUseResult")
        if not isinstance(outcome, dict) or not isinstance(outcome.get("answers"), dict):
            return []
        replies = []
        for question in outcome.get("questions") or ():
            asked = question["question"]
            note = ((outcome.get("annotations") or {}).get(asked) or {}).get("notes")
            given = [text_of(text, []) for text in (outcome["answers"].get(asked), note) if text]
            replies += self.answer_to(result, question, given)
        return replies

    def _subagent_progress(self, record: Json) -> list[Event]:
        """A progress record repeats a subagent's message. It is used only if the subagent's own file is missing."""
        data = record.get("data")
        if not isinstance(data, dict) or data.get("type") != "agent_progress":
            return []
        agent, folder = name_of(data["agentId"]), os.path.dirname(self.path)
        places = (folder, os.path.join(folder, self.state["session"], "subagents"))
        if any(os.path.exists(os.path.join(place, f"agent-{agent}.jsonl")) for place in places):
            return []
        self.state["agent"] = agent
        return self._message(data["message"], 0)

    def _queue_operation(self, record: Json) -> list[Event]:
        queue, operation, content = Queue(self.state), record.get("operation"), record.get("content")
        blocks = content if isinstance(content, list) else [content]
        texts = [text for block in blocks if (text := text_of(block, []))]
        if operation == "popAll" and (typed_at := queue.withdraw(texts)):
            return self.rewound((typed_at, typed_at))
        ts = self.state.get("ts", "")
        if operation not in ("enqueue", "popAll") or not texts or queue.put_back(texts, ts):
            queue.note(str(operation), texts, ts)
            return self.drop("queue-operation")
        if command_line(texts[0]) or re.fullmatch(r"/[\w:-]+\s*", texts[0]):  # a command is stored when it runs
            waiting = self.raw(record, "queue-operation")
            if command_line(texts[0]) == "/thread-uniso" or asks_for_isolation(texts[0]):
                self.state["isolation_waits"] = operation == "enqueue" and asks_for_isolation(texts[0])
                waiting[0].private = len((command_line(texts[0]) or "").split()) > 1
            return waiting
        origin = queue.origin_for(texts, ts)
        events, parts = self._user(record, blocks, origin)
        if events:
            queue.add(texts, origin, ts)
        return self._isolation_ahead(record) + parts + events

    def _isolation_ahead(self, record: Json) -> list[Event]:
        """A queued command waits for the turn's end, while a prompt behind it may be handed to the agent at once."""
        if not self.state.pop("isolation_waits", False):
            return []
        switch = self.raw({"timestamp": record.get("timestamp"), "isolation": "queued"}, "queue-operation")
        switch[0].meta["isolates"] = True
        return switch

    def _other(self, record: Json, kind: str) -> list[Event]:
        uuid = name_of(record["uuid"]) if record.get("uuid") else None
        if kind == "attachment":
            attachment = record["attachment"]
            kind = f"attachment/{attachment.get('type')}"
            if kind == "attachment/queued_command" and uuid and attachment.get("commandMode", "prompt") == "prompt":
                prompt = attachment["prompt"]
                marked = record | {"isMeta": _is_inserted(record) or _is_inserted(attachment)}
                events, parts = self._user(marked, prompt if isinstance(prompt, list) else [prompt], uuid)
                for position, event in enumerate(events + parts):
                    event.uid = f"{uuid}/{position}"
                return events + parts
        elif kind == "system" and uuid and not self.state["agent"] and (typed := _typed_in(str(record.get("content")))):
            message = self.event(uuid, USER_MESSAGE, typed, uid=uuid)
            message.formerly = Queue(self.state).take([typed])
            if asks_for_isolation(typed):
                self.state.pop("isolation_waits", None)
            return [message]
        return self.raw(record, kind[:60], uuid, is_injected=kind == "attachment/hook_additional_context")


def _is_inserted(record: Json) -> bool:
    """Whether its fields say that a prompt came from the harness, a schedule or another session."""
    origin = record.get("origin")
    is_from_elsewhere = isinstance(origin, dict) and origin.get("kind", "human") != "human"
    return bool(is_from_elsewhere or record.get("isMeta") or record.get("promptSource") == "system")


def _loads_tools(block: Any) -> bool:
    parts = block.get("content") if isinstance(block, dict) else None
    return isinstance(parts, list) and any(
        isinstance(one, dict) and one.get("type") == "tool_reference" for one in parts
    )


def _typed_command(text: str) -> str | None:
    """The typed line inside a slash command's markup. None for a bare built-in command, such as /clear."""
    if not text.startswith(_MARKUP) or not (name := re.search(r"<command-name>/?([^<\s]+)</command-name>", text)):
        return None
    arguments = text.partition("<command-args>")[2].rpartition("</command-args>")[0].strip()
    line, is_skill = f"/{name[1]} {arguments}".rstrip(), text.startswith("<command-message>")
    return command_line(line) or (line if arguments or is_skill else None)


def _typed_in(system_text: str) -> str | None:
    """The typed line inside a system record. A prompt that a hook blocked is logged only there."""
    if system_text.startswith("UserPromptSubmit operation blocked"):
        return unwrap(system_text.partition(_BLOCKED_PROMPT)[2]).typed
    return _typed_command(system_text)
