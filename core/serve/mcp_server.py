"""The MCP server, over stdio: `thread mcp`, or `python -I -m core.serve.mcp_server [DATA CONFIG [HARNESS]]`."""

import os
import sys
from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

import anyio
from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server

from core.commands.tools import TOOLS, call_tool, question_for_user
from core.config import APP_NAME, Home
from core.errors import ThreadError
from core.harnesses.registry import live_harnesses
from core.live.callers import arguments_key, find_caller
from core.memory.context import Context
from core.serve.contexts import Contexts
from core.serve.host import is_switched_off
from core.serve.mcp_connection import serve_stdio
from core.store import health, isolation, sessions
from core.store.database import Patience

# From this version on, a server asks the user by returning the question, and the client calls again with the answer.
_STATELESS_PROTOCOL = "2026-07-28"
_CONSENT = {"type": "object", "properties": {"yes": {"type": "boolean", "title": "Yes, do it"}}, "required": ["yes"]}


class MemoryServer:
    def __init__(self, home: Home, folder: str, session: str | None, harness: str | None = None) -> None:
        self._harness = harness  # named where calls carry no id
        self._contexts = Contexts(home, Patience(retries=5))
        self._folder = folder
        self._session = session

    async def list_tools(self, request: ServerRequestContext[Any], params: object) -> types.ListToolsResult:
        return types.ListToolsResult(
            tools=[
                types.Tool(
                    name=tool.name,
                    description=tool.description,
                    input_schema=tool.parameters,
                    annotations=types.ToolAnnotations(
                        read_only_hint=tool.read_only, destructive_hint=False, open_world_hint=False
                    ),
                )
                for tool in (() if is_switched_off() else TOOLS)
            ]
        )

    async def call_tool(
        self, request: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        meta, arguments, agreed = request.meta or {}, params.arguments or {}, None
        try:
            ctx, call = self._caller(meta, params.name, arguments)
            if (question := question_for_user(ctx, params.name, arguments)) and _can_ask(request):
                if request.protocol_version < _STATELESS_PROTOCOL:
                    agreed = await _ask_now(request, question)
                elif params.input_responses and params.request_state == question:
                    agreed = _consent(params.input_responses.get("consent"))
                else:
                    form = types.ElicitRequestFormParams(message=question, requested_schema=_CONSENT)
                    return types.InputRequiredResult(
                        input_requests={"consent": types.ElicitRequest(params=form)}, request_state=question
                    )
            text, failed = call_tool(ctx, params.name, arguments, call, agreed).text, False
        except Exception as error:
            text, failed = str(health.as_thread_error(self._contexts.home, error)), True
        finally:
            self._contexts.rest()
        return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=failed)

    def _caller(self, meta: Mapping[str, Any], tool: str, arguments: object) -> tuple[Context, str | None]:
        """The viewer comes from the host's metadata, never from the model's arguments."""
        ids = [meta.get(live.call_id_key) for live in live_harnesses().values() if live.call_id_key]
        call = next((one for one in ids if isinstance(one, str)), None)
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

    async def run(self, instructions: str | None) -> None:
        server: Server[Any] = Server(
            "thread",
            version=version(APP_NAME),
            instructions=instructions,
            on_list_tools=self.list_tools,
            on_call_tool=self.call_tool,
        )
        try:
            await serve_stdio(server)
        finally:
            self._contexts.close()


def _can_ask(request: ServerRequestContext[Any]) -> bool:
    return request.session.check_client_capability(types.ClientCapabilities(elicitation=types.ElicitationCapability()))


async def _ask_now(request: ServerRequestContext[Any], question: str) -> bool | None:
    try:
        return _consent(await request.session.elicit_form(question, _CONSENT, request.request_id))
    except MCPError:
        return None


def _consent(response: object) -> bool | None:
    """Only a filled-in form counts as the user's answer: a headless host declines or cancels by itself."""
    if not isinstance(response, types.ElicitResult) or response.action != "accept":
        return None
    return (response.content or {}).get("yes") is True


def serve(
    home: Home,
    folder: str | None = None,
    session: str | None = None,
    harness: str | None = None,
    instructions: str | None = None,
) -> None:
    """`instructions` is for a client that gets no card."""
    variables = ["THREAD_CWD", *(live.folder_variable for live in live_harnesses().values() if live.folder_variable)]
    folder = folder or next(filter(None, map(os.environ.get, variables)), os.getcwd())
    anyio.run(
        MemoryServer(home, os.path.abspath(folder), session or os.environ.get("THREAD_SESSION"), harness).run,
        instructions,
    )


if __name__ == "__main__":
    serve(Home.find(Home(*sys.argv[1:3]) if len(sys.argv) > 2 else None), harness=next(iter(sys.argv[3:]), None))
