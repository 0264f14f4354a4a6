import json

import pytest

from core.commands.improve import learn, review, stats
from core.errors import ThreadError
from core.learning.distill import queue
from core.learning.entries import drafts
from core.learning.erasure import erase
from core.live import lessons as live
from tests.learning.mock_endpoint import endpoint

CORRECTIONS = ("No, use pnpm here", "Don't commit the lockfile", "Never push on Fridays")
PNPM = {"candidates": [1], "title": "Use pnpm", "prevention": "Install with pnpm, never npm.", "keywords": ["pnpm"]}


def verdicts(*each):
    actions = (one if isinstance(one, dict) else {"verdict": one} for one in each)
    return {"actions": [{"candidate": number, **action} for number, action in enumerate(actions, 1)]}


def waiting(user):
    return [draft.entry for draft in drafts.pending(user.ctx.home)]


def queued(user):
    return [candidate.text for candidate in queue.load(user.ctx.home)]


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


def test_what_a_model_leaves_out_stays_and_in_the_end_becomes_a_plain_draft(user, model):
    session = user.session(capture__min_queue_size=1)
    session.correct(CORRECTIONS[0])
    for reply in ([verdicts({"verdict": "duplicate", "target_id": "made-up"})], [verdicts("new"), {"entries": [{}]}]):
        live.distil_in_background(session.ctx, model(*reply))
        assert queued(user) == [CORRECTIONS[0]]
        user.wait(1801)
    live.distil_in_background(session.ctx, model({"actions": []}))
    assert queued(user) == [] and [draft.prevention for draft in waiting(user)] == ["Use pnpm here"]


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
        erase(user.ctx, texts=[], events=[], sessions=[], whole_project=False, literal="pnpm")
        return {"entries": [PNPM]}

    live.distil_in_background(session.ctx, model(verdicts("new", "reject", "reject"), meanwhile))
    assert queued(user) == ["No, tabs"] and b"pnpm" not in user.every_byte()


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
    old = user.add("Use npm")
    user.session().correct(*CORRECTIONS[:2])
    user.session(project=user.other_project).correct("No, we use Postgres")
    update, decision = {"verdict": "update", "target_id": old}, {"verdict": "decision", "decision": "Use Postgres"}
    live.distil_in_background(user.ctx, model(verdicts(update, "reject", decision), {"entries": [PNPM]}))
    assert waiting(user)[0].supersedes == old and user.ctx.records.open("candidate") == []
    (candidate,) = user.world.ctx(project=user.other_project).records.open("candidate")
    assert (candidate.text, candidate.author) == ("Use Postgres", "distilled") and candidate.source_event


def test_without_a_model_the_whole_loop_works(user, session):
    live.distil_in_background(session.ctx, None)
    made = learn.distill(user.ctx).data["drafts"]
    assert [draft["title"] for draft in made] == ["Use pnpm here", *CORRECTIONS[1:]]
    review.approve(user.ctx, made[0]["id"])
    assert "Use pnpm here" in session.prompt("add lodash with pnpm")
    assert stats.run(user.ctx).data["distillation"]["calls"] == 0


def test_the_configured_endpoint_gets_masked_text_and_only_its_own_key(user, session):
    answers = {"You are the Curator": verdicts("new", "reject", "reject"), "You are the Writer": {"entries": [PNPM]}}
    user.write_lessons("## x\n- title: Log in with password: hunter2hunter2!\n- prevention: y\n- confirmed: true\n")
    with endpoint(answers) as (address, requests):
        (user.folder.parent / "config.toml").write_text(f'[capture]\nbase_url = "{address}"\nmodel = "mock"\n')
        made = user.world.json("improve", "distill", THREAD_API_KEY="dummy", OPENAI_API_KEY="another")
    assert [draft["title"] for draft in made["drafts"]] == ["Use pnpm"]
    assert [key for key, _ in requests] == ["Bearer dummy"] * 2
    assert "Log in with" in requests[0][1] and "hunter2" not in requests[0][1]
