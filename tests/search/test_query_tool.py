"""query_session_memory."""

import pytest

from core.commands import query_tool
from core.errors import UsageError
from core.text.budget import estimate_tokens
from core.text.own_output import without_own_output


@pytest.fixture
def history(world):
    kinds = ("user_message", "assistant_message", "user_message")
    world.slash("/reg dec use pnpm")
    return [
        world.append(f"s{day}", body, kind, ts=f"2026-01-0{day}T12:00:00.000Z").typed_id
        for day, (kind, body) in enumerate(zip(kinds, ("deploy 部署", "deploy again", "lunch"), strict=True), 1)
    ]


def test_the_echo_of_an_answer_is_recognised(world, history):
    for arguments in ({"query": "部署"}, {"nav": "ls"}, *({"nav": nav, "target": history[0]} for nav in ("cd", "cat"))):
        text = query_tool.run(world.ctx(), arguments).text
        assert "部署" in text and not without_own_output(text).strip()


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
        {"nav": "ls", "query": "a", "target": "s1"},
        {"nav": "show", "kind": "tool_result"},
        {"nav": "show", "count_only": True},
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


def test_a_session_that_ended_on_a_full_second_keeps_its_place_in_the_list(finder):
    finder.world.append("earlier", "one", ts="2026-01-01T10:00:00.000Z")
    finder.world.append("later", "two", ts="2026-01-01T10:00:00.500Z")
    assert [row["id"] for row in finder.tool(nav="ls")["results"]] == ["later", "earlier"]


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


SESSION = "266b3f40-1111-4222-8333-444444444444"


@pytest.fixture
def three_days(world):
    """Stored out of order, as an import of several files does."""
    said = {2: "assistant_message", 3: "user_message", 1: "user_message"}
    words = {1: "Move the heron tables to Postgres", 2: "The heron tables are moved.", 3: "thanks, heron looks right"}
    return {
        day: world.append(SESSION, words[day], kind, ts=f"2026-01-0{day}T12:00:00.000Z") for day, kind in said.items()
    }


@pytest.mark.parametrize(
    "call",
    [
        {"query": "heron"},
        {"query": "heron", "target": "266b3f40"},
        {"nav": "grep", "query": "heron"},
        {"nav": "grep", "query": "heron", "target": "266b3f40"},
        {"nav": "ls", "target": "266b3f40"},
        {"nav": "cd", "target": "266b3f40"},
        {"nav": "cat", "target": "266b3f40"},
        {"nav": "show", "target": "266b3f40"},
        {"nav": "show"},
        {"target": "266b3f40"},
    ],
)
def test_kind_order_since_and_until_are_honoured(finder, three_days, call):
    def days(**more):
        answer = finder.tool(**call, **more)
        text = " ".join(row["body"] for row in answer.get("links", answer["results"]))
        return sorted(
            (day for day, event in three_days.items() if event.body in text),
            key=lambda day: text.index(three_days[day].body),
        )

    assert days(kind="assistant_message") == [2]
    assert days(since="2026-01-03") == [3]
    assert days(until="2026-01-01") == [1]
    assert days(order="asc") == days(order="desc")[::-1] == [1, 2, 3]


def test_listing_sessions_honours_filters_too(finder, history):
    def found(**arguments):
        return [row["id"] for row in finder.tool(nav="ls", **arguments)["results"]]

    assert found(order="asc") == found(order="desc", kind="session")[::-1] == ["s1", "s2", "s3"]
    assert found(since="2026-01-03") == ["s3"] and found(until="2026-01-01") == ["s1"]
    assert found(kind="assistant_message") == [history[1]]
    assert finder.tool(nav="ls", count_only=True)["count"] == 3


@pytest.mark.parametrize(
    "narrowing", [{"kind": "decision"}, {"order": "asc"}, {"since": "2026-01-01"}, {"until": "2026-01-01"}]
)
def test_reading_one_thing_refuses_what_it_cannot_honour(finder, history, narrowing):
    with pytest.raises(UsageError, match="do not apply"):
        finder.tool(nav="cat", target=history[0], **narrowing)


def test_a_short_session_id_reads_the_digest_and_then_the_conversation(finder, world, three_days):
    world.append(SESSION, "pages of output", "tool_result", tool="Bash")
    [hit] = finder.tool(query="thanks")["results"]
    [session] = finder.tool(target=hit["session"])["results"]
    digest, _, conversation = session["body"].partition("\n\n[event-")
    assert hit["session"] == "266b3f40" and digest.startswith(hit["title"])
    assert all(event.body in conversation for event in three_days.values()) and "pages of output" not in conversation
