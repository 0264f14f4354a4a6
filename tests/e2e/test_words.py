"""Each word that a real harness logs is stored once, as whose it is."""

import json
import time

import pytest

from tests.e2e.mock_model import Call, Say
from tests.e2e.process import TIMEOUT
from tests.e2e.test_memory import log, thread, wire


def typed(machine):
    return [line["body"] for line in log(machine) if line["kind"] == "user_message"]


def typed_live_and_in_a_fresh_store(rig):
    rig.stop()
    stores = []
    for name in ("thread-home", "fresh-home"):
        rig.env["THREAD_HOME"] = str(rig.machine.thread_home.with_name(name))
        thread(rig.machine, "import")
        stores.append(typed(rig.machine))
    return stores


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_prompts_typed_while_claude_code_is_busy_are_stored_once(claude_code, machine, model):
    def logged(text):
        return any(text in path.read_text() for path in machine.home.glob(".claude/projects/*/*.jsonl"))

    wire(claude_code)
    prompts = ["start", "during a call", "during the answer", "and one more"]
    model.on("start", [claude_code.shell("touch busy; until [ -e go ]; do sleep 0.1; done"), Say("done")])
    session = claude_code.open()
    claude_code.type_ahead(session, prompts[0])
    wait_until((machine.project / "busy").exists)
    claude_code.type_ahead(session, prompts[1])
    wait_until(lambda: logged(prompts[1]))
    model.may_answer.clear()
    (machine.project / "go").touch()
    wait_until(lambda: prompts[1] in model.requests[-1].text)
    for prompt in prompts[2:]:  # these two are delivered as one message
        claude_code.type_ahead(session, prompt)
    wait_until(lambda: logged(prompts[3]))
    model.may_answer.set()
    for _ in range(2):
        claude_code.wait_for_turn(session)
    assert typed_live_and_in_a_fresh_store(claude_code) == [prompts, prompts]


@pytest.mark.parametrize("history", ["legacy", "paginated"])
def test_forks_of_a_codex_session_add_only_their_own_words(codex, history):
    wire(codex)
    session = codex.open_with_history(history)
    for prompt in ("one", "two"):
        codex.resume(session, prompt)
    codex.resume(fork := codex.fork(session), "two")
    codex.resume(codex.fork(fork), "three")
    assert typed_live_and_in_a_fresh_store(codex) == [["one", "two", "two", "three"]] * 2


def test_a_goal_set_in_codex_is_the_users_message(codex):
    session = codex.start("hello")
    codex.request("thread/goal/set", threadId=session.id, objective="ship the quokka", status="paused")
    assert typed_live_and_in_a_fresh_store(codex) == [["hello", "/goal ship the quokka"]] * 2


@pytest.mark.parametrize("preset", ["ptc", "minimal"])
def test_the_shell_calls_of_dshs_other_presets_are_stored_with_their_outcome(dsh, machine, preset):
    def shell(command):
        code = f"await tools.bash({json.dumps(dsh.shell(command).arguments)})"
        script = Call("run_code", {"code": code, "description": "Run a command"})
        return script if preset == "ptc" else Call("bash", {"command": command})

    if preset == "ptc" and dsh.program.resolve().is_relative_to("/tmp"):
        pytest.skip("dsh's sandbox hides /tmp, so a dsh that is installed there cannot run code")
    wire(dsh)
    dsh.resume(dsh.open_with_preset(preset), "go", *map(shell, ("(exit 2)", "true", "kill -9 $$")), Say("done"))
    dsh.stop()
    thread(machine, "import")
    results = [line for line in log(machine) if (line["kind"], line.get("tool")) == ("tool_result", "bash")]
    assert [line["error"] for line in results] == [True, False, True]
