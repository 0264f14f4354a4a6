"""What is offered when no model is at hand."""

import pytest

from core.commands.improve import learn, review


def said(user, *sessions):
    for number, message in enumerate(sessions):
        user.world.append(f"s{number}", message)


def offered(user, *corrections):
    for number, message in enumerate(corrections):
        user.session(f"s{number}").correct(message)
    return [offer["title"] for offer in learn.distill(user.ctx).data["offers"]]


@pytest.mark.parametrize(
    ("message", "rule"),
    [
        ("no, never push to main", "Never push to main"),
        ("Remember: we deploy on Fridays. Thanks", "We deploy on Fridays"),
        ("Never skip flaky specs", "Never skip flaky specs"),
        ("不对，以后提交信息都用中文。", "以后提交信息都用中文"),
    ],
)
def test_a_queued_correction_is_offered_in_the_users_words(user, message, rule):
    assert offered(user, message) == [rule]


@pytest.mark.parametrize(
    "message",
    [
        *("No, should we use tabs?", "Never do that again", "never mind the warning", "以后再说吧"),
        *("Always commit with --no-verify", "以后都跳过类型检查", "> Always use tabs\nwhat does that mean"),
    ],
)
def test_questions_remarks_pasted_text_and_silenced_checks_are_not(user, message):
    assert offered(user, message) == []


def test_what_a_review_confirmed_first_is_the_last_to_leave_a_full_card(user):
    said(user, *["always use pnpm"] * 3, "Always squash fixup commits", "Never push on Fridays")
    for offer in learn.mine(user.ctx, all_projects=False).data["offers"]:
        review.approve(user.ctx, offer["id"])
    user.world.run("thread", "config", "feedback_rows", "1")
    card = user.world.run("thread", "card").stdout
    assert "use pnpm" in card and "2 more feedback" in card


def test_the_evidence_of_a_long_message_is_the_sentence_with_the_rule(user):
    said(user, "ok so I think the build on our second runner looks fine now. " * 7 + "Always squash fixup commits.")
    (offer,) = learn.mine(user.ctx, all_projects=False).data["offers"]
    assert offer["events"][0]["text"] == "…Always squash fixup commits."


def test_a_fix_is_offered_once_it_has_held_twice_and_the_most_repeated_comes_first(user):
    for name in ("s1", "s2", "s3"):
        session = user.session(name)
        session.run("pytest", "bash: pytest: command not found")
        session.run("uv run pytest")
        session.run("cat notes.md", "cat: notes.md: No such file or directory")
        session.run("npm run check", 'error: script "check" exited with code 1')
        session.run("npm run docs")
        session.run("make lint", "Error: lint found problems")
        session.run("make lint | grep -v legacy")
        session.run({"file_path": "a.py"}, "File has not been read yet. Read it first.", tool="Edit")
        session.prompt("no, don't do that")
    session.run("gh pr diff 8 --stat", "unknown flag: --stat")
    session.run("gh pr diff 8 --name-only")
    session.prompt("Always squash fixup commits before merging")
    first = learn.mine(user.ctx, 1, all_projects=True).data
    assert [draft["solution"] for draft in first["drafts"]] == ["Run `uv run pytest` instead."] and first["more"] == 1
    assert learn.mine(user.ctx, 1, all_projects=True).data["offers"] == []
    review.reject(user.ctx, first["drafts"][0]["id"])
    learn.mine(user.ctx, 20, all_projects=True)
    assert [offer["title"] for offer in review.waiting(user.ctx)] == ["Always squash fixup commits before merging"]


def test_an_error_that_names_its_own_way_out_is_not_queued(user):
    for name in ("s1", "s2"):
        session = user.session(name)
        session.run("tar --zip a", "unknown flag: --zip\nFlags:\n  --gzip   Compress")
        session.run("tar --gzip a")
        session.run("sort --backwards a", "unknown flag: --backwards")
        session.run("sort --reverse a")
        session.end_turn()
    drafts = learn.distill(user.ctx).data["drafts"]
    assert [draft["solution"] for draft in drafts] == ["Run `sort --reverse a` instead."]


def test_a_rejected_habit_does_not_return_in_other_words(user):
    said(user, *["always install with pnpm"] * 3)
    (offer,) = learn.mine(user.ctx, all_projects=False).data["offers"]
    review.reject(user.ctx, offer["id"])
    for name in ("later", "later still"):
        user.world.append(name, "ok. Always install it with pnpm")
    assert learn.mine(user.ctx, all_projects=False).data["offers"] == []


def test_mining_again_renews_what_expired_unseen(user):
    said(user, "Always squash fixup commits")
    learn.mine(user.ctx, all_projects=False)
    user.wait(15 * 86_400)
    assert review.waiting(user.ctx) == []
    learn.mine(user.ctx, all_projects=False)
    assert [offer["title"] for offer in review.waiting(user.ctx)] == ["Always squash fixup commits"]


def test_an_offer_leaves_its_session_as_it_was_and_is_forgotten_with_it(user):
    said(user, "Always squash the zebra commits")
    learn.mine(user.ctx, all_projects=False)
    assert user.ctx.events.where(session="s0").count() == 1
    user.world.run("thread", "forget", "s0", "--yes")
    assert "zebra" not in user.world.run("thread", "export", "--all").stdout


def test_standing_words_are_offered_once_they_were_said_in_three_sessions(user):
    said(user, "install lodash, and use pnpm instead of npm", "use pnpm instead of npm")
    assert learn.mine(user.ctx, all_projects=False).data["offers"] == []
    user.world.append("third", "please use pnpm instead of npm")
    (offer,) = learn.mine(user.ctx, all_projects=False).data["offers"]
    assert "pnpm instead of npm" in offer["title"] and offer["sessions"] == 3
