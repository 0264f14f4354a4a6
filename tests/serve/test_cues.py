"""The installed hook passes over a call that needs nothing, and never over one that does."""

import json
import os
import sqlite3
import sys
from contextlib import closing
from uuid import uuid4

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from core import cues
from core.harnesses import registry
from core.memory.bans import ban_cues, ban_reason
from tests.benchmarks.speed.recordings import Call, ClaudeCode, Codex, CopilotCli, GeminiCli, QwenCode
from tests.recall.conftest import Past
from tests.recall.test_failures import shell
from tests.transcripts import stored_bytes

HARNESSES = (ClaudeCode, Codex, QwenCode, GeminiCli, CopilotCli)
_COPILOT_EVENTS = {"userPromptSubmitted": "UserPromptSubmit", "agentStop": "Stop"}


class Agent:
    """A session with only the command hooks, as `thread install` writes them."""

    def __init__(self, world, harness, name="s1"):
        self.world, self.session = world, harness(world.folder / "home", world.project, name)
        self.loaded: list[set[str]] = []  # the modules of ours that each hook imported
        self.fire(self.session.payload(self.session.start, source="startup"))
        self.say("hello")

    def fire(self, hook):
        event, payload = hook
        hooks = registry.harness(self.session.name).hooks()
        if event in hooks.server_fields or (self.session.name, event) == ("qwen-code", "PostToolUse"):
            return ""
        program = ("-c", "from core.serve.hook_entry import main; main()", self.session.name, *self.world.home)
        named = _COPILOT_EVENTS.get(event, event[0].upper() + event[1:])
        done = self.world.run(
            sys.executable, "-I", "-X", "importtime", *program, stdin=json.dumps(payload), THREAD_HOOK_EVENT=named
        )
        self.loaded.append({line.rpartition("|")[2].strip() for line in done.stderr.splitlines()})
        return done.stdout

    def say(self, prompt):
        answer = self.fire(self.session.payload(self.session.prompt, prompt=prompt))
        self.session.said(prompt)
        return answer

    def run(self, command, output="", failed=False):
        """What the hooks around the call said."""
        self.loaded, session = [], self.session
        call = session.own(Call(uuid4().hex, "Bash", {"command": command}, output, failed))
        if "deny" in (said := self.fire(session.payload(session.before, **session.use(call)))):
            return said
        return said + "".join(map(self.fire, [*session.after(call), *session.after_step([call])]))

    def settle(self):
        """Until a call is passed over."""
        for number in range(5):
            self.run(f"echo {uuid4().hex} {number}")
            if not any("sqlite3" in modules for modules in self.loaded):
                return self
        raise AssertionError("every call loads the whole code")


@pytest.mark.parametrize("harness", HARNESSES)
def test_a_call_that_needs_nothing_loads_almost_nothing_and_a_new_ban_holds_at_once(world, harness):
    agent = Agent(world, harness).settle()
    for modules in agent.loaded:
        assert {name for name in modules if name.startswith("core.")} == {
            "core.cues",
            "core.serve",
            "core.serve.hook_entry",
        }
        assert modules.isdisjoint({"re", "json", "typing", "collections"})
    world.run("thread-reg", "fdb", "never use yarn")
    assert "is banned" in agent.run("cd web &&\nyarn test")
    assert "is banned" in agent.settle().run("yarn build")


@pytest.mark.parametrize("way", ["this session", "another session", "global", "sync", "busy store"])
def test_a_ban_holds_at_once_however_it_arrives(world, way, tmp_path):
    agent, other = Agent(world, ClaudeCode), Agent(world, Codex, "s2")
    agent.settle()
    if way == "sync":
        world.run("thread-reg", "fdb", "never use yarn", THREAD_HOME=tmp_path / "laptop")
        world.run("thread", "import", "-", stdin=world.run("thread", "export", THREAD_HOME=tmp_path / "laptop").stdout)
    elif way == "busy store":
        with closing(sqlite3.connect(world.ctx().store.path)) as holder:
            holder.execute("BEGIN IMMEDIATE")
            assert "The line is kept" in other.say("/thread-reg fdb never use yarn")
    else:
        line = f"/thread-reg fdb never use yarn{' --global' if way == 'global' else ''}"
        assert "Recorded" in (agent if way == "this session" else other).say(line)
    assert "is banned" in agent.run("yarn test")


def test_a_trap_is_stopped_through_the_installed_hook_and_other_calls_load_almost_nothing(world):
    for name in ("a", "b", "c"):
        Past(world).session(name, ("Sync it", shell("barn sync --wide", "unknown flag: --wide"), "No luck."))
    agent = Agent(world, ClaudeCode).settle()
    agent.run("barn sync")
    assert "core.live.pipeline" not in agent.loaded[-1]
    assert "`barn sync` has no `--wide`" in agent.run("cd web && barn sync --wide")
    assert "has no" not in agent.run("barn sync --wide")


@pytest.mark.parametrize("damage", [b"", b"\0" * 50, b"N", b"{0"])
def test_a_damaged_sheet_costs_only_time(world, damage):
    world.run("thread-reg", "fdb", "never use yarn")
    agent = Agent(world, Codex).settle()
    for sheet in (world.folder / "thread-home/cues").iterdir():
        sheet.write_bytes(damage)
    assert "is banned" in agent.run("yarn test")
    agent.settle()


@pytest.mark.parametrize("harness", HARNESSES)
def test_the_fourth_try_of_a_failing_call_is_stopped_without_any_server(world, harness):
    agent = Agent(world, harness).settle()
    said = [agent.run("make build", "make: *** No rule to make target 'build'.", failed=True) for _ in range(4)]
    assert ["has failed 3 times" in one for one in said] == [False, False, False, True]


@pytest.mark.parametrize("harness", [GeminiCli, CopilotCli])
def test_a_lesson_arrives_at_its_command(world, harness):
    world.run("improve", "add", "lesson", "--title", "Dates", "--prevention", "Print UTC.", "--when-using", "date")
    assert "Print UTC." in Agent(world, harness).settle().run("date -I")


def test_a_compaction_that_no_hook_reports_is_followed_by_the_card(world):
    world.run("thread-reg", "dec", "tokens are JWT")
    agent = Agent(world, GeminiCli).settle()
    agent.session.said("<state_snapshot>so far</state_snapshot>")
    assert "tokens are JWT" in agent.run("echo on")
    agent.settle()


def test_the_agents_shell_is_told_from_that_of_another_session(world):
    first, second = Agent(world, GeminiCli).settle(), Agent(world, GeminiCli, "s2").settle()
    for agent in (first, second, first):
        agent.run("./script.sh")
        [note] = (world.folder / "thread-home/callers").iterdir()
        assert json.loads(note.read_text())["session"] == agent.session.session


def test_a_sheet_holds_no_word_of_the_users(world):
    world.run("thread-reg", "fdb", "never use okapitool")
    Agent(world, ClaudeCode).settle()
    world.run("thread", "forget", "--text", "okapitool", "--yes")
    assert os.listdir(world.home.path("cues")) and b"okapitool" not in stored_bytes(world)


_PIECES = ["yarn", "YARN", "web_fetch", "pip", "g++", "ya", "rn", "sudo ", "bash -c ", "python -m ", "./bin/", ".exe"]


@settings(max_examples=500, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from(["Bash", "run_shell_command", "WebFetch", "mcp__web__web_fetch"]),
    st.lists(st.sampled_from([*_PIECES, *" \n\t;&|()`'\"\\$=_-用"]), max_size=8).map("".join),
)
def test_every_call_that_a_ban_stops_holds_its_cue(world, tool, command):
    ctx = world.ctx()
    if not ban_cues(ctx):
        world.slash("/thread-reg fdb never use yarn or pip or g++ or web_fetch")
    if ban_reason(ctx, tool, {"command": command}):
        words = cues.words_of_call(tool, {"command": command})
        assert any(words >= cues.words_of_cue(cue) for cue in ban_cues(ctx))
    ctx.close()


@pytest.mark.parametrize(
    ("cue", "arguments", "holds"),
    [
        ("git commit", {"command": "git -C web commit -m x"}, True),
        ("git commit", {"command": "git status", "description": "Before the commit"}, False),
        ("src/**/test_*.py", {"file_path": "C:\\app\\src\\db\\test_users.py"}, True),
        ("*.swift", {"file_path": "main.go", "content": "swift"}, False),
        ("文档", {"file_path": "文档/a.md"}, True),
        ("yarn", '{"command": "cd web\\nyarn"}', True),
    ],
)
def test_a_cue_is_held_by_a_call_with_all_its_words(cue, arguments, holds):
    assert (cues.words_of_call("tool", arguments) >= cues.words_of_cue(cue)) == holds


@pytest.mark.parametrize("name", ["strategy.go", "my-file.test.ts", "[id].tsx", ".env", "说明.md", "Makefile"])
def test_a_files_cue_is_met_by_its_path_and_not_by_a_folder_of_that_name(name):
    cue = cues.words_of_cue(cues.cue_of_file(name))
    for call in ({"file_path": f"/a.b/{name}"}, {"file_path": f"C:\\a\\{name}"}, {"command": f"cat './{name}'"}):
        assert cue <= cues.words_of_call("Read", call)
    assert not cue <= cues.words_of_call("Read", {"file_path": "/strategy/common.go"})
