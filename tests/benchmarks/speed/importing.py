"""Importing: a real history for the first time, and hundreds of megabytes of transcripts."""

import gzip
import json
import os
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


def measure_first(folder, earlier):
    """`earlier` is the `thread` program of the version to compare with, if any."""
    programs = ["thread", *filter(None, [earlier])]
    history = needed(f"histories/{HISTORY}")
    runs = {program: [] for program in programs}
    for number, program in enumerate(programs * 3):
        runs[program].append(_first_import(folder / str(number), history, program))
    (wall, cpu, memory), *others = [map(median, zip(*three, strict=True)) for three in runs.values()]
    print(f"First import of {HISTORY}: {wall:.1f} s, with {cpu:.1f} s of CPU")
    report("  peak memory of all its processes", memory, 200, 1, "MB")
    for earlier_wall, earlier_cpu, _ in others:
        report(f"  wall time, against the earlier version ({earlier_cpu:.1f} s of CPU)", wall, earlier_wall, 0.65, "s")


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
