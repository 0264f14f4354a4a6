"""A long-lived child process that is spoken to in lines, with time-outs so that no test can hang."""

import contextlib
import json
import os
import queue
import signal
import subprocess
import tempfile
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path

from tests.e2e.dialects import Json

TIMEOUT = 180


class HarnessError(AssertionError):
    """A harness failed, exited or did not answer."""


class Process:
    def __init__(self, command: Sequence[str | Path], env: Mapping[str, str], cwd: Path) -> None:
        self._name = Path(command[0]).name
        self._stderr = tempfile.TemporaryFile("a+b")  # noqa: SIM115 (closed in stop)
        self._child = subprocess.Popen(
            command,
            env=env,
            cwd=cwd,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._stderr,
            encoding="utf-8",
            start_new_session=True,
        )
        self._lines: queue.Queue[str | None] = queue.Queue()
        threading.Thread(target=self._collect_lines, daemon=True).start()

    def _collect_lines(self) -> None:
        with self._child.stdout as stdout:
            for line in stdout:
                self._lines.put(line)
        self._lines.put(None)

    @property
    def stderr(self) -> str:
        self._stderr.seek(0)
        return self._stderr.read().decode(errors="replace")

    def error(self, problem: str) -> HarnessError:
        return HarnessError(f"{self._name} {problem}\n{self.stderr[-4000:]}")

    def send(self, message: Json) -> None:
        print(json.dumps(message), file=self._child.stdin, flush=True)

    def read_line(self) -> str:
        try:
            line = self._lines.get(timeout=TIMEOUT)
        except queue.Empty:
            raise self.error(f"printed nothing for {TIMEOUT} s") from None
        if line is None:
            raise self.error(f"exited with code {self._child.wait()}")
        return line

    def receive(self) -> Json:
        return json.loads(self.read_line())

    def stop(self, *, terminate: bool = False) -> None:
        """Let the harness shut down in order, so that its session-end hooks run."""
        with contextlib.suppress(BrokenPipeError):
            self._child.stdin.close()
        if terminate:
            self._child.terminate()
        try:
            self._child.wait(TIMEOUT)
        except subprocess.TimeoutExpired:
            os.killpg(self._child.pid, signal.SIGKILL)
            self._child.wait()
            raise self.error("did not shut down") from None
        finally:
            self._stderr.close()
