"""thread why and thread report on the largest history, beside its rebuilt repository."""

import os
import subprocess
from functools import partial
from pathlib import Path

from tests.benchmarks.commits import listed_commits, rebuild
from tests.benchmarks.speed.machine import TYPER_FLOOR, Machine, report
from tests.data import needed

HISTORY = "skill-forge"


def _own_seconds(machine: Machine, lines: list[list[str]], number: int) -> float:
    """Without git's time: Linux keeps that of a process alone until it is waited for."""
    words = ["thread", *lines[number * 37 % len(lines)]]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(words, env=machine.env, cwd=machine.project, **quiet) as process:
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        return int(Path(f"/proc/{process.pid}/schedstat").read_text().split()[0]) / 1e9


def measure(folder: Path, rounds: int) -> None:
    machine, commits = Machine(folder), listed_commits(HISTORY)
    machine.env["PATH"] += os.pathsep + os.environ["PATH"]
    rebuild(machine.project, commits)
    machine.run("git", "checkout", "-f", "main")
    machine.run("thread", "import", needed(f"histories/{HISTORY}"), "--project", machine.project)
    hashes = machine.run("git", "rev-list", "--reverse", "main").output.split()
    linked = [(name, one) for name, one in zip(hashes, commits, strict=True) if one["sessions"] and one["files"]]
    questions = {
        "why COMMIT": [["why", name] for name, _ in linked],
        "why FILE:LINE": [["why", f"{one['files'][0]}:1"] for _, one in linked],
        "why FILE": [["why", one["files"][0]] for _, one in linked],
        "why '#N'": [["why", f"#{number}"] for number in range(20, 300)],
        "report": [["report", "--until", one["authored"][:10]] for _, one in linked],
    }
    for name, lines in questions.items():
        timing = machine.compare(partial(_own_seconds, machine, lines), TYPER_FLOOR, rounds)
        report(f"thread {name}, {HISTORY}", *timing, 2)
