"""The spans that the user's model picks, and when that model may be called."""

import json
import os
import sys

import pytest

from core.commands import model_consent
from core.config import load_settings
from core.harnesses import moment as moments
from core.learning.distill import distillation
from core.live import lessons as live
from core.live.replay import replay
from core.store import picks
from core.text.escaping import shell_word
from tests.proofs.support import needs_posix

SAID = "fix the footer, and  Sign every commit please"
NOTHING = {"actions": []}


def action(quote="sign every commit", point="Signed commits", candidate=1, **more):
    return {"candidate": candidate, "quote": quote, "point": point, "weight": 4, "stands_alone": True} | more


def read(user, model, *actions):
    ctx = user.world.ctx()
    distillation.Run(ctx, judge := model({"actions": actions})).distil(distillation.plan(ctx).batches)
    return judge.requests[0]


def picked(user, **settings):
    return [one.text for one in picks.shared(user.world.ctx(**settings).store)]


def test_a_pick_is_the_users_own_typed_words_or_nothing(user, model):
    user.world.append("s1", f"{SAID}\n```\nalways set DEBUG=1\n```")
    command = action("and sign every commit", applies="command", cues=["git commit"])
    read(user, model, command, action("always sign commits"), action("always set DEBUG=1"), action(candidate=7))
    [one] = picks.shared(user.world.ctx().store)
    assert one.text == "and  Sign every commit"
    assert one.pick == picks.Pick("signed-commits", "", "command", ("git commit",), 4, True)


def test_a_message_that_was_typed_again_is_sent_once_and_picked_each_time(user, model):
    for name in ("s1", "s2", "s3"):
        user.world.append(name, SAID)
    assert read(user, model, action()).count("footer") == 1 and len(picked(user)) == 3


def test_the_model_is_told_the_earlier_points_and_a_reversal_wins(user, model):
    def holding():
        return list(picks.by_point(picks.shared(user.world.ctx().store)))

    user.world.append("s1", SAID)
    read(user, model, action())
    user.world.append("s2", "stop signing commits")
    assert "signed-commits" in read(user, model, action("stop signing", "unsigned", contradicts="signed-commits"))
    assert holding() == ["unsigned"]
    user.world.append("s3", "sign every commit after all")
    read(user, model, action())
    assert holding() == ["signed-commits"]


@pytest.mark.parametrize("what", [("s1",), ("event-1",), ("--text", "footer"), ("--text", "gpg-keys")])
def test_a_pick_is_forgotten_with_its_message_or_its_words(user, model, what):
    user.world.append("s1", SAID)
    read(user, model, action(applies="topic", cues=["gpg-keys"]))
    user.world.run("thread", "forget", *what, "--yes")
    assert picked(user) == [] and b"gpg-keys" not in user.every_byte(user.folder.parent)


def test_picks_travel_and_the_other_machine_does_not_pay_again(user, model, tmp_path):
    user.world.append("s1", SAID)
    read(user, model, action())
    there = {"THREAD_HOME": tmp_path / "there"}
    user.world.run("thread-reg", "dec", "which shifts the ids", **there)
    user.world.run("thread", "import", "-", stdin=user.world.run("thread", "export").stdout, **there)
    assert '"point": "signed-commits"' in user.world.run("thread", "export", **there).stdout
    assert user.world.json("improve", "mine", "--with", "false", "--yes", **there)["calls"] == 0


def test_in_a_replay_a_pick_counts_from_the_next_session(user, model):
    for name, text in (("s1", SAID), ("s1", "and the header"), ("s2", "now the menu")):
        user.session(name).store(text)
    read(user, model, action())
    prompts = (scene for scene in replay(user.world.ctx()) if scene.kind == moments.PROMPT)
    assert [len(picks.shared(scene.past.store)) for scene in prompts] == [0, 0, 1]


def test_a_replay_does_not_quote_what_the_model_read_and_passed_over(user):
    for name, text in (("s1", "always use pnpm, never npm"), ("s2", "now the menu")):
        user.session(name).store(text)

    def told(**given):
        return "".join(one.text for scene in replay(user.world.ctx(), **given) for one in scene.recalls)

    assert "pnpm" in told()
    assert "pnpm" not in told(picked=[])


def test_a_replay_with_a_model_says_what_it_sends_and_stores_nothing(user):
    user.world.append("s1", SAID)
    (user.world.project / "model.py").write_text(f"print({json.dumps({'actions': [action()]})!r})")
    ran = user.world.run("thread", "recall", "--replay", "--json", "--with", f"{shell_word(sys.executable)} model.py")
    assert ran.stderr.startswith("This sends 1 message") and "recalls" in json.loads(ran.stdout)
    assert picked(user) == [] and distillation.plan(user.world.ctx()).signals == 1


def test_a_sessions_end_reads_however_little_up_to_the_daily_cap(user, model):
    session, judge = user.session(capture__max_daily_calls=2), model(NOTHING, NOTHING, NOTHING)
    with session.ctx.store.transaction():
        session.ctx.state.heard_at = user.now()
    for number in range(3):
        session.prompt(f"request {number}")
        assert not live.distillation_due(session.ctx)
        live.distil_in_background(session.ctx, judge, moments.SESSION_END)
    assert len(judge.requests) == 2
    user.wait(86_400)
    live.distil_in_background(session.ctx, judge, moments.SESSION_END)
    assert "request 2" in judge.requests[2]


@pytest.mark.parametrize(("is_allowed", "calls"), [(False, 0), (True, 4)])
def test_imported_history_is_read_only_if_allowed_and_leaves_half_the_days_calls(user, model, is_allowed, calls):
    for number in range(9):
        user.world.append(f"old{number}", f"request {number} " * 60)
    settings = {"capture__with": "dsh", "capture__max_daily_calls": 10, "capture__max_candidate_chars": 1000}
    ctx, judge = user.session(capture__history=is_allowed, **settings).ctx, model(*[NOTHING] * 9)
    with ctx.store.transaction():
        ctx.state.harness = "dsh"
    live.distil_in_background(ctx, judge, moments.SESSION_START)
    assert len(judge.requests) == calls


def test_a_run_stops_when_the_user_changes_a_setting(user, model):
    def exclude(_):
        user.world.run("thread", "config", "exclude", user.world.project)
        return NOTHING

    for number in range(3):
        user.world.append(f"s{number}", f"request {number} " * 60)
    ctx = user.world.ctx(capture__max_candidate_chars=1000)
    (run := distillation.Run(ctx, model(exclude))).distil(distillation.plan(ctx).batches)
    assert run.calls == 1 and "nothing more was sent" in run.problems[0]


@needs_posix
@pytest.mark.parametrize("answer", [True, False])
def test_install_asks_once_and_only_a_yes_names_a_model(user, tmp_path, monkeypatch, answer):
    (tmp_path / "claude").touch(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    assert "No model reads" in user.world.run("thread", "install", "claude-code", "--yes").stderr
    asked = []
    for _ in range(2):
        assert not asked or live.has_model(user.ctx.but(settings=load_settings(user.ctx.home))) == answer
        model_consent.settle(user.world.ctx(), ["claude-code"], lambda question: asked.append(question) or answer)
    [question] = asked
    assert "6 calls a day" in question and "never more than 20" in question and "login" in question
