import json

import pytest

from core.commands.improve import entries, learn, review, stats
from core.errors import ThreadError
from core.learning.distill import queue, routes
from core.learning.entries import drafts
from core.live import lessons as live
from core.privacy.hiding import readable_projects
from tests.learning.mock_endpoint import endpoint

CORRECTIONS = ("No, use pnpm here", "Don't commit the lockfile", "Never push on Fridays")
PNPM = {"candidates": [1], "title": "Use pnpm", "prevention": "Install with pnpm, never npm.", "keywords": ["pnpm"]}
FOREIGN = dict.fromkeys(("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"), "another")
FOREIGN["OPENAI_CUSTOM_HEADERS"] = "Authorization: Bearer another"


def verdicts(*each):
    actions = (one if isinstance(one, dict) else {"verdict": one} for one in each)
    return {"actions": [{"candidate": number, **action} for number, action in enumerate(actions, 1)]}


def waiting(user):
    return [draft.entry for draft in drafts.pending(user.ctx.home)]


def queued(user):
    return [signal.text for project in readable_projects(user.world.ctx()) for signal in queue.load(project)]


@pytest.fixture
def session(user):
    made = user.session()
    made.correct(*CORRECTIONS)
    return made


def test_survivors_become_drafts_with_their_own_evidence(user, session, model):
    lockfile = {"candidates": [1], "title": "Lockfile", "prevention": "Leave it out.", "supersedes": "made-up"}
    fenced = f"<think>{{maybe}}</think>```json\n{json.dumps({'entries': [lockfile]})}\n```"
    live.distil_in_background(session.ctx, model(verdicts("duplicate", "new", "reject"), fenced))
    (draft,) = waiting(user)
    assert "lockfile" in draft.evidence and draft.supersedes == "" and draft.project == user.ctx.project.root
    assert queued(user) == [] and session.prompt("lockfile, leave it") == ""


@pytest.mark.parametrize(
    "replies",
    [["Sorry, no."], [OSError("down")], [verdicts("new", "new", "new"), '{"entries": [{"tit'], [{"actions": "new"}]],
)
def test_a_failed_or_garbled_call_loses_no_candidate(user, session, model, replies):
    with pytest.raises(ThreadError):
        live.distil_in_background(session.ctx, model(*replies))
    assert queued(user) == list(CORRECTIONS) and waiting(user) == []
    assert not live.distillation_due(session.ctx)


def test_an_empty_list_of_actions_means_nothing_to_keep(user, session, model):
    live.distil_in_background(session.ctx, judge := model({"actions": []}))
    assert queued(user) == [] and review.waiting(user.ctx) == [] and len(judge.requests) == 1


def test_a_sessions_model_is_sent_its_own_project_only(user, session, model):
    acme = user.session("acme", project=user.other_project)
    acme.correct("No, bill Acme monthly", "Never email Acme", "No, Acme uses Oracle")
    entries.add(acme.ctx, "lesson", {"title": "Acme's VPN", "prevention": "Connect first."}, here=True)
    user.world.slash("/thread-reg dec Acme stays on Oracle", project=user.other_project)
    live.distil_in_background(session.ctx, judge := model({"actions": []}))
    assert "pnpm" in judge.requests[0] and "acme" not in judge.requests[0].lower() and len(queued(user)) == 3
    assert str(user.world.folder) not in judge.requests[0] and not live.distillation_due(session.ctx)


def test_a_sessions_model_reads_what_was_typed_live_in_its_own_harness(user, model):
    for name, harness in (("own", "dsh"), ("other", "codex"), ("imported", None)):
        session = user.session(name)
        for number in range(10):
            session.prompt(f"{name} request {number}")
        with session.ctx.store.transaction():
            session.ctx.state.harness, session.ctx.state.heard_at = harness or "dsh", harness and user.now()
    live.distil_in_background(user.session("own").ctx, judge := model({"actions": []}))
    assert judge.requests[0].count('"candidate"') == judge.requests[0].count("own request") == 10


def test_the_gates_bound_what_is_spent_and_stats_shows_it(user, model):
    session = user.session(capture__max_candidate_chars=1000)
    session.correct(*(f"No, {word} " * 40 for word in ("alpha", "beta")))
    live.distil_in_background(session.ctx, model())
    session.correct(*(f"No, {word} " * 40 for word in ("gamma", "delta", "omega")))
    assert live.distillation_due(session.ctx)
    live.distil_in_background(session.ctx, judge := model(verdicts(*["reject"] * 5)))
    live.distil_in_background(session.ctx, judge)
    assert len(judge.requests) == 1 and [text.split()[1] for text in queued(user)] == ["gamma", "delta", "omega"]
    user.wait(1801)
    assert live.distillation_due(session.ctx)
    assert not live.distillation_due(user.session(capture__distill_enabled=False).ctx)
    usage = stats.run(user.ctx).data["distillation"]
    assert (usage["runs"], usage["calls"]) == (1, 1) and usage["chars_sent"] > len(judge.requests[0])


def test_the_queue_may_change_while_the_model_thinks(user, session, model):
    def meanwhile(_):
        live.distil_in_background(session.ctx, model())
        session.correct("No, tabs")
        user.world.run("thread", "forget", "--text", "pnpm", "--yes")
        return {"entries": [PNPM]}

    live.distil_in_background(session.ctx, model(verdicts("new", "reject", "reject"), meanwhile))
    assert queued(user) == ["No, tabs"] and b"pnpm" not in user.every_byte(user.folder.parent)


def test_a_rejected_idea_does_not_return(user, session, model):
    live.distil_in_background(session.ctx, model(verdicts("new", "reject", "reject"), {"entries": [PNPM]}))
    review.reject(user.ctx, waiting(user)[0].id, "we moved to bun")
    session.correct(CORRECTIONS[0])
    assert queued(user) == []
    session.correct("No, pnpm please", "No, tabs", "No, spaces")
    user.wait(1801)
    live.distil_in_background(session.ctx, judge := model(verdicts("new", "reject", "reject"), {"entries": [PNPM]}))
    assert "we moved to bun" in judge.requests[0] and waiting(user) == []


def test_an_update_supersedes_and_a_settled_decision_becomes_a_candidate(user, model):
    old, session = user.add("Use npm"), user.session()
    session.correct(*CORRECTIONS[:2], "No, we use Postgres")
    update, decision = {"verdict": "update", "target_id": old}, {"verdict": "decision", "gist": "Use Postgres"}
    written = {"entries": [PNPM, {"candidates": [2], "kind": "decision", "text": "Use Postgres"}]}
    live.distil_in_background(session.ctx, model(verdicts(update, "reject", decision), written))
    assert waiting(user)[0].supersedes == old
    (candidate,) = user.world.ctx().records.open("candidate")
    assert (candidate.text, candidate.author) == ("Use Postgres", "distilled") and candidate.source_event


def test_without_a_model_the_whole_loop_works(user, session):
    live.distil_in_background(session.ctx, None)
    made = learn.distill(user.ctx).data["offers"]
    assert [offer["title"] for offer in made] == [CORRECTIONS[2], "Use pnpm here", CORRECTIONS[1]]
    review.approve(user.ctx, made[1]["id"])
    assert "Use pnpm here" in session.prompt("add lodash with pnpm")
    assert stats.run(user.ctx).data["distillation"]["calls"] == 0


def test_the_configured_endpoint_gets_masked_text_and_only_its_own_key(user, session):
    answers = {"You are the Curator": verdicts("new", "reject", "reject"), "You are the Writer": {"entries": [PNPM]}}
    user.write_lessons("## x\n- title: Log in with password: hunter2hunter2!\n- prevention: y\n- confirmed: true\n")
    with endpoint(answers) as (address, requests):
        (user.folder.parent / "config.toml").write_text(f'[capture]\nbase_url = "{address}"\nmodel = "mock"\n')
        made = user.world.json("improve", "distill", THREAD_API_KEY="dummy", **FOREIGN)
    assert [draft["title"] for draft in made["drafts"]] == ["Use pnpm"]
    assert [headers["Authorization"] for headers, _ in requests] == ["Bearer dummy"] * 2
    assert "another" not in str([dict(headers) for headers, _ in requests]) and "max_tokens" not in requests[0][1]
    assert "Log in with" in requests[0][1] and "hunter2" not in requests[0][1]


def test_a_reasoning_model_works_or_the_cause_is_named(user):
    parts = [
        {"type": "thinking", "thinking": "hm"},
        {"type": "text", "text": "an "},
        {"type": "text", "text": "answer"},
    ]
    choices = {
        "parts": {"message": {"content": parts}},
        "cut": {"message": {"content": None}, "finish_reason": "length"},
        "odd": {"message": {"content": [3]}},
    }
    with endpoint(choices, as_choice=True) as (address, _):
        ask = routes.named("endpoint", user.world.ctx(capture__base_url=address, capture__model="m").settings).ask
        assert ask("parts", "") == "an answer"
        for start, cause in (("cut", "cut off"), ("odd", "chat completions"), ("unknown", "400: no such model")):
            with pytest.raises(ThreadError, match=cause):
                ask(start, "")


def ask_endpoint(user, address):
    return routes.named("endpoint", user.world.ctx(capture__base_url=address, capture__model="m").settings).ask(
        "hi", ""
    )


def test_a_busy_endpoint_is_asked_again_at_its_address_with_its_query(user):
    busy = [(429, {"Retry-After": "0"}, "slow down"), (503, {"Retry-After": "Mon, 01 Jan 2001 00:00:00 GMT"}, "")]
    with endpoint({"hi": "hello"}, first=busy) as (address, requests):
        assert ask_endpoint(user, f"{address}/?api-version=2026-01-01") == '"hello"'
    assert [headers["Path"] for headers, _ in requests] == ["/v1/chat/completions?api-version=2026-01-01"] * 3


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ((429, {"Retry-After": "86400"}, "daily quota"), "daily quota.*try again later"),
        ((200, {}, '{"error": {"message": "upstream overloaded"}}'), "an error: upstream overloaded"),
        ((200, {}, '{"choices": [{"error": "no credit", "message": {}}]}'), "an error: no credit"),
    ],
)
def test_an_endpoints_own_error_is_told_and_the_key_is_not_blamed(user, reply, cause):
    with endpoint({}, first=[reply]) as (address, _), pytest.raises(ThreadError, match=cause) as raised:
        ask_endpoint(user, address)
    assert "API_KEY" not in str(raised.value)
