"""Fixtures for the real harnesses. All rigs in one test share a machine and a model."""

import os
import shutil
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import pytest

from tests.e2e.claude_code_rig import ClaudeCodeRig
from tests.e2e.codex_rig import CodexRig
from tests.e2e.dsh_rig import DshRig
from tests.e2e.mock_model import MockModel
from tests.e2e.process import TIMEOUT
from tests.e2e.rigs import Machine, Rig


@pytest.fixture
def model() -> Iterator[MockModel]:
    with MockModel() as running:
        yield running


@pytest.fixture
def machine(tmp_path: Path) -> Machine:
    if not os.environ.get("THREAD_TEST_HARNESSES"):
        pytest.skip("the real harnesses take minutes; run .ci/install-harnesses, and set THREAD_TEST_HARNESSES")
    if not shutil.which("git"):
        pytest.skip("the harness tests need git")
    return Machine(tmp_path / "machine")


@pytest.fixture
def resuming(machine: Machine):
    """Starts `thread resume` in tmux, from the home folder. Gives a way to press keys, and one to await a text."""
    if not (tmux := shutil.which("tmux")):
        pytest.skip("tmux is not installed")

    def run(*words):
        done = subprocess.run([tmux, "-S", "tmux", *words], env=machine.env, cwd=machine.home, capture_output=True)
        return done.stdout.decode()

    def shows(text):
        deadline = time.monotonic() + TIMEOUT
        while text not in (screen := run("capture-pane", "-p", "-S", "-")):
            assert time.monotonic() < deadline, screen
            time.sleep(0.2)

    def start(*arguments):
        command = ("thread", "resume", *arguments, "--project", machine.project)
        run("set", "-g", "remain-on-exit", "on", ";", "new-session", "-d", "-x", "120", "-y", "50", *command)
        return lambda *keys: run("send-keys", *keys), shows

    yield start
    run("kill-server")
    _end_processes_of(machine)  # OpenCode 2's terminal leaves a service running


def _end_processes_of(machine: Machine) -> None:
    for environment in Path("/proc").glob("[0-9]*/environ"):
        with suppress(OSError):
            if f"HOME={machine.home}".encode() in environment.read_bytes().split(b"\0"):
                os.kill(int(environment.parent.name), signal.SIGKILL)


def _provide(rig_class: type[Rig], machine: Machine, model: MockModel) -> Iterator[Rig]:
    if reason := rig_class.skip_reason():
        pytest.skip(reason)
    rig = rig_class(machine, model)
    yield rig
    rig.stop()


@pytest.fixture
def dsh(machine: Machine, model: MockModel) -> Iterator[Rig]:
    yield from _provide(DshRig, machine, model)


@pytest.fixture
def claude_code(machine: Machine, model: MockModel) -> Iterator[Rig]:
    yield from _provide(ClaudeCodeRig, machine, model)


@pytest.fixture
def codex(machine: Machine, model: MockModel) -> Iterator[Rig]:
    yield from _provide(CodexRig, machine, model)


@pytest.fixture(params=["dsh", "claude_code", "codex"])
def rig(request: pytest.FixtureRequest) -> Rig:
    """Each harness in turn."""
    return request.getfixturevalue(request.param)
