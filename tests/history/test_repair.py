"""The next import makes a format-1 store whole.

The folder format-1 holds transcripts, and the store that the release made of them before it was told to forget a
decision, three events, a session and a text. Never regenerate it.
"""

import shutil
from pathlib import Path

import pytest

from core.store.events import every_event
from tests.store.frozen import thaw
from tests.transcripts import imported, said, stored_bytes

FROZEN, PROJECT = Path(__file__).parent / "format-1", "/frozen/project"


@pytest.fixture
def events(world):
    thaw(FROZEN, world.home.data)
    first = imported(world, FROZEN / "transcripts")
    again = imported(world, shutil.copytree(FROZEN / "transcripts", world.folder / "moved"))
    assert first["corrected"] and (again["added"], again["corrected"]) == (0, 0)
    return list(every_event(world.ctx(project=PROJECT).store))


def test_dropped_and_misfiled_words_become_the_users_once(events):
    assert sorted(said(event for event in events if event.session == "claude-1")) == [
        *("/thread-iso", "/thread-uniso", "add a numbat", "also a wombat", "queued bluefalcon"),
        *("queued: the door code is [forgotten] remember", "shared again", "the door code is [forgotten], keep it"),
        *("typed once", "use pnpm"),
    ]
    assert [event.private for event in events if "bluefalcon" in event.body] == [True]
    assert [event.error for event in events if event.session == "dsh-1" and event.kind == "tool_result"] == [True]


def test_replies_that_a_line_number_hid_come_back(events):
    spoken = [event.body for event in events if event.session.startswith("01a2") and event.kind.endswith("_message")]
    assert spoken == ["why so slow?", "ok", "yes", "first ending", "instead", "ok", "yes", "second ending"]


def test_output_that_was_taken_for_ours_is_found_again(world, events):
    for word in ("quokkas", "platypus"):
        assert world.slash(f"/search {word}", project=PROJECT).data["results"][0]["kind"] == "tool_result"


def test_nothing_forgotten_comes_back(world, events):
    kept = stored_bytes(world)
    assert [word for word in (b"tapir9", b"okapi", b"lemur", b"gibbon", b"marmot", b"ocelots") if word in kept] == []
