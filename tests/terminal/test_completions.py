import os
import select
import shutil
import subprocess
import time

import pytest

from tests.generated import ROOT, generated_files, help_pages, programs

SHELLS = {
    "bash": (["bash", "--norc"], "for file in {0}/*; do . $file; done"),
    "zsh": (["zsh", "-f"], "fpath=({0} $fpath); autoload -U compinit; compinit -u"),
}


def test_the_generated_files_are_current():
    stale = [name for name, text in generated_files().items() if (ROOT / name).read_text(encoding="utf-8") != text]
    assert stale == [], "run `python -m tests.generated`"


def test_every_help_has_an_example():
    assert [
        path for name, app in programs().items() for path, text in help_pages(app, name) if "Example:" not in text
    ] == []


@pytest.fixture
def two_decisions(world):
    world.slash("/reg dec use JWT")
    world.slash("/reg dec \\$(touch ran) `touch ran` [/b] \"it's")


@pytest.mark.parametrize("shell", SHELLS)
def test_live_ids_complete_and_their_text_is_never_run(world, two_decisions, shell):
    pty = pytest.importorskip("pty")
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    command, loading = SHELLS[shell]
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        command, stdin=theirs, stdout=theirs, stderr=theirs, env=os.environ | {"TERM": "xterm"}, start_new_session=True
    ) as process:
        try:
            for keys, expected in (
                (f"{loading.format(ROOT / 'completions' / shell)}; echo load''ed\n", [b"loaded"]),
                ("thread wh\tde\t\t\t", [b"dec-1", b"dec-2", *([b"use JWT"] if shell == "zsh" else [])]),
            ):
                os.write(ours, keys.encode())
                seen, deadline = b"", time.monotonic() + 60
                while not all(word in seen for word in expected):
                    assert time.monotonic() < deadline, seen
                    seen += os.read(ours, 65536) if select.select([ours], [], [], 0.1)[0] else b""
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)
    assert not (world.project / "ran").exists()


def test_fish_completes_kinds_and_live_ids_with_their_text(world, two_decisions):
    if not shutil.which("fish"):
        pytest.skip("fish is not installed")
    script = (
        f"set -p fish_complete_path {ROOT}/completions/fish; complete -C 'thread-reg f'; complete -C 'thread-rev dec '"
    )
    offered = world.run("fish", "--no-config", "-c", script).stdout
    assert "fdb\t" in offered and "1\tuse JWT" in offered
