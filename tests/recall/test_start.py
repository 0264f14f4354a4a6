import os

import pytest

from tests.recall.conftest import recalled
from tests.serve.test_hook import context, hook
from tests.transcripts import Claude, write_lines


def test_on_the_trunk_the_card_counts_the_history_and_lists_the_latest_sessions(busy_past):
    card = busy_past.start()
    assert "History: 4 earlier sessions, 2026-01-01." in card and "Nothing is recorded" not in card
    assert card.index("- invoices Round invoice totals") < card.index("- uploads Uploads of large videos")
    assert recalled(card) == ""


def test_on_a_branch_its_session_is_handed_off_once(past):
    tasks = ("TodoWrite", {"todos": [{"content": "Document the retry limit", "status": "pending"}]}, "ok")
    past.session(
        "retry", ("Retry failed webhooks", past.edit("hooks.py"), tasks, "They retry thrice."), branch="retries"
    )
    past.session("other", ("Give the dashboard a dark theme", past.edit("theme.css"), "Done."))
    past.check_out("retries")
    sent = past.start()
    for part in (
        "Session retry",
        "Retry failed webhooks",
        "hooks.py",
        "They retry thrice.",
        "Document the retry limit",
    ):
        assert part in recalled(sent)
    assert "not confirmed" in recalled(sent) and "dark theme" not in sent
    assert past.prompt("do the failed webhooks retry?") == past.start(source="resume") == ""
    assert "Session retry" not in past.start(source="compact") + past.prompt("thanks")


def test_a_small_last_session_does_not_stand_for_the_branch(past):
    edits = [past.edit(f"part{number}.py") for number in range(12)]
    past.session("feature", ("Build the exporter", *edits, "The exporter is built."), branch="export")
    past.session("lint", ("Mend the lint errors", past.edit("part1.py"), "Lint passes."), branch="export")
    past.check_out("export")
    sent = recalled(past.start())
    assert sent.index("The exporter is built.") < sent.index("Session lint")
    assert "Changed again since then: part1.py\n" in sent


def test_moving_to_a_branch_brings_its_hand_off_unless_the_session_has_work_of_its_own(past):
    past.session("retry", ("Retry failed webhooks", past.edit("hooks.py"), "They retry thrice."), branch="retries")
    past.session("busy", ("Tidy the footer", "It is tidy."))
    past.start(), past.start("busy")
    past.check_out("retries")
    assert "They retry thrice." in past.prompt("I have switched, look around")
    assert past.prompt("rebase it", "busy") == ""


def test_an_answer_that_reached_the_transcript_after_the_last_hook_is_handed_off(past, world):
    past.check_out("retries")
    claude = Claude(world.project, "first", gitBranch="retries")
    records = [claude.user("Retry failed webhooks"), *claude.tool(*past.edit("hooks.py"))]
    transcript = write_lines(world.folder / "first.jsonl", records)
    hook(world, "SessionEnd", "first", transcript_path=str(transcript))
    write_lines(transcript, [claude.assistant("They retry thrice.")], "a")
    assert "They retry thrice." in recalled(past.start())


def test_the_default_branch_is_a_trunk_whatever_its_name(past, world):
    past.session("retry", ("Retry failed webhooks", past.edit("hooks.py"), "They retry thrice."), branch="stable")
    past.check_out("stable")
    (remote := world.project / ".git" / "refs" / "remotes" / "origin").mkdir(parents=True)
    (remote / "HEAD").write_text("ref: refs/remotes/origin/stable\n")
    assert recalled(past.start()) == ""


def test_a_branch_that_the_harness_does_not_record_is_taken_from_the_checkout(past, world):
    past.check_out("retries")
    hook(world, "UserPromptSubmit", "first", "codex", prompt="Retry failed webhooks")
    hook(world, "Stop", "first", "codex", last_assistant_message="They retry thrice, with a pause that doubles. " * 8)
    assert "They retry thrice" in recalled(past.start())


@pytest.mark.parametrize("words", ["Continue where we left off", "continue", "Where were we?", "继续上次的工作"])
def test_asking_to_go_on_brings_the_latest_session_on_the_trunk_too(busy_past, words):
    sent = busy_past.prompt(words)
    assert "Session invoices" in sent and "Totals round now." in sent and "uploads" not in sent


def test_going_on_with_a_subject_brings_that_session(busy_past):
    sent = busy_past.prompt("continue with the video uploads")
    assert "Session uploads" in sent and "invoices" not in sent


def test_files_are_said_to_have_changed_only_if_they_have(past, world):
    past.session("retry", ("Retry webhooks", past.edit("hooks.py"), past.edit("queue.py"), "Done."), branch="retries")
    past.check_out("retries")
    for name in ("hooks.py", "queue.py"):
        (world.project / name).touch()
    os.utime(world.project / "queue.py", (0, 0))
    assert "Changed again since then: hooks.py\n" in recalled(past.start())


def test_a_subagent_gets_what_is_in_force_and_nothing_else(busy_past, world):
    def brief():
        return context(hook(world, "SubagentStart", "new", agent_id="a1", agent_type="Explore"))

    assert brief() == ""
    for line in ("dec use JWT", "dec use cookies --supersedes 1", "fdb keep answers short", "gol ship the exporter"):
        world.slash(f"/reg {line}")
    assert "use cookies" in brief() and "keep answers short" in brief()
    assert not any(part in brief() for part in ("JWT", "exporter", "History", "uploads", "query_session_memory"))
