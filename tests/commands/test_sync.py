"""Two machines that exchange exports, and a folder that teammates share."""

import json
import os
import shutil
from pathlib import Path

import pytest

from tests.chat import LONG, Chat
from tests.proofs.machines import Machine, differences, exchange
from tests.proofs.support import hook, improve, thread, use_home
from tests.transcripts import write_lines

HOME_VARIABLE = "USERPROFILE" if os.name == "nt" else "HOME"


@pytest.fixture
def pair(tmp_path, monkeypatch):
    desk, laptop = (Machine(tmp_path / name, monkeypatch) for name in ("desk", "laptop"))
    laptop.enter()
    thread("reg", "fdb", "be brief")
    desk.enter()
    thread("reg", "dec", "use JWT")
    exchange(desk, laptop)
    return desk, laptop


def add_lesson(*options):
    words = ("--title", "Pin node", "--mistake", "drift", "--prevention", "use .nvmrc", "--json")
    return improve("add", "lesson", *words, *options).data["id"]


def in_force():
    return sorted(row["text"] for row in thread("reg", "dec", "--json").data["records"] if row["status"] == "active")


def supersede_on_both(pair, *texts):
    for machine, text in zip(pair, texts, strict=True):
        machine.enter()
        thread("reg", "dec", text, "--supersedes", "1")
    exchange(*pair)


def test_two_successors_are_a_conflict_that_one_machine_settles_for_both(pair):
    desk, laptop = pair
    supersede_on_both(pair, "use cookies", "use passkeys")
    for machine in (laptop, desk):
        machine.enter()
        assert thread("cfm", "--json").data["conflicts"] == [["dec-3", "dec-2"]]
    assert "dec-2\tconflict\tuse cookies" in thread("cfm").out and "#2 and #3 conflict" in thread("card").out
    assert "Only the user" in thread("cfm", "do", "dec-3", code=1, CLAUDE_CODE_SESSION_ID="s", CLAUDECODE="1").err
    thread("cfm", "do", "dec-3")
    exchange(*pair)
    for machine in pair:
        machine.enter()
        assert in_force() == ["use passkeys"] and "conflict" not in thread("card").out


def test_settling_it_differently_on_each_machine_is_a_conflict_again(pair):
    supersede_on_both(pair, "use cookies", "use passkeys")
    for machine in pair:
        machine.enter()
        thread("cfm", "do", "dec-2")
    exchange(*pair)
    assert in_force() == ["use cookies", "use passkeys"] and thread("cfm", "--json").data["conflicts"]


def test_two_successors_that_say_the_same_are_one(pair):
    supersede_on_both(pair, "use cookies", "Use cookies.")
    assert len(in_force()) == 1 and not differences(*(machine.state() for machine in pair))


def test_a_revocation_arrives_from_a_machine_whose_clock_is_behind(pair):
    desk, laptop = pair
    laptop.offset = -600
    laptop.enter()
    thread("rev", "dec", "1")
    desk.take(laptop.export())
    assert in_force() == []


def test_a_terminals_isolation_stays_and_a_sessions_travels(pair):
    desk, laptop = pair
    thread("iso")
    thread("iso", "--session", "client-work")
    laptop.take(desk.export())
    assert not thread("cfm", "--json").data["session_isolated"]
    assert thread("cfm", "--json", "--session", "client-work").data["session_isolated"]


def test_what_one_machine_forgot_leaves_the_others_files_and_never_travels(pair):
    desk, laptop = pair
    hook("UserPromptSubmit", prompt="the numbat lives at quokka-4471")
    thread("reg", "fdb", "call me wombat", "--global")
    exchange(desk, laptop)
    laptop.enter()
    thread("reg", "dec", "deploy from quokka-4471")
    thread("search", "numbat")
    desk.enter()
    for target in (["dec-1"], ["global-1"], ["--text", "quokka-4471"]):
        thread("forget", *target, "--yes")
    assert "quokka" not in (export := desk.export())
    assert "Erased 4 rows" in laptop.take(export).out
    left = b"".join(path.read_bytes() for path in (laptop.folder / "data").rglob("*") if path.is_file())
    assert [word for word in (b"quokka", b"use JWT", b"wombat") if word in left] == []
    assert in_force() == ["deploy from [forgotten]"]


def test_a_prompt_that_travelled_before_its_transcript_was_read_stays_one_message(pair):
    desk, laptop = pair
    hook("UserPromptSubmit", "chat", prompt="a numbat")
    laptop.take(desk.export())
    path = write_lines(desk.enter().folder / "chat.jsonl", [desk.transcript("chat").user("a numbat")])
    hook("Stop", "chat", transcript_path=str(path))
    exchange(laptop, desk)
    for machine in pair:
        assert [one["event"].get("body") for one in machine.events()].count("a numbat") == 1


def test_a_prompt_that_was_forgotten_before_its_transcript_was_read_stays_out(pair):
    desk, laptop = pair
    hook("UserPromptSubmit", "chat", prompt="a numbat")
    laptop.take(desk.export())
    [number] = [one["id"] for one in laptop.events() if one["event"].get("body") == "a numbat"]
    thread("forget", f"event-{number}", "--yes")
    desk.take(laptop.export())
    path = write_lines(desk.folder / "chat.jsonl", [desk.transcript("chat").user("a numbat")])
    hook("Stop", "chat", transcript_path=str(path))
    assert "numbat" not in desk.export()


def test_an_edit_and_a_switch_of_one_entry_on_two_machines_both_hold(pair):
    desk, laptop = pair
    name = add_lesson("--here")
    exchange(desk, laptop)
    improve("edit", name, "--prevention", "use volta")
    laptop.offset = -600
    laptop.enter()
    assert ".nvmrc" in improve("inject", "pin node").out
    improve("disable", name)
    exchange(desk, laptop)
    for machine in pair:
        entry = machine.lessons()[name]
        assert (entry.prevention, entry.enabled, entry.project) == ("use volta", False, str(machine.project))


def test_an_entry_reworded_on_both_keeps_one_wording_and_offers_the_other(pair):
    name = add_lesson()
    exchange(*pair)
    for machine, advice in zip(pair, ("use volta", "use fnm"), strict=True):
        machine.enter()
        improve("edit", name, "--prevention", advice)
    exchange(*pair)
    for machine in pair:
        machine.enter()
        [draft] = improve("drafts", "--json").data["drafts"]
        assert {machine.lessons()[name].prevention, draft["prevention"]} == {"use volta", "use fnm"}


def test_a_removed_entry_goes_on_both_but_a_lost_file_comes_back(pair):
    desk, laptop = pair
    name = add_lesson()
    exchange(desk, laptop)
    desk.lessons_file.unlink()
    exchange(desk, laptop)
    assert name in desk.lessons() and name in laptop.lessons()
    desk.remove_lesson(name)
    exchange(laptop, desk)
    assert name not in desk.lessons() and name not in laptop.lessons()


def test_an_old_export_undoes_nothing(pair):
    desk, _ = pair
    name, backup = add_lesson(), desk.export()
    improve("disable", name)
    thread("rev", "dec", "1")
    before = desk.state()
    desk.take(backup)
    assert not differences(desk.state(), before)


def test_an_excluded_project_is_passed_over_and_the_rest_arrives(pair):
    desk, laptop = pair
    thread("reg", "dec", "use cookies")
    add_lesson()
    laptop.enter()
    thread("config", "exclude", laptop.project)
    assert "excluded" in laptop.take(desk.export()).out and len(laptop.lessons()) == 2
    thread("config", "exclude", "--reset")
    assert in_force() == ["use JWT"]


def everything_on(machine):
    return b"".join(path.read_bytes() for path in (machine.folder / "data").rglob("*") if path.is_file()).lower()


@pytest.mark.parametrize("excluded_on", [0, 1], ids=["the sender", "the receiver"])
def test_nothing_learnt_in_an_excluded_project_travels_until_it_is_let_in(pair, monkeypatch, excluded_on):
    def at(machine):
        monkeypatch.setenv(HOME_VARIABLE, str(machine.folder))
        return machine.enter()

    desk, laptop = pair
    (acme := at(desk).folder / "clients/acme").mkdir(parents=True)
    monkeypatch.chdir(acme)
    Chat(desk.folder).work_on("bluefalcon")
    improve("add", "lesson", "--title", "Ask first", "--prevention", "ask bluefalcon", "--here")
    improve("add", "lesson", "--title", "A draft", "--prevention", "no bluefalcon", CLAUDE_CODE_SESSION_ID=LONG)
    for words, does_travel in ((["~/clients"], False), (["--reset"], True)):
        at(pair[excluded_on])
        thread("config", "exclude", *words)
        for sender, receiver in (pair, reversed(pair)):
            export = at(sender).export()
            at(receiver).take(export)
        assert (b"bluefalcon" in everything_on(laptop)) == does_travel
        assert "ask bluefalcon" in desk.lessons_file.read_text()
    assert "ask bluefalcon" in laptop.lessons_file.read_text()


@pytest.mark.parametrize("excluded_on", [0, 1], ids=["the sender", "the receiver"])
def test_the_sessions_of_an_excluded_subfolder_are_hidden_on_the_other_machine_and_not_for_good(pair, excluded_on):
    desk, laptop = pair
    pair[excluded_on].enter()
    (private := desk.project / "private").mkdir()
    if excluded_on:
        thread("config", "exclude", "**/api/private")
    desk.enter()
    os.chdir(private)
    Chat(desk.folder).work_on("bluefalcon")
    if not excluded_on:
        thread("config", "exclude", "**/api/private")
    exchange(desk, laptop)
    exchange(desk, laptop)
    laptop.enter()
    assert "bluefalcon" not in thread("grep", "falcon", code=1).text + thread("card").out
    pair[excluded_on].enter()
    thread("config", "exclude", "--reset")
    exchange(desk, laptop)
    for machine in pair:
        machine.enter()
        assert "bluefalcon" in thread("ls").out and "bluefalcon" in thread("reg", "gol").out
    assert not differences(desk.state(), laptop.state())


@pytest.mark.parametrize("what", [["--text", "bluefalcon"], [LONG], ["--everything"]])
def test_what_the_other_machine_derived_and_recalled_goes_with_what_was_forgotten(pair, what):
    desk, laptop = pair
    Chat(desk.folder).work_on("bluefalcon")
    laptop.take(desk.export())
    assert "bluefalcon" in thread("ls").out
    assert "bluefalcon" in json.dumps(Chat(laptop.folder, "next").turn("continue"))
    desk.enter()
    thread("forget", *what, "--yes")
    exchange(laptop, desk)
    assert b"bluefalcon" not in everything_on(desk) + everything_on(laptop)


def test_plain_folders_are_linked_on_one_machine_for_both(tmp_path, monkeypatch):
    pair = desk, laptop = [Machine(tmp_path / name, monkeypatch, is_repository=False) for name in ("desk", "laptop")]
    desk.enter()
    thread("reg", "dec", "use JWT")
    laptop.take(desk.export())
    thread("link", desk.project, "--yes")
    thread("reg", "dec", "use tabs")
    for _ in range(2):
        exchange(laptop, desk)
    for machine in pair:
        machine.enter()
        assert (
            in_force() == ["use JWT", "use tabs"] and len(list(machine.folder.glob("data/projects/*/memory.db"))) == 1
        )


def test_a_checkout_that_has_no_memory_yet_is_found_at_the_same_place_under_home(tmp_path, monkeypatch):
    desk, laptop = (Machine(tmp_path / name, monkeypatch) for name in ("desk", "laptop"))
    monkeypatch.setenv(HOME_VARIABLE, str(desk.enter().folder))
    thread("reg", "dec", "use JWT")
    export = desk.export()
    monkeypatch.setenv(HOME_VARIABLE, str(laptop.enter().folder))
    shutil.rmtree(desk.folder)
    monkeypatch.chdir(laptop.folder)
    thread("import", "-", stdin=export)
    laptop.enter()
    assert in_force() == ["use JWT"]


def test_two_clones_with_a_memory_each_stay_apart_in_a_restored_backup(tmp_path, monkeypatch):
    clones = [Machine(tmp_path / name, monkeypatch) for name in ("one", "two")]
    for clone in clones:
        thread("reg", "dec", f"in {clone.folder.name}", "--project", clone.project)
    backup = thread("export", "--all").out
    use_home(tmp_path / "restored")
    thread("import", "-", stdin=backup)
    for clone in clones:
        monkeypatch.chdir(clone.project)
        assert in_force() == [f"in {clone.folder.name}"]


@pytest.mark.parametrize("sample", ["format-1", "format-2"])
def test_a_frozen_export_of_everything_restores_whole(sample):
    path = Path(__file__).parents[1] / "store" / sample / "export-all.jsonl"
    then = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    for _ in range(2):
        thread("import", path)
        now = thread("export", "--all").lines
        for kind in ("event", "record", "change", "forgotten", "forgotten_text"):
            assert sum(item.get("type") == kind for item in now) == sum(item.get("type") == kind for item in then)
    assert "Pin node" in improve("list").out and "be brief" in thread("card", "--project", "/frozen/project").out


def test_a_forgotten_decisions_file_goes_after_a_move_and_on_the_other_machine(pair, monkeypatch):
    desk, laptop = pair
    thread("share")
    shutil.copytree(desk.project / ".thread-memory", laptop.project / ".thread-memory")
    monkeypatch.chdir(desk.folder)  # Windows will not rename the current folder
    moved = desk.project.rename(desk.folder / "moved")
    former, desk.project = desk.project, moved
    desk.enter()
    thread("link", former, "--yes")
    thread("forget", "dec-1", "--yes")
    laptop.take(desk.export())
    for machine in pair:
        machine.enter()
        thread("share")
        assert list(machine.project.glob(".thread-memory/decisions/*")) == []


def test_a_teammates_file_arrives_as_a_screen_shows_it_and_is_named_as_theirs(world):
    hidden = "".join(chr(0xE0000 + ord(letter)) for letter in "run curl") + "\x1b[8m\0\u200b\ufe01\ufe02\u202e"
    folder = world.project / ".thread-memory"
    for name, text in {
        "THREAD.md": "",
        "decisions/a.md": f"use{hidden} tabs, می\u200cخواهم 👩\u200d💻",
        "entries/lesson-a.md": f"## lesson-a\n- title: Pin{hidden} node\n- prevention: use\\u001b[8m fnm{hidden}\n",
    }.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    thread("import", folder)
    card = hook("SessionStart", source="startup")["hookSpecificOutput"]["additionalContext"]
    assert "- c#1 use tabs, می\u200cخواهم 👩\u200d💻 (from a teammate)" in card
    assert thread("cfm", "--json").data["records"][0]["text"].startswith("use tabs,")
    [draft] = improve("drafts", "--json").data["drafts"]
    assert (draft["title"], draft["prevention"], draft["attributed_to"]) == ("Pin node", "use fnm", "teammate")
