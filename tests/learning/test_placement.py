"""Each thing goes where it will be seen, and only there."""

import pytest

from core.commands.improve import entries, learn, review, tools
from core.commands.tools import call_tool
from core.learning.distill import distillation
from core.learning.entries import drafts
from core.learning.erasure import erase
from core.live import lessons as live
from core.memory.register import propose
from core.text.budget import Budget

NOTHING = {"texts": [], "events": [], "sessions": [], "whole_project": False, "literal": None}


def after_using(session, arguments, tool="Bash"):
    session.step()
    call, _ = session.run(arguments, tool=tool)
    return live.after_calls(session.ctx, [call], Budget(10_000))


@pytest.mark.parametrize(
    ("trigger", "tool", "used", "other"),
    [
        ("gh api", "Bash", "cd web && gh -R o/r api repos/o/r | jq .", "gh pr view"),
        ("alembic", "Bash", "uv run alembic upgrade head", "echo alembic"),
        ("*.proto", "Edit", {"file_path": "/srv/api/user.proto"}, {"file_path": "/srv/proto/user.go"}),
        ("db/migrations/", "Write", {"file_path": "/srv/db/migrations/3.sql"}, {"file_path": "/srv/db/seed.sql"}),
        ("Makefile, go.mod", "Read", {"file_path": "C:\\srv\\go.mod"}, {"file_path": "/srv/cargo.mod"}),
    ],
)
def test_an_entry_arrives_once_when_its_command_or_file_is_used(user, trigger, tool, used, other):
    user.add("Take care", when_using=trigger)
    session = user.session()
    assert after_using(session, other, tool) == ""
    assert "Take care" in after_using(session, used, tool) and after_using(session, used, tool) == ""


def test_a_tool_or_a_users_keyword_brings_an_entry_in_its_own_project_only(user):
    user.add("Name the team", when_using="create_issue", here=True)
    user.add("Plan first", keywords="terraform, git")
    elsewhere = user.session("s2", project=user.other_project)
    assert after_using(elsewhere, {}, "mcp__tracker__create_issue") == after_using(elsewhere, "git status") == ""
    assert "Name the team" in after_using(user.session(), {}, "mcp__tracker__create_issue")
    assert "Plan first" in after_using(elsewhere, "terraform apply")


def test_a_generated_keyword_must_be_rare_here_and_the_users_own_need_not(user, model):
    session = user.session()
    for number in range(6):
        session.prompt(f"check origin/main again, {number}")
    session.correct("No, prefer subagents to save on the main context", "No, tabs", "No, spaces")
    entry = {"candidates": [1], "title": "Spare the main context", "prevention": "Delegate."}
    entry |= {"keywords": ["main", "subagents"], "when_using": ["Bash", "git"]}
    live.distil_in_background(
        session.ctx, model({"actions": [{"candidate": 1, "verdict": "new"}]}, {"entries": [entry]})
    )
    (draft,) = drafts.pending(user.ctx.home)
    assert (draft.entry.keywords, draft.entry.when_using) == ("subagents", "")
    review.approve(user.ctx, draft.id)
    tools.record_recipe(
        session.ctx, {"title": "Rebuild", "problem": "stale", "solution": "s", "keywords": "origin abi"}
    )
    assert session.prompt("check origin/main again, in this context") == "" != session.prompt("use subagents")
    entries.edit(user.ctx, draft.id, {"keywords": "main"})
    assert "Spare the main context" in user.session("s2").prompt("check origin/main again")


def test_parts_of_different_keywords_do_not_add_up(user):
    user.add("Take care", keywords="package.json docker-compose")
    assert user.session().prompt("compose a json reply") == ""
    assert "Take care" in user.session("s2").prompt("bump it in package.json")


def test_a_models_file_pattern_waits_for_a_change_and_its_file_name_for_a_read(user, model):
    session = user.session()
    session.correct("No, number the fields", "No, tabs", "No, spaces")
    entry = {"candidates": [1], "title": "Numbers", "prevention": "Never reuse.", "when_using": ["*.proto", "buf.yaml"]}
    replies = {"actions": [{"candidate": 1, "verdict": "new"}]}, {"entries": [entry]}
    live.distil_in_background(session.ctx, model(*replies))
    review.approve(user.ctx, drafts.pending(user.ctx.home)[0].id)
    assert after_using(session, {"file_path": "/srv/user.proto"}, "Read") == ""
    assert "Numbers" in after_using(session, {"file_path": "/srv/user.proto"}, "Edit")
    assert "Numbers" in after_using(user.session("s2"), {"file_path": "/srv/buf.yaml"}, "Read")


def test_a_bare_yes_is_shown_with_what_it_answered(user, model):
    session = user.session()
    session.reply("Shall every service log as JSON?")
    session.prompt("yes")
    decision = {"candidates": [1], "kind": "decision", "text": "Services log as JSON."}
    run = distillation.Run(
        user.ctx, model({"actions": [{"candidate": 1, "verdict": "decision"}]}, {"entries": [decision]})
    )
    run.distil(distillation.plan(user.ctx).batches)
    assert "the agent: Shall every service log as JSON?\n  event-2: yes" in review.listing(user.ctx).text


def test_an_overlapping_decision_supersedes_only_when_the_user_says_so(user):
    for text in ("Store sessions in Redis", "Use tabs"):
        user.world.slash(f"/thread-reg dec {text}")
    assert "supersede decision #2 (Use tabs)" in user.world.slash("/thread-reg dec Indent with tabs").text
    user.world.slash("/thread-rev dec 3")
    for text in ("Store sessions in Postgres", "Sessions are stored for a week", "Use Ruff"):
        propose(user.ctx, text)
    postgres, week, ruff = review.waiting(user.ctx)
    assert postgres["overlaps"]["ref"] == "#1" and ruff["overlaps"] is None
    review.approve(user.ctx, postgres["id"], supersedes="1")
    review.approve(user.ctx, week["id"])
    assert [row.text for row in user.ctx.records.open("decision")] == [week["text"], postgres["text"], "Use tabs"]


def test_one_review_holds_drafts_and_candidates_of_every_project_with_the_best_first(user):
    user.session().correct("No, use pnpm here")
    learn.distill(user.ctx)
    for name in ("a", "b", "c"):
        user.world.append(name, "Never use npm", project=user.other_project)
    learn.mine(user.ctx, all_projects=True)
    rule, lesson = review.listing(user.ctx, all_projects=True).data["offers"]
    assert (rule["sessions"], lesson["title"]) == (3, "Use pnpm here") and "named npm" in rule["warnings"][0]
    assert "3 times in 3 sessions" in entries.show(user.ctx, rule["id"]).text
    assert [offer["id"] for offer in review.waiting(user.world.ctx("s1", actor="agent"), all_projects=True)] == [
        lesson["id"]
    ]
    review.approve(user.ctx, rule["id"], everywhere=True)
    assert [row.text for row in user.ctx.global_records.open("feedback")] == ["Never use npm"]


def test_an_entry_that_never_matters_is_offered_for_retirement_once(user):
    idle = user.add("Old habit", "Warm the varnish cache.", keywords="deploy")
    user.add("Good habit", "Build with make.", keywords="deploy")
    session = user.session(graduation__enabled=False)
    for _ in range(10):
        assert drafts.pending(user.ctx.home) == []
        session.prompt("deploy")
        session.run("make build")
        session.end_turn()
    (proposal,) = drafts.pending(user.ctx.home)
    assert proposal.retires == idle and user.entry(idle).enabled
    assert "Retired" in review.approve(user.ctx, proposal.id).text and not user.entry(idle).enabled


@pytest.mark.parametrize("what", [{"literal": "varnish"}, {"whole_project": True}])
def test_a_projects_skill_stays_in_its_project_and_is_forgotten_with_it(user, scratch_home, what):
    (scratch_home / ".claude").mkdir()
    user.add("Warm the cache", "Run varnish first.", keywords="deploy", here=True)
    for _ in range(3):
        user.session().good_turn("deploy")
    (path,) = review.approve(user.ctx, drafts.pending(user.ctx.home)[0].id).data["skill_files"]
    folder = user.world.project / ".claude" / "skills" / "warm-the-cache"
    assert path == str(folder / "SKILL.md") and (folder / ".gitignore").read_text() == "*\n"
    assert list(scratch_home.rglob("SKILL.md")) == []
    erase(user.ctx, **NOTHING | what)
    assert not folder.exists()


def test_a_lesson_for_every_project_is_shared_only_once_it_is_made_this_projects(user):
    name = user.add("My own habit")
    assert "Left out: 1" in user.world.run("thread", "share").stdout
    assert not list(user.world.project.rglob(f"{name}.md"))
    entries.edit(user.ctx, name, {"project": user.ctx.project.label})
    assert user.world.json("thread", "share")["written"] == [f"entries/{name}.md"]


def test_the_agent_proposes_a_preference_in_one_call_with_the_users_words(user):
    session = user.session()
    session.prompt("hm, I would rather have British spelling in the docs")
    call_tool(session.ctx, "record_decision", {"text": "Write docs in British spelling", "preference": True})
    (offer,) = review.waiting(user.world.ctx())
    assert (offer["label"], offer["from"]) == ("feedback", "agent") and "would rather" in offer["events"][0]["text"]
    assert session.ctx.records.open("feedback") == []
