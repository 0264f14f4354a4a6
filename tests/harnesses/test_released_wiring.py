"""Settings as version 0.1 wrote them keep working, until `thread install` renews them."""

import json
import shlex
import sys

import pytest

EVENTS = ("SessionStart", "UserPromptSubmit", "PreCompact", "SubagentStop", "PreToolUse", "PostToolUse", "Stop")


def released_command(world, module, *arguments):
    return [sys.executable, "-I", "-m", module, *arguments, world.home.data, world.home.config_file]


@pytest.mark.parametrize(
    ("harness", "file"), [("claude-code", ".claude/settings.json"), ("codex", ".codex/hooks.json")]
)
def test_a_released_hook_line_answers_and_doctor_offers_to_renew_it(world, scratch_home, harness, file):
    command = released_command(world, "core.serve.hook", harness)
    hook = {"type": "command", "command": shlex.join(command), "timeout": 15}
    (scratch_home / file).parent.mkdir()
    (scratch_home / file).write_text(json.dumps({"hooks": {event: [{"hooks": [hook]}] for event in EVENTS}}))
    skill = scratch_home / (".agents" if harness == "codex" else ".claude") / "skills/thread/SKILL.md"
    skill.parent.mkdir(parents=True)
    skill.write_text("---\nname: thread\n---\n<!-- Written by `thread install` -->\n")
    world.slash("/thread-reg dec tokens are JWT")
    start = {"hook_event_name": "SessionStart", "session_id": "s1", "source": "startup", "transcript_path": "s1.jsonl"}
    assert "tokens are JWT" in world.run(*command, stdin=json.dumps(start), THREAD_HOME="").stdout
    assert f"thread install {harness}" in world.run("thread", "doctor", code=1).stdout
    world.run("thread", "install", harness)
    hooks = json.loads((scratch_home / file).read_text())["hooks"]
    assert not skill.parent.exists()
    assert "SubagentStart" in hooks and all(len(groups) == 1 for groups in hooks.values())


def test_the_released_bridge_line_serves_dsh(world):
    world.slash("/thread-reg dec tokens are JWT")
    header = {"id": "s1", "createdAt": 1, "cwd": str(world.project)}
    step = {"type": "step", "id": 1, "header": header, "step": 1, "messages": []}
    done = world.run(*released_command(world, "core.serve.bridge"), stdin=json.dumps(step) + "\n", THREAD_HOME="")
    assert "tokens are JWT" in json.loads(done.stdout)["context"][0]
