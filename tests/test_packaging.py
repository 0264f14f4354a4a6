"""Installs that need the package index, so they run only where THREAD_TEST_INSTALLS is set, as it is in CI."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.transcripts import Claude, write_lines

ROOT = Path(__file__).parents[1]
# Taken before the scratch HOME replaces it: the installer needs this machine's index and cache settings.
INSTALLER_ENVIRONMENT = dict(os.environ)

pytestmark = pytest.mark.skipif(
    "THREAD_TEST_INSTALLS" not in os.environ, reason="set THREAD_TEST_INSTALLS=1 to install from the index"
)


def uv(*words):
    subprocess.run(
        [shutil.which("uv", path=INSTALLER_ENVIRONMENT["PATH"]), "--quiet", *words],
        env=INSTALLER_ENVIRONMENT,
        check=True,
    )


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_clean_install_imports_searches_and_wires_without_a_warning(world, scratch_home, source):
    environment = world.folder / "environment"
    if source == "wheel":
        uv("build", "--wheel", "--out-dir", world.folder, ROOT)
    uv("venv", "--python", sys.executable, environment)
    uv(
        "pip",
        "install",
        "--no-config",
        "--python",
        environment,
        next(world.folder.glob("*.whl"), f"git+{ROOT.as_uri()}"),
    )
    thread = shutil.which("thread", path=os.pathsep.join(str(environment / name) for name in ("bin", "Scripts")))

    write_lines(scratch_home / ".claude/projects/p/s1.jsonl", [Claude(world.project).user("我们决定改用短信验证")])
    runs = [
        world.run(thread, *words)
        for words in (["import"], ["search", "短信验证"], ["view"], ["install", "dsh"], ["doctor"])
    ]
    assert "短信验证" in runs[1].stdout and not any("Warning" in run.stderr for run in runs)
    [plugin] = environment.rglob("harnesses/dsh/plugin.mjs")
    assert str(plugin) in (scratch_home / ".dsh/cordis.patch.yml").read_text()
    assert len(list(environment.rglob("*.mjs"))) == len(list((ROOT / "core").rglob("*.mjs")))
