"""Whole stories, from event lines and REPL lines to what is found and sent."""

import json
import shutil
import subprocess

import pytest

from core.memory.detection import detect_in_result


def type_lines(world, session, *lines):
    return world.run("thread", "repl", "--session", session, stdin="\n".join(lines) + "\n").stdout


def write_file(world, session, path, content, call):
    (world.project / path).write_text(content, encoding="utf-8")
    world.append(session, kind="tool_call", tool="Write", call=call, input={"file_path": path, "content": content})
    detect_in_result(world.ctx(session), world.append(session, "ok", "tool_result", call=call))


def git(folder, *words):
    subprocess.run(
        ["git", "-c", "user.name=t", "-c", "user.email=t@example.com", *map(str, words)],
        cwd=folder,
        check=True,
        capture_output=True,
    )


@pytest.fixture
def repository(world):
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    git(world.project, "init")
    git(world.project, "commit", "--allow-empty", "-m", "first")
    return world.project


def test_a_decision_chain_its_goals_and_its_files_outlive_a_compaction(world):
    type_lines(world, "A", "帮我实现登录功能", "Add rate limiting", "/reg dec use JWT", "/reg fdb keep answers short")
    world.append("A", "we picked argon2 as the hashing library", "assistant_message")
    write_file(world, "A", "auth.py", "x = 1", "c1")
    write_file(world, "B", "auth.py", "x = 2", "c2")
    world.append("A", "Summary: worked on login.", "compact_checkpoint")
    type_lines(world, "A", "/reg dec use sessions --supersedes 1")

    card = world.slash("/card --after-compaction", "A").text
    assert all(part in card for part in ("帮我实现登录功能", "Add rate limiting", "use sessions", "keep answers short"))
    assert "use JWT" not in card
    assert "argon2" in world.slash("/search which hashing library did we pick", "B").data["results"][0]["body"]
    assert "use sessions" in json.dumps(world.slash("/search JWT").data["results"][0])
    assert "replaced dec-1 (superseded): use JWT" in world.slash("/why dec-2").text
    assert {"A", "B"} <= set(world.slash("/ls auth.py").text.split())


def test_a_new_session_carries_on_from_notes_todos_and_other_sessions(world):
    write_file(world, "A", "notes.md", "# Auth design\n\nrotate the pepper", "c1")
    type_lines(world, "A", "Implement the login page", "done for today", "收工")
    card = world.slash("/card", "B").text
    assert "Auth design (notes.md" in card and "- A Changes to notes.md" in card and card.count("t#") == 1
    assert "Auth design" in world.slash("/ls A", "B").text
    assert "pepper" in world.slash("/grep the pepper", "B").text
    assert "rotate the pepper" in world.slash("/cat notes.md", "B").text


def test_projects_of_one_name_share_only_global_feedback(world):
    first, second = (world.folder / name / "app" for name in ("Aa", "BB"))
    for folder, name in ((first, "first"), (second, "second")):
        folder.mkdir(parents=True)
        (folder / "README.md").write_text(f"# {name} readme")
        for line in (f"/reg gol {name} goal", f"/reg dec {name} decision", "/reg ast README.md"):
            world.slash(line, "A", project=folder)
    world.slash("/reg fdb be brief --global", project=first)
    world.slash("/rev dec 1", project=first)
    card = world.slash("/card", project=second).text
    assert all(part in card for part in ("second goal", "second decision", "second readme", "be brief"))
    assert "first goal" not in card and "first readme" not in card


def test_only_the_index_is_derived(world):
    type_lines(world, "A", "/reg dec use quokka queues", "Implement the quokka page")
    before = world.json("thread", "search", "quokka")
    for path in (world.folder / "thread-home").glob("projects/*/index*"):
        path.unlink()
    assert world.json("thread", "search", "quokka") == before
    changes = [line["body"] for line in map(json.loads, world.run("thread", "export", "--events").stdout.splitlines())]
    assert "Recorded decision #1: use quokka queues" in changes


def test_an_isolated_stretch_stays_hidden_with_its_tool_events_until_a_row_is_published(world):
    type_lines(world, "A", "隔离", "/reg dec bluefalcon is the plan")
    world.append("A", "bluefalcon said aloud")
    write_file(world, "A", "plan.md", "# bluefalcon plan", "c1")
    type_lines(world, "A", "/uniso")
    assert world.slash("/search bluefalcon", "B").data["results"] == []
    assert len(world.slash("/search bluefalcon", "A").data["results"]) >= 3
    type_lines(world, "A", "/pub dec 1")
    assert [hit["id"] for hit in world.slash("/search bluefalcon", "B").data["results"]] == ["dec-1"]


def test_worktrees_subfolders_and_a_changed_remote_are_one_project(world, repository):
    git(repository, "worktree", "add", world.folder / "tree")
    (world.folder / "tree" / "sub").mkdir()
    world.run("thread-reg", "dec", "use JWT", cwd=world.folder / "tree" / "sub")
    git(repository, "remote", "add", "origin", "elsewhere")
    assert "use JWT" in world.run("thread-reg", "dec").stdout


def test_a_moved_repository_is_relinked_by_the_suggested_command(world, repository):
    type_lines(world, "A", "/reg dec use JWT", "/reg dec use cookies --supersedes 1", "/iso", "/reg dec private one")
    moved = repository.rename(world.folder / "moved")
    assert f"thread link {repository}" in world.run("thread", "card", cwd=moved).stderr
    world.run("thread-reg", "dec", "made after the move", cwd=moved)
    world.run("thread", "link", repository, cwd=moved)
    rows = world.json("thread-reg", "dec", cwd=moved)["records"]
    assert [(row["text"], row.get("supersedes")) for row in rows] == [
        ("use cookies", 2),
        ("use JWT", None),
        ("made after the move", None),
    ]
    assert "private one" in world.run("thread-reg", "dec", "--session", "A", cwd=moved).stdout
    assert "already belongs" in world.run("thread", "link", repository, cwd=moved, code=1).stderr

    repository.mkdir()
    assert world.json("thread-reg", "dec")["records"] == []
