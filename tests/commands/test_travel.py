"""Export, sharing, and moving from the original."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.conftest import World
from tests.transcripts import exported


@pytest.fixture
def elsewhere(world):
    """Another machine: the words to run a command there."""
    other = World(world.folder / "elsewhere")
    other.project.mkdir(parents=True)
    return lambda *words, **options: other.run(*words, THREAD_HOME=other.home.data, **options)


@pytest.fixture
def filled(world):
    world.append("A", "a transcript line", images=[("image/png", b"pixels")])
    for line in (
        "/reg dec use JWT",
        "/reg dec use <b>cookies</b> --supersedes 1",
        "/reg dec dropped idea",
        "/rev dec 3",
        "/reg fdb never use npm",
    ):
        world.slash(line, "A")
    for line in ("/reg fdb be brief --global", "/iso", "/reg dec bluefalcon"):
        world.slash(line, "B")
    world.run("improve", "add", "lesson", "--title", "Pin node", "--mistake", "drift", "--prevention", "use .nvmrc")
    return world


def test_an_export_restores_on_another_path_with_the_same_ids_once(filled, elsewhere):
    stream = filled.run("thread", "export").stdout
    assert stream == filled.run("thread", "export").stdout
    assert [
        json.loads(elsewhere("thread", "import", "-", "--json", stdin=stream).stdout)["records"] for _ in range(2)
    ] == [5, 0]
    assert elsewhere("thread", "export").stdout.splitlines()[2:] == stream.splitlines()[2:]
    assert elsewhere("thread", "why", "dec-2").stdout == filled.run("thread", "why", "dec-2").stdout
    assert "bluefalcon" not in elsewhere("thread-reg", "dec").stdout
    assert "bluefalcon" in elsewhere("thread-reg", "dec", "--session", "B").stdout


def test_a_later_export_brings_later_changes(filled, elsewhere):
    elsewhere("thread", "import", "-", stdin=filled.run("thread", "export").stdout)
    elsewhere("thread-reg", "dec", "local one")
    filled.slash("/reg dec use passkeys --supersedes 2")
    elsewhere("thread", "import", "-", stdin=filled.run("thread", "export").stdout)
    assert "#2\tsuperseded by #6" in elsewhere("thread-reg", "dec").stdout


def test_an_export_of_everything_brings_global_feedback_and_lessons(filled, elsewhere):
    path = filled.folder / "all.jsonl"
    path.write_text(filled.run("thread", "export", "--all").stdout, encoding="utf-8")
    elsewhere("thread", "import", path)
    assert "be brief" in elsewhere("thread", "card").stdout and "Pin node" in elsewhere("improve", "list").stdout
    assert "cookies" in elsewhere("thread", "card", "--project", filled.project).stdout


def test_an_export_that_was_cut_short_restores_nothing(filled, elsewhere):
    cut = "\n".join(filled.run("thread", "export").stdout.splitlines()[:-3]) + "\n"
    assert "cut short" in elsewhere("thread", "import", "-", stdin=cut, code=1).stderr
    assert elsewhere("thread", "export", "--events").stdout == ""


def test_the_decision_log_is_plain_markdown_of_shared_rows(filled):
    text = filled.run("thread", "export", "--markdown", "--session", "B").stdout
    assert "**#2** use &lt;b>cookies&lt;/b>" in text and "superseded by #2" in text
    assert "bluefalcon" not in text and "dropped idea" not in text


def test_a_teammate_gets_candidates_and_drafts_once_and_never_live_rules(filled, elsewhere):
    filled.run("improve", "edit", filled.json("improve", "list")["entries"][-1]["id"], "--here")
    elsewhere("thread-reg", "dec", "use JWT")
    filled.run("thread", "share", "--session", "B")
    folder = filled.project / ".thread-memory"
    text = "".join(path.read_text() for path in folder.rglob("*.md"))
    assert not any(word in text for word in ("bluefalcon", "transcript line", "dropped idea", "use JWT", "be brief"))
    assert filled.json("thread", "share")["written"] == []

    first, second = (json.loads(elsewhere("thread", "import", folder, "--json").stdout) for _ in range(2))
    assert (first["candidates"], second["candidates"], second["drafts"]) == (2, 0, 0) and first["drafts"] >= 1
    assert elsewhere("thread-reg", "fdb").stdout == "" and "Pin node" in elsewhere("improve", "drafts").stdout
    assert "Supersedes decision #1" in elsewhere("thread-cfm", "do", "c#1").stdout


def test_sharing_again_removes_our_closed_rows_and_keeps_a_teammates(filled):
    filled.run("thread", "share")
    folder = filled.project / ".thread-memory" / "decisions"
    (folder / "theirs.md").write_text("their decision\n")
    filled.run("thread", "forget", "dec-2", "--yes")
    filled.run("thread", "share")
    assert [path.name for path in folder.iterdir()] == ["theirs.md"]


def test_the_originals_store_arrives_whole_and_is_left_untouched(world, shared_data):
    source = shutil.copytree(shared_data / "original-thread-store", world.folder / "original")

    def snapshot():
        return {path: path.read_bytes() for path in source.rglob("*") if path.is_file()}

    before = snapshot()
    assert [world.json("thread", "import", source)["records"] for _ in range(2)] == [10, 0]
    assert snapshot() == before
    alpha = ("--project", "/home/user/alpha")
    assert (
        world.run("thread-reg", "dec", *alpha).stdout
        == "#2\tactive\tuse cookies\tA\n#1\tsuperseded by #2\tuse JWT\tA\n"
    )
    assert "private choice" in world.run("thread-reg", "dec", *alpha, "--session", "B").stdout
    assert max(len(line.get("body", "")) for line in exported(world, *alpha)) > 4096
    assert "source event-1 " in world.run("thread", "why", "gol-1", *alpha).stdout
    assert "source event-6 " in world.run("thread", "why", "asset-1", *alpha).stdout
    beta = world.run("thread", "card", "--project", "/home/user/beta").stdout
    assert "ship beta" in beta and "prefer short answers" in beta and "cookies" not in beta


def test_the_originals_earliest_single_file_arrives_with_its_write_ahead_log(world, scratch_home):
    (scratch_home / ".thread").mkdir()
    with closing(sqlite3.connect(scratch_home / ".thread" / "sms.db", isolation_level=None)) as db:
        db.executescript(
            """PRAGMA journal_mode = WAL;
            CREATE TABLE events (id INTEGER PRIMARY KEY, session_id, kind, ts, seq, body, meta, truncated);
            CREATE TABLE decisions (id INTEGER PRIMARY KEY, session_id, text, status, superseded_by, source_event,
                created_at);
            INSERT INTO events VALUES (7, 'A', 'user_message', '2026-01-01T00:00:00.000Z', 1, 'hello', '{"cut', 1);
            INSERT INTO decisions VALUES (3, 'A', 'use JWT', 'active', NULL, 7, '2026-01-01T00:00:00.000Z');"""
        )
        assert "thread import" in world.run("thread", "doctor").stdout
        world.run("thread", "import", scratch_home / ".thread")
    assert "source event-7 (user_message): hello" in world.run("thread", "why", "dec-3").stdout
