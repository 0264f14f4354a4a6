"""With `auto_import` on, as users have it, a hook leaves work to a copy of itself, which nobody waits for."""

import time
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

import pytest

from core.config import Home, load_settings
from core.files import touch_private
from core.live.background import started_file
from core.memory.context import Context
from core.project import find_project
from core.search.indexing import backlog
from core.store import digests
from tests.e2e.mock_model import Say
from tests.e2e.process import TIMEOUT
from tests.e2e.test_memory import log, wire


@pytest.fixture(params=["claude_code", "codex"])
def rig(request, machine):
    rig = request.getfixturevalue(request.param)
    wire(rig)
    del machine.env["THREAD_AUTO_IMPORT"]
    yield rig
    rig.stop()
    wait_for_our_processes(machine)


def wait_for_our_processes(machine):
    """The copies of hooks and the background import, which all name this test's folder."""

    def is_running(command):
        with suppress(OSError):
            words = command.read_bytes()
            return bytes(machine.thread_home) in words and (b"hook_entry" in words or b"serve.background" in words)
        return False

    deadline = time.monotonic() + TIMEOUT
    while any(map(is_running, Path("/proc").glob("[0-9]*/cmdline"))):
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_a_turn_is_digested_and_indexed_although_the_harness_quits_at_once(rig, machine):
    home = Home.at(str(machine.thread_home))
    touch_private(started_file(home))  # so that no import is due, which would do the same work
    rig.start("why do uploads time out?", rig.shell("echo buffering"), Say("The proxy buffers each video."))
    rig.stop()
    wait_for_our_processes(machine)
    with closing(Context(home, load_settings(home), find_project(home, str(machine.project)))) as ctx:
        assert ctx.events.where(kinds=["assistant_message"]).last().body == "The proxy buffers each video."
        assert (backlog(ctx), digests.stale(ctx.store)) == (0, [])
    assert not (machine.thread_home / "background/survey.json").exists()
    assert "History: 1 earlier session" in rig.start("hello").last.text


def test_turns_that_follow_at_once_lose_and_repeat_nothing_and_keep_a_new_ban(rig, machine):
    session = rig.start("turn 0", rig.shell("echo output 0"), Say("answer 0"))
    for turn in (1, 2):
        rig.resume(session, f"turn {turn}", rig.shell(f"echo output {turn}"), Say(f"answer {turn}"))
    machine.run("thread-reg", "fdb", "never use touch")
    assert "Stopped by Thread" in rig.resume(session, "turn 3", rig.shell("touch banned"), Say("no")).tool_results[0]
    rig.stop()
    wait_for_our_processes(machine)
    stored = Counter(line.get("body", "").strip() for line in log(machine))
    assert [stored[f"{what} {turn}"] for what in ("turn", "output", "answer") for turn in range(3)] == [1] * 9
    assert "problem" not in rig.messages and not (machine.thread_home / "errors.log").exists()
