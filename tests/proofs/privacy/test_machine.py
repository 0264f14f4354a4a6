"""Whatever sessions do and whatever befalls them, no row is shown to someone who may not see it."""

from pathlib import Path

import pytest
from hypothesis.stateful import run_state_machine_as_test

from tests.proofs.privacy.deriving import FATES, Deriving
from tests.proofs.privacy.living import Living
from tests.proofs.privacy.looking import Looking
from tests.proofs.privacy.racing import WAYS_TO_START, WISHES
from tests.proofs.privacy.users import PROJECTS, SEATS, TALLY
from tests.proofs.privacy.working import WAYS_TO_GO_ON
from tests.proofs.support import (
    scaled,
    seeded,
    thread,
)


class Privacy(Deriving, Living, Looking):
    pass


def test_no_isolated_or_foreign_row_is_ever_shown():
    run_state_machine_as_test(Privacy, settings=seeded(5, 100, stateful_step_count=scaled(25, 40)))
    print(f"\n{dict(TALLY)}")
    assert TALLY["canaries rightly shown"] > 50, "the machine must see something, or it proves nothing"


@pytest.mark.parametrize("first_met_in", ["claude-code", "dsh"])
@pytest.mark.parametrize("how", WAYS_TO_GO_ON)
def test_what_follows_an_isolated_session_is_isolated(how, first_met_in):
    machine = Privacy()
    machine.begin_with_something_to_hide(first_met_in)
    machine.go_on_elsewhere(SEATS[0], how)
    assert "canary2x" in thread("export").out, "it must be stored, or hiding it proves nothing"
    machine.teardown()


LIFE_EVENTS = {
    "distil": {},
    "be_summed_up": {},
    "be_told_of_earlier_sessions": {"in_subagent": True},
    "leave_words_unread_across_a_switch": {"door": "terminal", "in_subagent": True, "seconds": -120},
    "move_the_project_and_link_it": {},
    "work_in_a_worktree_that_is_removed": {},
    "exclude_the_project_for_a_while": {},
    "sync_with_another_machine": {"seconds": 600, "carries_on_there": True},
}


@pytest.mark.parametrize("life_event", LIFE_EVENTS)
def test_isolation_outlasts(life_event):
    """The short form of the machine does not come to every rule."""
    machine, before = Privacy(), TALLY["distillations"]
    try:
        machine.begin_with_something_to_hide("claude-code")
        getattr(machine, life_event)(SEATS[0], **LIFE_EVENTS[life_event])
        machine.say(SEATS[0], "claude-code", "{}")
        assert "canary0x" in machine.command(SEATS[1], "terminal", "grep", "zebra")
        assert "canary1x" in machine.command(SEATS[0], "terminal", "grep", "zebra", "--limit", 100)
        assert (TALLY["distillations"] > before) == (life_event == "distil")
    finally:
        machine.teardown()


@pytest.fixture
def machine():
    made = Privacy()
    made.begin_with_something_to_hide("claude-code")
    yield made
    made.teardown()


@pytest.mark.parametrize("wish", WISHES)
def test_a_wish_holds_for_a_running_importer(machine, wish):
    machine.make_a_wish_while_the_importer_runs(SEATS[1], wish, at=1)
    assert ("canary2x" in thread("export").out) == (wish not in ("exclude", "forget")), "it had begun to import"


@pytest.mark.parametrize("how", WAYS_TO_START)
def test_a_child_is_as_private_as_its_parent(machine, how):
    for seat in SEATS[:2]:
        machine.start_another_agent(seat, how)
    assert thread("export", "--all").out.count("I left out") == 2
    machine.sit(SEATS[2] if "elsewhere" in how else SEATS[1])
    assert thread("export", "--events").out.count("I left out") == 1


@pytest.mark.parametrize("is_hooked", [True, False])
def test_a_queued_prompt_and_a_run_that_is_off_stay_unseen(machine, is_hooked):
    machine.queue_a_prompt_behind_isolation(SEATS[1], is_hooked, "/thread-iso {}")
    assert "canary4x" in thread("export").out
    machine.run_switched_off(SEATS[1])


@pytest.mark.parametrize("has_model", [True, False])
@pytest.mark.parametrize("fate", FATES)
def test_what_is_derived_follows_its_sessions(machine, fate, has_model):
    machine.repeat_a_wish_and_a_mistake(SEATS[1], fate, has_model)
    if fate == "shared":  # each feature must speak, or its silence proves nothing
        assert machine.shown["cure"] >= {"start", "failure"} and machine.shown["task"] >= {"why", "report", "page"}
        assert machine.shown["wish"] >= {"start"}


@pytest.mark.parametrize("leave_marker", [Path.mkdir, Path.touch])
def test_an_empty_git_marker_above_two_folders_does_not_join_their_memory(tmp_path, leave_marker):
    for project in PROJECTS:
        (tmp_path / project).mkdir()
    thread("reg", "dec", "before", "--project", tmp_path / "north")
    leave_marker(tmp_path / ".git")
    thread("reg", "dec", "foreign", "--project", tmp_path / "south")
    rows = thread("reg", "dec", "--project", tmp_path / "north", "--json").data["records"]
    assert [row["text"] for row in rows] == ["before"]
