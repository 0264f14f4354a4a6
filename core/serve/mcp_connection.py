"""MCP over stdio: JSON-RPC lines, the handshake of the older protocols, and the envelope of the stateless one.

The MCP library takes a second to import, and a harness starts a server for each session or subagent. The tests run
the library's client against this.
"""

import json
import os
import threading
from collections.abc import Iterator
from contextlib import suppress
from queue import SimpleQueue
from typing import IO, Any

from core.config import VERSION

Json = dict[str, Any]

_HANDSHAKE_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
_STATELESS_VERSION = "2026-07-28"
_PREFIX = "io.modelcontextprotocol/"
_SERVER = {"name": "thread", "version": VERSION}
_NOT_JSON, _NOT_A_REQUEST, _NO_METHOD, _BAD_PARAMETERS, _BAD_VERSION = -32700, -32600, -32601, -32602, -32022
_UNCACHED = {"cacheScope": "private", "ttlMs": 0}


class Request:
    def __init__(self, id: object, params: Json, meta: Json, capabilities: object) -> None:
        self.id = id
        self.params = params
        self.meta = meta
        self.is_stateless = f"{_PREFIX}protocolVersion" in meta  # a question is then returned, and the call repeated
        able = meta.get(f"{_PREFIX}clientCapabilities") if self.is_stateless else capabilities
        self.can_ask = isinstance(able, dict) and able.get("elicitation") is not None


class Connection:
    """Answers all but `tools/call` by itself. Any thread may send."""

    def __init__(self, output: IO[bytes], tools: list[Json], instructions: str | None) -> None:
        self._output = output
        self._tools = tools
        self._offer = {"capabilities": {"tools": {"listChanged": False}}} | (
            {"instructions": instructions} if instructions else {}
        )
        self._capabilities: object = None
        self._writing = threading.Lock()
        self._questions: dict[str, tuple[object, SimpleQueue[object]]] = {}  # each with the id of the call that asks
        self._has_ended = False

    def tool_calls(self, lines: IO[bytes]) -> Iterator[Request]:
        for line in filter(bytes.strip, lines):
            try:
                message = json.loads(line.decode("utf-8", "replace"))
            except (ValueError, RecursionError):
                self._refuse(None, _NOT_JSON, "The line is not JSON.")
                continue
            if request := self._take(message):
                yield request
        self._has_ended = True
        for _, answers in list(self._questions.values()):
            answers.put(None)

    def _take(self, message: object) -> Request | None:
        if not isinstance(message, dict):
            self._refuse(None, _NOT_A_REQUEST, "A message must be one JSON object.")
        elif "method" not in message:
            if question := self._questions.get(str(message.get("id"))):
                question[1].put(message.get("result"))
        elif not (isinstance(params := message.get("params") or {}, dict) and _is_object_or_none(params.get("_meta"))):
            if "id" in message:
                self._refuse(message["id"], _BAD_PARAMETERS, "`params` and its `_meta` must be objects.")
        elif "id" in message:
            request = Request(message["id"], params, params.get("_meta") or {}, self._capabilities)
            return self._take_request(message["method"], request)
        elif message["method"] == "notifications/cancelled":
            for call, answers in list(self._questions.values()):
                if call == params.get("requestId"):
                    answers.put(None)
        return None

    def _take_request(self, method: object, request: Request) -> Request | None:
        version = request.meta.get(f"{_PREFIX}protocolVersion", _STATELESS_VERSION)
        if method == "initialize":  # also after a probe, from a client that tired of waiting for its answer
            self._capabilities, asked = request.params.get("capabilities"), request.params.get("protocolVersion")
            agreed = asked if asked in _HANDSHAKE_VERSIONS else _HANDSHAKE_VERSIONS[-1]
            self.answer(request, self._offer | {"protocolVersion": agreed, "serverInfo": _SERVER})
        elif version != _STATELESS_VERSION:
            versions = {"supported": [_STATELESS_VERSION], "requested": version}
            self._refuse(request.id, _BAD_VERSION, "Unsupported protocol version", data=versions)
        elif method == "server/discover":
            self.answer(request, self._offer | _UNCACHED | {"supportedVersions": [_STATELESS_VERSION]})
        elif method == "tools/list":
            self.answer(request, {"tools": self._tools} | (_UNCACHED if request.is_stateless else {}))
        elif method == "ping":
            self.answer(request, {})
        elif method != "tools/call":
            self._refuse(request.id, _NO_METHOD, "Method not found")
        elif isinstance(request.params.get("name"), str) and _is_object_or_none(request.params.get("arguments")):
            return request
        else:
            self._refuse(request.id, _BAD_PARAMETERS, "A call needs a `name`, and its `arguments` must be an object.")
        return None

    def answer(self, request: Request, result: Json) -> None:
        envelope = {"resultType": "complete", "_meta": {f"{_PREFIX}serverInfo": _SERVER}}
        self._send(id=request.id, result=envelope | result if request.is_stateless else result)

    def answer_with_text(self, request: Request, text: str, *, failed: bool = False) -> None:
        self.answer(request, {"content": [{"type": "text", "text": text}], "isError": failed})

    def ask(self, request: Request, question: Json) -> object:
        """Waits for the client's result. None if it gives an error, cancels the call or leaves."""
        name, answers = os.urandom(8).hex(), SimpleQueue[object]()
        self._questions[name] = request.id, answers
        self._send(id=name, **question)
        result = None if self._has_ended else answers.get()
        del self._questions[name]
        return result

    def _refuse(self, id: object, code: int, message: str, **more: object) -> None:
        self._send(id=id, error={"code": code, "message": message, **more})

    def _send(self, **message: object) -> None:
        line = json.dumps({"jsonrpc": "2.0", **message}, ensure_ascii=False).encode("utf-8", "replace")
        with self._writing, suppress(OSError):  # a client that has left closes our input too
            self._output.write(line + b"\n")
            self._output.flush()


def _is_object_or_none(value: object) -> bool:
    return value is None or isinstance(value, dict)
