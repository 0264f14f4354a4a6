"""The guard through real hook processes, where nothing is remembered between calls but the files."""

import json
import sys

import pytest

from core import clock

ERROR = "Exit code 2\nmake: *** No rule to make target 'seed'.  Stop."


@pytest.mark.parametrize("channels", [{"hook"}, {"transcript"}, {"hook", "transcript"}])
def test_three_failures_stop_the_fourth_call_once(world, tmp_path, channels):
    (transcript := tmp_path / "s1.jsonl").touch()
    call = {"tool_name": "Bash", "tool_input": {"command": "make seed"}}

    def hook(event, number, **fields):
        payload = {"session_id": "s1", "cwd": str(world.project), "transcript_path": str(transcript), **call, **fields}
        payload |= {"hook_event_name": event, "tool_use_id": f"t{number}"}
        return world.run(sys.executable, "-I", "-m", "core.serve.hook", "claude-code", stdin=json.dumps(payload)).stdout

    def record(role, number, block):
        line = {"type": role, "uuid": f"{role}-{number}", "sessionId": "s1", "cwd": str(world.project)}
        with transcript.open("a") as file:
            print(
                json.dumps(line | {"timestamp": clock.now(), "message": {"role": role, "content": [block]}}), file=file
            )

    for number in range(3):
        assert "deny" not in hook("PreToolUse", number)
        if "hook" in channels:
            hook("PostToolUseFailure", number, error=ERROR)
        if "transcript" in channels:
            record(
                "assistant",
                number,
                {"type": "tool_use", "id": f"t{number}", "name": "Bash", "input": call["tool_input"]},
            )
            record(
                "user", number, {"type": "tool_result", "tool_use_id": f"t{number}", "is_error": True, "content": ERROR}
            )
    decision = json.loads(hook("PreToolUse", 3))["hookSpecificOutput"]
    assert decision["permissionDecision"] == "deny" and "failed 3 times" in decision["permissionDecisionReason"]
    assert "deny" not in hook("PreToolUse", 4)


def start(world, session, transcript=""):
    payload = {"session_id": session, "cwd": str(world.project), "transcript_path": str(transcript)}
    payload |= {"hook_event_name": "SessionStart", "source": "startup"}
    return world.run(sys.executable, "-I", "-m", "core.serve.hook", "claude-code", stdin=json.dumps(payload)).stdout


def test_a_sessions_start_says_once_a_day_that_something_waits(world):
    world.slash("/thread-reg dec use tabs --propose")
    assert "1 candidate waiting" in json.loads(start(world, "s1"))["systemMessage"]
    assert "improve review" not in start(world, "s2") and "improve review" in world.json("thread")["next"]


def test_the_heading_of_an_approved_plan_is_a_goal(world):
    start(world, "s1")
    for heading, refused in (("Rewrite the billing export", True), ("Plan: Cache the price list", False)):
        call = {"tool": "ExitPlanMode", "call": heading}
        world.append("s1", kind="tool_call", input={"plan": f"# {heading}\n\nSteps."}, **call)
        world.append("s1", "answered", "tool_result", error=refused, **call)
    world.append("s1", "Implement the following plan:\n\n# Retry failed webhooks\n", meta={"via": "plan"})
    start(world, "s1")
    goals = world.ctx("s1").records.open("goal")
    assert [goal.text for goal in goals] == ["Retry failed webhooks", "Cache the price list"]
