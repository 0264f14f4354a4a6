"""Routines: the files that sessions search for each time after the same kind of prompt."""

import sqlite3
from contextlib import closing

import pytest

from core.recall import index
from core.recall.names import routine_of
from tests.recall.test_places import put
from tests.transcripts import stored_bytes

RIGHT, WRONG = "flows/edit/load.md", "flows/edit/assess.md"
SEARCH = ("Glob", {"pattern": "flows/**"}, f"{RIGHT}\nflows/STRANGERS_WORDS.md")


@pytest.fixture(autouse=True)
def checkout(world):
    put(world, RIGHT, "")


def ran(past, *names, prompt="/edit-module 7", searches=True, misses=False):
    wrong = (*past.read(WRONG, "File does not exist. Note: your current working directory is /shop."), True)
    for name in names:
        past.session(name, (prompt, *[wrong] * misses, *[SEARCH] * searches, past.read(RIGHT), "Loaded."))


@pytest.mark.parametrize(
    ("earlier", "now"),
    [
        ("/edit-module 7", "/edit-module billing"),
        ("$edit-module", "$edit-module billing"),
        ("Run the module workflow for story 1.2", "Run the module workflow for story 3.10, please"),
        ("请按照流程编辑第 1 个模块", "请按照流程编辑第 12 个模块"),
    ],
)
def test_a_file_that_three_runs_searched_for_is_told_to_the_fourth_and_to_no_other_prompt(past, world, earlier, now):
    ran(past, "one", "two", "three", prompt=earlier)
    *_, line, _ = past.prompt(now).split("\n")
    told, _, cited = line.rstrip(")").rpartition(", ")
    assert told == f"- {RIGHT} (needed in 3 of 3; read in three" and RIGHT in world.slash(f"/cat {cited}").text
    assert past.prompt(now) == past.prompt("/publish-module", "other") == ""


def test_two_runs_are_no_routine(past):
    ran(past, "one", "two")
    assert past.prompt("/edit-module") == ""


def test_a_search_in_the_turn_after_the_command_counts(past):
    for name in ("one", "two", "three"):
        past.session(name, ("/edit-module", "Which one?"), (f"the {name} module", SEARCH, past.read(RIGHT), "Loaded."))
    assert RIGHT in past.prompt("/edit-module")


def test_the_wrong_path_that_was_tried_first_is_named_while_it_is_wrong(past, world):
    ran(past, "one", "two", "three", misses=True)
    assert f"there is no {WRONG}" in past.prompt("/edit-module")
    put(world, WRONG, "")
    assert WRONG not in past.prompt("/edit-module", "later")


def test_a_file_that_most_runs_open_without_a_search_is_not_told(past):
    ran(past, "one", "two", "three")
    ran(past, "four", "five", searches=False)
    assert past.prompt("/edit-module") == ""


def test_a_note_that_spares_the_search_goes_on_being_sent(past):
    ran(past, "one", "two", "three")
    for name in ("four", "five", "six"):
        assert RIGHT in past.prompt("/edit-module 7", name)
        ran(past, name, searches=False)


def test_a_file_that_is_gone_or_in_hand_is_not_told(past, world):
    ran(past, "one", "two", "three")
    assert past.prompt(f"/edit-module {RIGHT}", "naming") == ""
    past.session("new", ("Look around", past.read(RIGHT), "Seen."))
    assert past.prompt("/edit-module") == ""
    for number in range(4):
        put(world, f"src/{number}.py", "")
    past.session("work", ("Tidy up", *(past.edit(f"src/{number}.py") for number in range(4)), "Tidy."))
    (world.project / RIGHT).unlink()
    assert past.prompt("/edit-module", "deleted") == ""


def test_the_runs_of_a_routine_are_found_without_a_scan(past, world):
    ran(past, "one")
    past.prompt("/edit-module")
    with closing(sqlite3.connect(index.FILE.path(world.ctx()))) as db:
        db.set_trace_callback((asked := []).append)
        assert list(index.RecallIndex(db).runs(routine_of("/edit-module"), 20, but="new")) == ["one"]
        steps = [step for *_, step in db.execute(f"EXPLAIN QUERY PLAN {asked[0]}")]
    assert [step for step in steps if step.startswith("SCAN")] == ["SCAN run"]


def test_a_routine_goes_with_its_forgotten_sessions(past, world):
    ran(past, "one", "two", "three", misses=True)
    assert WRONG in past.prompt("/edit-module")
    for name in ("one", "two", "three"):
        world.run("thread", "forget", name, "--yes")
    assert b"flows/edit" not in stored_bytes(world) and past.prompt("/edit-module", "newer") == ""
