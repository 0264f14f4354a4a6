"""The MCP server, over stdio: `thread mcp` starts it, or `mcp_server.py`.

Hooks are answered on the main thread. Each call of the model gets a thread, so that no hook waits behind a long search
or a question to the user.
"""

import os
import sys
import threading
from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any

from core.commands.tools import TOOLS, Tool, call_tool, question_for_user
from core.config import Home
from core.errors import ThreadError, UsageError
from core.harnesses.hooks import SERVER_TOOL
from core.harnesses.registry import live_harnesses
from core.live.callers import arguments_key, find_caller
from core.memory.context import Context
from core.serve.code_cache import CodeCache
from core.serve.contexts import Contexts
from core.serve.host import is_switched_off
from core.serve.mcp_connection import Connection, Json, Request
from core.serve.resident_hooks import ResidentHooks
from core.store import health, isolation, sessions
from core.store.database import Patience

_CONSENT = {"type": "object", "properties": {"yes": {"type": "boolean", "title": "Yes, do it"}}, "required": ["yes"]}


class MemoryServer:
    def __init__(self, home: Home, folder: str, session: str | None, harness: str | None = None) -> None:
        self._harness = harness  # named where calls carry no id
        self._contexts = Contexts(home, Patience(retries=5))
        self._using_contexts = threading.Lock()
        self._folder = folder
        self._session = session

    def run(self, instructions: str | None, *, takes_hooks: bool) -> None:
        output, sys.stdout = sys.stdout, sys.stderr  # the stream is kept, since dropping it would close its buffer
        connection = Connection(output.buffer, [] if is_switched_off() else list(map(_listed, TOOLS)), instructions)
        hooks = ResidentHooks(self._contexts.home)
        # For what the hooks go on to load. On Windows nobody else could add to a file that is kept open.
        caching = ExitStack()
        if takes_hooks and os.name != "nt":
            caching.callback(CodeCache().close)
        for request in connection.tool_calls(sys.stdin.buffer):
            # The hooks' tool is not listed. If a model names it all the same, it is told that there is no such tool.
            if takes_hooks and request.params["name"] == SERVER_TOOL and _call_id(request.meta) is None:
                try:
                    connection.answer_with_text(request, hooks.answer(_arguments(request), request.meta))
                except UsageError as error:
                    connection.answer_with_text(request, str(error), failed=True)
                hooks.catch_up()
            else:
                caching.close()  # the cache serves a single thread
                threading.Thread(target=self._answer_model, args=(connection, request)).start()
        hooks.close()
        caching.close()
        for thread in set(threading.enumerate()) - {threading.current_thread()}:
            thread.join()
        self.close()

    def _answer_model(self, connection: Connection, request: Request) -> None:
        params, agreed = request.params, None
        try:
            if request.can_ask and (question := self._question(request)):
                form = {"mode": "form", "message": question, "requestedSchema": _CONSENT}
                asking = {"method": "elicitation/create", "params": form}
                if not request.is_stateless:
                    agreed = _consent(connection.ask(request, asking))
                elif isinstance(params.get("inputResponses"), dict) and params.get("requestState") == question:
                    agreed = _consent(params["inputResponses"].get("consent"))
                else:
                    asked = {"inputRequests": {"consent": asking}, "requestState": question}
                    connection.answer(request, asked | {"resultType": "input_required"})
                    return
            connection.answer_with_text(request, self.call(params["name"], _arguments(request), request.meta, agreed))
        except Exception as error:
            connection.answer_with_text(request, str(health.as_thread_error(self._contexts.home, error)), failed=True)
        finally:
            with self._using_contexts:
                self._contexts.rest()

    def _question(self, request: Request) -> str | None:
        name, arguments = request.params["name"], _arguments(request)
        with self._using_contexts:
            return question_for_user(self._caller(request.meta, name, arguments)[0], name, arguments)

    def call(self, tool: str, arguments: Json, meta: Json, agreed: bool | None = None) -> str:
        with self._using_contexts:
            ctx, call = self._caller(meta, tool, arguments)
            return call_tool(ctx, tool, arguments, call, agreed).text

    def _caller(self, meta: Mapping[str, Any], tool: str, arguments: object) -> tuple[Context, str | None]:
        """The viewer comes from the host's metadata, never from the model's arguments."""
        call = _call_id(meta)
        key = arguments_key(self._harness, tool, arguments) if self._harness else call
        noted = find_caller(self._contexts.home, key) if key else None
        stated = meta["sessionId"] if isinstance(meta.get("sessionId"), str) else None
        session, folder = noted if noted and stated in (None, noted[0]) else (stated or self._session, self._folder)
        ctx = self._contexts.get(folder, session)
        if session:  # a nested subagent names its parent, not the main session
            ctx.viewer = sessions.root_of(ctx.store, session)
        if key and session is None and tool != "query_session_memory":
            live = sessions.live_sessions(ctx.store, ctx.now())
            if any(isolation.is_isolated(ctx.store, one) for one in live):
                raise ThreadError("Nothing was recorded: this call may come from an isolated session. Try again.")
        return ctx, call

    def close(self) -> None:
        self._contexts.close()


def _listed(tool: Tool) -> Json:
    hints = {"readOnlyHint": tool.read_only, "destructiveHint": False, "openWorldHint": False}
    return {"name": tool.name, "description": tool.description, "inputSchema": tool.parameters, "annotations": hints}


def _arguments(request: Request) -> Json:
    return request.params.get("arguments") or {}


def _call_id(meta: Mapping[str, Any]) -> str | None:
    """A harness gives one to each call of the model, and none to a hook's."""
    ids = [meta.get(live.call_id_key) for live in live_harnesses().values() if live.call_id_key]
    return next((one for one in ids if isinstance(one, str)), None)


def _consent(response: object) -> bool | None:
    """Only a filled-in form counts as the user's answer: a headless host declines or cancels by itself."""
    if not isinstance(response, dict) or response.get("action") != "accept":
        return None
    return isinstance(content := response.get("content"), dict) and content.get("yes") is True


def serve(
    home: Home,
    folder: str | None = None,
    session: str | None = None,
    harness: str | None = None,
    instructions: str | None = None,
) -> None:
    """`instructions` is for a client that is not wired, and so gets no card."""
    variables = ["THREAD_CWD", *(live.folder_variable for live in live_harnesses().values() if live.folder_variable)]
    folder = folder or next(filter(None, map(os.environ.get, variables)), os.getcwd())
    server = MemoryServer(home, os.path.abspath(folder), session or os.environ.get("THREAD_SESSION"), harness)
    # Where calls carry no id, a model's could not be told from a hook's.
    server.run(instructions, takes_hooks=not (harness or instructions))
