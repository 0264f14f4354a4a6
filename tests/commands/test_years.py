"""A store that is kept for years: pruning it, and syncing only what is new."""

import json
import os

import pytest

from core.commands import prune
from core.errors import ThreadError
from core.memory import digests
from core.recall.traps import index as traps
from tests.proofs.machines import Machine, differences, exchange
from tests.proofs.support import thread
from tests.transcripts import Claude, imported, said, stored_bytes, write_lines

UNTIL = ("--until", "2026-06-01")


def listing(word):
    return f"{word}\n{os.urandom(100_000).hex()}"


def old_session(folder, project, name="s1"):
    claude = Claude(project, name)
    complaint = "zsh: command not found: python\n" + "and so on " * 20
    records = [
        claude.user("please mend the importer for large files"),
        *claude.tool("Read", {"file_path": "importer.py"}, listing("numbat")),
        *claude.tool("Bash", {"command": "cat build.log"}, listing("wombat")),
        *claude.tool("Bash", {"command": "python check.py | tail"}, complaint),
        *claude.tool("Bash", {"command": "python3 check.py | tail"}, "fine " * 40),
        *claude.tool("Bash", {"command": "make"}, "make: *** quokka failed\n" * 9, error=True),
        *claude.tool("Agent", {"prompt": "look"}, "The helper found a bilby. " * 9),
        *claude.tool("Bash", {"command": "git commit -m Mend"}, "[main 1a2b3c4] Mend\n" + " create mode\n" * 20),
        claude.record("attachment", attachment={"type": "hook_success", "stdout": listing("dingo")}),
        claude.record("novelty", text="words in a record of an unknown kind " * 9),
        claude.assistant("The importer now streams large files."),
    ]
    return write_lines(folder / f"{name}.jsonl", records)


def folder_bytes(world):
    return sum(path.stat().st_size for path in (world.folder / "thread-home").rglob("*") if path.is_file())


def test_pruning_previews_then_frees_the_space_and_keeps_words_commands_digests_and_traps(world, tmp_path):
    paths = [old_session(tmp_path, world.project, name) for name in ("s1", "s2", "s3")]
    world.run("thread", "import", *paths)
    world.append("recent", listing("koala"), "tool_result", tool="Read")
    ctx = world.ctx()
    learned, before = (digests.latest(ctx, but="recent"), traps.listed(ctx)), folder_bytes(world)
    assert learned[0][0].commits and learned[1]
    world.close()

    assert "12 outputs" in world.run("thread", "prune", *UNTIL, "--dry-run").stdout
    assert "add --yes" in world.run("thread", "prune", *UNTIL, code=1).stderr
    assert b"numbat" in stored_bytes(world)
    [row] = world.json("thread", "prune", *UNTIL, "--yes")["projects"]
    assert before - folder_bytes(world) >= row["bytes"] * 0.9 > 800_000

    for path in paths:  # as after an upgrade, when every transcript is read again
        world.run("thread", "import", path.rename(path.with_name(f"again-{path.name}")))
    kept = stored_bytes(world)
    assert [word for word in (b"numbat", b"wombat", b"dingo") if word in kept] == []
    assert all(word in kept for word in (b"koala", b"quokka", b"bilby", b"cat build.log", b"unknown kind"))
    assert (digests.latest(ctx, but="recent"), traps.listed(ctx)) == learned and len(said(ctx.events)) == 3
    assert world.json("thread", "search", "quokka")["results"]
    assert "no tool output" in world.run("thread", "prune", *UNTIL).stdout


def test_evidence_stays_and_an_agent_may_not_prune(world, tmp_path):
    imported(world, old_session(tmp_path, world.project))
    cited = world.ctx().events.where(kinds=["tool_result"]).first()
    world.slash(f"/reg dec stream the files --from {cited.typed_id}")
    with pytest.raises(ThreadError, match="Only the user"):
        prune.run(world.ctx("s1", actor="agent"), until=UNTIL[1], yes=True)
    prune.run(world.ctx(), until=UNTIL[1], yes=True)
    assert b"numbat" in stored_bytes(world) and b"wombat" not in stored_bytes(world)


def test_a_harness_that_rewrites_its_history_brings_no_output_back(world, tmp_path):
    response = {"functionResponse": {"id": "c", "name": "read_file", "response": {"output": listing("numbat")}}}
    call = {"id": "c", "name": "read_file", "args": {}, "result": [response]}
    header = {"sessionId": "g1", "projectHash": "0", "startTime": "2026-01-01T00:00:00Z"}
    records = [header, {"id": "m", "type": "gemini", "content": "Read it.", "toolCalls": [call]}]
    imported(world, write_lines(tmp_path / "one.jsonl", records), into_this_project=True)
    assert prune.run(world.ctx(), until=UNTIL[1], yes=True).data["pruned"]
    imported(world, write_lines(tmp_path / "two.jsonl", records), into_this_project=True)
    assert b"numbat" not in stored_bytes(world)


@pytest.fixture
def machines(tmp_path, monkeypatch):
    desktop, laptop = (Machine(tmp_path / name, monkeypatch) for name in ("desktop", "laptop"))
    for machine in (laptop, desktop):
        machine.enter()
        thread("reg", "gol", f"work on the {machine.folder.name}")
    for name in ("s1", "s2"):
        thread("import", old_session(tmp_path, desktop.project, name))
    exchange(desktop, laptop)
    return desktop, laptop


def sessions_in(export):
    events = (item["event"] for item in map(json.loads, export.splitlines()) if item.get("type") == "event")
    return {event["session"] for event in events} - {"terminal"}


@pytest.mark.parametrize("is_whole", [True, False])
def test_a_sync_neither_undoes_pruning_nor_spreads_it(machines, is_whole):
    desktop, laptop = machines
    laptop.enter()
    thread("prune", *UNTIL, "--yes")
    assert sessions_in(desktop.export(laptop)) == sessions_in(laptop.export(desktop)) == set()
    desktop.enter()
    thread("forget", "--text", "wombat", "--yes")  # which makes its copy the newer one
    exchange(desktop, laptop, is_whole=is_whole)
    exchange(laptop, desktop, is_whole=is_whole)
    assert "numbat" in desktop.export() and "[pruned]" not in desktop.export() and len(laptop.export()) < 100_000


def test_only_what_the_other_side_lacks_is_sent_and_erasures_still_travel(machines, tmp_path):
    desktop, laptop = machines
    desktop.enter()
    thread("import", old_session(tmp_path, desktop.project, "s3"))
    thread("forget", "s1", "--yes")
    thread("reg", "dec", "stream", "the", "files")
    sent = desktop.export(laptop)
    assert sessions_in(sent) == {"s3"}
    laptop.take(sent)
    assert sessions_in(laptop.export()) == {"s2", "s3"}
    back = laptop.export(desktop)
    assert sessions_in(back) == set()
    desktop.take(back)
    assert not (found := differences(desktop.state(), laptop.state())), found


def test_what_a_session_says_after_it_was_forgotten_still_travels(machines):
    desktop, laptop = machines
    desktop.enter()
    thread("forget", "s1", "--yes")
    line = {"session": "s1", "origin": "later", "kind": "user_message", "body": "a fresh start"}
    thread("import", "-", stdin=json.dumps(line))
    exchange(desktop, laptop, is_whole=False)
    assert "a fresh start" in laptop.export()


def test_a_session_that_goes_on_sends_its_new_day_alone(world, tmp_path):
    for day in (1, 2):
        for number in range(3):
            world.append("long", f"day {day}, prompt {number}", ts=f"2026-01-0{day}T12:00:0{number}.000Z")
        other = {"THREAD_HOME": tmp_path / "other"}
        inventory = world.run("thread", "export", "--inventory", **other).stdout
        sent = world.run("thread", "export", "--except", "-", stdin=inventory).stdout
        world.run("thread", "import", "-", stdin=sent, **other)
    assert "day 1, prompt 1" not in sent and "day" not in inventory
    assert world.run("thread", "export", "--events", **other).stdout == world.run("thread", "export", "--events").stdout


@pytest.mark.parametrize("given", ["", "ssh: no route to host", '{"thread_inventory": 3, "hashes": "ab', "[1]"])
def test_what_is_no_inventory_is_refused_and_nothing_is_sent(world, given):
    done = world.run("thread", "export", "--all", "--except", "-", stdin=given, code=2)
    assert done.stdout == "" and "not an inventory" in done.stderr
