import os
import select
import subprocess
import time

import pytest

from tests.serve.test_hook import hook
from tests.transcripts import Claude, codex, codex_message, dsh_log, dsh_user, stored_bytes, write_lines


def decisions(world, *options):
    return [(row["text"], row["status"]) for row in reversed(world.json("thread-reg", "dec", *options)["records"])]


def test_a_pipe_runs_every_line_past_blank_and_bad_ones(world):
    lines = (
        "\ufeff/thread-reg dec don't use  C:\\new\r\n\r\n/rev dec "
        "9\r\n!touch made\r\n/REG dec 用中文\r\n中文\r\n/help\r\n"
    )
    done = world.run("thread", "repl", stdin=lines, code=1)
    assert decisions(world) == [("don't use  C:\\new", "active"), ("用中文", "active")]
    assert "line 3: There is no decision #9" in done.stderr and "dec-2" in done.stdout and "/thread-cfm" in done.stdout
    assert not (world.project / "made").exists()


def test_only_the_users_own_lines_in_a_transcript_apply_and_only_once(world):
    claude = Claude(world.project)
    records = [
        claude.user("/thread-reg dec use JWT"),
        claude.assistant("/thread-reg dec from the assistant"),
        *claude.tool("Bash", {"command": "cat x"}, "/thread-reg dec from a tool"),
        claude.user("look:\n```\n/thread-reg dec from a pasted block\n```"),
        claude.user("/thread-reg dec from a subagent", isSidechain=True),
        claude.blocked("/thread-reg dec use cookies --supersedes 1"),
        claude.user("/thread-iso"),
        claude.user("/thread-reg dec private one"),
    ]
    path = write_lines(world.folder / "s1.jsonl", records)
    world.run("thread", "import", path)
    assert "Applied 4" in world.run("thread", "repl", "--transcript", path, "--yes").stderr
    assert "Applied 0" in world.run("thread", "repl", "--transcript", path, "--yes").stderr
    assert decisions(world) == [("use JWT", "superseded"), ("use cookies", "active")]
    assert decisions(world, "--session", "s1")[-1] == ("private one", "active")


def test_every_transcript_format_gives_its_commands(world):
    logs = [
        [codex("session_meta", id="x", cwd="/gone"), codex_message("user", "$thread-reg dec from codex")],
        dsh_log(
            "/gone",
            "d",
            ("command/run", {"commandId": "1", "name": "thread-reg", "args": " dec from dsh"}),
            dsh_user("/thread-reg dec no", "plugin:x"),
        ),
        [{"session": "e", "origin": "1", "kind": "user_message", "body": "/thread-reg dec from lines"}],
    ]
    for number, log in enumerate(logs):
        world.run("thread", "repl", "--yes", "--transcript", write_lines(world.folder / f"{number}.jsonl", log))
    assert [text for text, _ in decisions(world)] == ["from codex", "from dsh", "from lines"]


def test_a_line_that_a_live_hook_ran_is_not_run_again(world):
    hook(world, "UserPromptSubmit", prompt="/thread-reg gol ship it")
    path = write_lines(world.folder / "s1.jsonl", [Claude(world.project).blocked("/thread-reg gol ship it")])
    world.run("thread", "repl", "--transcript", path, "--yes")
    assert len(world.ctx().records.open("goal")) == 1


def test_a_script_skips_ids_that_the_transcript_did_not_make(world):
    world.slash("/reg dec someone else's")
    claude = Claude(world.project)
    path = write_lines(
        world.folder / "s1.jsonl", [claude.user("/thread-rev dec 1"), claude.user("/thread-reg dec x --supersedes 1")]
    )
    assert world.run("thread", "repl", "--transcript", path, "--yes").stderr.count("Skipped: 1 does not name") == 2
    assert decisions(world) == [("someone else's", "active")]


def test_without_yes_each_line_is_shown_and_asked_about(world):
    claude = Claude(world.project)
    path = write_lines(
        world.folder / "s1.jsonl", [claude.user(f"/thread-reg dec {text}") for text in ("one", "two", "three")]
    )
    assert "> /thread-reg dec three" in world.run("thread", "repl", "--transcript", path, stdin="n\ny\n").stderr
    assert decisions(world) == [("two", "active")]


def test_following_applies_a_line_once_it_is_whole(world):
    claude = Claude(world.project)
    path = write_lines(
        world.folder / "s1.jsonl", [claude.user("/thread-reg dec one"), claude.user("/thread-reg dec two")]
    )
    whole = path.read_bytes()
    path.write_bytes(whole[:-20])
    command = ["thread", "repl", "--transcript", path, "--follow", "--yes"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as follower:
        try:
            assert "#1: one" in follower.stdout.readline()
            with path.open("ab") as file:
                file.write(whole[-20:])
            assert "#2: two" in follower.stdout.readline()
        finally:
            follower.terminate()


def test_in_a_terminal_text_is_verbatim_tab_completes_and_history_is_masked(world):
    pty = pytest.importorskip("pty")
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"}

    def expect(text):
        seen, deadline = b"", time.monotonic() + 60
        while text.encode() not in seen:
            assert time.monotonic() < deadline, seen
            seen += os.read(ours, 65536) if select.select([ours], [], [], 0.1)[0] else b""
        return seen

    def enter(keys, reply):
        os.write(ours, keys.encode())
        if b"thread>" not in expect(reply).rpartition(reply.encode())[2] and keys.endswith("\r"):
            expect("thread>")

    with subprocess.Popen(["thread", "repl"], stdin=theirs, stdout=theirs, stderr=theirs, env=environment) as repl:
        try:
            assert b"Warning" not in expect("thread>")
            enter("/thread-reg dec don't say \"hi --force PASSWORD=letmein --propose\r", "Recorded candidate")
            enter("/nope\r", "Error:")
            enter("/thread-cf\t", "m")
            enter(" do \t", "c#1")
            enter("\r", "Confirmed as")
            os.write(ours, b"/quit\r")
            assert repl.wait(timeout=60) == 0
        finally:
            repl.kill()
            os.close(ours)
            os.close(theirs)
    assert decisions(world) == [("don't say \"hi --force PASSWORD=[masked]", "active")]
    assert b"+/nope" in stored_bytes(world) and b"letmein" not in stored_bytes(world)
