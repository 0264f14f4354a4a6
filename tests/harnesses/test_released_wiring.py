"""Settings as versions 0.1.0 and 0.2.0 wrote them keep working, until `thread install` renews them."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import core
from tests.serve.test_mcp import STATELESS, Client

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


@pytest.fixture(params=["plain", "with its own core package in PYTHONPATH"])
def with_decision(request, world, monkeypatch):
    world.slash("/thread-reg dec tokens are JWT")
    if request.param != "plain":
        (world.project / "core").mkdir()
        (world.project / "core/__init__.py").write_text("raise SystemExit('the project was imported')")
        monkeypatch.setenv("PYTHONPATH", ".")


@pytest.mark.parametrize(
    ("harness", "event"),
    [
        ("claude-code", "UserPromptSubmit"),
        ("codex", "UserPromptSubmit"),
        ("qwen-code", "UserPromptSubmit"),
        ("gemini-cli", "BeforeAgent"),
        ("copilot-cli", "UserPromptSubmit"),
    ],
)
def test_the_hook_lines_of_the_second_release_answer(world, with_decision, harness, event):
    payload = {"hook_event_name": event, "session_id": "s1", "transcript_path": "s1.jsonl", "prompt": "go on"}
    payload["submitted_prompt"] = payload["prompt"]
    command = released_command(world, "core.serve.hook", harness)
    done = world.run(*command, stdin=json.dumps(payload), THREAD_HOME="", THREAD_HOOK_EVENT=event)
    assert "tokens are JWT" in done.stdout


@pytest.mark.parametrize("harness", ["pi", "opencode", "kilo"])
def test_the_bridge_lines_of_the_second_release_answer(world, with_decision, harness):
    payload = {"hook_event_name": "SessionStart", "session_id": "s1", "cwd": str(world.project), "source": "startup"}
    request = json.dumps({"type": "hook", "id": 1, "payload": payload}) + "\n"
    done = world.run(*released_command(world, "core.serve.bridge"), harness, stdin=request, THREAD_HOME="")
    assert "tokens are JWT" in json.loads(done.stdout)["context"][0]


@pytest.mark.parametrize("harness", [(), ("qwen-code",)])
def test_the_server_lines_of_both_releases_answer(world, with_decision, harness):
    command = [*released_command(world, "core.serve.mcp_server"), *harness]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        assert "tokens are JWT" in Client(server).call("query_session_memory", STATELESS, query="tokens")[0]


def test_the_plugin_files_that_either_release_named_are_still_there():
    plugins = ("harness/dsh", "harnesses/dsh", "harnesses/pi", "harnesses/opencode")
    assert all(Path(core.__file__).parent.joinpath(folder, "plugin.mjs").is_file() for folder in plugins)
