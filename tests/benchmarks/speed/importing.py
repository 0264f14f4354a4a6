"""Importing: a real history for the first time, and hundreds of megabytes of transcripts."""

import ctypes
import gzip
import json
import os
import shutil
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path
from statistics import median

from tests.benchmarks.speed import corpus
from tests.benchmarks.speed.history import HISTORY
from tests.benchmarks.speed.machine import PYTHON, Machine, report
from tests.data import needed

_ADOPT_ORPHANS = 36  # Linux's PR_SET_CHILD_SUBREAPER
_LOADS = (
    "import json, sys, pathlib\nfor p in pathlib.Path(sys.argv[1]).rglob('*.jsonl'):\n for l in p.open('rb'): "
    "json.loads(l)"
)


def measure_bulk(folder, megabytes):
    machine = Machine(folder)
    size = corpus.copy_transcripts(folder / "input", megabytes)
    floor = machine.run(PYTHON, "-c", _LOADS, folder / "input").seconds
    started = time.monotonic()
    output, seconds, memory = machine.run("thread", "import", folder / "input", "--json")
    wall = time.monotonic() - started
    floor = (floor + machine.run(PYTHON, "-c", _LOADS, folder / "input").seconds) / 2
    stored = sum(path.stat().st_size for path in machine.home.rglob("*") if path.is_file())
    again, again_seconds, _ = machine.run("thread", "import", folder / "input", "--json")
    assert json.loads(output)["added"] > size / 5000 and json.loads(again)["added"] == 0
    assert json.loads(machine.run("thread", "search", "--all-projects", "--json", "pytest").output)["results"]
    report(f"Import and index {size / 1e6:.0f} MB ({json.loads(output)['added']:,} events)", seconds, floor, 7, "s")
    report("  peak memory", memory, 200, 1, "MB")
    report("  store against input", stored / 1e6, size / 1e6, 0.5, "MB")
    print(f"  importing again: {again_seconds:.2f} s")

    interrupted = Machine(folder / "interrupted")
    with subprocess.Popen(
        ["thread", "import", folder / "input"], env=interrupted.env, cwd=interrupted.project
    ) as killed:
        time.sleep(wall / 3)
        killed.kill()
    resumed = json.loads(interrupted.run("thread", "import", folder / "input", "--json").output)
    assert 0 < resumed["added"] < json.loads(output)["added"] and _stored_rows(interrupted) == _stored_rows(machine)
    print(f"  killed and resumed: the same rows, {resumed['added']:,} of them after the kill")


def _descendants(pid):
    """On Linux."""
    with suppress(OSError):
        children = map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split())
        return [one for child in children for one in (child, *_descendants(child))]
    return []


def _resident_megabytes(pid):
    with suppress(OSError):
        return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6
    return 0


class _FirstImport:
    """The helpers that outlive the command become this process's children, so that their time is counted too."""

    def __init__(self, machine, program, in_background):
        ctypes.CDLL(None).prctl(_ADOPT_ORPHANS, 1, 0, 0, 0)
        self.cpu, self.megabytes, self._start = 0, 0, time.monotonic()
        history = needed(f"histories/{HISTORY}")
        command = [program, "import", history, "--project", machine.project, "--json"]
        env = machine.env | {"THREAD_AUTO_IMPORT": str(int(in_background))}
        with tempfile.TemporaryFile() as printed:
            process = subprocess.Popen(command, env=env, stdout=printed, stderr=subprocess.DEVNULL)
            self.returned, process.returncode = self._wait(process.pid), 0
            printed.seek(0)
            assert json.load(printed)["sessions"] == len(list(history.iterdir()))

    def _wait(self, pid):
        while not (ended := os.wait4(pid, os.WNOHANG))[0]:
            self.megabytes = max(self.megabytes, sum(map(_resident_megabytes, _descendants(os.getpid()))))
            time.sleep(0.025)
        self.cpu += ended[2].ru_utime + ended[2].ru_stime
        return time.monotonic() - self._start

    def finished(self):
        """Wall seconds until the last of its processes has ended."""
        return max([self.returned, *map(self._wait, _descendants(os.getpid()))])


def _first_import(folder, program, in_background):
    run = _FirstImport(Machine(folder, program), program, in_background)
    return run.returned, run.finished(), run.cpu, run.megabytes


def _asked_at_once(folder, program, ask):
    """Wall seconds of a question that comes the moment the import returns. Its answer is that of a later one."""
    machine = Machine(folder)
    machine.hook("SessionEnd", "none")  # which installs the hooks
    run = _FirstImport(machine, program, in_background=True)
    start = time.monotonic()
    early = ask(machine, "early")
    seconds = time.monotonic() - start
    run.finished()
    assert "event-" in early and early == ask(machine, "later")
    return seconds


_FIRST_QUESTIONS = {
    "start of a session": lambda machine, name: machine.hook("SessionStart", name, source="startup").output,
    "search": lambda machine, _: machine.run("thread", "search", "checkpoint").output,
}


def measure_first(folder, earlier, rounds):
    """`earlier` is the `thread` program of the version to compare with, if any."""
    ours = shutil.which("thread", path=os.path.dirname(PYTHON))
    ways = {"": (ours, True), ", with auto_import off": (ours, False)}
    ways |= {", by the earlier version": (earlier, False)} if earlier else {}
    runs = {name: [] for name in ways}
    for number, name in enumerate([*ways] * rounds):
        runs[name].append(_first_import(folder / str(number), *ways[name]))
    medians = [[*map(median, zip(*each, strict=True))] for each in runs.values()]
    for name, (returned, finished, cpu, _) in zip(ways, medians, strict=True):
        times = f"returns after {returned:.1f} s, all is ready after {finished:.1f} s, {cpu:.1f} s of CPU"
        print(f"First import of {HISTORY}{name}: {times}")
    report("  peak memory of all its processes", max(each[-1] for each in medians[:2]), 200, 1, "MB")
    if earlier:
        report("  until it returns, against the earlier version", medians[0][0], medians[2][0], 0.65, "s")
        report("  until all is ready, against the earlier version", medians[0][1], medians[2][1], unit="s")
    for name, ask in _FIRST_QUESTIONS.items():
        print(f"  a {name} the moment it returns: {_asked_at_once(folder / name[:3], ours, ask):.1f} s")


def measure_readiness(folder):
    """From the end of `thread install` until a hook at a session's start tells of the newest session."""
    machine = Machine(folder)
    del machine.env["THREAD_AUTO_IMPORT"]
    transcripts, starts = folder / ".claude/projects/p", {}
    transcripts.mkdir(parents=True)
    for path in needed(f"histories/{HISTORY}").iterdir():
        records = [json.loads(line) for line in gzip.decompress(path.read_bytes()).splitlines()]
        moved = [record | {"cwd": str(machine.project)} if "cwd" in record else record for record in records]
        (transcripts / path.stem).write_text("".join(json.dumps(record) + "\n" for record in moved))
        first = next(record for record in records if record["type"] == "user")
        starts[first["timestamp"]] = first["sessionId"]
    newest = starts[max(starts)]
    machine.run("thread", "install", "claude-code")
    start = time.monotonic()
    while not _has_digest(machine, newest) and time.monotonic() < start + 60:
        time.sleep(0.02)
    machine.env["THREAD_AUTO_IMPORT"] = "0"
    told = machine.hook("SessionStart", "new", source="startup").output
    seconds = time.monotonic() - start
    machine.run("thread", "uninstall", "claude-code")  # which stops the reading
    assert newest[:8] in told
    report("From installing until the newest session is told", seconds, 2, 1, "s")


def _has_digest(machine, session):
    for path in machine.home.glob("projects/*/memory.db"):
        with suppress(sqlite3.Error), closing(sqlite3.connect(path)) as db:
            return bool(db.execute("SELECT 1 FROM digests WHERE session = ?", (session,)).fetchone())
    return False


def _stored_rows(machine):
    """A digest of each project's log."""
    digests = {}
    for path in machine.home.glob("projects/*/memory.db"):
        db, digests[path.parent.name] = sqlite3.connect(path), 0
        for row in db.execute("SELECT id, session, origin, body FROM events"):
            digests[path.parent.name] ^= hash(row)
        db.close()
    return sorted(digests.values())
