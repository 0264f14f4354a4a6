"""ls, cd, cat and grep."""

import pytest

from core.commands import navigate
from core.commands.sessions import ls
from core.errors import NotFoundError, UsageError

SESSION = "3f9a77c2-0000-4000-8000-000000000001"


def ids(reply, field="results"):
    return [row["id"] for row in reply.data[field]]


def test_ls_lists_sessions_and_assets_then_what_a_session_holds(world):
    first = world.append(SESSION, "add a login page", ts="2026-01-01T00:00:00.000Z")
    second = world.append(SESSION, "done", "assistant_message", ts="2026-01-01T00:01:00.000Z")
    (world.project / "plan.md").write_text("# Plan")
    world.slash("/reg ast plan.md", SESSION)
    listed = world.slash("/ls")
    assert ids(listed) == [SESSION, "asset-1"] and "Add a login page" in listed.text
    page = world.slash("/ls 3f9a77c2 --limit 2")
    assert ids(page) == ["asset-1", first.typed_id] and "--offset 2" in page.notes[0]
    assert ids(world.slash("/ls 3f9a77c2 --offset 2")) == [second.typed_id]


def test_ls_of_a_path_lists_the_sessions_that_touched_it(world):
    for session, path in (("a", "src/net.py"), ("a", "src/net.py"), ("b", "src/net.py"), ("c", "src/subnet.py")):
        world.append(session, kind="tool_call", tool="Edit", input={"file_path": str(world.project / path)})

    def touched(path):
        return {row["session"]: row["calls"] for row in ls.run(world.ctx(), path).data["results"]}

    assert touched("src/net.py") == touched("net.py") == touched(str(world.project / "src/net.py")) == {"a": 2, "b": 1}
    assert set(touched("src")) == {"a", "b", "c"}


def test_cd_shows_neighbours_and_the_other_half_of_a_call(world):
    call = world.append("s", kind="tool_call", tool="Bash", call="1", input={"command": "make"})
    for number in range(3):
        world.append("s", f"meanwhile {number}", "assistant_message")
    result = world.append("s", "x" * 900, "tool_result", call="1")
    reply = navigate.cd(world.ctx(), result.typed_id)
    assert [row["relation"] for row in reply.data["links"]] == ["call", "before", "before"]
    assert ids(reply, "links")[0] == call.typed_id and reply.data["results"][0]["chars"] == 900


def test_cat_is_whole_or_paged(world):
    event = world.append("s", body := "".join(f"line {number}\n" for number in range(20_000)))
    assert navigate.cat(world.ctx(), event.typed_id).text == body
    page = navigate.cat(world.ctx(), event.typed_id, offset=7, limit=7)
    assert page.text == "line 1\n" and "--offset 14" in page.notes[0]
    with pytest.raises(UsageError, match="past the end"):
        navigate.cat(world.ctx(), event.typed_id, offset=10**7)


def test_a_bare_number_works_unless_it_is_ambiguous(world):
    world.append("s", "hello")
    assert navigate.cat(world.ctx(), "1").text == "hello"
    world.slash("/reg dec use tabs")
    with pytest.raises(UsageError, match="dec-1 or event-1"):
        navigate.cat(world.ctx(), "1")


@pytest.mark.parametrize("folder", ["2026", "t1"])
def test_a_folder_that_is_spelt_like_an_id_is_listed(world, folder):
    world.append("s", kind="tool_call", tool="Edit", input={"file_path": str(world.project / folder / "net.py")})
    assert ids(ls.run(world.ctx(), folder)) == ids(ls.run(world.ctx(), f"./{folder}")) != []


@pytest.mark.parametrize("listed", ["c7907325", "dec90732", "79073251"])
def test_a_session_that_is_spelt_like_an_id_is_found_here_and_by_its_projects_tag(world, listed):
    world.append(listed + SESSION[8:], "the canary sings")
    (elsewhere := world.folder / "elsewhere").mkdir()
    assert "canary" in world.run("thread", "ls", listed).stdout
    assert "canary" in world.run("thread", "ls", f"{listed}@{world.ctx().project.tag}", cwd=elsewhere).stdout


def test_cat_reads_no_file_but_a_registered_one(world, tmp_path):
    for path in (world.project / "plan.md", world.project / "touched.txt", tmp_path / "outside.txt"):
        path.write_text("content")
    world.slash("/reg ast plan.md")
    world.append("s", kind="tool_call", tool="Read", input={"file_path": "touched.txt"})
    assert navigate.cat(world.ctx(), "plan.md").text == navigate.cat(world.ctx(), "asset-1").text == "content"
    for target in ("touched.txt", "../outside.txt", str(tmp_path / "outside.txt"), "a\0b"):
        with pytest.raises(NotFoundError):
            navigate.cat(world.ctx(), target)


def test_grep_is_literal_and_minds_case_only_with_a_capital(world, finder):
    finder.say("first\nif (a.*b) ECONNRESET\nlast", "econnreset", "axxb")

    def lines(text):
        return [hit["body"] for hit in navigate.grep(world.ctx(), text).data["results"]]

    assert lines("a.*b") == lines("CONNRES") == ["if (a.*b) ECONNRESET"]
    assert lines("connres") == ["econnreset", "if (a.*b) ECONNRESET"]
