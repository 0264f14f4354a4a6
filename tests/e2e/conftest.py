"""Fixtures for the real harnesses. All rigs in one test share a machine and a model."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import pytest

from tests.e2e.claude_code_rig import ClaudeCodeRig
from tests.e2e.codex_rig import CodexRig
from tests.e2e.dsh_rig import DshRig
from tests.e2e.mock_model import MockModel
from tests.e2e.rigs import Machine, Rig


@pytest.fixture
def model() -> Iterator[MockModel]:
    with MockModel() as running:
        yield running


@pytest.fixture
def machine(tmp_path: Path) -> Machine:
    if not shutil.which("git"):
        pytest.skip("the harness tests need git")
    return Machine(tmp_path / "machine")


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
