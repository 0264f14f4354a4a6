import json
import os
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from core import clock
from core.files import touch_private
from core.live.background import started_file
from core.search.indexing import backlog
from core.serve.hook import answer_hook
from tests.transcripts import Claude, exported, stored_bytes, write_lines

HOOK = (sys.executable, "-I", "-m", "core.serve.hook")
EVENTS = (
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PostToolUse",
    "PostToolUseFailure",
    "PostToolBatch",
    "PreCompact",
    "SubagentStop",
    "Stop",
    "SessionEnd",
)


def payload(world, event, session="s1", **fields):
    transcript = str(world.folder / f"{session}.jsonl")
    return json.dumps(
        {
            "session_id": session,
            "cwd": str(world.project),
            "transcript_path": transcript,
            "hook_event_name": event,
            **fields,
        }
    )


def hook(world, event, session="s1", harness="claude-code", **fields):
    return answer_hook(harness, [], payload(world, event, session, **fields).encode())


def context(output):
    return output.get("hookSpecificOutput", {}).get("additionalContext", "")


@pytest.mark.parametrize("harness", ["claude-code", "codex"])
def test_no_input_makes_a_hook_fail_block_or_grant(world, harness):
    for stdin in ("", "{", "[]", "null", '{"hook_event_name": 3}', b"\xff", payload(world, "PreToolUse", tool_name=[])):
        assert world.run(*HOOK, harness, stdin=stdin).stdout == ""
    assert world.run(*HOOK).stdout == ""
    for event in EVENTS:
        output = json.dumps(
            hook(
                world,
                event,
                harness=harness,
                prompt="hi",
                tool_name="Bash",
                tool_input={"command": "ls"},
                tool_use_id="t",
            )
        )
        assert not any(word in output for word in ("permissionDecision", "updatedInput", '"decision"', '"continue"'))
    assert world.run("thread", "doctor").returncode == 0


def test_a_projects_own_core_package_does_not_shadow_the_hook(world):
    (world.project / "core").mkdir()
    (world.project / "core" / "__init__.py").write_text("raise SystemExit(2)")
    assert "thread_memory" in world.run(*HOOK, "codex", stdin=payload(world, "SessionStart"), PYTHONPATH=".").stdout


def test_the_tool_hook_imports_no_heavy_library(world):
    write_lines(world.folder / "s1.jsonl", Claude(world.project).tool("Bash", {"command": "make"}, "output " * 2000))
    stdin = payload(world, "PreToolUse", tool_name="Bash", tool_input={"command": "ls"}, tool_use_id="t")
    imported = world.run(sys.executable, "-X", "importtime", *HOOK[1:], "claude-code", stdin=stdin).stderr.split()
    assert {
        "typer",
        "rich",
        "whoosh",
        "jieba",
        "mcp",
        "platformdirs",
        "dataclasses",
        "subprocess",
        "zstandard",
    }.isdisjoint(imported)


def test_hooks_return_while_the_store_is_locked_and_everything_arrives_afterwards(world):
    hook(world, "SessionStart", "s0")

    def send(worker):
        script = (
            "import sys; from core.serve.hook import answer_hook\nfor line in sys.stdin: "
            "answer_hook('claude-code', [], line.encode())"
        )
        lines = [payload(world, "UserPromptSubmit", f"s{worker}", prompt=f"note {number}") for number in range(2)]
        lines += [
            payload(world, "PostToolUse", f"s{worker}", tool_name="Read", tool_use_id=f"t{number}", tool_response="x")
            for number in range(24)
        ]
        world.run(sys.executable, "-c", script, stdin="\n".join(lines))

    with (
        closing(sqlite3.connect(world.ctx().store.path, isolation_level=None)) as holder,
        ThreadPoolExecutor(8) as pool,
    ):
        holder.execute("BEGIN IMMEDIATE")
        list(pool.map(send, range(8)))
    assert len(exported(world)) == 400


def test_isolation_typed_while_the_store_is_locked_still_covers_what_follows(world):
    claude = Claude(world.project)
    hook(world, "SessionStart")
    with closing(sqlite3.connect(world.ctx().store.path, isolation_level=None)) as holder:
        holder.execute("BEGIN IMMEDIATE")
        assert "The line is kept" in hook(world, "UserPromptSubmit", prompt="/thread-iso")["reason"]
        hook(world, "UserPromptSubmit", prompt="/thread-reg dec bluefalcon")
        write_lines(world.folder / "s1.jsonl", [claude.user("bluefalcon again")])
        hook(world, "Stop")
    assert "bluefalcon" not in str(exported(world, raw=True))
    assert len(world.json("thread-reg", "dec", "--session", "s1")["records"]) == 1


def test_an_event_seen_by_hook_transcript_and_import_is_stored_once_and_still_detected(world):
    claude, path = Claude(world.project), world.folder / "s1.jsonl"
    hook(world, "UserPromptSubmit", prompt="yes")
    hook(
        world,
        "PostToolUse",
        tool_name="Bash",
        tool_input={"command": "ls"},
        tool_use_id="t1",
        tool_response={"stdout": "short"},
    )
    write_lines(
        path,
        [
            claude.user("yes"),
            *claude.tool("Bash", {"command": "ls"}, "the full text", "t1"),
            claude.user("yes"),
            claude.user("Implement the login page"),
        ],
    )
    world.run("thread", "import", path)
    hook(world, "Stop")
    assert [line.get("body") for line in exported(world)] == [
        "yes",
        None,
        "the full text",
        "yes",
        "Implement the login page",
    ]
    assert len(world.ctx().records.open("goal")) == 1


def test_the_history_of_a_resumed_session_sets_no_goals(world):
    write_lines(world.folder / "s1.jsonl", [Claude(world.project).user("Implement the old page")])
    assert "first-turn" in context(hook(world, "SessionStart", source="resume"))
    assert world.ctx().records.open("goal") == []


def test_a_sessions_end_turns_only_registered_goals_into_todos(world):
    hook(world, "UserPromptSubmit", prompt="Implement the login page")
    for _ in range(2):  # the second is a replay of the same payload
        hook(world, "UserPromptSubmit", prompt="/thread-reg gol ship the beta", prompt_id="p")
    hook(world, "SessionEnd")
    assert [todo.text for todo in world.ctx().records.open("todo")] == ["ship the beta"]


def test_each_session_gets_its_own_anchor_and_a_subagent_gets_none(world):
    assert all(
        "first-turn" in context(hook(world, "UserPromptSubmit", session, prompt="hi")) for session in ("s1", "s2")
    )
    assert hook(world, "UserPromptSubmit", "s3", prompt="/thread-reg dec x", agent_id="a") == {}
    assert world.ctx().records.where() == []


def test_a_terminal_must_say_which_session_to_isolate_while_one_is_live(world):
    hook(world, "SessionStart")
    assert "--session s1 or terminal" in world.run("thread-iso", code=2).stderr
    hook(world, "SessionEnd")
    assert "[session terminal, isolated]" in world.run("thread-iso").stdout


def test_our_own_output_never_comes_back_as_a_hit_or_a_goal(world):
    claude, path = Claude(world.project), world.folder / "s1.jsonl"
    write_lines(path, [claude.user("the numbat cache is sharded")])
    world.slash("/reg gol Fix the numbat cache")
    hook(world, "Stop")
    first = [hit["id"] for hit in world.slash("/search numbat").data["results"]]
    for _ in range(10):
        card, found = world.slash("/card").text, world.slash("/search numbat")
        echoes = [
            claude.user(card),
            claude.record("attachment", attachment={"type": "hook_additional_context", "content": [card]}),
        ]
        echoes += claude.tool("mcp__thread__query_session_memory", {"query": "numbat"}, json.dumps(found.data))
        echoes += claude.tool("Bash", {"command": "thread search numbat | head"}, found.text)
        write_lines(path, echoes, "a")
        hook(world, "Stop")
    assert [hit["id"] for hit in world.slash("/search numbat").data["results"]] == first
    assert len(world.ctx().records.where()) == 1


def test_a_damaged_store_warns_once_fails_doctor_and_is_caught_up_after_repair(world):
    hook(world, "UserPromptSubmit", prompt="before")
    with open(world.ctx().store.path, "r+b") as file:
        file.write(b"garbage!" * 2000)
    assert hook(world, "UserPromptSubmit", prompt="said while it was broken") == {}
    assert "is damaged" in hook(world, "SessionStart", "s2")["systemMessage"]
    assert hook(world, "SessionStart", "s3") == {}
    report = world.run("thread", "doctor", code=1).stdout
    assert "is damaged" in report and "last successful capture 20" in report and "--repair" in report
    world.run("thread", "doctor", "--repair")
    assert "said while it was broken" in str(exported(world))


def test_broken_settings_warn_and_capture_nothing(world):
    (world.folder / "thread-home").mkdir()
    (world.folder / "thread-home" / "config.toml").write_text("exclude = [")
    assert "config.toml" in hook(world, "SessionStart")["systemMessage"]
    assert "not applied" in hook(world, "UserPromptSubmit", prompt="/thread-iso")["reason"]
    assert "config.toml" in world.run("thread", "doctor", code=1).stdout


def test_an_excluded_folder_is_not_captured_and_a_spooled_secret_is_masked(world):
    use = {
        "tool_name": "Bash",
        "tool_use_id": "t",
        "tool_input": {"command": "echo ghp_" + "Zq9" * 12},
        "tool_response": "PASSWORD=letmein",
    }
    hook(world, "PostToolUse", **use)
    world.run("thread", "config", "exclude", world.project)
    hook(world, "UserPromptSubmit", prompt="bluefalcon")
    assert not any(word in stored_bytes(world) for word in (b"Zq9", b"letmein", b"bluefalcon"))


@pytest.mark.parametrize(("harness", "size"), [("claude-code", len), ("codex", lambda text: len(text.encode()))])
def test_the_card_stays_inside_the_hosts_limit_whatever_the_setting(world, harness, size):
    world.run("thread", "config", "budget_chars", "50000")
    for number in range(60):
        world.slash(f"/reg dec 决定{number}" + "很长" * 150)
    card = context(hook(world, "SessionStart", harness=harness, source="compact"))
    assert 8000 < size(card) < 10_000 and "more decisions" in card


@pytest.mark.skipif(os.name != "posix", reason="uses process groups")
def test_a_hook_leaves_no_process_behind(world):
    for event in ("SessionStart", "UserPromptSubmit", "Stop", "SessionEnd"):
        with subprocess.Popen(
            [*HOOK, "claude-code"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
        ) as process:
            process.communicate(payload(world, event, prompt="no, that's wrong, use pnpm").encode())
        with pytest.raises(ProcessLookupError):
            os.killpg(process.pid, 0)


@pytest.mark.parametrize("how", ["isolated", "forgotten", "redacted"])
def test_privacy_follows_a_session_that_is_resumed_in_another_project(world, scratch_home, how):
    session = "01a2caf2-b0e4-7c50-baca-7722a523ea0f"
    if how == "isolated":
        hook(world, "UserPromptSubmit", session, prompt="$thread-iso")
    write_lines(
        world.folder / f"{session}.jsonl",
        [Claude(world.project, session).user("bluefalcon one", timestamp=clock.now())],
    )
    hook(world, "Stop", session)
    if how != "isolated":
        world.run("thread", "forget", *([session] if how == "forgotten" else ["--text", "bluefalcon"]), "--yes")
    hook(world, "SessionStart", session, source="resume", cwd=str(scratch_home))
    hook(world, "UserPromptSubmit", session, prompt="numbat two", cwd=str(scratch_home))
    world.run("thread", "search", "--all-projects", "bluefalcon", code=1)
    world.run("thread", "search", "--all-projects", "numbat", code=int(how == "isolated"))


@pytest.mark.skipif(sys.platform == "win32", reason="it has no fork")
def test_a_turns_end_is_answered_before_the_indexes_are_updated(world, monkeypatch):
    write_lines(world.folder / "s1.jsonl", [Claude(world.project).user("Never commit the numbat fixtures.")])
    monkeypatch.delenv("THREAD_AUTO_IMPORT")
    touch_private(started_file(world.home))  # so that no import is due
    lives, kept_open = os.pipe()
    command = [sys.executable, "-X", "importtime", *HOOK[1:], "claude-code"]
    done = subprocess.run(command, input=payload(world, "Stop"), capture_output=True, text=True, pass_fds=[kept_open])
    os.close(kept_open)
    with open(lives, "rb") as until_its_copy_ends:
        until_its_copy_ends.read()
    assert "core.live.capture" in done.stderr and "core.live.derived" not in done.stderr
    assert world.ctx().events.last_id() and not backlog(world.ctx())


def test_the_store_does_no_more_at_a_start_and_a_prompt_when_its_sessions_are_long(world, monkeypatch):
    """Counted in steps of SQLite's virtual machine, so that a query which scans the log shows."""
    steps, connect = [], sqlite3.connect

    def counting(*arguments, **options):
        db = connect(*arguments, **options)
        db.set_progress_handler(lambda: steps.append(1), 10)
        return db

    def cost_after(calls, session):
        records = [Claude(world.project, "old").tool("Bash", {"command": "make"}, "built") for _ in range(calls)]
        write_lines(world.folder / "old.jsonl", [record for pair in records for record in pair], "a")
        world.run("thread", "import", world.folder / "old.jsonl")
        hook(world, "SessionStart", f"before-{session}")  # takes in the session that was left in mid-turn
        steps.clear()
        with monkeypatch.context() as patch:
            patch.setattr(sqlite3, "connect", counting)
            assert "thread_memory" in context(hook(world, "SessionStart", session))
            hook(world, "UserPromptSubmit", session, prompt="why does make fail in uploads.py?")
        return len(steps)

    write_lines(world.folder / "old.jsonl", [Claude(world.project, "old").user("build the uploads")])
    cost_after(1, "s0")
    assert cost_after(10, "s1") * 1.5 > cost_after(2000, "s2")
