"""The MCP server's connection over stdio, where a client's probe for the newer protocol commits it to nothing.

A client that tires of waiting for the answer, as on a slow start, goes on with the older handshake. The library would
refuse that, and the session would have no memory tools.
"""

from collections.abc import Awaitable, Callable
from typing import Any

import anyio
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage


async def serve_stdio(server: Server[Any]) -> None:
    passed_on, requests = anyio.create_memory_object_stream[SessionMessage | Exception]()
    async with stdio_server() as (incoming, outgoing), anyio.create_task_group() as tasks, passed_on:
        tasks.start_soon(server.run, requests, outgoing, server.create_initialization_options())
        async for item in incoming:
            if isinstance(item, SessionMessage) and _is_probe(item):
                await _answer_apart(server, item, outgoing.send)
            else:
                await passed_on.send(item)


def _is_probe(item: SessionMessage) -> bool:
    return isinstance(item.message, types.JSONRPCRequest) and item.message.method == "server/discover"


async def _answer_apart(
    server: Server[Any], probe: SessionMessage, send: Callable[[SessionMessage], Awaitable[None]]
) -> None:
    asking, requests = anyio.create_memory_object_stream[SessionMessage | Exception](1)
    answering, answers = anyio.create_memory_object_stream[SessionMessage](1)
    async with answers, anyio.create_task_group() as tasks, asking:
        tasks.start_soon(server.run, requests, answering, server.create_initialization_options())
        await asking.send(probe)
        await send(await answers.receive())
