"""Nothing isolated or foreign shows in a hit, neighbour, count, listing or error."""

import json

import pytest

from core.commands import navigate, query_tool, search
from core.errors import ThreadError

SECRET = "bluefalcon"


@pytest.fixture
def hidden(world):
    """Session A works in the open, in isolation, and in the open again."""
    world.append("A", "an open remark")
    world.slash("/reg dec use the old codename", "A")
    world.slash("/iso", "A")
    event = world.append("A", f"is the launch codename {SECRET}?", images=[("image/png", b"pixels")])
    world.append("A", kind="tool_call", tool="Write", call="1", input={"file_path": f"{SECRET}.md"})
    (world.project / "notes.md").write_text(f"# {SECRET}")
    world.slash("/reg ast notes.md", "A")
    world.slash(f"/reg dec call it {SECRET} --supersedes 1", "A")
    world.slash("/uniso", "A")
    world.append("A", "yes indeed", "assistant_message", ts="2999-01-01T00:00:00.000Z")
    world.append("wholly-private", SECRET, private=True)
    return event


def answer(world, viewer, arguments):
    try:
        return query_tool.run(world.ctx(viewer), arguments).text
    except ThreadError as error:
        return str(error)


@pytest.mark.parametrize("viewer", ["B", None])
def test_others_see_nothing(world, finder, hidden, viewer):
    assert finder.hits(SECRET, "A")  # the owner's search leaves nothing behind for the next viewer
    for query in (SECRET, "bluefalcno", f"launch {SECRET} plan"):
        assert finder.hits(query, viewer) == []
    assert finder.tool(viewer, query=SECRET, count_only=True, session_id="A")["count"] == 0
    assert finder.tool(viewer, count_only=True)["count"] == 2
    assert finder.hits("codename", viewer)[0]["status"] == "active"
    targets = ["", "A", "dec-1", "dec-2", "asset-1", "notes.md", ".", *(f"event-{number}" for number in range(1, 14))]
    calls = [{"nav": nav, "target": target} for nav in ("ls", "cd", "cat") for target in targets]
    calls += [{"nav": "grep", "query": "falcon"}, {"order": "asc"}, {"kind": "decision"}, {"kind": "asset"}]
    for call in calls:
        text = answer(world, viewer, call)
        assert SECRET not in text and "wholly" not in text, call


def test_a_hidden_row_reads_as_a_missing_one(world, hidden):
    [image] = navigate.cat(world.ctx("A"), hidden.typed_id).data["results"][0]["images"]
    for real, absent in (
        (hidden.typed_id, "event-99"),
        (f"{SECRET}.md", "x.md"),
        ("wholly", "partly"),
        (image, "image-0"),
    ):
        shown, missing = (answer(world, "B", {"nav": "cd", "target": target}) for target in (real, absent))
        assert shown.replace(real, absent) == missing


def test_the_owner_sees_its_own_rows(finder, hidden):
    assert {"dec-2", "asset-1", hidden.typed_id} <= set(finder.ids(SECRET, "A"))
    assert hidden.typed_id in [hit["id"] for hit in finder.tool("A", nav="grep", query="falcon")["results"]]


def test_other_projects_show_only_on_request_and_never_to_the_tool(world, finder, tmp_path):
    (other := tmp_path / "other").mkdir()
    world.append("s", f"the {SECRET} flies", project=other)
    world.append("p", f"private {SECRET}", project=other, private=True)
    reply = search.run(world.ctx(), SECRET)
    assert not reply.ok and "--all-projects" in " ".join(reply.notes)
    [hit] = finder.hits(SECRET, all_projects=True)
    assert hit["project"] == str(other.resolve())
    assert navigate.cat(world.ctx(), hit["id"]).text == f"the {SECRET} flies"
    assert json.loads(answer(world, "s", {"query": SECRET}))["status"] == "not-found"
    for target in (
        hit["id"],
        f"'{hit['id'].upper()}'",
        hit["id"].replace("@", "＠"),
        hit["id"].replace("event-1", "s"),
    ):
        assert "another project" in answer(world, "s", {"nav": "cat", "target": target})


def test_projects_are_ranked_on_one_scale(world, finder, tmp_path):
    (small := tmp_path / "small").mkdir()
    world.append("s", "the kestrel nests here", project=small)
    finder.say("kestrel", *(f"unrelated {number}" for number in range(30)))
    assert finder.bodies("nests kestrel", all_projects=True) == ["the kestrel nests here", "kestrel"]
