"""Many projects have a package called `core`, and are run with PYTHONPATH=. in their folder."""

import subprocess
import tomllib
from pathlib import Path

import pytest

from core.live import background
from tests.transcripts import Claude, write_lines

SCRIPTS = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]["scripts"]


@pytest.fixture(autouse=True)
def project_with_its_own_packages(world, monkeypatch):
    for package in ("core", "typer", "sqlite3"):
        (world.project / package).mkdir()
        (world.project / package / "__init__.py").write_text("raise SystemExit('the project was imported')")
    monkeypatch.setenv("PYTHONPATH", ".")


@pytest.mark.parametrize("program", SCRIPTS)
def test_no_command_imports_the_projects_packages(world, program):
    assert "Usage" in world.run(program, "--help").stdout


def test_nor_does_a_background_process(world, scratch_home, monkeypatch):
    write_lines(scratch_home / ".claude/projects/p/s1.jsonl", [Claude(world.project).user("the walrus is late")])
    world.run("thread-reg", "dec", "use SQLite")
    monkeypatch.setenv("PYTHONPATH", str(world.project))
    monkeypatch.delenv("THREAD_AUTO_IMPORT")
    started, start = [], subprocess.Popen
    with monkeypatch.context() as patch:
        patch.setattr(subprocess, "Popen", lambda *words, **options: started.append(start(*words, **options)))
        assert background.start(world.ctx(auto_import=True))
    assert started[0].wait(120) == 0
    assert "walrus" in world.run("thread", "grep", "walrus", THREAD_AUTO_IMPORT="0").stdout
