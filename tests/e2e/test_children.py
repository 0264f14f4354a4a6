"""Real harnesses that start each other, run from a script, run switched off, or queue a prompt."""

import json
import time

import pytest

from tests.e2e.mock_model import Say
from tests.e2e.process import TIMEOUT
from tests.e2e.test_memory import log, wire

TASK = "price the bluefalcon merger"


def one_shot(rig, prompt):
    rig.model.expect_prompt(prompt)
    return [str(rig.program), "exec" if rig.name == "codex" else "-p", prompt]


@pytest.mark.parametrize("parent_name", ["claude-code", "codex"])
@pytest.mark.parametrize("child_name", ["claude-code", "codex"])
def test_a_child_is_its_parents_and_as_private(claude_code, codex, machine, parent_name, child_name):
    codex._change_config("workspace-write", "danger-full-access")  # the child must reach the model
    parent, child = ({"claude-code": claude_code, "codex": codex}[name] for name in (parent_name, child_name))
    wire(claude_code, codex)

    def start_child(task):
        program, option, _ = one_shot(child, task)
        call = parent.shell(f'{program} {option} "{task}" </dev/null')
        call.arguments.update({"yield_time_ms": 30_000} if parent is codex else {})
        parent.resume(session, f"ask about {len(task)}", call, Say("asked"))

    session = parent.start("open words")
    start_child("review the okapi parser")
    parent.command(session, "/thread-iso")
    start_child(TASK)
    parent.stop()
    for is_fresh in (False, True):
        if is_fresh:
            machine.env["THREAD_HOME"] = str(machine.home / "fresh")
        machine.run("thread", "import")
        shared = log(machine)
        assert {line["session"] for line in shared} == {session.id}
        seen = log(machine, "--session", session.id) if is_fresh else shared  # a file that is read late may be private
        assert [line["kind"] for line in seen if line.get("body") == "review the okapi parser"] == ["notice"]
        assert "bluefalcon" not in json.dumps(shared) and f'"body": "{TASK}"' in machine.run("thread", "export").stdout


@pytest.mark.parametrize("name", ["claude_code", "codex"])
def test_a_scripts_prompt_is_marked_and_a_front_ends_is_the_users(request, machine, name):
    wire(rig := request.getfixturevalue(name))
    rig.start("fix the okapi parser")
    rig.stop()
    machine.run(*one_shot(rig, "fix the commit message"))
    machine.run("thread", "import")
    prompts = {line["body"]: line.get("meta") for line in log(machine) if line["kind"] == "user_message"}
    assert prompts == {"fix the okapi parser": None, "fix the commit message": {"via": "script"}}
    assert "commit message" not in machine.run("thread-reg", "gol").stdout


def test_a_session_that_ran_switched_off_is_not_imported(rig, machine):
    wire(rig)
    rig.stop()
    machine.env["THREAD_OFF"] = "1"
    rig.start(TASK)
    rig.stop()
    del machine.env["THREAD_OFF"]
    rig.start("open words")
    rig.stop()
    machine.run("thread", "import")
    stored = machine.run("thread", "export").stdout
    assert "open words" in stored and "bluefalcon" not in stored


def test_a_prompt_that_is_queued_behind_the_isolation_is_private(claude_code, machine, model):
    wire(claude_code)
    session = claude_code.start("open words")
    model.on("take your time", [claude_code.shell("touch begun; until [ -e go ]; do sleep 0.1; done"), Say("done")])
    claude_code.type_ahead(session, "take your time")
    deadline = time.monotonic() + TIMEOUT
    while not (machine.project / "begun").exists():
        assert time.monotonic() < deadline
        time.sleep(0.1)
    for line in ("/thread-iso", TASK):
        claude_code.type_ahead(session, line)
    while not any(TASK in path.read_text() for path in machine.home.glob(".claude/projects/*/*.jsonl")):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    (machine.project / "go").touch()
    while not any(TASK in request.text for request in model.requests):
        claude_code.wait_for_turn(session)
    claude_code.stop()
    machine.run("thread", "import")
    assert "bluefalcon" not in json.dumps(log(machine)) and TASK in machine.run("thread", "export").stdout
