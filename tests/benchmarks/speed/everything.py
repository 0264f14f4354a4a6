"""Every command, tool and hook, once each, on the smallest and the largest history."""

import json
import shlex
import time
from collections.abc import Iterator
from pathlib import Path

from core.commands.table import COMMANDS
from core.commands.tools import TOOLS
from improve_cli.table import COMMANDS as IMPROVE_COMMANDS
from tests.benchmarks.speed.machine import Machine, McpServer
from tests.benchmarks.speed.recordings import Call, ClaudeCode
from tests.benchmarks.speed.tool_calls import Player
from tests.data import needed

HISTORIES = ("cee", "skill-forge")
# In an order in which each has something to work on. Those that erase come last.
_LINES = """thread
thread search why does the test fail
thread grep error
thread projects
thread ls
thread ls {file}
thread show {session}
thread resume {session} --print
thread cd event-50
thread cat event-50
thread why {file}
thread report --until {day}
thread card
thread recall why does the test fail
thread stats
thread view --output page.html
thread export
thread doctor
thread config
thread repl
thread-reg dec use SQLite
thread delta --session other
thread-rev dec 1
thread-cfm
thread-iso --session other
thread-reg dec use Redis --session other
thread-pub dec all --session other
thread-uniso --session other
thread share
improve
improve silence {finding}
improve unsilence {finding}
improve confirm {finding}
improve add lesson --title 'Use pnpm' --prevention 'Never run npm here'
improve list
improve show {lesson}
improve edit {lesson} --keywords pnpm
improve disable {lesson}
improve enable {lesson}
improve inject upgrade pnpm
improve fix Node refuses it: ABI mismatch
improve distill --plain
improve mine
improve drafts
improve approve {offer}
improve reject {offer} a one-off
improve rules
improve backtest {history}
improve stats
improve import {empty}
thread import {history} --project .
thread install codex
thread uninstall codex
thread link {elsewhere} --yes
thread forget event-50 --yes
thread forget --text 'propose to reject' --yes
thread prune --until today --yes"""
# `improve review` is a dialogue on a terminal, and `thread mcp` is timed as the server's start.
_TIMED_OTHERWISE = {"thread mcp", "improve review", "thread improve-review"}
_CALLS = (
    ("query_session_memory", {"query": "why does the test fail"}),
    ("record_decision", {"text": "use WAL"}),
    ("improve_record_recipe", {"title": "ABI mismatch", "problem": "Node refuses it", "solution": "npm rebuild"}),
    ("improve_review_drafts", {"action": "list"}),
)


class Timer(Machine):
    def __init__(self, folder: Path, history: Path) -> None:
        super().__init__(folder)
        self.history = history
        (self.project / ".git").mkdir()
        (self.project / ".git/HEAD").write_text("ref: refs/heads/main\n")

    def _json(self, *words: str) -> dict:
        return json.loads(self.run(*words, "--json").output)

    def all(self) -> Iterator[tuple[str, float]]:
        yield "`thread import`, the first", self.run("thread", "import", self.history, "--project", ".").seconds
        yield from self._hooks()
        yield from self._tools()
        yield from self._commands()

    def _hooks(self) -> Iterator[tuple[str, float]]:
        player, session = Player(self, ClaudeCode), ClaudeCode(self.folder, self.project, "live")
        worked = Call("a", "Bash", {"command": "make"}, "done", False)
        failed = Call("b", "Bash", {"command": "python x.py"}, "Exit code 127\npython: command not found", True)

        ours = Call("c", "Bash", {"command": "thread ls"}, "", False)

        def timed(note: str, event: str, payload: dict) -> tuple[str, float]:
            if player.server and player.goes_to_server(event):
                before = player.server.cpu()
                player.fire(event, payload)
                time.sleep(0.05)  # for what it does after it has answered
                return f"Hook `{event}`{note}", player.server.cpu() - before
            fields = {name: one for name, one in payload.items() if name not in ("session_id", "hook_event_name")}
            return f"Hook `{event}`{note}", self.hook(event, "live", **fields).seconds

        yield timed("", *session.payload("SessionStart", source="startup"))
        yield timed("", *session.payload("UserPromptSubmit", prompt="why does the test fail?"))
        session.said("why does the test fail?")
        yield timed("", *session.payload("PreToolUse", **session.use(worked)))
        player.fire(*session.after(worked._replace(id="first"))[0])
        yield timed("", *session.after(worked)[0])
        yield timed(", the first", *session.after_step([worked])[0])
        yield timed(", the first", *session.after(failed)[0])
        yield timed(", with a cue", *session.payload("PreToolUse", **session.use(ours)))
        for event in ("SubagentStart", "SubagentStop"):
            yield timed("", *session.payload(event, agent_id="a1"))
        yield timed("", *session.payload("Stop"))
        yield timed("", *session.payload("PreCompact"))
        yield timed(", after a compaction", *session.payload("SessionStart", source="compact"))
        yield timed("", *session.payload("SessionEnd"))
        player.end_session()

    def _tools(self) -> Iterator[tuple[str, float]]:
        assert {name for name, _ in _CALLS} == {tool.name for tool in TOOLS}
        server = McpServer(self, "thread", "mcp")
        yield "`thread mcp`, its start", server.cpu()
        for name, arguments in _CALLS:
            before = server.cpu()
            server.call(name, arguments)
            yield f"Tool `{name}`", server.cpu() - before
        server.close()

    def _commands(self) -> Iterator[tuple[str, float]]:
        [latest] = self._json("thread", "ls", "--offset", "1", "--limit", "1")["results"]
        files = [row["path"] for row in self._json("thread", "ls", ".")["results"] if "edits" in row]
        for name in ("empty", "elsewhere"):
            (self.folder / name).mkdir()
        (self.folder / "empty/memory").mkdir()
        (self.folder / "empty/memory/lessons.md").write_text("# memory: lessons\n")
        self.run("thread-reg", "dec", "use Go", "--project", self.folder / "elsewhere")
        known = {"session": latest["id"], "day": latest["ts"][:10], "file": files[0], "history": self.history}
        known |= {name: self.folder / name for name in ("empty", "elsewhere")}
        known["finding"] = self._json("improve")["findings"][0]["id"]
        for line in _LINES.split("\n"):
            if "{lesson}" in line and "lesson" not in known:
                known["lesson"] = next(
                    one["id"] for one in self._json("improve", "list")["entries"] if "pnpm" in one["title"]
                )
            if "{offer}" in line:
                self.run("thread-reg", "dec", f"propose to {line.split()[1]}", "--propose")
                known["offer"] = self._json("improve", "drafts")["offers"][0]["id"]
            yield _name_of(line), self.run(*(word.format_map(known) for word in shlex.split(line))).seconds


def _name_of(line: str) -> str:
    words = line.split()
    name = " ".join(words[:1] if "-" in words[0] else words[:2])
    return f"`{name}{' FILE' * ('{file}' in line)}{' --text' * ('--text' in line)}`"


def measure(folder: Path) -> None:
    declared = {one.name if one.name.startswith("thread-") else f"thread {one.name}" for one in COMMANDS}
    declared |= {f"improve {one.name}" for one in IMPROVE_COMMANDS}
    untimed = [name for name in declared - _TIMED_OTHERWISE if f"\n{name}" not in _LINES]
    assert not untimed, untimed
    smallest, largest = (dict(Timer(folder / name, needed(f"histories/{name}")).all()) for name in HISTORIES)
    print(f"| CPU, ms | {' | '.join(HISTORIES)} |\n|---|---|---|")
    for name, seconds in smallest.items():
        print(f"| {name} | {seconds * 1000:,.0f} | {largest[name] * 1000:,.0f} |")
