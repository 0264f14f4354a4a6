"""Running the installed commands under a scratch home, and timing them against a floor."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

PYTHON = sys.executable
LIGHT_FLOOR = (PYTHON, "-I", "-c", "import sqlite3, json, re")
TYPER_FLOOR = (PYTHON, "-c", "import typer")


class Run(NamedTuple):
    output: str
    seconds: float  # of CPU
    megabytes: float  # at its peak


class Timing(NamedTuple):
    ours: float
    floor: float


def report(what: str, ours: float, floor: float, target: float, unit: str = "ms") -> None:
    scale = 1000 if unit == "ms" else 1
    verdict = "met" if ours <= floor * target else "MISSED"
    figures = f"{ours * scale:8.2f} / {floor * scale:8.2f} {unit:2} = {ours / floor:5.2f}"
    print(f"{what:62} {figures}  (<= {target:g}: {verdict})", flush=True)


class Machine:
    def __init__(self, folder: Path) -> None:
        self.folder, self.project, self.home = folder, folder / "project", folder / "thread-home"
        self.project.mkdir(parents=True)
        self.env = {"HOME": str(folder), "THREAD_HOME": str(self.home), "PATH": os.path.dirname(PYTHON)}
        self.env["THREAD_AUTO_IMPORT"] = "0"  # its process would run beside what is being timed

    def run(self, *command: str | Path, stdin: str = "") -> Run:
        with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as printed:
            given.write(stdin.encode())
            given.seek(0)
            process = subprocess.Popen(
                command, stdin=given, stdout=printed, stderr=subprocess.DEVNULL, env=self.env, cwd=self.project
            )
            _, process.returncode, usage = os.wait4(process.pid, 0)
            assert process.returncode == 0, command
            printed.seek(0)
            return Run(printed.read().decode(), usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000)

    def hook(self, event: str, session: str, **fields: object) -> Run:
        payload = {"session_id": session, "cwd": str(self.project), "hook_event_name": event}
        return self.run(PYTHON, "-I", "-m", "core.serve.hook", "claude-code", stdin=json.dumps(payload | fields))

    def compare(self, work: Callable[[int], float], floor: Sequence[str], rounds: int) -> Timing:
        """Medians of interleaved runs. `work` takes the round's number and returns its CPU seconds."""
        timed = [(work(number), self.run(*floor).seconds) for number in range(rounds)]
        return Timing(*map(median, zip(*timed, strict=True)))


class Server:
    """A process that answers a JSON line with a JSON line."""

    def __init__(self, machine: Machine, *command: str) -> None:
        self._process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=machine.env,
            cwd=machine.project,
            encoding="utf-8",
        )

    def ask(self, message: dict[str, Any]) -> Any:
        assert self._process.stdin and self._process.stdout
        self._process.stdin.write(json.dumps(message) + "\n")
        self._process.stdin.flush()
        return json.loads(self._process.stdout.readline()) if "id" in message else None

    def cpu(self) -> float:
        tasks = Path(f"/proc/{self._process.pid}/task").glob("*/schedstat")
        return sum(int(path.read_text().split()[0]) for path in tasks) / 1e9

    def close(self) -> None:
        self._process.communicate()
