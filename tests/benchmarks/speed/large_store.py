"""Hooks and commands on stores of growing size."""

import json
import sqlite3
from statistics import median

from tests.benchmarks.speed import corpus, servers
from tests.benchmarks.speed.machine import LIGHT_FLOOR, TYPER_FLOOR, Machine, report
from tests.data import needed
from tests.transcripts import Claude, write_lines

_BEFORE_A_TOOL = "Tool hook, before the call"


class Store(Machine):
    """One project with many events, 500 decisions, 200 lessons, and a live session whose transcript is 100 MB."""

    def __init__(self, folder, code_events, count):
        super().__init__(folder)
        self.lines = folder / "events.jsonl"
        corpus.write_events(code_events, self.lines, count)
        output, self.import_seconds, _ = self.run("thread", "import", self.lines, "--json")
        assert json.loads(output)["added"] == count
        self.run("thread", "import", "-", stdin=corpus.sessions_to_recall(200))
        self.run(
            "thread",
            "repl",
            stdin="/reg fdb never use yarn\n" + "".join(f"/reg dec service {n} keeps queue {n}\n" for n in range(500)),
        )
        write_lines(self.home / "improve/memory/lessons.md", [corpus.lessons_file(200)])
        self.claude, self.transcript = Claude(self.project, "live"), folder / "live.jsonl"
        self.recalled = 0
        self.outputs = [
            event["body"] for event in code_events if event["kind"] == "tool_result" and 500 < len(event["body"]) < 5000
        ]
        write_lines(
            self.transcript,
            [self.claude.user("start"), *(self.claude.record("progress", data="x" * 100_000) for _ in range(1000))],
        )
        self.run("thread", "import", self.transcript)
        assert "service 499" in self.hook("SessionStart", source="startup").output

    def hook(self, event, session="live", **fields):
        return super().hook(event, session, transcript_path=str(self.transcript), **fields)

    def is_stored(self, origin):
        [path] = self.home.glob("projects/*/memory.db")
        db = sqlite3.connect(path)
        found = db.execute("SELECT 1 FROM events WHERE session = 'live' AND origin = ?", (origin,)).fetchone()
        db.close()
        return found

    def before_tool(self, number):
        """Reads the previous call and its result from the transcript, then checks bans and the guard."""
        write_lines(
            self.transcript, self.claude.tool("Bash", {"command": "make"}, self.outputs[number], f"before{number}"), "a"
        )
        command = "yarn test" if number == 0 else f"pytest -k case{number}"
        output, seconds, _ = self.hook(
            "PreToolUse", tool_name="Bash", tool_use_id=f"next{number}", tool_input={"command": command}
        )
        assert ("deny" in output) == (number == 0) and self.is_stored(f"before{number}/result")
        return seconds

    def after_tool(self, number):
        use = {"tool_name": "Bash", "tool_use_id": f"after{number}", "tool_input": {"command": "make"}}
        seconds = self.hook("PostToolUse", **use, tool_response={"stdout": self.outputs[number]}).seconds
        assert len(list(self.home.glob("projects/*/spool/*"))) == number + 1
        return seconds

    def prompt(self, number):
        self.hook("Stop")
        self.run("thread-reg", "dec", f"news {number}")
        prompt = f"what is left to do about topic{number}? {corpus.trouble(number)}"
        output, seconds, _ = self.hook("UserPromptSubmit", prompt=prompt, prompt_id=str(number))
        self.recalled += "<thread_recall " in output
        assert f"news {number}" in output and f"step {number}" in output
        return seconds

    def register(self, number):
        output, seconds, _ = self.run("thread-reg", "dec", f"choice {number}")
        assert output.startswith("Recorded")
        return seconds

    def search(self, query):
        output, seconds, _ = self.run("thread", "search", "--json", query)
        assert json.loads(output)["results"]
        return seconds

    def first_search_after_a_long_session(self, query):
        """Medians over five sessions, of the first search and of the one after it."""
        rounds = []
        for session in range(5):
            for turn in range(10):
                marks = [f"mark{session}x{turn}x{call}" for call in range(100)]
                calls = [
                    self.claude.tool("Read", {}, f"{output} {mark}")
                    for output, mark in zip(self.outputs, marks, strict=False)
                ]
                write_lines(self.transcript, [record for call in calls for record in call], "a")
                self.hook("Stop")
            rounds.append((self.search(query), self.search(query)))
            assert marks[-1] in self.run("thread", "search", marks[-1]).output
        return tuple(map(median, zip(*rounds, strict=True)))


def _time_commands(store, label, rounds):
    english, chinese = corpus.questions("locomo")[::15], corpus.questions("cmrc")[::20]
    store.search("warm up")
    timings = {}
    for what, work, floor, target in (
        (_BEFORE_A_TOOL, store.before_tool, LIGHT_FLOOR, 2),
        ("Tool hook, after the call", store.after_tool, LIGHT_FLOOR, 2),
        ("Prompt hook", store.prompt, LIGHT_FLOOR, 3),
        ("thread-reg dec", store.register, TYPER_FLOOR, 1.6),
        ("Search, English", lambda number: store.search(english[number % len(english)]), TYPER_FLOOR, 4),
        (
            "Search, Chinese, against English",
            lambda number: store.search(chinese[number % len(chinese)]),
            ("thread", "search", "--json", english[1]),
            2,
        ),
    ):
        timings[what] = store.compare(work, floor, rounds)
        report(f"{what}, {label}", *timings[what], target)
    assert store.recalled, "the prompt hook never recalled anything"
    print(f"  the prompt hook recalled something in {store.recalled} of {rounds}")
    return timings


def _time_once(store, hook_seconds):
    """What does not need repeating at each size."""
    queries = corpus.questions("locomo")[::8]
    report("dsh bridge round trip, against the tool hook", servers.bridge_round_trip(store), hook_seconds, 0.1)
    served, plain = servers.mcp_query(store, queries), servers.plain_query(store, queries)
    report("Query in a running server, against plain FTS5", served, plain, 1)
    first, second = store.first_search_after_a_long_session(queries[0])
    report("First search after 2,000 live events, against the next", first, second, 1.25)


def _real_code_events(folder):
    machine = Machine(folder)
    machine.run("thread", "import", needed("transcripts"), "--project", machine.project)
    lines = map(json.loads, machine.run("thread", "export", "--events").output.split("\n")[:-1])
    return [event for event in lines if event["kind"] not in ("raw", "fact")]


def measure(folder, sizes, rounds):
    code_events, first = _real_code_events(folder / "code"), None
    for count in sizes:
        store = Store(folder / str(count), code_events, count)
        timings = _time_commands(store, f"{count:,} events", rounds)
        ratios = {what: timing.ours / timing.floor for what, timing in timings.items()}
        ratios["Import per event"] = store.import_seconds / count
        if first:
            print("  growth: " + "; ".join(f"{what} {ratio / first[what]:.2f}" for what, ratio in ratios.items()))
        else:
            first = ratios
            _time_once(store, timings[_BEFORE_A_TOOL].ours)
