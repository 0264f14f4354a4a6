"""What a real harness logs around an isolated stretch keeps that stretch private."""

import json

from tests.e2e.mock_model import Say
from tests.e2e.test_memory import log, wire


def isolated_stretch(rig, *later_steps):
    session = rig.start("open words")
    rig.command(session, "/thread-iso")
    rig.resume(session, "the codename is bluefalcon", Say("bluefalcon noted"))
    rig.command(session, "/thread-uniso")
    turn = rig.resume(session, "look it up", *later_steps, Say("shared answer"))
    rig.resume(session, "last words", Say("last answer"))
    rig.stop()
    return turn


def test_a_stretch_stays_private_when_it_is_quoted_and_when_it_is_imported_afresh(rig, machine):
    wire(rig)
    turn = isolated_stretch(rig, rig.tool("query_session_memory", query="codename"), rig.shell("echo okapi$((1+1))"))
    assert "bluefalcon" in turn.tool_results[0]
    for is_fresh in (False, True):
        if is_fresh:
            machine.env["THREAD_HOME"] = str(machine.home / "fresh")
        machine.run("thread", "import")
        shared = json.dumps(log(machine))
        assert all(words in shared for words in ("open words", "okapi2", "shared answer", "last words")), is_fresh
        assert "bluefalcon" not in machine.run("thread", "export", "--events").stdout
        assert "bluefalcon noted" in machine.run("thread", "export").stdout


def test_a_script_that_wraps_our_answer_shares_no_private_hit(codex, machine):
    codex.use_code_mode()
    wire(codex)
    asking = codex.script(codex.tool("query_session_memory", query="codename"))
    assert "bluefalcon" in isolated_stretch(codex, asking).tool_results[0]
    assert "bluefalcon" not in machine.run("thread", "export", "--events").stdout
    assert "shared answer" in json.dumps(log(machine))
