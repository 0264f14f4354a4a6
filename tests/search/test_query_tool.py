"""query_session_memory."""

import pytest

from core.commands import query_tool
from core.errors import UsageError
from core.text.budget import estimate_tokens


@pytest.fixture
def history(world):
    kinds = ("user_message", "assistant_message", "user_message")
    world.slash("/reg dec use pnpm")
    return [
        world.append(f"s{day}", body, kind, ts=f"2026-01-0{day}T12:00:00.000Z").typed_id
        for day, (kind, body) in enumerate(zip(kinds, ("deploy 部署", "deploy again", "lunch"), strict=True), 1)
    ]


def test_the_answer_opens_so_that_its_echo_is_recognised(world, history):
    for arguments in ({"query": "部署"}, {"nav": "ls"}, *({"nav": nav, "target": history[0]} for nav in ("cd", "cat"))):
        text = query_tool.run(world.ctx(), arguments).text
        assert text.startswith('{"status": "found", "results"') and "部署" in text


def test_filters_list_alone_and_narrow_a_query(finder, history):
    def found(**arguments):
        return [hit["id"] for hit in finder.tool(**arguments)["results"]]

    assert found(kind="user_message") == [history[2], history[0]]
    assert found(kind="decision", query="", limit=None) == ["dec-1"]
    assert found(kind="decision", query="deploy") == []
    assert found(query="deploy", kind="user_message") == found(query="deploy", target="s1") == [history[0]]
    assert found(query="deploy", since="2026-01-02") == [history[1]]
    assert found(query="deploy", order="asc") == found(query="deploy", order="desc")[::-1] == history[:2]
    for arguments in ({"query": "deploy"}, {"query": "eploy", "nav": "grep"}, {"kind": "user_message"}):
        assert finder.tool(**arguments, count_only=True)["count"] == 2


@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"nav": "cat"},
        {"nav": "grep"},
        {"nav": "rm"},
        {"query": ["a"]},
        *({"query": "a", name: value} for name, value in (("limit", -1), ("limit", 51), ("limit", True), ("limt", 1))),
        *({"query": "a", name: "someday"} for name in ("since", "kind", "order", "count_only", "token_budget")),
    ],
)
def test_bad_arguments_are_refused(finder, arguments):
    with pytest.raises(UsageError):
        finder.tool(**arguments)


@pytest.mark.parametrize("budget", [50, 80, 200, 1000])
def test_every_answer_fits_its_budget(world, finder, budget):
    events = finder.say(*['"连接\n' * 200 + " needle " + "x " * 500] * 8)
    calls = [
        {"query": "needle"},
        {"query": "absent"},
        {"kind": "user"},
        {"nav": "grep", "query": "needle"},
        {"nav": "ls"},
    ]
    for call in (*calls, *({"nav": nav, "target": events[0].typed_id} for nav in ("cd", "cat"))):
        reply = query_tool.run(world.ctx(), call | {"token_budget": budget})
        assert estimate_tokens(reply.text) <= budget
        assert reply.data["results"] or call == {"query": "absent"}
    assert "needle" in finder.tool(query="needle", token_budget=budget)["results"][0]["body"]


def test_pages_join_up(finder):
    events = finder.say(*(f"needle {'x' * number} " + f'"连接{"x" * number}\n' * 300 for number in range(45)))

    def pages(**arguments):
        answer = {"next_offset": 0}
        while "next_offset" in answer:
            answer = finder.tool(**arguments, offset=answer["next_offset"])
            yield from answer["results"]

    assert "".join(row["body"] for row in pages(nav="cat", target="event-1", token_budget=300)) == events[0].body
    for arguments in ({"query": "needle 连接"}, {"nav": "grep", "query": "needle"}, {"kind": "user_message"}):
        assert sorted(row["id"] for row in pages(**arguments)) == sorted(event.typed_id for event in events)
    assert len({row["id"] for row in pages(nav="ls", token_budget=900)}) == 45
