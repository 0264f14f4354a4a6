"""Standing words, confirmed rules and the team's lines in each real harness: what the model is sent, and when."""

import json

import pytest

from tests.e2e.mock_model import Say
from tests.e2e.test_memory import thread, wire
from tests.recall.conftest import recalled

PNPM = "always use pnpm, never npm"
TRAILER = "never add a co-authored-by line to commit messages"
SCHEMA = "never edit schema.sql by hand"
# A stand-in for git, since a harness's sandbox may not let the real one write to .git.
GIT = '#!/bin/sh\n[ "$1" = commit ] && echo commit >> commits.txt\necho "git $1 ran"\n'
COMMIT = "bin/git commit -m tidy"


@pytest.fixture
def commits(machine):
    """Counts those that were really made."""
    (machine.project / "bin").mkdir()
    (machine.project / "bin/git").write_text(GIT)
    (machine.project / "bin/git").chmod(0o755)
    (made := machine.project / "commits.txt").touch()
    return lambda: len(made.read_text().split())


def said_before(rig, *prompts):
    wire(rig)
    for prompt in prompts:
        rig.start(prompt)
        rig.stop()


def test_a_correction_given_once_reaches_the_next_session(rig):
    wire(rig)
    first = rig.start("Add a date picker to the booking form")
    assert f"- {PNPM} [" not in rig.resume(first, PNPM).text
    rig.stop()
    assert f"- {PNPM} [1×" in recalled(rig.start("Upgrade the router").last.requests[0].text)


@pytest.mark.parametrize("is_confirmed", [False, True], ids=["standing", "confirmed"])
def test_a_rule_about_commits_arrives_before_the_commit_and_the_hold_is_no_failure(rig, machine, commits, is_confirmed):
    said_before(rig, TRAILER)
    if is_confirmed:
        machine.run("improve", "confirm", thread_finding(machine)["id"])
    machine.run("thread", "config", "enforcement.threshold", "2")
    for made in range(2):
        turn = rig.start("Tidy the parser", rig.shell(COMMIT), rig.shell(COMMIT), Say("tidied")).last
        held, retried = turn.tool_results
        assert TRAILER not in turn.requests[0].text and TRAILER in held
        assert ("The user confirmed" in held) == is_confirmed
        assert "git commit ran" in retried and TRAILER not in retried and commits() == made + 1
        rig.stop()

    for _ in range(2):  # an agent that heeds the rule may never retry
        rig.start("Tidy the lexer", rig.shell(COMMIT), Say("left uncommitted"))
        rig.stop()
    assert commits() == 2
    status = json.loads(machine.run("improve", "--json").stdout)
    assert status["rules"] == 0 and [one for one in status["findings"] if one["kind"] == "failed"] == []
    assert "git commit" not in json.dumps(thread(machine, "recall", check=False)["recalls"])
    assert "fail" not in machine.run("thread", "show", "--brief").stdout.lower()
    assert "failed" not in machine.run("improve", "fix", "Stopped by Thread", check=False).stdout


def thread_finding(machine):
    (finding,) = json.loads(machine.run("improve", "--json").stdout)["findings"]
    return finding


def test_a_look_at_the_status_brings_the_rule_and_then_nothing_is_held(rig, commits):
    said_before(rig, TRAILER)
    turn = rig.start("Tidy the parser", rig.shell("bin/git status"), rig.shell(COMMIT), Say("tidied")).last
    assert TRAILER not in turn.requests[0].text and TRAILER in recalled(turn.requests[1].new_text)
    assert commits() == 1 and turn.text.count(TRAILER) == 1


def test_a_rule_about_a_file_arrives_at_its_first_touch(rig, machine):
    (machine.project / "schema.sql").write_text("create table stock (id int);\n")
    said_before(rig, SCHEMA)
    look = rig.shell("cat schema.sql")
    turn = rig.start("Count the tables", rig.shell("ls -a bin || true"), look, look, Say("one")).last
    assert [SCHEMA in request.new_text for request in turn.requests] == [False, False, True, False]


def test_a_line_of_the_teams_file_that_had_to_be_repeated_arrives_at_its_moment(rig, machine, commits):
    lines = "- Use pnpm for all installs; do not use npm.\n- Do not add Co-Authored-By lines to commit messages.\n"
    (machine.project / "AGENTS.md").write_text(lines)
    said_before(rig, f"{PNPM}\n{TRAILER}")
    steps = (rig.write("notes.txt", "tidy\n"), rig.shell(COMMIT), rig.shell(COMMIT), Say("tidied"))
    start, edited, held, retried = rig.start("Tidy the parser", *steps).last.requests
    assert "Use pnpm for all installs" in start.text and recalled(start.text) == ""
    assert "AGENTS.md says, and the user still had to repeat: Use pnpm" in recalled(edited.new_text)
    assert "AGENTS.md says, and the user still had to repeat: Do not add Co-Authored-By" in held.new_text
    assert "AGENTS.md says" not in retried.new_text and commits() == 1
