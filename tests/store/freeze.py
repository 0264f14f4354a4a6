"""`python -m tests.store.freeze` writes the frozen store of the newest format. Never run it once that is released."""

import os
import shutil
import tempfile
from pathlib import Path

from core.store.migrations import STEPS
from tests.proofs.support import hook, thread

HERE, PROJECT = Path(__file__).parent, "/frozen/project"
KEPT = ("memory.db", "project.json", "lessons.md")


def use_the_store():
    """On top of what the format before it holds."""
    forgotten_word, forgotten_session = f"quokka{len(STEPS)}", f"forgotten-session-{len(STEPS)}"
    for line in (f"a numbat and a {forgotten_word}", "/thread-iso", "redkite", "/thread-uniso", "said after isolation"):
        hook("UserPromptSubmit", f"session-of-format-{len(STEPS)}", cwd=PROJECT, prompt=line)
    hook("UserPromptSubmit", forgotten_session, cwd=PROJECT, prompt="a platypus")
    thread("forget", forgotten_session, "--yes", "--project", PROJECT)
    thread("forget", "--text", forgotten_word, "--yes", "--project", PROJECT)
    thread("ls", "--project", PROJECT)


def freeze():
    target = HERE / f"format-{len(STEPS)}"
    with tempfile.TemporaryDirectory() as scratch:
        home = shutil.copytree(HERE / f"format-{len(STEPS) - 1}" / "home", Path(scratch, "home"))
        os.environ.clear()
        os.environ.update(HOME=scratch, THREAD_HOME=str(home), THREAD_CWD=PROJECT, TZ="UTC")
        use_the_store()
        export, everything = thread("export", "--project", PROJECT).out, thread("export", "--all").out
        shutil.rmtree(target, ignore_errors=True)
        assert not any(path.stat().st_size for path in home.rglob("memory.db-wal"))
        for path in (path for path in home.rglob("*") if path.name in KEPT or path.parent.name == "sessions"):
            (copy := target / "home" / path.relative_to(home)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, copy)
    (target / "export.jsonl").write_text(export, encoding="utf-8")
    (target / "export-all.jsonl").write_text(everything, encoding="utf-8")


if __name__ == "__main__":
    freeze()
