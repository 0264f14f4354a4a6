"""A session ends with what was said last, whatever the clock did and whichever machine stored it first."""

import pytest

from core.memory import digests
from tests.chat import Chat
from tests.proofs.support import hook, thread, use_home
from tests.transcripts import Claude, write_lines


def turn(claude, time, prompt, answer, answered_at=None):
    records = [claude.user(prompt), *claude.tool("Bash", {"command": "make"}, "ok"), claude.assistant(answer)]
    times = [f"{time}:01", f"{time}:02", f"{time}:03", f"{answered_at or time}:04"]
    return [record | {"timestamp": f"2026-03-02T{at}Z"} for record, at in zip(records, times, strict=True)]


def handed_over():
    hook("SessionStart", "next", source="startup")
    return str(hook("UserPromptSubmit", "next", prompt="continue where we left off"))


def asking(claude, time, count, answered_at=None):
    return turn(claude, time, f"set the upload retries to {count}", f"Uploads now retry {count} times.", answered_at)


@pytest.mark.parametrize("is_read_at_once", [True, False])
@pytest.mark.parametrize("steps_within_a_turn", [True, False])
def test_a_clock_that_steps_back_loses_no_answer(world, is_read_at_once, steps_within_a_turn):
    claude, path = Claude(world.project), world.folder / "s1.jsonl"
    for records in (asking(claude, "12:00", "five", steps_within_a_turn and "11:50"), asking(claude, "11:51", "nine")):
        write_lines(path, records, "a")
        if not is_read_at_once:
            thread("import", path)
    thread("import", path)
    export = thread("export").out
    for home in ("thread-home", "restored"):
        use_home(world.folder / home)
        thread("import", "-", stdin=export)
        assert "retry nine times" in (told := handed_over()) and "retry five times" not in told
        assert (shown := thread("show", "s1").out).rindex("five") < shown.rindex("nine")


@pytest.mark.parametrize("travels_as", ["export", "transcript"])
def test_a_session_that_went_on_on_two_machines_ends_alike_on_both(world, travels_as):
    claude = Claude(world.project)
    shared = turn(claude, "08:00", "look into the upload retries of the client", "Uploads never retry.")
    ends = {"laptop": asking(claude, "09:00", "five"), "desktop": asking(claude, "15:00", "nine")}
    sent = {}
    for name, end in ends.items():
        use_home(world.folder / name)
        thread("import", path := write_lines(world.folder / f"logs-{name}/s1.jsonl", shared + end))
        sent[name] = thread("export").out if travels_as == "export" else path.read_text()
    for name, other in (("laptop", "desktop"), ("desktop", "laptop"), ("third", "both")):
        use_home(world.folder / name)
        thread("import", "-", stdin=sent[other])
        sent["both"] = thread("export").out
        assert "retry nine times" in (told := handed_over()) and "retry five times" not in told
        assert "unanswered" not in told.lower()
        assert (shown := thread("show", "s1").out).rindex("five") < shown.rindex("nine")


@pytest.mark.parametrize("has_user", [True, False])
def test_a_scripts_run_is_nobodys_last_work(world, has_user):
    if has_user:
        Chat(world.folder, "users").work_on("okapi")
    script = Claude(world.project, "script", entrypoint="sdk-cli", timestamp="2040-01-01T00:00:00Z")
    records = [script.user("write a commit message for the staged changes"), script.assistant("Tidy numbat. " * 40)]
    thread("import", write_lines(world.folder / "script.jsonl", records))
    told = str(hook("SessionStart", "other", source="startup")) + handed_over()
    assert ("okapi" in told) == has_user and "commit message" not in told and "numbat" not in told
    assert digests.latest(world.ctx())[0].session == "script"
