"""`improve mine --with`, through a real program that stands for the model."""

import json
import sys

import pytest

from core.commands.improve import learn, review
from core.errors import ThreadError
from core.live import lessons
from core.memory.card import build_card
from core.text.budget import Budget
from core.text.escaping import shell_word

TOKEN = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"

# Keeps each message that mentions British spelling, fails at "poison" and rambles at "gibberish" while told to.
PROGRAM = """
import json, os, sys
prompt = sys.stdin.read()
with open("sent.jsonl", "a") as log:
    print(json.dumps(prompt), file=log)
items = [json.loads(line) for line in prompt.splitlines() if line.startswith('{"candidate"')]
if os.path.exists("flaky") and "poison" in prompt:
    sys.exit("quota exceeded")
if os.path.exists("flaky") and "gibberish" in prompt:
    print("I cannot help with that.")
elif prompt.startswith("You are the Curator"):
    kept = [one["candidate"] for one in items if "British" in one["text"]]
    print(json.dumps({"actions": [{"candidate": n, "verdict": "preference", "gist": f"British {n}"} for n in kept]}))
else:
    entry = {"candidates": [one["candidate"] for one in items], "kind": "preference", "text": "Use British spelling."}
    print(json.dumps({"entries": [entry]}))
"""


@pytest.fixture
def program(user):
    (user.world.project / "model.py").write_text(PROGRAM)
    return f"{shell_word(sys.executable)} -S model.py"


def sent(user):
    log = user.world.project / "sent.jsonl"
    return [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []


def mine(ctx, program, limit=None):
    return learn.mine_with(ctx, program, limit, lambda announcement: True)


def test_it_says_what_goes_where_and_sends_nothing_without_a_yes(user, program):
    user.world.append("s1", "British spelling please")
    refused = user.world.run("improve", "mine", "--with", program, code=1)
    assert "1 message" in refused.stderr and "1 call" in refused.stderr and "--yes" in refused.stderr
    assert sent(user) == []
    done = user.world.json("improve", "mine", "--with", program, "--yes")
    assert done["calls"] == 2 and done["plan"]["characters"] == len(sent(user)[0]) - 3


def test_a_preference_gets_from_history_to_the_card_with_its_evidence(user, program):
    for name in ("s1", "s2", "s2"):
        user.world.append(name, "I renamed it to color.", "assistant_message")
        user.world.append(name, f"hm, British spelling in {name}")
    (offer,) = mine(user.ctx, program).data["offers"]
    assert (offer["said"], offer["sessions"], offer["events"][0]["text"]) == (3, 2, "hm, British spelling in s1")
    assert "I renamed it to color." in sent(user)[0] and user.ctx.records.open("feedback") == []
    review.approve(user.ctx, offer["id"])
    assert "Use British spelling." in build_card(user.world.ctx("new"), Budget(6000)).text


def test_it_sends_only_what_was_typed_and_shared_in_this_project(user, program):
    world = user.world
    world.append("s1", f"deploy with {TOKEN}, see @~/notes.txt")
    world.append("s1", "tabs, refused", meta={"via": "refusal"})
    world.append("s1", "the second port", meta={"via": "answer", "question": "Which port?"})
    world.append("s1", "canary plan", meta={"via": "plan"})
    world.append("s1", "canary of a subagent", agent="helper")
    world.append("s2", "canary elsewhere", project=user.other_project)
    world.slash("/thread-iso", "s3")
    world.append("s3", "canary in isolation")
    world.slash("/thread-reg dec canary decided", "s3")
    mine(world.ctx("s3"), program)
    (prompt,) = sent(user)
    assert "canary" not in prompt and TOKEN not in prompt and " @~" not in prompt
    assert all(words in prompt for words in ("deploy with", "tabs, refused", "the second port", "Which port?"))


def test_an_excluded_project_and_an_agent_are_refused(user, program):
    user.world.append("s1", "British spelling")
    for ctx in (user.world.ctx(exclude=[str(user.world.project)]), user.world.ctx("s1", actor="agent")):
        with pytest.raises(ThreadError):
            mine(ctx, program)
    with pytest.raises(ThreadError, match="neither a program"):
        mine(user.ctx, "no-such-program")
    assert sent(user) == []


@pytest.mark.parametrize(("trouble", "cause", "calls"), [("poison", "quota exceeded", 2), ("gibberish", "no JSON", 4)])
def test_it_goes_on_where_it_failed_and_then_reads_only_what_is_new(user, program, trouble, cause, calls):
    ctx = user.world.ctx(capture__max_candidate_chars=1000)
    for name in ("British", trouble, "last"):
        user.world.append(name, f"{name} " * (700 // len(name)))
    (flaky := user.world.project / "flaky").touch()
    failed = mine(ctx, program)
    assert not failed.ok and cause in failed.notes[0] and len(sent(user)) == calls
    flaky.unlink()
    assert mine(ctx, program).ok and [offer["title"] for offer in review.waiting(ctx)] == ["Use British spelling."]
    assert [sum(f"{word} {word}" in prompt for prompt in sent(user)) for word in ("British", trouble, "last")] == [
        1,
        2,
        1,
    ]
    assert mine(ctx, program).data["calls"] == 0
    user.world.append("last", "one more thing")
    assert mine(ctx, program).data["plan"]["messages"] == 1


def test_a_program_that_only_echoes_has_read_nothing(user):
    user.world.append("s1", "British spelling")
    echo = f'{shell_word(sys.executable)} -S -c "print(open(0).read())"'
    assert [mine(user.ctx, echo).ok for _ in range(2)] == [False, False]


def test_the_setting_gives_the_background_the_same_route(user, program):
    user.session().correct("No, British spelling", "No, tabs", "No, spaces")
    lessons.distil_in_background(user.session().ctx, None)
    assert sent(user) == []
    lessons.distil_in_background(user.session(capture__with=program).ctx, None)
    assert [offer["title"] for offer in review.waiting(user.ctx)] == ["Use British spelling."]
