import json

import pytest

from tests.serve.test_hook import hook
from tests.transcripts import Claude, exported, stored_bytes, write_lines

CANARY = "canarybird"


@pytest.fixture
def source(world):
    """Session s1 holds the canary in every kind of event; s2 has searched for it."""
    first, second, folder = Claude(world.project), Claude(world.project, "s2"), world.folder / "logs"
    records = [
        first.user(f"the {CANARY} sings"),
        *first.tool("Read", {"file_path": f"{CANARY}.txt"}, f"{CANARY.upper()} " * 500),
    ]
    write_lines(folder / "s1.jsonl", [*records, first.record("system", content=CANARY)])
    answer = second.tool("Bash", {"command": "thread search sings"}, f"event-1 the {CANARY} sings")
    write_lines(folder / "s2.jsonl", [second.user("an innocent numbat"), *answer])
    world.run("thread", "import", folder)
    world.slash(f"/reg dec keep the {CANARY}", "s1")
    world.run("thread", "search", CANARY)
    world.run("thread", "view")
    return folder


@pytest.mark.parametrize("what", [("s1",), ("--text", CANARY), ("--everything",)])
def test_what_is_forgotten_leaves_every_file_and_does_not_come_back(world, source, what):
    backup = world.run("thread", "export").stdout
    assert "would erase" in world.run("thread", "forget", *what, code=1).stdout
    assert CANARY.encode() in stored_bytes(world)
    world.run("thread", "forget", *what, "--yes")  # while this process keeps a connection, and so the WAL, open
    assert CANARY.encode() not in stored_bytes(world).lower()
    world.run("thread", "import", source.rename(world.folder / "copied"))
    world.run("thread", "import", "-", stdin=backup)
    world.run("thread", "search", CANARY, code=1)
    assert CANARY.encode() not in stored_bytes(world).lower()
    assert ("numbat" in str(exported(world))) == (what != ("--everything",))


def test_forgetting_an_event_takes_its_echoes_and_leaves_its_neighbours(world, source):
    world.run("thread", "forget", "event-1", "--yes")
    world.run("thread", "import", source.rename(world.folder / "copied"))
    assert f"{CANARY} sings".encode() not in stored_bytes(world)
    assert [line["kind"] for line in exported(world)][:2] == ["tool_call", "tool_result"]


def test_forgetting_a_decision_takes_its_line_and_closes_the_chain(world):
    for line in ("use JWT", f"use {CANARY} --supersedes 1", "use cookies --supersedes 2"):
        hook(world, "UserPromptSubmit", prompt=f"/thread-reg dec {line}")
    world.run("thread", "forget", "dec-2", "--yes")
    assert CANARY.encode() not in stored_bytes(world)
    assert "replaced dec-1" in world.slash("/why dec-3").text
    assert world.slash("/reg dec another").data["number"] == 4


def test_a_text_goes_from_every_project_and_from_isolated_and_global_rows(world, scratch_home):
    world.slash(f"/reg fdb never use {CANARY} --global")
    world.slash("/iso", "A", project=scratch_home)
    world.append("A", f"a {CANARY} here", project=scratch_home)
    assert "a canary" not in world.run("thread", "forget", "--text", CANARY, code=1).stdout
    world.run("thread", "forget", "--text", CANARY, "--yes")
    assert CANARY.encode() not in stored_bytes(world)
    assert "a [forgotten] here" in json.dumps(exported(world, "--session", "A", "--project", scratch_home))


def test_a_confirmed_lesson_that_quotes_it_is_named(world):
    world.append("s1", f"always feed the {CANARY} first")
    world.run(
        "improve",
        "add",
        "lesson",
        "--title",
        "Feeding",
        "--mistake",
        "skipped it",
        "--prevention",
        f"always feed the {CANARY} first",
    )
    assert "Feeding" in world.run("thread", "forget", "s1", "--yes").stdout


@pytest.mark.parametrize(
    ("words", "code"), [((), 2), (("3",), 1), (("event-99",), 1), (("--text", "ab"), 2), (("s1", "--everything"), 2)]
)
def test_an_unclear_request_erases_nothing(world, words, code):
    world.append("s1", "ab 3")
    world.run("thread", "forget", *words, "--yes", code=code)
    assert len(exported(world)) == 1


@pytest.mark.parametrize("listed", ["c7907325", "dec90732", "79073251"])
def test_a_session_whose_short_id_is_spelt_like_a_typed_id_is_forgotten_by_that_and_no_less(world, listed):
    world.append(f"{listed}-0b1c-4d2e-8f3a-5b6c7d8e9f0a", "the canary sings")
    if not listed.isdigit():
        world.run("thread", "forget", listed[:6], "--yes", code=1)
    assert len(exported(world)) == 1
    world.run("thread", "forget", listed, "--yes")
    assert exported(world) == []


def test_an_event_that_lost_a_text_is_still_restored_from_an_export(world, source, scratch_home):
    world.run("thread", "forget", "--text", CANARY, "--yes")
    world.run("thread", "import", "-", "--project", scratch_home, stdin=world.run("thread", "export").stdout)
    assert exported(world, "--project", scratch_home) == exported(world)
