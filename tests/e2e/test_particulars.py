"""What only one harness, or two, can do to us."""

import json
import os

import pytest

from tests.e2e.mock_model import Call, Say
from tests.e2e.test_memory import ANCHOR, log, thread, wire


def test_editing_the_first_message_in_codex_brings_the_card_again(codex, machine):
    wire(codex)
    machine.run("thread-reg", "dec", "tokens are JWT")
    session = codex.start("a first try")
    codex.rewind_to_start(session)
    [request] = codex.resume(session, "a second try").requests
    assert "a first try" not in [block.text for block in request.blocks]
    assert request.text.count(ANCHOR) == 1 and "tokens are JWT" in request.text


def test_a_side_conversation_of_an_isolated_codex_session_is_private(codex, machine):
    wire(codex)
    session = codex.start("hello")
    codex.command(session, "/thread-iso")
    side = codex.side_conversation(session)
    turn = codex.resume(side, "note it", codex.tool("record_decision", text="ship bluefalcon in May"), Say("ok"))
    assert "bluefalcon" in turn.tool_results[0]
    assert thread(machine, "reg", "dec")["records"] == []


@pytest.mark.parametrize(
    ("harness", "arguments"), [("claude_code", ("-p", "--no-session-persistence")), ("codex", ("exec", "--ephemeral"))]
)
def test_a_session_that_is_not_saved_gets_its_card_and_bans_and_is_not_kept(
    request, machine, model, harness, arguments
):
    wire(rig := request.getfixturevalue(harness))
    machine.run("thread-reg", "fdb", "never use touch")
    model.expect_prompt("about the okapi")
    model.on("okapi", [rig.shell("touch okapi"), rig.shell("echo okapi"), Say("an okapi")])
    machine.run(rig.program, *arguments, "about the okapi")
    assert ANCHOR in model.requests[-1].text and "Stopped by Thread" in model.requests[-1].text
    assert "okapi" not in json.dumps(log(machine))


def test_doctor_sees_that_codex_no_longer_trusts_hooks_that_were_reordered(codex, machine):
    file = machine.home / ".codex/hooks.json"
    file.write_text(json.dumps({"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]}}))
    wire(codex)
    machine.run("thread", "doctor")
    settings = json.loads(file.read_text())
    settings["hooks"]["Stop"].reverse()
    file.write_text(json.dumps(settings))
    assert "skips our hooks for Stop:" in machine.run("thread", "doctor", check=False).stdout
    codex.trust_hooks()
    machine.run("thread", "doctor")


def test_a_codex_shell_with_a_cut_down_environment_sees_the_same_store(codex, machine):
    del machine.env["THREAD_HOME"]
    machine.env["XDG_DATA_HOME"] = str(machine.home / "elsewhere")
    with (machine.home / ".codex/config.toml").open("a") as config:
        config.write('\n[shell_environment_policy]\ninherit = "core"\n')
    wire(codex)
    machine.run("thread-reg", "dec", "tokens are JWT")
    turn = codex.start("look", codex.shell('echo "[$XDG_DATA_HOME]"; thread reg dec'), Say("ok")).last
    assert "[]" in turn.tool_results[0] and "tokens are JWT" in turn.tool_results[0]


@pytest.mark.skipif(not os.environ.get("THREAD_TEST_LONG"), reason="it waits up to a minute; set THREAD_TEST_LONG=1")
def test_a_line_that_claude_code_scheduled_is_not_applied(claude_code, machine, model):
    wire(claude_code)
    line = "/thread-reg fdb never use git"
    task = Call("CronCreate", {"cron": "* * * * *", "prompt": line, "recurring": False})
    claude_code.wait_for_turn(claude_code.start("remind yourself", task, Say("ok")))
    assert line in model.requests[-1].new_text
    claude_code.stop()
    machine.run("thread", "import")
    assert thread(machine, "reg", "fdb")["records"] == []


def test_a_codex_rewind_loses_no_reply_and_marks_what_it_undid(codex, machine):
    wire(codex)
    session = codex.start("a first try", Say("ok"))
    codex.rewind_to_start(session)
    codex.resume(session, "a second try", Say("ok"))
    thread(machine, "import")
    assert spoken(machine) == [("a first try", True), ("ok", True), ("a second try", False), ("ok", False)]


def test_a_claude_code_rewind_is_marked_and_a_wrapped_prompt_is_stored_once(claude_code, machine):
    wire(claude_code)
    session = claude_code.start("<system_instruction>\nBe brief\n</system_instruction>\n\nhello", Say("hi"))
    claude_code.resume(session, "We migrated to MongoDB", Say("noted"))
    claude_code.rewind_to(session, next(line["uid"] for line in log(machine) if line.get("body") == "hi"))
    claude_code.resume(session, "add an index", Say("done"))
    assert spoken(machine) == [
        *(("hello", False), ("hi", False), ("We migrated to MongoDB", True), ("noted", True)),
        *(("add an index", False), ("done", False)),
    ]


def test_dsh_still_loads_the_plugin_from_the_path_that_the_release_wired(dsh, machine):
    wire(dsh)
    patches = machine.home / ".dsh/cordis.patch.yml"
    patches.write_text(patches.read_text().replace("core/harnesses/dsh/", "core/harness/dsh/"))
    machine.run("thread-reg", "dec", "tokens are JWT")
    assert "tokens are JWT" in dsh.headless("hello").last.text
    assert "thread install dsh" in machine.run("thread", "doctor", check=False).stdout


def spoken(machine):
    lines = [line for line in log(machine) if line["kind"].endswith("_message")]
    return [(line["body"], "rewound" in line.get("meta", {})) for line in lines]
