"""The hooks that the MCP server answers."""

import json
import sqlite3
import sys
from contextlib import closing

import pytest

from core.harnesses.hooks import SERVER_TOOL
from tests.benchmarks.speed.recordings import Call, ClaudeCode
from tests.serve.test_cues import Agent
from tests.serve.test_mcp import draft, server  # noqa: F401 (a fixture)
from tests.transcripts import Claude, stored_bytes


def wired_server(world, *harness, **options):
    return server(command=(sys.executable, "-I", "-m", "core.serve.mcp_server", *world.home, *harness), **options)


def finish(client, agent, command, output="", meta=None, **changes):
    """The hook after a call, as Claude Code sends it: every value is text."""
    [(_, payload)] = agent.session.after(Call(command, "Bash", {"command": command}, output, False))
    arguments = {name: one if isinstance(one, str) else json.dumps(one) for name, one in payload.items()}
    return client.call(SERVER_TOOL, meta, **{"harness": "claude-code", "agent_id": "", **arguments, **changes})


@pytest.fixture
def agent(world):
    for program in ("date", "sort"):
        words = ("--title", f"About {program}", "--prevention", f"Mind {program}.", "--when-using", program)
        world.run("improve", "add", "lesson", *words)
    return Agent(world, ClaudeCode)


def test_a_setting_changed_while_the_server_runs_holds_at_its_next_hook(world, agent):
    with wired_server(world) as client:
        assert "Mind date." in finish(client, agent, "date")[0]
        world.run("thread", "config", "improve.mode", "off")
        assert finish(client, agent, "sort") == ("{}", False)
        world.run("thread", "config", "exclude", world.project)
        finish(client, agent, "echo", "bluefalcon")
    assert b"bluefalcon" not in stored_bytes(world)


def test_text_forgotten_while_the_server_runs_is_gone_and_stays_gone(world, agent):
    step = {"harness": "claude-code", **agent.session.after_step([])[0][1]}
    with wired_server(world) as client:
        finish(client, agent, "cat a", "the bluefalcon key")
        client.call(SERVER_TOOL, **step)
        client.request("ping")
        assert world.json("thread", "grep", "bluefalcon")["results"]
        world.run("thread", "forget", "--text", "bluefalcon", "--yes")
        finish(client, agent, "cat b", "again bluefalcon")
        client.call(SERVER_TOOL, **step)
        agent.fire(agent.session.payload("Stop"))
        assert b"bluefalcon" not in stored_bytes(world)


def test_only_a_harness_can_call_the_hooks_tool_and_only_about_a_tool_call(world, agent):
    with wired_server(world) as client:
        assert SERVER_TOOL not in json.dumps(client.request("tools/list"))
        for meta in ({"claudecode/toolUseId": "t1"}, {"callId": "c1"}):
            assert finish(client, agent, "date", meta=meta) == (f"There is no tool '{SERVER_TOOL}'.", True)
        prompt = {"hook_event_name": "UserPromptSubmit", "prompt": "/thread-reg fdb never use git"}
        assert finish(client, agent, "date", **prompt)[1] and finish(client, agent, "date", harness="qwen-code")[1]
    for without_call_ids in (server(), wired_server(world, "qwen-code")):
        with without_call_ids as client:
            assert finish(client, agent, "date")[1]
    assert world.json("thread", "reg", "fdb")["records"] == []


def test_a_hook_does_not_wait_for_a_question_to_the_user(world, agent, draft):  # noqa: F811
    with wired_server(world, capabilities={"elicitation": {}}) as client:
        arguments = {"action": "approve", "id": draft}
        client.send(id=2, method="tools/call", params={"name": "improve_review_drafts", "arguments": arguments})
        assert json.loads(client.process.stdout.readline())["method"] == "elicitation/create"
        assert "Mind date." in finish(client, agent, "date")[0]


def test_the_user_is_told_once_that_the_server_did_not_answer_but_not_for_a_call_that_never_ran(world, agent):
    def end_turn():
        return agent.fire(agent.session.payload("Stop"))

    agent.run("rm -r build", "The user doesn't want to proceed with this tool use.", failed=True)
    assert end_turn() == ""
    agent.run("ls")
    assert "did not answer" in end_turn() and "did not answer" in world.run("thread", "doctor", code=1).stdout
    agent.run("pwd")
    assert end_turn() == ""
    with wired_server(world) as client:
        finish(client, agent, "true")
    world.run("thread", "doctor")


def test_the_user_is_told_once_of_a_server_that_hangs_while_it_holds_the_store(world, agent):
    agent.settle()
    with closing(sqlite3.connect(world.ctx().store.path)) as hung:
        hung.execute("BEGIN IMMEDIATE")
        agent.run("ls -l")
        assert "did not answer" in agent.fire(agent.session.payload("Stop"))
        agent.run("pwd")
        assert agent.fire(agent.session.payload("Stop")) == ""


def test_a_prompt_typed_in_the_middle_of_a_turn_is_read_at_the_next_step(world, agent):
    def step():
        [(_, payload)] = agent.session.after_step([])
        client.call(SERVER_TOOL, None, **payload | {"harness": "claude-code", "agent_id": "", "tool_calls": "[]"})

    with wired_server(world) as client:
        step()
        step()
        agent.session.write(Claude(world.project).record("queue-operation", operation="enqueue", content="bluefalcon"))
        step()
    assert [event.body for event in world.ctx().events.where(kinds=["user_message"])][-1] == "bluefalcon"


def test_the_cues_spare_the_server_no_hint_and_no_result(world, agent):
    agent.say("deploy the bluefalcon service")
    agent.settle()
    step = agent.session.after_step([])[0][1] | {"harness": "claude-code", "agent_id": "", "tool_calls": "[]"}
    with wired_server(world) as client:
        client.call(SERVER_TOOL, None, **step)
        assert client.call(SERVER_TOOL, None, **step)[0] == client.call(SERVER_TOOL, None, **step)[0] == "{}"
        assert finish(client, agent, "echo", "okapi")[0] == "{}" and b"okapi" in stored_bytes(world)
        assert "Mind date." in finish(client, agent, "date")[0]
        world.run(
            "improve",
            "add",
            "lesson",
            "--title",
            "Deploy bluefalcon",
            "--prevention",
            "Drain it first.",
            "--keywords",
            "bluefalcon",
        )
        agent.settle()
        assert "Drain it first." in client.call(SERVER_TOOL, None, **step)[0]
