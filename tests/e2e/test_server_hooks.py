"""The hooks after a tool call go to the MCP server, and nothing that matters depends on its answering."""

import json
import os
import shlex
import signal
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from core.harnesses.hooks import SERVER_TOOL
from tests.e2e.mock_model import Say
from tests.e2e.test_memory import log, wire

UNANSWERED = "did not answer after tool calls"


@pytest.fixture(params=["claude_code", "codex"])
def rig(request):
    return request.getfixturevalue(request.param)


def signal_servers(machine, number):
    """Only this test's own, which name its folder."""
    found = 0
    for command in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            if {b"core.serve.mcp_server", bytes(machine.thread_home)} <= set(command.read_bytes().split(b"\0")):
                os.kill(int(command.parent.name), number)
                found += 1
    return found


def after(action, step):
    """A step of the model's that first does something to the machine."""

    def act():
        action()
        return step

    return act


def stored_outputs(machine):
    return [line["body"].strip() for line in log(machine) if line["kind"] == "tool_result"]


def teach(machine):
    words = ("--title", "Sort stably", "--mistake", "lost the order", "--prevention", "pass -s to sort")
    machine.run("improve", "add", "lesson", *words, "--when-using", "sort")


def test_the_server_answers_and_sees_a_new_lesson_and_a_new_ban_in_the_middle_of_a_turn(rig, machine):
    wire(rig)
    session = rig.start(
        "work",
        rig.shell("touch first"),
        after(lambda: machine.run("thread-reg", "fdb", "never use touch"), rig.shell("touch second")),
        after(lambda: teach(machine), rig.shell("true")),
        rig.shell("sort /dev/null"),
        Say("done"),
    )
    assert [path.name for path in machine.project.glob("[a-z]*")] == ["first"]
    assert "pass -s to sort" in session.last.requests[-1].new_text
    assert UNANSWERED not in rig.messages and UNANSWERED not in machine.run("thread", "doctor").stdout


def test_the_model_is_not_offered_the_hooks_tool_and_cannot_call_it(rig, machine):
    wire(rig)
    forged = {"harness": rig.name, "hook_event_name": "PostToolUse", "session_id": "forged", "tool_name": "Write"}
    session = rig.start("try it", rig.tool(SERVER_TOOL, **forged, transcript_path="x"), Say("no"))
    assert SERVER_TOOL not in rig.tools_offered(session)
    assert {line["session"] for line in log(machine)} == {session.id}


@pytest.mark.parametrize("fault", ["killed", "stopped", "disabled"])
def test_without_the_server_bans_hold_nothing_is_lost_and_the_user_is_told(rig, machine, fault):
    wire(rig)
    machine.run("thread-reg", "fdb", "never use touch")

    def break_server():
        if fault != "disabled":
            assert signal_servers(machine, signal.SIGKILL if fault == "killed" else signal.SIGSTOP)

    settings = machine.home / (".claude.json" if rig.name == "claude-code" else ".codex/config.toml")
    if fault == "disabled":
        settings.write_text(settings.read_text().replace("core.serve.mcp_server", "core.serve.gone"))
    steps = (rig.shell("echo before"), after(break_server, rig.shell("touch banned")), rig.shell("echo after"))
    try:
        session = rig.start("work", *steps, rig.shell("echo once the transcript has that"), Say("done"))
        report = machine.run("thread", "doctor", check=False).stdout  # a server that wakes up answers, and is well
    finally:
        signal_servers(machine, signal.SIGCONT)
    assert "Stopped by Thread" in session.last.tool_results[1] and not (machine.project / "banned").exists()
    assert [output for output in stored_outputs(machine) if output in ("before", "after")] == ["before", "after"]
    if (rig.name, fault) == ("claude-code", "killed"):  # without a terminal, it starts the server again
        assert signal_servers(machine, 0) and UNANSWERED not in rig.messages
    else:
        assert rig.messages.count(UNANSWERED) == 1
        assert UNANSWERED in report


def test_without_the_server_a_call_that_keeps_failing_is_still_stopped(rig, machine):
    wire(rig)
    settings = machine.home / (".claude.json" if rig.name == "claude-code" else ".codex/config.toml")
    settings.write_text(settings.read_text().replace("core.serve.mcp_server", "core.serve.gone"))
    session = rig.start("work", *[rig.shell("cat missing.txt")] * 6, Say("done"))
    assert "has failed" in "".join(session.last.tool_results)


def test_the_wiring_of_the_last_release_works_without_installing_again(rig, machine):
    wire(rig)
    file = machine.home / (".claude/settings.json" if rig.name == "claude-code" else ".codex/hooks.json")
    settings = json.loads(file.read_text())
    words = [sys.executable, "-I", "-m", "core.serve.hook", rig.name, str(machine.thread_home), "config.toml"]
    start = {"command": words[0], "args": words[1:]} if rig.name == "claude-code" else {"command": shlex.join(words)}
    settings["hooks"] = {event: [{"hooks": [{"type": "command", **start}]}] for event in settings["hooks"]}
    file.write_text(json.dumps(settings))
    rig.trust_hooks()
    machine.run("thread-reg", "fdb", "never use touch")
    teach(machine)
    turn = rig.start("work", rig.shell("touch banned"), rig.shell("echo b | sort"), Say("done")).last
    assert "Stopped by Thread" in turn.tool_results[0] and "pass -s to sort" in turn.requests[-1].new_text
    assert "b" in stored_outputs(machine) and UNANSWERED not in rig.messages
