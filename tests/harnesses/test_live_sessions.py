"""Sessions and prompts that are not what their hooks make them look like."""

import json

import pytest

from tests.serve.test_hook import context, hook
from tests.transcripts import stored_bytes

BAN = "/thread-reg fdb never use git"


def feedback(world):
    return list(world.ctx().records.where(kinds=["feedback"]))


@pytest.mark.parametrize("tool", ["CronCreate", "ScheduleWakeup"])
def test_a_prompt_that_the_agent_scheduled_is_never_the_users_act(world, tool):
    for prompt in (BAN, "Implement the okapi page"):
        hook(world, "PreToolUse", tool_name=tool, tool_use_id="c1", tool_input={"prompt": prompt})
    answer = hook(world, "UserPromptSubmit", "a-later-session", prompt=BAN)
    assert "not applied" in answer["systemMessage"] and "decision" not in answer
    hook(world, "UserPromptSubmit", prompt="Implement the okapi page")
    assert list(world.ctx().records.where()) == []
    assert "Recorded" in hook(world, "UserPromptSubmit", prompt=BAN + " again")["reason"]


def test_nor_is_one_from_the_projects_file_of_tasks(world):
    (world.project / ".claude").mkdir()
    (world.project / ".claude/scheduled_tasks.json").write_text(json.dumps({"tasks": [{"id": "a", "prompt": BAN}]}))
    hook(world, "UserPromptSubmit", prompt=BAN)
    assert feedback(world) == []


@pytest.mark.parametrize("harness", ["claude-code", "codex"])
def test_a_session_that_its_harness_does_not_save_gets_memory_and_leaves_no_conversation(world, monkeypatch, harness):
    monkeypatch.setenv("CLAUDE_CODE_STARTER_SAVES_NOTHING", "1")
    fields = {"harness": harness} | ({"transcript_path": None} if harness == "codex" else {})
    world.slash(BAN)
    assert "never use git" in context(hook(world, "SessionStart", source="startup", **fields))
    hook(world, "UserPromptSubmit", prompt="Implement the okapi page", **fields)
    call = {"tool_name": "Bash", "tool_use_id": "c1", "tool_input": {"command": "git log okapi"}, **fields}
    assert "banned" in json.dumps(hook(world, "PreToolUse", **call))
    hook(world, "PostToolUse", tool_response="an okapi", **call)
    hook(world, "PostToolUseFailure", error="Exit code 1: no okapi", **call)
    hook(world, "Stop", last_assistant_message="The okapi is done", **fields)
    assert "Recorded" in hook(world, "UserPromptSubmit", prompt="/thread-reg dec keep this", **fields)["reason"]
    assert b"okapi" not in stored_bytes(world)
