"""Running the installed commands under a scratch home, and timing them against a floor."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from core.config import Home
from core.files import touch_private
from core.live.background import started_file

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


def report(what: str, ours: float, floor: float, target: float | None = None, unit: str = "ms") -> None:
    scale = 1000 if unit == "ms" else 1
    verdict = f"  (<= {target:g}: {'met' if ours <= floor * target else 'MISSED'})" if target else ""
    figures = f"{ours * scale:8.2f} / {floor * scale:8.2f} {unit:2} = {ours / floor:5.2f}"
    print(f"{what:66} {figures}{verdict}", flush=True)


class Machine:
    def __init__(self, folder: Path, program: str | None = None) -> None:
        """`program` is the `thread` of another version."""
        self.folder, self.project, self.home = folder, folder / "project", folder / "thread-home"
        self.project.mkdir(parents=True, exist_ok=True)
        self.env = {"HOME": str(folder), "THREAD_HOME": str(self.home), "PATH": os.path.dirname(program or PYTHON)}
        self.env["THREAD_AUTO_IMPORT"] = "0"  # its process would run beside what is being timed
        self._hook: list[str] = []

    def run(self, *command: str | Path, stdin: str = "", **variables: str) -> Run:
        env = self.env | variables
        lives, kept_open = os.pipe()
        with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as printed, open(lives, "rb") as copy:
            given.write(stdin.encode())
            given.seek(0)
            streams = {"stdin": given, "stdout": printed, "stderr": subprocess.DEVNULL, "pass_fds": [kept_open]}
            process = subprocess.Popen(command, env=env, cwd=self.project, **streams)
            os.close(kept_open)
            _, process.returncode, usage = os.wait4(process.pid, 0)
            copy.read()  # until the copy that a hook leaves has ended too
            assert process.returncode == 0, command
            printed.seek(0)
            return Run(printed.read().decode(), usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000)

    def hook(self, event: str, session: str, **fields: object) -> Run:
        """Claude Code's command hook, as it is installed. What it does after it has answered is not counted."""
        if not self._hook:
            self.run("thread", "install", "claude-code")
            [group] = json.loads((self.folder / ".claude/settings.json").read_text())["hooks"]["SessionStart"]
            self._hook = shlex.split(group["hooks"][0]["command"].removeprefix("exec "))
        payload = {"session_id": session, "cwd": str(self.project), "hook_event_name": event}
        touch_private(started := started_file(Home(str(self.home), "")))
        os.utime(started)  # so that no import is due
        variables = {"THREAD_AUTO_IMPORT": "1", "CLAUDE_CODE_ENTRYPOINT": "cli"}
        return self.run(*self._hook, stdin=json.dumps(payload | fields), **variables)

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
        """Of all its threads, ended ones too. The number is what Linux's clock_getcpuclockid gives."""
        return time.clock_gettime(~self._process.pid << 3 | 2)

    def close(self) -> None:
        self._process.communicate()


class McpServer(Server):
    def __init__(self, machine: Machine, *command: str) -> None:
        super().__init__(machine, *command)
        client = {"name": "benchmark", "version": "1"}
        self._request("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=client)
        self.ask({"jsonrpc": "2.0", "method": "notifications/initialized"})
        self._request("tools/list")

    def _request(self, method: str, **params: object) -> Any:
        return self.ask({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})["result"]

    def call(self, tool: str, arguments: dict[str, Any], meta: dict[str, str] | None = None) -> str:
        result = self._request("tools/call", name=tool, arguments=arguments, _meta=meta or {})
        assert not result.get("isError"), result
        return str(result["content"][0]["text"])
