"""What comes first in the history, and what a hit shows."""

import json
import sys

import pytest

from core.commands import search
from core.search import bm25, rerank


def test_an_answer_is_found_through_its_question_and_says_so(finder, world):
    question = world.append("s", "Which port does the staging database listen on?")
    answer = world.append("s", "6543, behind the proxy.", "assistant_message")
    hits = {hit["id"]: hit for hit in finder.hits("staging database port")}
    assert hits[answer.typed_id]["via"] == question.typed_id
    assert "via" not in hits[question.typed_id]
    assert finder.ids("staging") == [question.typed_id]


def test_neighbours_are_of_one_session_however_sessions_interleave(finder, world):
    world.append("a", "Which port does the staging database listen on?")
    stranger = world.append("b", "lunch")
    answer = world.append("a", "6543", "assistant_message")
    found = finder.ids("staging database port")
    assert answer.typed_id in found and stranger.typed_id not in found


def test_a_neighbour_never_outranks_a_rare_identifier(finder, world):
    world.append("a", "why does the upload worker crash?")
    world.append("a", "no idea", "assistant_message")
    dump = world.append("b", "noise " * 3000 + "E4471", "tool_result")
    hits = finder.hits("upload worker crash E4471")
    assert [hit["id"] for hit in hits].index(dump.typed_id) < ["via" in hit for hit in hits].index(True)


def test_a_short_relevant_session_beats_a_giant_one(finder, world):
    for number in range(60):
        world.append("giant", f"step {number}: {('rotate logs', 'signing off', 'press any key')[number % 3]}")
    world.append("short", "we rotate the signing key monthly")
    assert [hit["session"] for hit in finder.hits("rotate signing key", by="session")] == ["short", "giant"]


def test_a_dump_does_not_bury_the_message_that_explains_it(finder, world):
    for number in range(5):
        world.append("s", f"retry {number} timeout in upload\n" * 200, "tool_result")
    reason = world.append("s", "The upload hit the timeout because the proxy buffers.", "assistant_message")
    assert finder.ids("why did the upload timeout")[0] == reason.typed_id


def test_a_date_in_the_query_prefers_that_time(finder, world):
    march = world.append("a", "deployed the gateway", ts="2025-03-14T10:00:00.000Z")
    world.append("b", "deployed the gateway", ts="2025-08-01T10:00:00.000Z")
    assert finder.ids("gateway deploy in March 2025")[0] == march.typed_id
    assert finder.ids("gateway", until="2025-03-14") == [march.typed_id]


@pytest.mark.parametrize("budget", [5, 35])
def test_common_words_still_find_the_one_event_that_has_them_all(finder, world, monkeypatch, budget):
    monkeypatch.setattr(bm25, "_BUDGET", budget)
    monkeypatch.setattr("core.search.ranking._POOL", 4)
    wanted = world.append("old", "a long remark in which alpha is at last followed by beta")
    finder.say(*["a remark on alpha"] * 30, *["a remark on beta"] * 40)
    assert finder.ids("alpha beta", limit=2)[0] == wanted.typed_id


def test_a_filter_reaches_past_better_hits(finder, world):
    finder.say(*["cache"] * 120)
    thought = world.append("s", "perhaps the cache is to blame for all this", "reasoning")
    assert finder.ids("cache", kind="reasoning") == [thought.typed_id]


def test_the_snippet_is_the_matching_part_of_a_huge_body(finder, world):
    filler = "the limit of ordinary output\n" * 20_000
    event = world.append("s", f"{filler}zebrafish_4471 went over the limit\n{filler}quokka", "tool_result")
    [hit] = finder.hits("zebrafish_4471 limit")
    assert "zebrafish_4471" in [hit["body"][start:end] for start, end in hit["marks"]]
    assert len(hit["body"]) < 400
    assert "zebrafish_4471" in event.body[hit["offset"] : hit["offset"] + 400]
    assert finder.bodies("quokka")[0].endswith("quokka")


def test_our_own_blocks_inside_other_text_are_not_hits(finder, world):
    world.append("s", "before <thread_memory>\nuse walrus\n</thread_memory> after", "notice")
    assert finder.hits("walrus") == []
    assert finder.bodies("before") == ["before after"]


def test_a_subagents_event_names_it(finder, world):
    world.append("s", "narwhal", "assistant_message", agent="agent-1", ts="2026-01-27T12:38:01.000Z")
    [hit] = finder.hits("narwhal")
    assert (hit["session"], hit["agent"], hit["ts"]) == ("s", "agent-1", "2026-01-27T12:38:01Z")


def test_an_installed_reranker_reorders_and_a_broken_one_is_reported(finder, world, tmp_path, monkeypatch):
    (info := tmp_path / "site" / "longest-1.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Name: longest\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[{rerank.GROUP}]\nlongest = longest:score\nbroken = longest:fail\n")
    (info.parent / "longest.py").write_text("score = lambda query, texts: map(len, texts)\nfail = lambda *_: 1 / 0\n")
    monkeypatch.setattr(sys, "path", [str(info.parent), *sys.path])
    finder.say("otter", "an otter and a good deal more")

    def first(name):
        reply = search.run(world.ctx(reranker=name), "otter")
        return reply.data["results"][0]["body"], json.dumps(reply.notes)

    assert first("longest") == ("an otter and a good deal more", "[]")
    for name, cause in (("broken", "division by zero"), ("absent", "not installed")):
        body, notes = first(name)
        assert body == "otter" and cause in notes
