"""The model wire formats, each read into one neutral view and written from one neutral reply."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

Json = dict[str, Any]


@dataclass(frozen=True)
class Say:
    """A text answer, which ends the turn. A large `input_tokens` makes the harness compact."""

    text: str
    input_tokens: int = 100


@dataclass(frozen=True)
class Call:
    """A tool call. `arguments` is text for Codex's free-form tools; `namespace` is Codex's too."""

    name: str
    arguments: Json | str = field(default_factory=dict)
    namespace: str | None = None
    input_tokens: int = 100


Step = Say | Call


@dataclass(frozen=True)
class Block:
    """One piece of a conversation. `id` is the call id on a call and on its result."""

    role: Literal["system", "user", "assistant", "call", "result"]
    text: str
    id: str = ""


def _texts(content: str | list[Json] | None) -> list[str]:
    if isinstance(content, str):
        return [content]
    return [part["text"] for part in content or [] if "text" in part]


def _event_stream(events: list[Json]) -> bytes:
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events).encode()


class Messages:
    """Anthropic Messages, streamed: dsh and Claude Code."""

    content_type = "text/event-stream"

    def blocks(self, body: Json) -> Iterator[Block]:
        yield from (Block("system", text) for text in _texts(body.get("system")))
        for message in body["messages"]:
            content = message["content"]
            for part in [{"type": "text", "text": content}] if isinstance(content, str) else content:
                if part["type"] == "text":
                    yield Block(message["role"], part["text"])
                elif part["type"] == "tool_use":
                    yield Block("call", json.dumps(part["input"], ensure_ascii=False), part["id"])
                elif part["type"] == "tool_result":
                    yield Block("result", "\n".join(_texts(part.get("content"))), part["tool_use_id"])

    def tools(self, body: Json) -> list[str]:
        return [tool["name"] for tool in body.get("tools", [])]

    def reply(self, step: Step, reply_id: str, model: str) -> bytes:
        if isinstance(step, Say):
            block: Json = {"type": "text", "text": ""}
            delta = {"type": "text_delta", "text": step.text}
        else:
            block = {"type": "tool_use", "id": reply_id, "name": step.name, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
        usage = {"input_tokens": step.input_tokens, "output_tokens": 10}
        message = {"id": f"msg_{reply_id}", "type": "message", "role": "assistant", "model": model, "content": []}
        stop_reason = "end_turn" if isinstance(step, Say) else "tool_use"
        return _event_stream(
            [
                {"type": "message_start", "message": {**message, "usage": usage}},
                {"type": "content_block_start", "index": 0, "content_block": block},
                {"type": "content_block_delta", "index": 0, "delta": delta},
                {"type": "content_block_stop", "index": 0},
                {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage},
                {"type": "message_stop"},
            ]
        )


class Responses:
    """OpenAI Responses, streamed: Codex."""

    content_type = "text/event-stream"

    def blocks(self, body: Json) -> Iterator[Block]:
        yield Block("system", body.get("instructions", ""))
        for item in body["input"]:
            if "role" in item:
                role = "system" if item["role"] == "developer" else item["role"]
                yield from (Block(role, text) for text in _texts(item.get("content")))
            elif item["type"] in ("function_call", "custom_tool_call"):
                yield Block("call", item.get("arguments") or item.get("input", ""), item["call_id"])
            elif item["type"] in ("function_call_output", "custom_tool_call_output"):
                yield Block("result", "\n".join(_texts(item["output"])), item["call_id"])

    def tools(self, body: Json) -> list[str]:
        # In code mode they are declared within the input.
        declared = [tool for holder in (body, *body["input"]) for tool in holder.get("tools") or []]
        return [tool.get("name", tool["type"]) for tool in declared]

    def reply(self, step: Step, reply_id: str, model: str) -> bytes:
        item: Json
        if isinstance(step, Say):
            content = [{"type": "output_text", "text": step.text}]
            item = {"type": "message", "id": f"msg_{reply_id}", "role": "assistant", "content": content}
        elif isinstance(step.arguments, str):
            item = {"type": "custom_tool_call", "call_id": reply_id, "name": step.name, "input": step.arguments}
        else:
            item = {"type": "function_call", "call_id": reply_id, "name": step.name, "namespace": step.namespace}
            item["arguments"] = json.dumps(step.arguments)
        usage = {"input_tokens": step.input_tokens, "output_tokens": 10, "total_tokens": step.input_tokens + 10}
        return _event_stream(
            [
                {"type": "response.created", "response": {"id": f"resp_{reply_id}"}},
                {"type": "response.output_item.done", "item": item},
                {"type": "response.completed", "response": {"id": f"resp_{reply_id}", "usage": usage}},
            ]
        )


class ChatCompletions:
    """OpenAI Chat Completions: Qwen Code, pi, OpenCode, Copilot CLI, and the product's own model client."""

    def __init__(self, *, is_streamed: bool) -> None:
        self.is_streamed = is_streamed
        self.content_type = "text/event-stream" if is_streamed else "application/json"

    def blocks(self, body: Json) -> Iterator[Block]:
        for message in body["messages"]:
            texts = [text for text in _texts(message.get("content")) if text]
            if message["role"] == "tool":
                yield Block("result", "\n".join(texts), message["tool_call_id"])
                continue
            yield from (Block("system" if message["role"] == "developer" else message["role"], text) for text in texts)
            yield from (
                Block("call", call["function"]["arguments"], call["id"]) for call in message.get("tool_calls") or ()
            )

    def tools(self, body: Json) -> list[str]:
        return [tool["function"]["name"] for tool in body.get("tools") or []]

    def reply(self, step: Step, reply_id: str, model: str) -> bytes:
        message: Json = {"role": "assistant", "content": step.text if isinstance(step, Say) else None}
        if isinstance(step, Call):
            function = {"name": step.name, "arguments": json.dumps(step.arguments)}
            message["tool_calls"] = [{"index": 0, "id": reply_id, "type": "function", "function": function}]
        ending = {"index": 0, "finish_reason": "stop" if isinstance(step, Say) else "tool_calls"}
        usage = {"prompt_tokens": step.input_tokens, "completion_tokens": 10, "total_tokens": step.input_tokens + 10}
        completion = {"id": reply_id, "object": "chat.completion", "created": 0, "model": model}
        if not self.is_streamed:
            return json.dumps(completion | {"choices": [ending | {"message": message}], "usage": usage}).encode()
        chunk = completion | {"object": "chat.completion.chunk"}
        first = chunk | {"choices": [{"index": 0, "delta": message, "finish_reason": None}]}
        last = chunk | {"choices": [ending | {"delta": {}}], "usage": usage}
        return f"data: {json.dumps(first)}\n\ndata: {json.dumps(last)}\n\ndata: [DONE]\n\n".encode()


class GenerateContent:
    """Google's Gemini API: Gemini CLI."""

    def __init__(self, *, is_streamed: bool) -> None:
        self.is_streamed = is_streamed
        self.content_type = "text/event-stream" if is_streamed else "application/json"

    def blocks(self, body: Json) -> Iterator[Block]:
        yield from (Block("system", text) for text in _texts(body.get("systemInstruction", {}).get("parts")))
        for content in body["contents"]:
            for part in content["parts"]:
                if call := part.get("functionCall"):
                    yield Block("call", json.dumps(call.get("args"), ensure_ascii=False), call.get("id", ""))
                elif result := part.get("functionResponse"):
                    yield Block("result", "\n".join(map(str, result["response"].values())), result.get("id", ""))
                elif "text" in part:
                    yield Block("assistant" if content["role"] == "model" else "user", part["text"])

    def tools(self, body: Json) -> list[str]:
        return [tool["name"] for group in body.get("tools") or [] for tool in group.get("functionDeclarations", [])]

    def reply(self, step: Step, reply_id: str, model: str) -> bytes:
        part: Json
        if isinstance(step, Say):
            part = {"text": step.text}
        else:
            part = {"functionCall": {"id": reply_id, "name": step.name, "args": step.arguments}}
        candidate = {"index": 0, "content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
        usage = {
            "promptTokenCount": step.input_tokens,
            "candidatesTokenCount": 10,
            "totalTokenCount": step.input_tokens + 10,
        }
        answer = json.dumps({"candidates": [candidate], "usageMetadata": usage})
        return (f"data: {answer}\n\n" if self.is_streamed else answer).encode()


Dialect = Messages | Responses | ChatCompletions | GenerateContent


def dialect_of(path: str, body: Json) -> Dialect | None:
    if path.endswith((":generateContent", ":streamGenerateContent")):
        return GenerateContent(is_streamed=":stream" in path)
    if path == "/v1/chat/completions":
        return ChatCompletions(is_streamed=bool(body.get("stream")))
    return {"/v1/messages": Messages(), "/v1/responses": Responses()}.get(path)
