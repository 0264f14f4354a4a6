"""Processes that stay running beside a large store: the dsh bridge and the MCP server."""

import json
import sqlite3
import time

from tests.benchmarks.speed.machine import PYTHON, McpServer, Server
from tests.transcripts import dsh_log


def bridge_round_trip(store, count=300):
    """The mean over a tool step's messages: the call logged, the check before it, the result, and the next step."""
    bridge, [header] = Server(store, PYTHON, "-I", "-m", "core.serve.bridge"), dsh_log(store.project, "dsh-live")
    bridge.ask({"type": "history", "header": header, "events": []})
    assert "service 499" in str(bridge.ask({"type": "step", "id": 1, "header": header, "step": 1, "messages": []}))
    started = bridge.cpu()
    for number in range(count):
        call = {"callId": f"c{number}", "name": "bash", "arguments": '{"command": "make"}'}
        result = {"message": {"toolCallId": f"c{number}", "content": store.outputs[number % len(store.outputs)]}}
        for message in (
            {
                "type": "events",
                "events": [{"type": "tool/call", "seq": number * 2, "time": time.time(), "data": call}],
            },
            {"type": "before_tool", "tool": "bash", "call": f"c{number}", "arguments": {"command": "make"}},
            {
                "type": "events",
                "events": [{"type": "tool/result", "seq": number * 2 + 1, "time": time.time(), "data": result}],
            },
            {"type": "step", "step": 2, "messages": []},
        ):
            assert "error" not in bridge.ask(message | {"id": 1, "header": header})
    seconds = (bridge.cpu() - started) / count / 4
    assert bridge.ask({"type": "before_tool", "id": 1, "header": header, "tool": "yarn", "call": "x"})["denial"]
    bridge.close()
    listed = store.run("thread", "ls", "dsh-live", "--kind", "tool_call,tool_result", "--json").output
    assert json.loads(listed)["total"] == count * 2
    return seconds


def mcp_query(store, queries):
    mcp = McpServer(store, "thread", "mcp")
    for number, query in enumerate(["warm up", *queries]):
        assert "event-" in mcp.call("query_session_memory", {"query": query, "limit": 10})
        if number == 0:
            started = mcp.cpu()
    seconds = (mcp.cpu() - started) / len(queries)
    mcp.close()
    return seconds


def plain_query(store, queries):
    db = sqlite3.connect(store.folder / "plain.db")
    db.execute("CREATE VIRTUAL TABLE plain USING fts5(body)")
    with db, store.lines.open(encoding="utf-8") as lines:
        db.executemany(
            "INSERT INTO plain VALUES (?)",
            ((event["body"] + str(event.get("input", "")),) for event in map(json.loads, lines)),
        )
    started = time.process_time()
    for query in queries:
        terms = " OR ".join(
            f'"{word}"' for word in "".join(letter if letter.isalnum() else " " for letter in query).split()
        )
        assert db.execute("SELECT rowid FROM plain WHERE plain MATCH ? ORDER BY rank LIMIT 10", (terms,)).fetchall()
    return (time.process_time() - started) / len(queries)
