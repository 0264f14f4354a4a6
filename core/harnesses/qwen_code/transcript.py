"""Qwen Code's chats."""

from core.history.branches import Branches, parent_in
from core.history.fields import Images, Json, name_of, text_of
from core.history.transcript import TranscriptReader
from core.store.events import CHECKPOINT, NOTICE, Event, FactName
from core.store.usage import Usage

_TYPED_SUBTYPES = (None, "mid_turn_user_message")  # the others are notices and prompts that the model scheduled


class QwenCodeReader(TranscriptReader):
    harness = "qwen-code"
    patterns = ("*/chats/*.jsonl", "*/chats/*/*.jsonl", "*/subagents/*/*.jsonl")

    @staticmethod
    def recognises(record: Json) -> bool:
        message = record.get("message")
        has_parts = isinstance(message, dict) and "parts" in message
        return "sessionId" in record and (has_parts or "systemPayload" in record)

    def usage_in(self, record: Json) -> Usage | None:
        if record["type"] != "assistant" or not (used := record.get("usageMetadata")):
            return None
        prompt = used["promptTokenCount"]  # whether the answer's count has the thoughts in it depends on the provider
        counts = prompt, used["totalTokenCount"] - prompt, used.get("cachedContentTokenCount"), 0
        request = (record.get("forkedFrom") or {}).get("messageUuid") or record["uuid"]
        return self.usage(request, record.get("model"), *counts, is_cache_in_input=True)

    def read(self, record: Json, line: int) -> list[Event]:
        self.locate(session=record["sessionId"], cwd=record.get("cwd"), time=record.get("timestamp"))
        self.state["agent"] = name_of(record.get("agentId") or "sidechain") if record.get("isSidechain") else None
        uuid, kind, copied = name_of(record["uuid"]), record["type"], record.get("forkedFrom") or {}
        if kind == "system":
            Branches(self.state).note_link(uuid, record.get("parentUuid"))
            return self._system(record, uuid)
        parts = record["message"]["parts"]
        if kind == "user":
            events = self._user(record, uuid, parts)
        elif kind == "assistant":
            events = self.answer(uuid, parts)
        elif kind == "tool_result":
            failed = (record.get("toolCallResult") or {}).get("status") in ("error", "cancelled")
            events = [
                self.function_response(part["functionResponse"], failed) for part in parts if "functionResponse" in part
            ]
            events = [event for result in events for event in self.parted_from_context(result, "\n\n")]
        else:
            return self.raw(record, str(kind)[:60], uuid)
        self.share_identity(events, name_of(copied.get("messageUuid") or uuid))
        facts = self.fact("folder", self.state.get("cwd")) + self.fact("branch", record.get("gitBranch"))
        return events + self.follow_branch(uuid, parent_in(record, "parentUuid"), events) + facts

    def _user(self, record: Json, uuid: str, parts: list[Json]) -> list[Event]:
        images: Images = []
        texts = [text for part in parts if (text := text_of(part, images))]
        if record.get("subtype") not in _TYPED_SUBTYPES:
            return [self.event(uuid, NOTICE, "\n".join(texts), images=images)]
        payload = record.get("systemPayload") or {}
        context = payload.get("hookContext")
        texts = [text for text in texts if not (context and context in text and text.startswith("<"))]
        return self.prompt(uuid, ["\n".join(texts)], images, payload.get("displayText")) + self.injected(context)

    def _system(self, record: Json, uuid: str) -> list[Event]:
        subtype, payload = record.get("subtype"), record.get("systemPayload") or {}
        if subtype == "ui_telemetry":
            return self.drop(subtype)
        if subtype == "chat_compression":  # the rest of the compressed history is copies
            summary = text_of(payload["compressedHistory"][0]["parts"], [])
            return [self.event(uuid, CHECKPOINT, summary, uid=uuid)]
        if subtype == "custom_title":
            name: FactName = "title" if payload.get("titleSource") == "auto" else "user_title"
            return self.fact(name, payload["customTitle"]) or self.drop("second copy")
        return self.raw(record, f"system/{subtype}"[:60], uuid)
