"""A scripted model on loopback that records what it was sent.

Answers depend on the content of a request and not on its number, because harnesses slip title,
summary and subagent requests in between the steps of a turn.
"""

import json
import re
import threading
import time
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Literal, Self
from urllib.parse import urlsplit

from tests.e2e.dialects import Block, Call, Dialect, Json, Say, Step, dialect_of

__all__ = ["FULL_CONTEXT", "Call", "MockModel", "Request", "Say", "Step"]

# Reported as `input_tokens`, this makes a harness compact before its next request; see Rig.allow_auto_compaction.
FULL_CONTEXT = 990_000

Kind = Literal["turn", "summary", "title", "side"]

# Phrases from the harnesses' instructions.
_SUMMARY_REQUEST = re.compile(
    r"CONTEXT CHECKPOINT COMPACTION|create a detailed summary of|as a compaction engine"
    r"|(?:produce the|updated|same) <state_snapshot>|<template>|\A<conversation>|\A# Conversation"
)
_TITLE_REQUEST = re.compile(r"(Create|Generate) a (concise[^.]{0,30} )?title|You name conversations")
_AROUND_A_PROMPT = re.compile(
    r"(?s)<current_datetime>.*?</current_datetime>|<system_reminder>.*|\A<thread_memory.*</thread_memory>"
    r"|\AYou are a subagent spawned by another session\."
)
# Call ids and summaries carry the place in the script, so a script goes on even after its prompt is compacted away.
_BOOKMARK = re.compile(r"mock_(\d+)_(\d+)_")


@dataclass(frozen=True)
class Request:
    """One request in a form that is the same for every harness."""

    kind: Kind
    prompt: str  # the latest prompt in the conversation, without anything injected around it
    blocks: list[Block]
    tools: list[str]
    body: Json

    @property
    def text(self) -> str:
        """Everything the model was sent, apart from tool definitions."""
        return "\n".join(block.text for block in self.blocks)

    @property
    def new_blocks(self) -> list[Block]:
        """What was added since the model last spoke; everything, if compaction left none of its words."""
        spoken = [index for index, block in enumerate(self.blocks) if block.role in ("assistant", "call")]
        return self.blocks[spoken[-1] + 1 :] if spoken else self.blocks

    @property
    def new_text(self) -> str:
        return "\n".join(block.text for block in self.new_blocks)

    @property
    def system(self) -> str:
        return "\n".join(block.text for block in self.blocks if block.role == "system")

    @property
    def tool_results(self) -> list[str]:
        """The results that arrived with this request."""
        return [block.text for block in self.new_blocks if block.role == "result"]

    def __repr__(self) -> str:
        return f"Request({self.kind}, prompt={self.prompt[:60]!r}, new_text=…{self.new_text[-200:]!r})"


class MockModel:
    """Use as a context manager. Unscripted prompts are answered with "ok"."""

    def __init__(self) -> None:
        self.requests: list[Request] = []
        self.credentials: list[str | None] = []  # of each request
        self.summary = "Earlier work was summarised."
        self.seconds_per_answer = 0.0
        self.may_answer = threading.Event()  # clear it to keep the harness waiting
        self.may_answer.set()
        self._scripts: list[tuple[str, Sequence[Step]]] = []
        self._side_calls: list[tuple[str, str | Callable[[Request], str]]] = []
        self._prompts: set[str] = set()
        self._server = _Server(self)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    def on(self, marker: str, steps: Sequence[Step]) -> None:
        """Play `steps`, one per request, whenever the latest prompt contains `marker`. The newest script wins.

        A step may be a function that gives one, so that a test can act in the middle of a turn.
        """
        self._scripts.append((marker, steps))

    def on_system(self, marker: str, answer: str | Callable[[Request], str]) -> None:
        """Answer side calls, recognised by `marker` in their system prompt. The newest answer wins."""
        self._side_calls.append((marker, answer))

    def expect_prompt(self, prompt: str) -> None:
        """Name a text as a prompt; the rigs do this for all they send.

        Injected context also travels as user text and may quote old prompts, so it must not start a script.
        """
        self._prompts.add(prompt.strip())

    def respond(self, dialect: Dialect, body: Json) -> bytes:
        request = self._read(dialect, body)
        self.requests.append(request)
        time.sleep(self.seconds_per_answer)
        self.may_answer.wait()
        step, bookmark = self._choose(request)
        return dialect.reply(step, f"{bookmark}{uuid.uuid4().hex[:12]}", body.get("model", "mock"))

    def _read(self, dialect: Dialect, body: Json) -> Request:
        blocks = list(dialect.blocks(body))
        user_texts = [block.text.strip() for block in blocks if block.role == "user"] or [""]
        tools = dialect.tools(body)
        kind: Kind = "turn"
        if _SUMMARY_REQUEST.search(user_texts[-1]):
            kind = "summary"
        elif not tools:
            kind = "title" if any(_TITLE_REQUEST.search(block.text) for block in blocks) else "side"
        prompt = next(filter(None, map(self._prompt_in, reversed(user_texts))), user_texts[-1])
        return Request(kind, prompt, blocks, tools, body)

    def _prompt_in(self, text: str) -> str | None:
        text = _AROUND_A_PROMPT.sub("", text).strip()
        return text if text in self._prompts else None

    def _summary_for(self, request: Request, bookmark: str) -> str:
        """In the form that was asked for, without which harnesses ask again or give up."""
        asked, text = request.blocks[-1].text, self.summary + bookmark
        if "<state_snapshot>" in asked:
            return f"<state_snapshot>{text}</state_snapshot>"
        headings = re.findall(r"(?m)^##+ .*$", asked.partition("<template>")[2])
        return "\n".join(f"{heading}\n- {text}" for heading in headings) or f"<summary>{text}</summary>"

    def _choose(self, request: Request) -> tuple[Step, str]:
        if request.kind == "title":
            return Say("Mock session"), ""
        if request.kind == "side":
            for marker, answer in reversed(self._side_calls):
                if marker in request.system:
                    return Say(answer if isinstance(answer, str) else answer(request)), ""
        place = self._place_in_script(request)
        if request.kind == "summary":
            bookmark = "" if place is None else " mock_{}_{}_".format(*place)
            return Say(self._summary_for(request, bookmark)), ""
        if place is None:
            return Say("ok"), ""
        script, index = place
        steps = self._scripts[script][1]
        step = steps[index] if index < len(steps) else Say("ok")
        return step() if callable(step) else step, f"mock_{script}_{index + 1}_"

    def _place_in_script(self, request: Request) -> tuple[int, int] | None:
        """The script that is running and its next step, read backwards from the end of the conversation."""
        for block in reversed(request.blocks):
            if block.role == "assistant":
                return None
            if block.role == "user" and self._prompt_in(block.text):
                break
            if bookmark := _BOOKMARK.search(block.id or block.text):
                return int(bookmark[1]), int(bookmark[2])
        matching = [number for number, (marker, _) in enumerate(self._scripts) if marker in request.prompt]
        return (matching[-1], 0) if matching else None


class _Server(ThreadingHTTPServer):
    def __init__(self, model: MockModel) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.model = model


class _Handler(BaseHTTPRequestHandler):
    server: _Server

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])) or "{}")
        dialect = dialect_of(urlsplit(self.path).path, body)
        if dialect is None:
            self.send_error(404)
            return
        self.server.model.credentials.append(self.headers["x-api-key"] or self.headers["Authorization"])
        reply = self.server.model.respond(dialect, body)
        self.send_response(200)
        self.send_header("Content-Type", dialect.content_type)
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    def log_message(self, format: str, *args: object) -> None:
        """Keep the access log out of test output."""
