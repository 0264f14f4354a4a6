import asyncio
import json
import os
import subprocess
from contextlib import contextmanager
from importlib.metadata import version

import pytest
from mcp import Client as LibraryClient
from mcp import StdioServerParameters, types

from core.config import APP_NAME
from tests.serve.test_hook import hook

STATELESS = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientInfo": {"name": "test", "version": "1"},
    "io.modelcontextprotocol/clientCapabilities": {"elicitation": {"form": {}}},
}


class Client:
    def __init__(self, process):
        self.process = process
        self.consent = None
        self.questions = []

    def send(self, **message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}) + "\n")
        self.process.stdin.flush()

    def request(self, method, **params):
        self.send(id=1, method=method, params=params)
        while "method" in (message := json.loads(self.process.stdout.readline())):
            self.questions.append(message["params"]["message"])
            self.send(id=message["id"], result=self.consent)
        return message["result"]

    def call(self, name, meta=None, **arguments):
        result = self.request("tools/call", name=name, arguments=arguments, _meta=meta or {})
        return result["content"][0]["text"], result.get("isError", False)


@contextmanager
def server(capabilities=None, *, handshake=True, command=("thread", "mcp")):
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as process:
        client = Client(process)
        if handshake:
            client.request(
                "initialize",
                protocolVersion="2025-11-25",
                capabilities=capabilities or {},
                clientInfo={"name": "test", "version": "1"},
            )
            client.send(method="notifications/initialized")
        yield client
        process.stdin.close()
        assert process.wait(timeout=30) == 0


def test_the_tools_answer_and_the_viewer_comes_from_the_host_alone(world, scratch_home):
    world.append("A", "pve-01 runs C++ and a::b")
    world.slash("/iso", "A")
    world.append("A", "bluefalcon")
    (scratch_home / "secret.txt").write_text("not registered")
    hook(world, "PreToolUse", "A", tool_name="mcp__thread__query_session_memory", tool_use_id="t1", tool_input={})
    with server() as client:
        assert len(client.request("tools/list")["tools"]) == 4

        def found(query, meta=None, **more):
            return [
                hit["body"]
                for hit in json.loads(client.call("query_session_memory", meta, query=query, **more)[0])["results"]
            ]

        assert found("bluefalcon", session_id="A") == found("bluefalcon", {"claudecode/toolUseId": "other"}) == []
        assert (
            found("bluefalcon", {"claudecode/toolUseId": "t1"})[0]
            == found("bluefalcon", {"sessionId": "A"})[0]
            == "bluefalcon"
        )
        assert all(found(query) for query in ("pve-01", "C++", "a::b", '(pve-01 "runs'))
        assert (
            "not registered"
            not in client.call("query_session_memory", nav="cat", target=str(scratch_home / "secret.txt"))[0]
        )
        assert client.call("query_session_memory", query="x", since="someday")[1]

        assert "decision #1" in client.call("record_decision", text="use JWT")[0]
        assert "isolated" in client.call("record_decision", {"sessionId": "A"}, text="use cookies", supersedes_id=1)[0]
        assert (
            client.call("record_decision", text=" ")[1] and client.call("record_decision", text="x", supersedes_id=9)[1]
        )
    assert [(row.text, row.status, row.author) for row in world.ctx().records.where()] == [
        ("use JWT", "active", "agent")
    ]


@pytest.fixture
def draft(world):
    words = ("--title", "Use pnpm", "--mistake", "ran npm", "--prevention", "run pnpm")
    world.run("improve", "add", "lesson", *words, CODEX_THREAD_ID="agent")
    return world.json("improve", "drafts")["drafts"][0]["id"]


def is_waiting(world, draft):
    return draft in world.run("improve", "drafts", code=None).stdout


def test_a_models_approval_needs_the_users_yes(world, draft):
    with server() as client:
        assert f"/improve-review approve {draft}" in client.call("improve_review_drafts", action="approve", id=draft)[0]
    with server({"elicitation": {"form": {}}}) as client:
        for client.consent in (
            {"action": "cancel"},
            {"action": "decline"},
            {"action": "accept", "content": {"yes": False}},
        ):
            client.call("improve_review_drafts", action="approve", id=draft)
            assert is_waiting(world, draft)
        client.consent = {"action": "accept", "content": {"yes": True}}
        client.call("improve_review_drafts", action="approve", id=draft)
        assert "run pnpm" in client.questions[-1] and not is_waiting(world, draft)


def test_a_stateless_client_gets_the_question_and_calls_again_with_the_answer(world, draft):
    call = {"name": "improve_review_drafts", "arguments": {"action": "approve", "id": draft}, "_meta": STATELESS}
    with server(handshake=False) as client:
        asked = client.request("tools/call", **call)
        assert asked["resultType"] == "input_required" and is_waiting(world, draft)
        answer = {"consent": {"action": "accept", "content": {"yes": True}}}
        client.request("tools/call", **call, inputResponses=answer, requestState=asked["requestState"])
    assert not is_waiting(world, draft)


def test_a_client_that_has_probed_may_still_go_on_with_the_older_handshake(world):
    with server(handshake=False) as client:
        assert "2026-07-28" in client.request("server/discover", _meta=STATELESS)["supportedVersions"]
        hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
        assert client.request("initialize", **hello)["protocolVersion"] == "2025-11-25"
        client.send(method="notifications/initialized")
        assert "Recorded" in client.call("record_decision", text="use SQLite")[0]


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_the_librarys_own_client_lists_calls_and_answers_a_question(world, draft, mode):
    async def agree(context, params):
        return types.ElicitResult(action="accept", content={"yes": "run pnpm" in params.message})

    async def use():
        command = StdioServerParameters(command="thread", args=["mcp"], env=dict(os.environ))
        async with LibraryClient(command, mode=mode, elicitation_callback=agree) as client:
            assert client.protocol_version == ("2025-11-25" if mode == "legacy" else "2026-07-28")
            assert client.server_info.version == version(APP_NAME) and "record_decision" in client.instructions
            tools = (await client.list_tools()).tools
            assert [tool.annotations.read_only_hint for tool in tools] == [True, False, False, False]
            assert "用 SQLite" in (await client.call_tool("record_decision", {"text": "用 SQLite"})).content[0].text
            assert (await client.call_tool("no_such_tool", {})).is_error
            await client.call_tool("improve_review_drafts", {"action": "approve", "id": draft})

    asyncio.run(use())
    assert not is_waiting(world, draft)


def test_a_broken_message_gets_an_error_and_the_server_goes_on(world):
    call = {"id": 1, "method": "tools/call"}
    broken = {
        "{": -32700,
        "[" * 100_000: -32700,
        "[]": -32600,
        json.dumps({"id": 1, "method": "resources/list"}): -32601,
        json.dumps(call): -32602,
        json.dumps(call | {"params": {"name": "record_decision", "arguments": [1]}}): -32602,
        json.dumps(call | {"params": {"name": "record_decision", "_meta": "x"}}): -32602,
        json.dumps(call | {"params": {"_meta": {"io.modelcontextprotocol/protocolVersion": "2099"}}}): -32022,
    }
    with server() as client:
        for line, code in broken.items():
            print(line, "\n", file=client.process.stdin, flush=True)
            assert json.loads(client.process.stdout.readline())["error"]["code"] == code
        assert "Recorded" in client.call("record_decision", text="use SQLite")[0]


def test_a_client_that_leaves_during_a_question_approves_nothing(world, draft):
    with server({"elicitation": {}}) as client:
        arguments = {"action": "approve", "id": draft}
        client.send(id=1, method="tools/call", params={"name": "improve_review_drafts", "arguments": arguments})
        assert json.loads(client.process.stdout.readline())["method"] == "elicitation/create"
        assert "Recorded" in client.call("record_decision", text="another call does not wait")[0]
    assert is_waiting(world, draft)
