"""Gemini CLI's chats: JSON lines in which a message is written again as it progresses, or, earlier, one document."""

import os
import re
from collections.abc import Iterator

from core import clock
from core.errors import ThreadError
from core.files import read_text
from core.harnesses.gemini_cli.payloads import SHELL_FAILURE
from core.history.branches import Branches
from core.history.fields import Images, Json, name_of, text_of
from core.history.record_source import DocumentSource, load_document, opening_of, side_file
from core.history.source import Source
from core.history.transcript import TranscriptReader
from core.store.events import CHECKPOINT, NOTICE, REASONING, Event
from core.store.usage import Usage

_HOOK_CONTEXT = r"(?s)\s*<hook_context>(.*)</hook_context>\s*"
_WRAPPED_OUTPUT = r"(?s)<untrusted_context>\n?(.*?)\n?</untrusted_context>(?:\s*<hook_context>.*</hook_context>)?\s*"


class GeminiCliReader(TranscriptReader):
    harness = "gemini-cli"
    patterns = ("*/chats/*.json", "*/chats/*.jsonl", "*/chats/*/*.json", "*/chats/*/*.jsonl")
    rewrites = True

    @staticmethod
    def recognises(record: Json) -> bool:
        return "sessionId" in record and "projectHash" in record

    @classmethod
    def sources_in(cls, path: str, session: str | None = None) -> list[Source] | None:
        is_document = path.endswith(".json") and b'"projectHash"' in opening_of(path)
        return [DocumentSource(cls, path, _records)] if is_document else None

    def usage_in(self, record: Json) -> Usage | None:
        if not (used := record.get("tokens")) or self.state.get("ts", "") < self.state.get("copies_until", ""):
            return None
        counts = used["input"] + used.get("tool", 0), used["output"] + used.get("thoughts", 0), used.get("cached"), 0
        return self.usage(record["id"], record.get("model"), *counts, is_cache_in_input=True)

    def read(self, record: Json, line: int) -> list[Event]:
        if self.recognises(record):
            return self._introduce(record)
        if "id" in record:
            return self._message(record)
        self.state.pop("copies_until", None)
        if isinstance(changed := record.get("$set"), dict):
            messages = [event for message in changed.get("messages") or () for event in self._message(message)]
            return messages + self.fact("title", changed.get("summary")) or self.drop("$set")
        if "$rewindTo" in record:
            return self.rewound(Branches(self.state).back_to(record["$rewindTo"]))
        if "$patch" in record:  # it reshapes or removes messages for the model; they were read as first written
            return self.drop("$patch")
        return self.raw(record, str(next(iter(record), "empty"))[:60])

    def _introduce(self, header: Json) -> list[Event]:
        folder = os.path.dirname(os.path.abspath(self.path))
        self.locate(session=header["sessionId"], time=header.get("startTime"))
        is_nested = os.path.basename(os.path.dirname(folder)) == "chats"  # older ones do not say their kind
        if os.path.basename(folder) != "chats" and header.get("kind", "subagent" if is_nested else "") == "subagent":
            self.state |= {"agent": self.state["session"], "session": os.path.basename(folder)}
            folder = os.path.dirname(folder)
        self.locate(cwd=_project_folder(os.path.dirname(folder), header))
        facts = self.fact("folder", self.state.get("cwd")) + self.fact("title", header.get("summary"))
        return facts or self.drop("header")

    def _message(self, message: Json) -> list[Event]:
        self.locate(time=message.get("timestamp"))
        if self.state.get("ts", "") < self.state.get("copies_until", ""):
            return self.drop("second copy")
        origin, kind = self.own(name_of(message["id"])), message["type"]
        if kind == "user":
            events = self._user(origin, message)
        elif kind in ("gemini", "model"):
            events = self._model(origin, message)
        elif kind in ("info", "warning", "error"):
            events = [self.event(origin, NOTICE, text_of(message["content"], []), searchable=kind == "error")]
        else:
            return self.raw(message, str(kind)[:60])
        return events + self.follow_branch(origin, None, events)

    def _user(self, origin: str, message: Json) -> list[Event]:
        content, events, texts, contexts = message["content"], [], [], []
        images: Images = []
        for part in content if isinstance(content, list) else [content]:
            if isinstance(part, dict) and "functionResponse" in part:
                events += self._result(part["functionResponse"], failed=False)
            elif context := re.fullmatch(_HOOK_CONTEXT, text := text_of(part, images)):
                contexts.append(context[1])
            elif text:
                texts.append(text)
        if texts and "<state_snapshot>" in texts[0][:2000] and "displayContent" not in message:
            # The messages that a compaction keeps follow at once, under new ids.
            self.state["copies_until"] = clock.shifted(self.state["ts"], 1)
            return [self.event(origin, CHECKPOINT, "\n".join(texts))]
        if texts or images:
            shown = text_of(message.get("displayContent"), [])
            events += self.prompt(origin, ["\n".join(texts)], images, shown)  # attached files take several parts
        return events + self.injected("\n".join(contexts))

    def _model(self, origin: str, message: Json) -> list[Event]:
        thoughts = [[thought.get("subject"), thought.get("description")] for thought in message.get("thoughts") or ()]
        events = [self.event(f"{origin}/thoughts", REASONING, text)] if (text := text_of(thoughts, [])) else []
        events += self.answer(origin, message.get("content", message.get("parts")))
        for call in message.get("toolCalls") or ():
            events.append(self.tool_call(origin, call["id"], call["name"], call.get("args")))
            for part in call.get("result") or ():
                if isinstance(part, dict) and "functionResponse" in part:
                    failed = call.get("status") in ("error", "cancelled")
                    events += self._result(part["functionResponse"] | {"id": call["id"]}, failed=failed)
        return events

    def _result(self, response: Json, *, failed: bool) -> list[Event]:
        answered = self.state.setdefault("answered", [])
        result = self.function_response(response, failed)
        if result.origin in answered:
            return self.drop("second copy")
        answered[:] = [*answered[-15:], result.origin]
        if wrapped := re.fullmatch(_WRAPPED_OUTPUT, result.body):
            result.body = wrapped[1]
        if response.get("name") == "run_shell_command" and re.search(SHELL_FAILURE, result.body[-300:]):
            result.error = True
        return [result]


def _records(path: str) -> Iterator[Json]:
    document = load_document(path)
    if not isinstance(document, dict):
        raise ThreadError("not a chat")
    messages = document.pop("messages")
    yield document | {"paths": _paths_in(messages)}
    yield from messages


def _paths_in(messages: list[Json]) -> list[str]:
    calls = [call for message in messages if isinstance(message, dict) for call in message.get("toolCalls") or ()]
    values = [value for call in calls[:50] for value in (call.get("args") or {}).values()]
    return [value for value in values if isinstance(value, str) and len(value) < 1000 and os.path.isabs(value)]


def _project_folder(own_folder: str, header: Json) -> str | None:
    """Older versions keep only a hash of it, so the folders that it might be are tried."""
    if root := read_text(os.path.join(own_folder, ".project_root")):
        return root.strip()
    from hashlib import sha256

    settings = os.path.dirname(os.path.dirname(own_folder))
    known = side_file(os.path.join(settings, "projects.json")).get("projects") or ()
    trusted = side_file(os.path.join(settings, "trustedFolders.json"))
    for path in (os.getcwd(), *known, *trusted, *header.get("paths", ())):
        while path != os.path.dirname(path):
            if sha256(path.encode(errors="replace")).hexdigest() == header["projectHash"]:
                return str(path)
            path = os.path.dirname(path)
    return None
