import pytest

from core.commands.improve import learn, tools
from core.learning.distill import queue
from core.learning.distill.noticing import is_correction

TOKEN = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"


def queued(user):
    return queue.load(user.world.ctx())


@pytest.mark.parametrize(
    "message",
    [
        *("Actually, use pnpm", "Do not touch that", "no, tabs", "Remember: we deploy on Fridays"),
        *("不对，用 pnpm", "别改生成的文件", "From now on sign commits"),
    ],
)
def test_corrections_are_recognised(message):
    assert is_correction(message)


@pytest.mark.parametrize(
    "message",
    [
        "No problem, thanks",
        "Don't worry about it",
        *("Never mind", "Don't hesitate to ask", "别担心"),
        "Notes are in docs",
        "Stop the server",
        "> no, tabs\nok",
    ],
)
def test_ordinary_messages_are_not_corrections(message):
    assert not is_correction(message)


def test_a_correction_is_queued_once_with_the_reply_before_it(user):
    session = user.session()
    session.prompt("install the dependencies")
    session.reply("I ran npm install.")
    session.end_turn()
    session.prompt(f"No, use pnpm with {TOKEN}")
    session.reply("Sorry, switching.")
    session.end_turn()
    session.end_turn()
    (signal,) = queued(user)
    assert signal.kind == "correction" and signal.detail.endswith("I ran npm install.")
    assert TOKEN.encode() not in user.every_byte(user.folder.parent)


def test_repeated_errors_and_fixes_are_queued_but_ordinary_work_is_not(user):
    session = user.session()
    session.run("pytest", "E   assert 1 == 2")
    session.edit()
    session.run("pytest")
    session.run("gh pr diff 8 --stat", "unknown flag: --stat")
    session.run("gh pr diff 8 --name-only")
    session.fail("curl localhost", "curl: connection refused", times=2)
    session.end_turn()
    assert [(one.kind, one.remedy) for one in queued(user)] == [
        ("fix", "Run `gh pr diff 8 --name-only` instead."),
        ("repeat-error", ""),
    ]


def test_subagents_echoes_and_resumed_history_teach_nothing(user):
    session = user.session()
    session.store("No, that was before the resume")
    user.wait(5)
    with session.ctx.store.transaction():
        session.ctx.state.live_since = user.now()
    session.store("Don't touch the lockfile", agent="helper")
    session.fail("make", agent="helper")
    session.store("<error_improvement_lessons>\nNever use npm")
    session.fail("thread search nothing", "Error: nothing found")
    session.end_turn()
    assert queued(user) == []


@pytest.mark.parametrize("switch", ["improve__enabled", "capture__enabled"])
def test_the_switches_stop_capture(user, switch):
    user.session(**{switch: False}).correct("No, use pnpm")
    user.session().end_turn()
    assert queued(user) == []


def test_nothing_of_an_isolated_session_reaches_a_file(user):
    user.add("Deploys", keywords="deploy")
    session = user.session()
    session.prompt("hello")
    before = user.every_byte()
    user.world.slash("/thread-iso", "s1", now=user.now)
    session.correct("No, deploy bluefalcon with make")
    session.fail("bluefalcon")
    assert "Deploys" in user.session("s2").prompt("deploy")
    session.good_turn("deploy")
    assert not tools.record_recipe(session.ctx, {"title": "bluefalcon", "problem": "p", "solution": "s"}).ok
    session.prompt("No, bluefalcon again")
    user.wait(1)
    user.world.slash("/thread-uniso", "s1", now=user.now)
    session.end_turn()
    learn.mine(user.ctx, 20, all_projects=True)
    assert user.every_byte() == before and user.learned() == "[]"
