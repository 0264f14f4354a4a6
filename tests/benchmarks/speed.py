"""CPU time of the installed commands against floors measured in the same run. Every timing checks its result."""

import argparse
import json
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from tests.benchmarks import corpus
from tests.data import DATA
from tests.transcripts import Claude, dsh_log, write_lines

PYTHON = sys.executable
LIGHT_FLOOR = (PYTHON, "-I", "-c", "import sqlite3, json, re")
TYPER_FLOOR = (PYTHON, "-c", "import typer")
ROUNDS = 41
_LOADS = (
    "import json, sys, pathlib\nfor p in pathlib.Path(sys.argv[1]).rglob('*.jsonl'):\n for l in p.open('rb'): "
    "json.loads(l)"
)


def report(what, ours, floor, target, unit="ms"):
    scale = 1000 if unit == "ms" else 1
    verdict = "met" if ours <= floor * target else "MISSED"
    print(
        f"{what:58} {ours * scale:8.2f} / {floor * scale:8.2f} {unit:2} "
        f"= {ours / floor:5.2f}  (<= {target:g}: {verdict})",
        flush=True,
    )


class Machine:
    def __init__(self, folder):
        self.folder, self.project, self.home = folder, folder / "project", folder / "thread-home"
        self.project.mkdir(parents=True)
        self.env = {"HOME": str(folder), "THREAD_HOME": str(self.home), "PATH": os.path.dirname(PYTHON)}
        self.env["THREAD_AUTO_IMPORT"] = "0"  # its process would run beside what is being timed

    def run(self, *command, stdin=""):
        """Output, CPU seconds and peak megabytes."""
        with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as printed:
            given.write(stdin.encode())
            given.seek(0)
            process = subprocess.Popen(
                command, stdin=given, stdout=printed, stderr=subprocess.DEVNULL, env=self.env, cwd=self.project
            )
            _, process.returncode, usage = os.wait4(process.pid, 0)
            assert process.returncode == 0, command
            printed.seek(0)
            return printed.read().decode(), usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000

    def compare(self, work, floor):
        """Medians of interleaved runs. `work` takes the round's number and returns its CPU seconds."""
        rounds = [(work(number), self.run(*floor)[1]) for number in range(ROUNDS)]
        return tuple(map(median, zip(*rounds, strict=True)))

    def server(self, *command):
        return Server(
            subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=self.env, cwd=self.project, encoding="utf-8"
            )
        )


class Server:
    def __init__(self, process):
        self.process = process

    def ask(self, message):
        self.process.stdin.write(json.dumps(message) + "\n")
        self.process.stdin.flush()
        return json.loads(self.process.stdout.readline()) if "id" in message else None

    def cpu(self):
        return (
            sum(int(path.read_text().split()[0]) for path in Path(f"/proc/{self.process.pid}/task").glob("*/schedstat"))
            / 1e9
        )

    def close(self):
        self.process.communicate()


class Store(Machine):
    """One project with many events, 500 decisions, 200 lessons, and a live session whose transcript is 100 MB."""

    def __init__(self, folder, data, code_events, count):
        super().__init__(folder)
        self.data, self.lines = data, folder / "events.jsonl"
        corpus.write_events(data, code_events, self.lines, count)
        output, self.import_seconds, _ = self.run("thread", "import", self.lines, "--json")
        assert json.loads(output)["added"] == count
        self.run(
            "thread",
            "repl",
            stdin="/reg fdb never use yarn\n" + "".join(f"/reg dec service {n} keeps queue {n}\n" for n in range(500)),
        )
        write_lines(self.home / "improve/memory/lessons.md", [corpus.lessons_file(200)])
        self.claude, self.transcript = Claude(self.project, "live"), folder / "live.jsonl"
        self.outputs = [
            event["body"] for event in code_events if event["kind"] == "tool_result" and 500 < len(event["body"]) < 5000
        ]
        write_lines(
            self.transcript,
            [self.claude.user("start"), *(self.claude.record("progress", data="x" * 100_000) for _ in range(1000))],
        )
        self.run("thread", "import", self.transcript)
        assert "service 499" in self.hook("SessionStart", source="startup")[0]

    def hook(self, event, **fields):
        payload = {
            "session_id": "live",
            "cwd": str(self.project),
            "transcript_path": str(self.transcript),
            "hook_event_name": event,
        }
        return self.run(PYTHON, "-I", "-m", "core.serve.hook", "claude-code", stdin=json.dumps(payload | fields))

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
        seconds = self.hook("PostToolUse", **use, tool_response={"stdout": self.outputs[number]})[1]
        assert len(list(self.home.glob("projects/*/spool/*"))) == number + 1
        return seconds

    def prompt(self, number):
        self.hook("Stop")
        self.run("thread-reg", "dec", f"news {number}")
        output, seconds, _ = self.hook(
            "UserPromptSubmit", prompt=f"what is left to do about topic{number}?", prompt_id=str(number)
        )
        assert f"news {number}" in output and f"step {number}" in output
        return seconds

    def register(self, number):
        output, seconds, _ = self.run("thread-reg", "dec", f"choice {number}")
        assert output.startswith("Recorded")
        return seconds

    def questions(self, name):
        return [
            question["query"] for project in corpus.retrieval_set(self.data, name) for question in project["questions"]
        ]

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
            assert marks[-1] in self.run("thread", "search", marks[-1])[0]
        return tuple(map(median, zip(*rounds, strict=True)))

    def bridge_round_trip(self, count=300):
        """The mean over a tool step's messages: the call logged, the check before it, the result, and the next step."""
        bridge, [header] = self.server(PYTHON, "-I", "-m", "core.serve.bridge"), dsh_log(self.project, "dsh-live")
        bridge.ask({"type": "history", "header": header, "events": []})
        assert "service 499" in str(bridge.ask({"type": "step", "id": 1, "header": header, "step": 1, "messages": []}))
        started = bridge.cpu()
        for number in range(count):
            call = {"callId": f"c{number}", "name": "bash", "arguments": '{"command": "make"}'}
            result = {"message": {"toolCallId": f"c{number}", "content": self.outputs[number % len(self.outputs)]}}
            for message in (
                {
                    "type": "events",
                    "events": [{"type": "tool/call", "seq": number * 2, "time": time.time(), "data": call}],
                },
                {"type": "before_tool", "tool": "bash", "call": f"c{number}", "arguments": {"command": "make"}},
                {
                    "type": "events",
                    "events": [{"type": "tool/result", "seq": number * 2 + 1, "time": time.time(), "data": result}],
                },
                {"type": "step", "step": 2, "messages": []},
            ):
                assert "error" not in bridge.ask(message | {"id": 1, "header": header})
        seconds = (bridge.cpu() - started) / count / 4
        assert bridge.ask({"type": "before_tool", "id": 1, "header": header, "tool": "yarn", "call": "x"})["denial"]
        bridge.close()
        assert self.run("thread", "export", "--events")[0].count('"session": "dsh-live"') == count * 2
        return seconds

    def server_query(self, queries):
        mcp = self.server("thread", "mcp")
        hello = {
            "protocolVersion": "2025-11-25",
            "capabilities": {},
            "clientInfo": {"name": "benchmark", "version": "1"},
        }
        mcp.ask({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello})
        mcp.ask({"jsonrpc": "2.0", "method": "notifications/initialized"})
        for number, query in enumerate(["warm up", *queries]):
            call = {"name": "query_session_memory", "arguments": {"query": query, "limit": 10}}
            assert "event-" in str(mcp.ask({"jsonrpc": "2.0", "id": number, "method": "tools/call", "params": call}))
            if number == 0:
                started = mcp.cpu()
        seconds = (mcp.cpu() - started) / len(queries)
        mcp.close()
        return seconds

    def plain_query(self, queries):
        db = sqlite3.connect(self.folder / "plain.db")
        db.execute("CREATE VIRTUAL TABLE plain USING fts5(body)")
        with db, self.lines.open(encoding="utf-8") as lines:
            db.executemany(
                "INSERT INTO plain VALUES (?)",
                ((event["body"] + str(event.get("input", "")),) for event in map(json.loads, lines)),
            )
        started = time.process_time()
        for query in queries:
            terms = " OR ".join(
                f'"{word}"' for word in "".join(letter if letter.isalnum() else " " for letter in query).split()
            )
            assert db.execute("SELECT rowid FROM plain WHERE plain MATCH ? ORDER BY rank LIMIT 10", (terms,)).fetchall()
        return (time.process_time() - started) / len(queries)


def time_commands(store, label):
    english, chinese = store.questions("locomo")[::15], store.questions("cmrc")[::20]
    store.search("warm up")
    timings = {
        "Tool hook, before the call": (store.compare(store.before_tool, LIGHT_FLOOR), 2),
        "Tool hook, after the call": (store.compare(store.after_tool, LIGHT_FLOOR), 2),
        "Prompt hook": (store.compare(store.prompt, LIGHT_FLOOR), 3),
        "thread-reg dec": (store.compare(store.register, TYPER_FLOOR), 1.6),
        "Search, English": (store.compare(lambda number: store.search(english[number]), TYPER_FLOOR), 4),
    }
    in_chinese = store.compare(lambda number: store.search(chinese[number]), ("thread", "search", "--json", english[1]))
    for what, (pair, target) in (timings | {"Search, Chinese, against English": (in_chinese, 2)}).items():
        report(f"{what}, {label}", *pair, target)
    return {what: ours / floor for what, ((ours, floor), _) in timings.items()} | {
        "hook seconds": timings["Tool hook, before the call"][0][0]
    }


def time_import(folder, data, megabytes):
    machine = Machine(folder)
    size = corpus.copy_transcripts(data, folder / "input", megabytes)
    floor = machine.run(PYTHON, "-c", _LOADS, folder / "input")[1]
    output, seconds, memory = machine.run("thread", "import", folder / "input", "--json")
    floor = (floor + machine.run(PYTHON, "-c", _LOADS, folder / "input")[1]) / 2
    stored = sum(path.stat().st_size for path in machine.home.rglob("*") if path.is_file())
    again, again_seconds, _ = machine.run("thread", "import", folder / "input", "--json")
    assert json.loads(output)["added"] > size / 5000 and json.loads(again)["added"] == 0
    assert json.loads(machine.run("thread", "search", "--all-projects", "--json", "pytest")[0])["results"]
    report(f"Import and index {size / 1e6:.0f} MB ({json.loads(output)['added']:,} events)", seconds, floor, 7, "s")
    report("  peak memory", memory, 200, 1, "MB")
    report("  store against input", stored / 1e6, size / 1e6, 0.5, "MB")
    print(f"  importing again: {again_seconds:.2f} s")

    interrupted = Machine(folder / "interrupted")
    with subprocess.Popen(
        ["thread", "import", folder / "input"], env=interrupted.env, cwd=interrupted.project
    ) as killed:
        time.sleep(seconds / 3)
        killed.kill()
    resumed = json.loads(interrupted.run("thread", "import", folder / "input", "--json")[0])
    assert 0 < resumed["added"] < json.loads(output)["added"] and stored_rows(interrupted) == stored_rows(machine)
    print(f"  killed and resumed: the same rows, {resumed['added']:,} of them after the kill")


def time_browsing(folder, data):
    machine = Machine(folder)
    machine.run("thread", "import", data / "histories" / "entire-cli", "--project", machine.project)
    listed = json.loads(machine.run("thread", "ls", "--json", "--limit", "1000")[0])["results"]
    sessions = [row["id"][:8] for row in listed[:: len(listed) // ROUNDS]]

    def timed(*words, expected):
        output, seconds, _ = machine.run("thread", *words)
        assert expected in output, words
        return seconds

    for what, work in {
        "thread ls": lambda _: timed("ls", expected=listed[0]["title"]),
        "thread ls PATH": lambda _: timed("ls", "cmd/entire/cli/resume.go", expected="edits in"),
        "thread show": lambda number: timed("show", sessions[number], expected="[event-"),
    }.items():
        report(f"{what}, entire-cli", *machine.compare(work, TYPER_FLOOR), 1.5)


def _resident_megabytes(pid):
    """Of a process and its children, on Linux."""
    try:
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except OSError:
        return 0
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6 + sum(map(_resident_megabytes, children))


def _first_import(folder, history, program):
    """Wall seconds, CPU seconds, and the peak megabytes of all its processes together."""
    machine, memory, start = Machine(folder), 0, time.monotonic()
    command = [program, "import", history, "--project", machine.project, "--json"]
    with tempfile.TemporaryFile() as printed:
        process = subprocess.Popen(command, env=machine.env, stdout=printed, stderr=subprocess.DEVNULL)
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            memory = max(memory, _resident_megabytes(process.pid))
            time.sleep(0.02)
        wall, (_, process.returncode, usage) = time.monotonic() - start, ended
        printed.seek(0)
        assert json.load(printed)["sessions"] == len(list(history.iterdir()))
    return wall, usage.ru_utime + usage.ru_stime, memory


def time_first_import(folder, data, earlier):
    """`earlier` is the `thread` program of the version to compare with, if any."""
    programs = ["thread", *filter(None, [earlier])]
    history = data / "histories/entire-cli"
    rounds = [[_first_import(folder / f"{n}-{m}", history, one) for m, one in enumerate(programs)] for n in range(3)]
    (wall, cpu, memory), *others = [map(median, zip(*runs, strict=True)) for runs in zip(*rounds, strict=True)]
    print(f"First import of entire-cli: {wall:.1f} s, with {cpu:.1f} s of CPU")
    report("  peak memory of all its processes", memory, 200, 1, "MB")
    for earlier_wall, earlier_cpu, _ in others:
        report(f"  wall time, against the earlier version ({earlier_cpu:.1f} s of CPU)", wall, earlier_wall, 0.65, "s")


def stored_rows(machine):
    """A digest of each project's log."""
    digests = {}
    for path in machine.home.glob("projects/*/memory.db"):
        db, digests[path.parent.name] = sqlite3.connect(path), 0
        for row in db.execute("SELECT id, session, origin, body FROM events"):
            digests[path.parent.name] ^= hash(row)
        db.close()
    return sorted(digests.values())


def real_code_events(folder, data):
    machine = Machine(folder)
    machine.run("thread", "import", data / "transcripts", "--project", machine.project)
    lines = map(json.loads, machine.run("thread", "export", "--events")[0].split("\n")[:-1])
    return [event for event in lines if event["kind"] != "raw"]


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--megabytes", type=int, default=400, help="of transcripts to import; 0 skips that")
    parser.add_argument(
        "--events", type=int, nargs="*", default=[100_000, 1_000_000], help="store sizes, the smallest first"
    )
    parser.add_argument("--against", metavar="THREAD", help="an earlier version's program, to compare a first import")
    options = parser.parse_args(argv)
    with tempfile.TemporaryDirectory() as scratch:
        time_first_import(Path(scratch, "first"), options.data, options.against)
        if options.megabytes:  # first, since a child's peak memory starts from its parent's
            time_import(Path(scratch, "import"), options.data, options.megabytes)
        time_browsing(Path(scratch, "browsing"), options.data)
        code_events, first = real_code_events(Path(scratch, "code"), options.data), None
        for count in options.events:
            store = Store(Path(scratch, str(count)), options.data, code_events, count)
            ratios = time_commands(store, f"{count:,} events") | {"Import per event": store.import_seconds / count}
            hook_seconds = ratios.pop("hook seconds")
            if first:
                print("  growth: " + "; ".join(f"{what} {ratio / first[what]:.2f}" for what, ratio in ratios.items()))
                continue
            first, queries = ratios, store.questions("locomo")[::8]
            report("dsh bridge round trip, against the tool hook", store.bridge_round_trip(), hook_seconds, 0.1)
            report(
                "Query in a running server, against plain FTS5",
                store.server_query(queries),
                store.plain_query(queries),
                1,
            )
            report(
                "First search after 2,000 live events, against the next",
                *store.first_search_after_a_long_session(queries[0]),
                1.25,
            )


if __name__ == "__main__":
    main()
