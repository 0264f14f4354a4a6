"""Decisions with the words that they rest on."""

import json

import pytest

from core.commands import search
from core.commands.tools import call_tool
from core.commands.why import targets
from core.errors import NotFoundError, UsageError
from core.learning import candidates


def evidence(world, target, viewer="terminal"):
    children = targets.run(world.ctx(viewer), target).data["children"]
    return {child["id"]: child["text"] for child in children if child["relation"] == "evidence"}


def decide(world, text, **more):
    return call_tool(world.ctx("s"), "record_decision", {"text": text, **more})


def test_from_cites_hits_and_why_shows_them_both_ways(world):
    first, second = world.append("s", "Redis loses the sessions on restart"), world.append("s", "Postgres then")
    world.slash(f"/reg dec keep sessions in Postgres --from {first.typed_id},{second.id}")
    assert evidence(world, "dec-1") == {first.typed_id: first.body, second.typed_id: second.body}
    assert "evidence for dec-1" in targets.run(world.ctx(), first.typed_id).text


def test_from_adds_evidence_to_a_decision_that_exists(world):
    world.slash("/reg dec use pnpm")
    said = world.append("s", "npm broke the lock file again")
    world.slash(f"/reg dec use pnpm --from {said.typed_id}")
    assert list(evidence(world, "dec-1")) == [said.typed_id]


@pytest.mark.parametrize(
    "line", ["dec x --from event-99", "dec x --from dec-1", "dec x --from event-1", "gol x --from 1"]
)
def test_a_citation_that_cannot_stand_records_nothing(world, line):
    world.append("other", "a private remark", private=True)
    with pytest.raises((NotFoundError, UsageError)):
        world.slash(f"/reg {line}")
    assert world.ctx().records.where() == []


def test_an_agents_decision_cites_the_message_that_led_to_it(world):
    reason = world.append("s", "Some filler first. " * 40 + "Tokens must go in cookies, never in local storage.")
    world.append("s", "now please write the changelog entry and tidy the imports in the billing module")
    assert reason.typed_id in decide(world, "Store tokens in cookies").text
    assert evidence(world, "dec-1") == {reason.typed_id: "…Tokens must go in cookies, never in local storage."}


def test_a_mere_yes_is_cited_with_the_proposal_that_it_answers(world):
    world.append("s", "how should we queue the emails?")
    proposal = world.append("s", "Option A: an outbox table in Postgres. Option B: Kafka.", "assistant_message")
    assent = world.append("s", "yes, go with A")
    decide(world, "Emails go through an outbox table in Postgres")
    assert list(evidence(world, "dec-1")) == [proposal.typed_id, assent.typed_id]


def test_private_words_behind_a_shared_decision_stay_private(world):
    said = world.append("s", "use cookies because of the bluefalcon audit", private=True)
    decide(world, "use cookies")
    assert list(evidence(world, "dec-1", "s")) == [said.typed_id]
    assert "bluefalcon" not in targets.run(world.ctx(), "dec-1").text


def test_evidence_travels_with_an_export_and_goes_when_forgotten(world, tmp_path):
    said = world.append("s", "tokens belong in cookies")
    decide(world, "tokens go in cookies")
    other = {"THREAD_HOME": tmp_path / "laptop"}
    world.run("thread", "import", "-", stdin=world.run("thread", "export").stdout, **other)
    assert said.body in world.run("thread", "why", "dec-1", **other).stdout
    world.run("thread", "forget", said.typed_id, "--yes")
    assert evidence(world, "dec-1") == {}


def test_the_words_behind_a_superseded_decision_say_what_holds_now(world):
    said = world.append("s", "tokens belong in cookies")
    decide(world, "tokens go in cookies")
    world.slash("/reg dec use the keychain --supersedes 1")
    hits = {hit["id"]: hit for hit in search.run(world.ctx(), "belong").data["results"]}
    assert hits[said.typed_id]["current"] == "dec-2"


def test_a_preference_waits_for_the_user_with_their_words(world):
    said = world.append("s", "and make sure that we use US English everywhere")
    decide(world, "Use US English", preference=True)
    [candidate] = world.ctx().records.where()
    assert (candidate.kind, candidate.label, candidate.status) == ("candidate", "feedback", "pending")
    assert [event.id for event in candidates.said(world.ctx(), candidate)] == [said.id]


def told(world, event, session="s"):
    payload = {"hook_event_name": event, "session_id": session, "cwd": str(world.project), "source": "startup"}
    output = world.run("python", "-I", "-m", "core.serve.hook", "claude-code", stdin=json.dumps(payload)).stdout
    return json.loads(output or "{}").get("systemMessage", "")


@pytest.mark.parametrize(("event", "session"), [("Stop", "s"), ("SessionStart", "next")])
def test_the_user_is_told_once_that_the_agent_replaced_their_decision(world, event, session):
    world.slash("/reg dec use JWT")
    assert "tell them" in decide(world, "use cookies", supersedes_id=1).text
    message = told(world, event, session)
    assert all(part in message for part in ("#1 (use JWT)", "#2: use cookies", "--supersedes 2"))
    assert "tell them" not in decide(world, "use signed cookies", supersedes_id=2).text
    assert "replaced" not in told(world, "Stop")
