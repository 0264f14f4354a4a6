"""Real harnesses with their folders moved, in autopilot, and exporting a session."""

import pytest

from tests.e2e.mock_model import Call, Say
from tests.e2e.one_shot_rigs import ONE_SHOT_RIGS
from tests.e2e.test_memory import ANCHOR, log, thread, wire

QUESTION, ANSWER = "why do uploads stall", "The proxy buffers them."


@pytest.fixture
def rig(request, machine, model):
    if reason := ONE_SHOT_RIGS[request.param].skip_reason():
        pytest.skip(reason)
    return ONE_SHOT_RIGS[request.param](machine, model)


def messages(machine):
    return [line["body"] for line in log(machine) if line["kind"].endswith("_message")]


@pytest.mark.parametrize("rig", ["opencode1", "opencode2", "kilo"], indirect=True)
def test_the_plugin_is_loaded_once_from_a_moved_folder(rig, machine):
    wire(rig)
    usual, moved = machine.home / ".config" / rig.name, machine.home / "profile"
    moved.mkdir()
    (usual / f"{rig.name}.json").rename(moved / f"{rig.name}.json")
    rig.env[f"{rig.name.upper()}_CONFIG_DIR"] = str(moved)
    assert f"{rig.name}: not wired" in machine.run("thread", "doctor", check=False).stdout
    wire(rig)
    machine.run("thread-reg", "dec", "tokens are JWT")
    assert rig.start(QUESTION, Say(ANSWER)).last.requests[-1].text.count(ANCHOR) == 1
    machine.run("thread", "uninstall", rig.name)
    assert list(machine.home.rglob("thread-memory.js")) == []


@pytest.mark.parametrize(
    ("rig", "words"),
    [("opencode1", ["export"]), ("opencode2", ["session", "export", "--standalone"])],
    indirect=["rig"],
)
def test_an_export_gives_the_same_events_as_the_moved_database(rig, machine, words):
    rig.env["OPENCODE_DB"] = str(machine.home / "work.sqlite")
    session = rig.start(QUESTION, rig.shell("echo hi"), Say(ANSWER))
    (export := machine.home / "session.json").write_text(machine.run(rig.program, *words, session.id).stdout)
    assert thread(machine, "import", str(export))["problems"] == [] and messages(machine) == [QUESTION, ANSWER]
    again = thread(machine, "import")
    assert again["added"] == 0 and again["known"] > 3


@pytest.mark.parametrize("rig", ["pi"], indirect=True)
def test_pis_sessions_are_found_where_its_setting_puts_them(rig, machine):
    rig._write_json(
        ".pi/agent/settings.json", {"defaultProvider": "mock", "defaultModel": "mock", "sessionDir": "chats"}
    )
    rig.start(QUESTION, Say(ANSWER))
    thread(machine, "import")
    assert any((machine.project / "chats").iterdir()) and messages(machine) == [QUESTION, ANSWER]


@pytest.mark.parametrize("rig", ["copilot"], indirect=True)
def test_copilots_autopilot_answers_with_its_summary(rig, machine):
    wire(rig)
    rig.run_options += ("--autopilot",)
    session = rig.start(QUESTION, Call("task_complete", {"summary": ANSWER}))
    thread(machine, "import")
    assert messages(machine) == [QUESTION, ANSWER]
    assert ANSWER in machine.run("thread", "show", session.id).stdout
