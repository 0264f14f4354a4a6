"""Format 2 kept signals, streaks, rules and counts in JSON files. Release 0.2.0 made this folder and its exports."""

import itertools
import json
import os
import signal
from pathlib import Path

import pytest

from core.learning import upgrade
from tests.proofs.support import Child, home, hook, improve, needs_posix, thread
from tests.store.frozen import thaw

FROZEN, PROJECT = Path(__file__).parent / "format-2-learning", "/frozen/project"
pytestmark = needs_posix  # the files name their project by its POSIX path


@pytest.fixture
def released(monkeypatch):
    thaw(FROZEN, home())
    monkeypatch.setenv("THREAD_CWD", PROJECT)


def old_files():
    return [name for name in upgrade.OLD_FILES if (home() / "improve" / name).exists()]


def seed():
    return hook("PreToolUse", "new", cwd=PROJECT, tool_name="Bash", tool_input={"command": "make seed-okapi"})


def assert_whole(stops=1):
    [rule] = improve("rules", "--json", "--project", PROJECT).data["rules"]
    figures = improve("stats", "--json", "--project", PROJECT).data
    assert (rule["call"], rule["state"], rule["count"]) == ("make seed-okapi", "pinned", 3)
    assert (figures["candidates"], figures["stops"]) == (2, stops) and old_files() == []


def test_the_first_hook_moves_them_into_the_stores(released):
    assert len(old_files()) == 3 and "forbidden" in json.dumps(seed())
    assert_whole(stops=2)
    assert "versions.json" in thread("export", "--all").out


def test_an_old_export_brings_its_rules_and_signals_once():
    for _ in range(2):
        thread("import", FROZEN / "export-all.jsonl")
        assert_whole(stops=0)


def test_what_is_forgotten_first_thing_after_the_upgrade_is_gone(released):
    thread("forget", "--text", "okapi", "--yes")
    assert not any(b"okapi" in path.read_bytes() for path in home().rglob("*") if path.is_file())


@pytest.mark.parametrize("step", ["_take_once", "remove"])
def test_a_move_that_is_killed_is_finished_later(released, step):
    def move_until_killed(_):
        real, calls = getattr(upgrade, step), itertools.count()
        setattr(upgrade, step, lambda *given: os.kill(os.getpid(), signal.SIGKILL) if next(calls) else real(*given))
        improve("rules")

    (child := Child(move_until_killed)).wait()
    assert not child.has_finished and old_files()
    assert_whole()


def test_hooks_that_race_move_them_once(released):
    for child in [Child(lambda _: (hook("Stop", "new", cwd=PROJECT), improve("rules"))) for _ in range(6)]:
        child.wait()
    assert_whole()


def test_a_rules_mode_and_its_removal_travel(released, tmp_path):
    def there(*words, stdin=""):
        return thread(*words, stdin=stdin, THREAD_HOME=str(tmp_path / "there"), THREAD_CWD=str(tmp_path))

    def states_there():
        there("import", "-", stdin=thread("export", "--all").out)
        return [rule["state"] for rule in improve("rules", "--json", THREAD_HOME=str(tmp_path / "there")).data["rules"]]

    [rule] = improve("rules", "--json").data["rules"]
    assert states_there() == ["pinned"]
    improve("rules", "mode", rule["id"], "warn")
    assert states_there() == ["armed"]
    stale = there("export", "--all").out
    improve("rules", "remove", rule["id"])
    thread("import", "-", stdin=stale)
    assert states_there() == []
