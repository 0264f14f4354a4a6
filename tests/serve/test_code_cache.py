"""Each test has an installation of its own, since the cache lies beside the code."""

import json
import shutil
import sys
from pathlib import Path

import pytest

import core

SOURCE = Path(core.__file__).parent
# Prints the files of code that Python opens and the patterns that it parses, once the hook has been entered. In some
# versions `collections.abc` puts another module in its own place, and so is not cached.
WATCHED = """
import sys
sys.path.insert(0, sys.argv.pop(1))
import core.serve.hook
from core.serve.hook_entry import main

def watch(frame, event, argument):
    if event == "call" and frame.f_code.co_name == "parse" and frame.f_globals["__name__"] == "re._parser":
        print("parsed", ascii(frame.f_locals["str"]).lower(), file=sys.stderr)
    elif event == "call" and frame.f_code.co_name == "get_data" and "abc." not in frame.f_locals["path"]:
        print("opened", frame.f_locals["path"], file=sys.stderr)

sys.addaudithook(lambda event, arguments: event == "compile" and print("compiled", file=sys.stderr))
sys.setprofile(watch)
main()
"""


class Installation:
    def __init__(self, world, folder, source=SOURCE):
        self.world, self.folder = world, folder
        shutil.copytree(source, folder / "core", ignore=shutil.ignore_patterns("*.tmp"))

    @property
    def cache(self):
        [file] = (self.folder / "core/serve/__pycache__").glob(f"*{sys.implementation.cache_tag}.cache")
        return file

    def hook(self, event, session="s1", flags=(), **fields):
        payload = {"session_id": session, "cwd": str(self.world.project), "hook_event_name": event, **fields}
        words = (sys.executable, "-I", *flags, "-c", WATCHED, self.folder, "claude-code", *self.world.home)
        return self.world.run(*words, stdin=json.dumps(payload))


@pytest.fixture
def installed(world):
    world.slash("/thread-reg dec uploads go through the queue")
    return Installation(world, world.folder / "installed")


def test_a_hook_that_has_run_before_opens_no_module_and_compiles_no_constant(installed):
    def session(name):
        start = installed.hook("SessionStart", name)
        assert "uploads go through the queue" in start.stdout
        return start.stderr + installed.hook("UserPromptSubmit", name, prompt="fix the key of the upload").stderr

    first = session("first")
    session("second")  # it has an earlier one to tell of
    third = session("third")
    assert first.count("opened") > 100 and first.count("compiled") > 10 and first.count("parsed") > 10
    assert (third.count("opened"), third.count("compiled")) == (0, 0)
    assert "parsed b'k" in first and "parsed b'k" not in third  # the scan for secrets, a constant in a table


def test_a_module_that_has_changed_is_loaded_anew(installed):
    installed.hook("SessionStart")
    card = installed.folder / "core/memory/card.py"
    card.write_text(card.read_text(encoding="utf-8").replace("Thread memory for", "Upgraded for"), encoding="utf-8")
    assert all("Upgraded for" in installed.hook("SessionStart", session).stdout for session in ("s2", "s3"))


def test_a_copied_installation_runs_its_own_code(installed, world):
    installed.hook("SessionStart")
    copy = Installation(world, world.folder / "copy", installed.folder / "core")
    card = copy.folder / "core/memory/card.py"
    card.write_text(card.read_text(encoding="utf-8").replace("Thread memory for", "Copied for"), encoding="utf-8")
    assert "Copied for" in copy.hook("SessionStart", "s2").stdout


def test_a_damaged_cache_costs_no_answer_and_is_mended(installed):
    installed.hook("SessionStart")
    whole = installed.cache.read_bytes()
    half = len(whole) // 2
    for damaged in (b"", b"\xff" * 100, whole[:100], whole[:half], whole[:half] + bytes(half)):
        installed.cache.write_bytes(damaged)
        assert "uploads go through the queue" in installed.hook("SessionStart").stdout
        assert "opened" not in installed.hook("SessionStart").stderr


def test_no_pattern_that_is_made_of_the_users_words_is_kept(installed, world):
    world.run("thread", "config", "exclude", "*/bluefalcon*")
    assert "bluefalcon" in installed.hook("UserPromptSubmit", prompt="hello").stderr
    assert "bluefalcon" in installed.hook("UserPromptSubmit", prompt="hello again").stderr
    assert b"bluefalcon" not in installed.cache.read_bytes()


def test_a_look_up_fills_the_cache_with_its_code_and_none_of_its_words(installed, world):
    shutil.copytree(SOURCE.parent / "thread_cli", installed.folder / "thread_cli")
    for file in installed.folder.rglob("*.cache"):
        file.unlink()
    program = "import sys; sys.path.insert(0, sys.argv.pop(1)); from thread_cli.program import main; main()"
    world.append("s1", "the bluefalcon has landed")
    for command in ("search", "grep") * 2:
        assert (
            "landed" in world.run(sys.executable, "-I", "-c", program, installed.folder, command, "bluefalcon").stdout
        )
    kept = installed.cache.read_bytes()
    assert b"core.commands.table" in kept and b"bluefalcon" not in kept


def test_nothing_is_written_where_python_may_write_no_bytecode(installed):
    for file in installed.folder.rglob("*.cache"):
        file.unlink()
    assert "uploads go through the queue" in installed.hook("SessionStart", flags=["-B"]).stdout
    assert list(installed.folder.rglob("*.cache")) == []
