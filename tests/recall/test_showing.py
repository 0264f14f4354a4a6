"""What a history holds, as the user is shown it and answers it."""

import os
import select
import subprocess
import time
from contextlib import contextmanager

import pytest

from tests.recall.test_failures import shell
from tests.recall.test_standing import PNPM, TRAILER, after, denial, pick, say, start
from tests.recall.test_traps import NO_FLAG, met
from tests.serve.test_hook import context, hook
from tests.transcripts import Claude, write_lines

TRAP = "`barn stock list --wide` fails"
AGENT = {"CLAUDE_CODE_SESSION_ID": "s1"}


@pytest.fixture
def history(past):
    say(past, PNPM, PNPM, PNPM, PNPM, TRAILER)
    met(past, shell("barn stock list --wide", NO_FLAG), shell("barn stock list --full"), sessions=3)
    return past


def listed(past):
    return past.world.json("improve")["findings"]


def id_of(past, words):
    return next(one["id"] for one in listed(past) if words in one["text"])


@contextmanager
def on_a_terminal(world, *command, typed_ahead=""):
    """Gives a function that presses keys, and returns what is printed up to a text."""
    ours, theirs = pytest.importorskip("pty").openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "120", "NO_COLOR": "1"}

    def press(keys, until):
        os.write(ours, keys.encode())
        seen, deadline = b"", time.monotonic() + 60
        while until.encode() not in seen:
            assert time.monotonic() < deadline, seen
            seen += os.read(ours, 65536) if select.select([ours], [], [], 0.1)[0] else b""
        return seen.decode()

    os.write(ours, typed_ahead.encode())
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    with subprocess.Popen(command, cwd=world.project, env=environment, **streams) as program:
        try:
            yield press
            assert program.wait(timeout=60) == 0
        finally:
            program.kill()
            os.close(ours)
            os.close(theirs)


def test_piped_it_is_the_status_and_a_plain_list(history):
    lines = history.world.run("improve").stdout.splitlines()
    assert lines[0].endswith("in this project.") and lines[1].startswith("Next: ")
    rows = [line.split("\t") for line in lines if "\t" in line]
    assert [row[1] for row in rows] == [
        "you said this in 4 sessions",
        "this failed in 3 sessions",
        "you said this in 1 session",
    ]
    assert rows[0][3] == PNPM and [row[0] for row in rows] == [one["id"] for one in listed(history)]


def test_a_confirmed_line_goes_on_the_card_with_its_lineage_and_is_quoted_no_more(history):
    made = history.world.json("improve", "confirm", name := id_of(history, "pnpm"), "Install with pnpm only")
    assert "Install with pnpm only" in (told := history.start()) and f"- {PNPM} [" not in told
    assert history.world.run("thread", "why", made["id"]).stdout.count(PNPM) >= 4
    assert name not in [one["id"] for one in listed(history)]
    assert "confirmed already" in history.world.run("improve", "confirm", name, code=2).stderr


@pytest.mark.parametrize(("words", "command"), [(TRAILER, "git commit -m x"), (TRAP, "barn stock list 7 --wide")])
def test_a_confirmed_line_or_trap_keeps_its_command(history, words, command):
    made = history.world.json("improve", "confirm", id_of(history, words))
    assert history.world.json("improve", "show", made["id"])["events"]
    assert words not in history.start() + history.prompt("Tidy the parser")
    held = denial(history, command)
    assert words in held and "The user confirmed" in held and "<thread_recall" not in held
    assert denial(history, command) == ""


def test_a_confirmed_line_keeps_its_topic(past):
    say(past, "the amounts are cents over here")
    pick(past, "the amounts are cents over here", "cents", "topic", ["invoices"])
    past.world.run("improve", "confirm", id_of(past, "cents"))

    def told(prompt):
        return context(hook(past.world, "UserPromptSubmit", "new", prompt=prompt))

    assert "Prevention: the amounts" not in told("Tidy the parser")
    assert "Prevention: the amounts" in told("Add tax to the invoice")


def test_with_lessons_off_a_confirmed_line_goes_on_the_card(history):
    history.world.run("thread", "config", "improve.enabled", "false")
    history.world.run("improve", "confirm", id_of(history, TRAILER))
    assert TRAILER in history.start()


def test_a_silence_lasts_until_it_is_undone(history):
    names = id_of(history, "pnpm"), id_of(history, TRAP)
    history.world.run("improve", "silence", *names)
    say(history, "please always use pnpm and never npm here")
    assert start(history) + denial(history, "barn stock list --wide") == ""
    assert len(history.world.json("improve", "unsilence")["findings"]) == 2
    history.world.run("improve", "unsilence", *names)
    assert "pnpm" in (told := start(history, "later")) and TRAP in told
    assert "is not silenced" in history.world.run("improve", "unsilence", names[0], code=2).stderr


def test_an_unknown_id_changes_nothing(history):
    assert (
        "said-000000" in history.world.run("improve", "silence", id_of(history, "pnpm"), "said-000000", code=1).stderr
    )
    assert len(listed(history)) == 3


@pytest.mark.parametrize("verb", ["confirm", "silence", "unsilence"])
def test_an_agent_cannot_answer(history, verb):
    refused = history.world.run("improve", verb, id_of(history, "pnpm"), code=1, **AGENT)
    assert "Only the user" in refused.stderr and len(listed(history)) == 3


@pytest.mark.parametrize("verb", ["approve", "reject"])
def test_an_answer_to_a_mined_offer_and_to_its_finding_are_one(history, verb):
    history.world.run("improve", "mine")
    offers = history.world.json("improve", "drafts")["offers"]
    history.world.run("improve", verb, next(one["id"] for one in offers if "pnpm" in one["title"]))
    assert "pnpm" not in start(history)
    for one in listed(history):
        history.world.run("improve", "confirm" if verb == "approve" else "silence", one["id"])
    assert history.world.json("improve", "drafts")["offers"] == []


def test_each_answer_takes_one_key(history):
    with on_a_terminal(history.world, "improve") as press:
        shown = press("", "quit")
        assert "you said this in 4 sessions" in shown and "this failed in 3 sessions" in shown
        press("e", "New wording")
        press("只用 pnpm\n", "quit")
        assert "Added to AGENTS.md" in press("t", "quit")
        assert "Silenced" in press("x", "quit")
        press("s", "1 confirmed, 1 silenced, 1 left")
    assert (history.world.project / "AGENTS.md").read_text(encoding="utf-8").endswith("- 只用 pnpm\n")
    assert [one["text"] for one in listed(history)] == [TRAILER]


def test_one_key_in_a_review_adds_the_rule_to_the_projects_file(past):
    say(past, PNPM)
    (past.world.project / "CLAUDE.md").write_bytes(b"# Ours\r\n")
    past.world.run("improve", "mine")
    with on_a_terminal(past.world, "improve", "review") as press:
        assert "approve and add to CLAUDE.md" in press("", "quit")
        press("t", "1 approved")
    assert (past.world.project / "CLAUDE.md").read_bytes().endswith(b"\r\n- Always use pnpm, never npm\r\n")


def test_only_the_first_import_ends_with_the_findings_and_keys_typed_meanwhile_answer_nothing(world):
    paths = [write_lines(world.folder / f"{name}.jsonl", [Claude(world.project, name).user(PNPM)]) for name in "abc"]
    with on_a_terminal(world, "thread", "import", *paths[:2], typed_ahead="cd x\n") as press:
        assert "you said this in 2 sessions" in press("", "quit")
        press("q", "0 confirmed, 0 silenced, 1 left")
    with on_a_terminal(world, "thread", "import", paths[2]) as press:
        press("", "in 1 session from 1 file")


def test_recall_shows_the_words_and_traps_of_a_start_a_prompt_and_later(history):
    tried = history.world.json("thread", "recall")
    assert [(one["at"], one["kind"]) for one in tried["recalls"]] == [("start", "standing"), ("start", "trap")]
    assert [(one["at"], one["when"]) for one in tried["later"]] == [
        ("call", ["git commit"]),
        ("stop", ["barn stock list --wide"]),
    ]
    assert all(one["text"] in history.start() for one in tried["recalls"][:1])
    at_prompt = history.world.json("thread", "recall", "commit this")["recalls"][-1]
    assert at_prompt["at"] == "prompt" and TRAILER in at_prompt["text"]


def test_stats_count_what_was_told_and_stopped_and_what_came_up_again(history):
    assert history.world.json("thread", "stats")["repeats"]["sessions_told_words"] == 0
    for session in ("one", "two"):
        start(history, session)
    assert denial(history, "git commit -m x", "one") and denial(history, "barn stock list --wide", "one")
    after(history, "Bash", {"command": "ls"}, "one")
    hook(history.world, "UserPromptSubmit", "two", prompt="I told you: always use pnpm, never npm")
    history.fail("Bash", {"command": "barn stock list --wide"}, NO_FLAG, "two")
    hook(history.world, "Stop", "two")
    counted = history.world.json("thread", "stats")["repeats"]
    assert [(one["kind"], one["told"], one["again"]) for one in counted.pop("again")] == [
        ("said", 2, 1),
        ("failed", 2, 1),
    ]
    assert counted == {
        "sessions_told_words": 2,
        "sessions_told_traps": 2,
        "calls_held": 1,
        "calls_stopped": 1,
        "said_again": 1,
        "failed_again": 1,
    }
    assert "said again in 1 of 2 sessions" in history.world.run("thread", "stats").stdout
