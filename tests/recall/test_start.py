import shutil

import pytest

from tests.recall.conftest import recalled
from tests.repositories import git
from tests.serve.test_hook import context, hook
from tests.transcripts import Claude, write_lines


def test_on_the_trunk_the_card_counts_the_history_and_lists_the_latest_sessions(busy_past):
    card = busy_past.start()
    assert "History: 4 earlier sessions, 2026-01-01." in card and "Nothing is recorded" not in card
    assert card.index("- invoices Round invoice totals") < card.index("- uploads Uploads of large videos")
    assert recalled(card) == ""


@pytest.fixture
def branch(past):
    tasks = ("TodoWrite", {"todos": [{"content": "Document the retry limit", "status": "pending"}]}, "ok")
    turn = ("Retry failed webhooks", past.edit("hooks.py"), tasks, "They retry thrice.")
    past.session("retry", turn, branch="retries")
    past.session("other", ("Give the dashboard a dark theme", past.edit("theme.css"), "Done."))
    past.check_out("retries")
    return past


def test_a_branch_brings_nothing_at_the_start_or_for_another_task(branch):
    sent = branch.start()
    assert recalled(sent) == "" and "dark theme" not in sent
    assert branch.prompt("translate the footer into French") == branch.start(source="resume") == ""


@pytest.mark.parametrize("prompt", ["review this branch", "log each of the webhooks in the audit table of the admin"])
def test_a_first_prompt_about_the_branch_or_near_its_work_gets_one_line(branch, prompt):
    assert branch.prompt(prompt).split("\n")[2:-1] == [
        "The latest session on this branch: retry (2026-01-01): Retry failed webhooks (hooks.py)"
    ]


def test_the_line_on_a_branch_names_its_pull_request(past):
    opened = ("Bash", {"command": "gh pr create --fill"}, "https://example.com/shop/api/pull/66")
    past.session("retry", ("Retry failed webhooks", past.edit("hooks.py"), opened, "Opened."), branch="retries")
    past.check_out("retries")
    assert "; pull request #66\n" in past.prompt("answer the comments on this PR")


@pytest.mark.parametrize("prompt", ["continue", "now document the retry limit", "I lost track, where were we?"])
def test_a_prompt_that_goes_on_with_the_branch_gets_its_hand_off(branch, prompt):
    branch.start()
    sent = branch.prompt(prompt)
    assert all(part in sent for part in ("Session retry", "hooks.py", "They retry thrice.", "Document the retry limit"))


def test_open_tasks_come_with_the_number_of_commits_made_since(branch, world, monkeypatch):
    def commit_on(day):
        monkeypatch.setenv("GIT_AUTHOR_DATE", f"{day}T00:00:00Z")  # the committer's time is now, as after a rebase
        git(world.project, "commit", "--allow-empty", "-m", "A STRANGER'S WORDS")

    shutil.rmtree(world.project / ".git")
    git(world.project, "init", "-b", "retries")
    commit_on("2025-12-01")
    sent = branch.prompt("continue", "early")
    assert "Document the retry limit" in sent and "may be done" not in sent
    commit_on("2026-03-01"), commit_on("2026-03-02")
    sent = branch.prompt("continue with the retry of failed webhooks", "late")
    assert "This checkout has 2 newer commits, so the open tasks may be done." in sent and "STRANGER" not in sent


def test_moving_to_a_branch_brings_its_line_unless_the_session_has_work_of_its_own(branch):
    branch.check_out("main")
    branch.session("busy", ("Tidy the footer", "It is tidy."))
    branch.start(), branch.start("busy")
    branch.check_out("retries")
    assert "Retry failed webhooks" in branch.prompt("I have switched, look at this branch")
    assert branch.prompt("rebase this branch", "busy") == ""


def test_an_answer_that_reached_the_transcript_after_the_last_hook_is_handed_off(past, world):
    past.check_out("retries")
    claude = Claude(world.project, "first", gitBranch="retries")
    records = [claude.user("Retry failed webhooks"), *claude.tool(*past.edit("hooks.py"))]
    transcript = write_lines(world.folder / "first.jsonl", records)
    hook(world, "SessionEnd", "first", transcript_path=str(transcript))
    write_lines(transcript, [claude.assistant("They retry thrice.")], "a")
    past.start()
    assert "They retry thrice." in past.prompt("continue")


def test_the_default_branch_is_a_trunk_whatever_its_name(past, world):
    past.session("retry", ("Retry failed webhooks", past.edit("hooks.py"), "They retry thrice."), branch="stable")
    past.check_out("stable")
    (remote := world.project / ".git" / "refs" / "remotes" / "origin").mkdir(parents=True)
    (remote / "HEAD").write_text("ref: refs/remotes/origin/stable\n")
    assert past.prompt("review this branch") == ""


def test_a_branch_that_the_harness_does_not_record_is_taken_from_the_checkout(past, world):
    past.check_out("retries")
    hook(world, "UserPromptSubmit", "first", "codex", prompt="Retry failed webhooks")
    hook(world, "Stop", "first", "codex", last_assistant_message="They retry thrice, with a pause that doubles. " * 8)
    assert "Retry failed webhooks" in past.prompt("review this branch")


@pytest.mark.parametrize("words", ["Continue where we left off", "continue", "Where were we?", "继续上次的工作"])
def test_asking_to_go_on_brings_the_latest_session_on_the_trunk_too(busy_past, words):
    sent = busy_past.prompt(words)
    assert "Session invoices" in sent and "Totals round now." in sent and "uploads" not in sent


def test_a_session_that_only_asked_to_go_on_is_not_the_one_to_go_on_with(busy_past):
    words = "with the last conversation in context, continue"
    busy_past.session("echo", (words, "Which one?"))
    assert "Totals round now." in busy_past.prompt(words)


def test_another_task_from_the_same_file_is_not_the_same_work(past):
    plan = "docs/plans/billing-export-cleanup.md"
    past.session("one", (f"Execute {plan}", past.edit("export.py"), "Two steps are done."), branch="plan")
    past.check_out("plan")
    assert "Two steps are done." in past.prompt(f"Execute {plan}", "same")
    assert "Two steps are done." not in past.prompt(f"Translate and shorten {plan}", "other")


def test_going_on_in_a_new_branch_does_not_bring_the_work_of_another(busy_past):
    busy_past.check_out("walkthrough")
    assert busy_past.prompt("continue") == ""


def test_going_on_with_a_subject_brings_that_session(busy_past):
    sent = busy_past.prompt("continue with the video uploads")
    assert "Session uploads" in sent and "invoices" not in sent


def test_a_subagent_gets_what_is_in_force_and_nothing_else(busy_past, world):
    def brief():
        return context(hook(world, "SubagentStart", "new", agent_id="a1", agent_type="Explore"))

    assert brief() == ""
    for line in ("dec use JWT", "dec use cookies --supersedes 1", "fdb keep answers short", "gol ship the exporter"):
        world.slash(f"/reg {line}")
    assert "use cookies" in brief() and "keep answers short" in brief()
    assert not any(part in brief() for part in ("JWT", "exporter", "History", "uploads", "query_session_memory"))
