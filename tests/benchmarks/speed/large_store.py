"""Hooks and commands on stores of growing size."""

import json
import shutil
from functools import partial
from statistics import median

from tests.benchmarks.speed import corpus, servers
from tests.benchmarks.speed.machine import TYPER_FLOOR, Machine, report
from tests.benchmarks.speed.sessions import FIRST, Session, Timings
from tests.data import needed
from tests.transcripts import Claude, write_lines


class Store(Machine):
    """One project with many events, 500 decisions, 200 lessons, and a live session whose transcript is 100 MB."""

    def __init__(self, folder, count):
        """A folder that an earlier run has left is put back as it was built."""
        super().__init__(folder)
        self.lines, self.transcript, built = folder / "events.jsonl", folder / "live.jsonl", folder / "built"
        self.claude, self.import_seconds = Claude(self.project, "live"), None
        for made_by_a_run in (folder / "code", folder / "transcripts", self.home):
            shutil.rmtree(made_by_a_run, ignore_errors=True)
        code_events = _real_code_events(folder / "code")
        self.outputs = [
            event["body"] for event in code_events if event["kind"] == "tool_result" and 500 < len(event["body"]) < 5000
        ]
        if built.exists():
            built.rename(self.home)
        else:
            self._build(code_events, count)
        self.run("thread", "import", self.transcript)  # which also rebuilds an index of another format
        shutil.copytree(self.home, folder / "building", dirs_exist_ok=True).rename(built)
        assert "service 499" in self.hook("SessionStart", source="startup").output

    def _build(self, code_events, count):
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
        write_lines(
            self.transcript,
            [self.claude.user("start"), *(self.claude.record("progress", data="x" * 100_000) for _ in range(1000))],
        )

    def hook(self, event, session="live", **fields):
        return super().hook(event, session, transcript_path=str(self.transcript), **fields)

    def play(self, timings, number):
        """Each prompt brings a lesson and has recall weigh an earlier session; the first also brings a change."""
        session = Session(timings, f"played-{number}")
        assert "service 499" in session.start()
        self.run("thread-reg", "dec", f"news {number}")
        output = session.work_on(f"what is left to do about topic{number}? {corpus.trouble(number)}", FIRST)
        assert f"news {number}" in output and f"step {number}" in output
        session.go_on(f"now topic{number + 100}. {corpus.trouble(number + 100)}")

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


def _real_code_events(folder):
    machine = Machine(folder)
    machine.run("thread", "import", needed("transcripts"), "--project", machine.project)
    lines = map(json.loads, machine.run("thread", "export", "--events").output.split("\n")[:-1])
    return [event for event in lines if event["kind"] not in ("raw", "fact")]


def measure(folder, count, rounds, kept=None):
    store, label = Store(kept / str(count) if kept else folder, count), f"{count:,} events"
    timings = Timings(store)
    for number in range(rounds):
        store.play(timings, number)
    timings.report(label)
    report(f"thread-reg, {label}", *store.compare(store.register, TYPER_FLOOR, rounds), 1.5)
    for language, queries in (
        ("English", corpus.questions("locomo")[::15]),
        ("Chinese", corpus.questions("cmrc")[::20]),
    ):
        work = partial(_search_for_one, store, queries)
        report(f"thread search in {language}, {label}", *store.compare(work, TYPER_FLOOR, rounds))
    if store.import_seconds:
        print(f"Importing {label}: {store.import_seconds / count * 1e6:.0f} microseconds each")


def _search_for_one(store, queries, number):
    return store.search(queries[number % len(queries)])


def measure_servers(folder, count):
    store, queries = Store(folder, count), corpus.questions("locomo")[::8]
    print(f"A round trip to dsh's bridge: {servers.bridge_round_trip(store) * 1000:.1f} ms")
    served, plain = servers.mcp_query(store, queries), servers.plain_query(store, queries)
    report("Query in a running server, against plain FTS5", served, plain, 1)
    first, second = store.first_search_after_a_long_session(queries[0])
    report("First search after 2,000 live events, against the next", first, second, 1.25)
