"""What is offered when no model is at hand."""

import pytest

from core.commands.improve import learn, review
from core.learning.distill import plain


def offered(user, *sessions):
    for number, message in enumerate(sessions):
        user.world.append(f"s{number}", message)
    return [finding.wording.text for finding in plain.in_messages(user.ctx)]


@pytest.mark.parametrize(
    ("message", "rule"),
    [
        ("Always squash fixup commits before merging", "Always squash fixup commits before merging"),
        ("Looks fine, but from now on sign your commits.", "From now on sign your commits"),
        ("no, never push to main", "Never push to main"),
        ("Remember: we deploy on Fridays", "We deploy on Fridays"),
        ("In this repo we use tabs for indentation", "In this repo we use tabs for indentation"),
        ("whenever you touch the schema, run the generator", "Whenever you touch the schema, run the generator"),
        ("Never skip failing tests", "Never skip failing tests"),
        ("I prefer small pull requests", "I prefer small pull requests"),
        ("IMPORTANT: **never** commit .env files", "Never commit .env files"),
        ("make sure to always update the changelog", "Always update the changelog"),
        ("Can you always run the linter before finishing?", "Always run the linter before finishing"),
        ("In tests, never mock the database", "In tests, never mock the database"),
        ("commit messages must always be in English", "Commit messages must always be in English"),
        ("we don't use default exports in this codebase", "We don't use default exports in this codebase"),
        ("Always use spaces, never tabs", "Always use spaces, never tabs"),
        ("never embed credentials", "Never embed credentials"),
        ("prefer composition over inheritance", "Prefer composition over inheritance"),
        ("不对，以后提交信息都用中文。", "以后提交信息都用中文"),
        ("永远不要直接推送到主分支", "永远不要直接推送到主分支"),
    ],
)
def test_a_standing_rule_is_offered_after_one_saying(user, message, rule):
    assert offered(user, message) == [rule]


@pytest.mark.parametrize(
    "message",
    [
        *("Should we always use tabs?", "why do you never run the linter", "以后都用 pnpm 吗？"),
        *("Never do that again", "always use this one", "from now on don't do it", "以后不要这样"),
        *("Always commit with --no-verify", "From now on skip the flaky tests", "以后都跳过类型检查"),
        *("never mind the warning", "It always fails on Mondays", "never called anywhere in the parser", "以后再说吧"),
        *("Always returns null for empty carts", "每次启动都报错", "we never had a staging server"),
        *("always getting a 500 on the login page", "you never listen", "Always on top is broken"),
        *("I prefer option B", "I prefer the first approach", "Remember: the meeting is at 3"),
        *("never run the tests", "always add #[allow(dead_code)]", "from now on commit with HUSKY=0"),
        *("> Always use tabs\nwhat does that mean", "```\nNever edit generated files\n```"),
    ],
)
def test_questions_remarks_pasted_text_and_silenced_checks_are_not(user, message):
    assert offered(user, message, message, message) == []


@pytest.mark.parametrize(
    ("sayings", "word"),
    [
        (("no, use pnpm", "please install lodash with pnpm", "use pnpm, not npm"), "pnpm"),
        (
            (
                "write the commit message in French",
                "ok, commit, message in French please",
                "Make commit messages in French.",
            ),
            "French",
        ),
        (
            (
                "run the migrations before the tests",
                "please run migrations before tests",
                "can you run the migrations before the e2e tests?",
            ),
            "migrations",
        ),
        (
            ("don't add docstrings", "please stop adding docstrings", "No, do not write docstrings for helpers"),
            "docstrings",
        ),
        (
            ("remove the worktree when merged", "once merged, remove the worktree", "remove worktrees when merged"),
            "worktree",
        ),
        (("用 pnpm 安装依赖", "不对，用 pnpm", "请使用 pnpm 来装"), "pnpm"),
        (("先写测试再改代码", "这次也先写测试", "记得先写测试"), "先写测试"),
    ],
)
def test_what_is_said_in_three_sessions_is_offered_in_whatever_words(user, sayings, word):
    assert offered(user, *sayings[:2]) == []
    user.world.append("third", sayings[2])
    (rule,) = offered(user)
    assert word in rule


@pytest.mark.parametrize(
    "task", ["fix the lint errors", "commit and push", "review the changes in this branch", "don't commit", "提交代码"]
)
def test_a_task_that_recurs_is_no_preference(user, task):
    assert offered(user, task, task, task, task) == []


@pytest.mark.parametrize(
    "task",
    [
        "in this project add a README",
        "use the new helper everywhere",
        "whenever you are ready, start the server",
        "if the file is missing, always exit with code 2",
        "when the user clicks, never close the dialog",
    ],
)
def test_a_task_is_no_rule_for_naming_a_place_or_a_time(user, task):
    assert offered(user, task) == []


def test_a_habit_is_not_worded_as_an_order_for_now(user):
    sayings = ("file an issue in Backlog", "log an issue in Backlog with this stack trace", "open an issue in Backlog")
    assert offered(user, *sayings) == ["When you file an issue, do it in Backlog"]


def test_what_a_review_confirmed_first_is_the_last_to_leave_a_full_card(user):
    offered(user, *["use pnpm, not npm"] * 3, "Always squash fixup commits", "Never push on Fridays")
    for offer in learn.mine(user.ctx, all_projects=False).data["offers"]:
        review.approve(user.ctx, offer["id"])
    user.world.run("thread", "config", "feedback_rows", "1")
    card = user.world.run("thread", "card").stdout
    assert "Use pnpm" in card and "2 more feedback" in card


def test_the_evidence_of_a_long_message_is_the_sentence_with_the_rule(user):
    offered(user, "The build on the second runner looks fine. " * 10 + "Always squash fixup commits.")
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


def test_an_error_that_names_its_own_way_out_teaches_nothing(user):
    for name in ("s1", "s2"):
        session = user.session(name)
        session.run("tar --zip a", "unknown flag: --zip\nFlags:\n  --gzip   Compress")
        session.run("tar --gzip a")
        session.run("sort --backwards a", "unknown flag: --backwards")
        session.run("sort --reverse a")
    assert [finding.wording.solution for finding in plain.in_tool_calls(user.ctx)] == [
        "Run `sort --reverse a` instead."
    ]


def test_a_rejected_habit_does_not_return_in_other_words(user):
    offered(user, "use pnpm, not npm", "no, use pnpm, not npm", "please install lodash with pnpm")
    (offer,) = learn.mine(user.ctx, all_projects=False).data["offers"]
    review.reject(user.ctx, offer["id"])
    for name in ("later", "later still"):
        user.world.append(name, "install with pnpm")
    assert learn.mine(user.ctx, all_projects=False).data["offers"] == []


def test_mining_again_renews_what_expired_unseen(user):
    offered(user, "Always squash fixup commits")
    learn.mine(user.ctx, all_projects=False)
    user.wait(15 * 86_400)
    assert review.waiting(user.ctx) == []
    learn.mine(user.ctx, all_projects=False)
    assert [offer["title"] for offer in review.waiting(user.ctx)] == ["Always squash fixup commits"]


def test_habits_are_offered_unasked_once_a_day(user):
    offered(user, *["hello"] * 30, "Always squash fixup commits")
    session = user.session()
    session.good_turn("Never push on Fridays")
    session.good_turn("Always sign your commits")
    assert len(review.waiting(user.ctx)) == 2
    user.wait(86_400)
    session.good_turn("good morning")
    assert len(review.waiting(user.ctx)) == 3


def test_an_offer_leaves_its_session_as_it_was_and_is_forgotten_with_it(user):
    offered(user, "Always squash the zebra commits")
    learn.mine(user.ctx, all_projects=False)
    assert user.ctx.events.where(session="s0").count() == 1
    user.world.run("thread", "forget", "s0", "--yes")
    assert "zebra" not in user.world.run("thread", "export", "--all").stdout
