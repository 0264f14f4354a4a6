"""A store of format 2 loses the user's messages that nobody typed, by itself and without its transcripts.

The folder format-2 holds transcripts, the store that 0.2.0 made of them, and its export. Never regenerate them.
"""

from pathlib import Path

import pytest

from core.store.events import every_event
from tests.store.frozen import thaw
from tests.transcripts import imported, said

FROZEN, PROJECT = Path(__file__).parent / "format-2", "/frozen/project"
TYPED = ["add a cart", "go on", "use tabs", "why is this red?", "use pnpm", "go on", "never delivered", "and this one?"]


@pytest.fixture
def stored(world):
    thaw(FROZEN, world.home.data)
    return lambda: list(every_event(world.ctx(project=PROJECT).store))


def test_opening_the_store_mends_it(world, stored):
    assert sorted(said(stored())) == sorted(TYPED)
    assert {"Tool loaded.", "Unknown skill: effort"} <= {event.body for event in stored() if event.kind == "notice"}
    assert not any("iVBOR" in event.body for event in stored())
    assert len(world.slash("/grep go on", project=PROJECT).data["results"]) == 2


def test_reading_the_transcripts_again_adds_the_review_comments_and_brings_no_copy_back(world, stored):
    imported(world, FROZEN / "transcripts")
    assert sorted(said(stored())) == sorted([*TYPED, "keep money in cents\n\nround once,\nat the end"])


def test_an_export_of_that_release_is_mended_as_it_is_restored(world):
    def messages():
        return sorted(said(every_event(world.ctx().store)))

    assert "Tool loaded." in (FROZEN / "export.jsonl").read_text(encoding="utf-8")
    imported(world, FROZEN / "export.jsonl")
    assert messages() == sorted(TYPED)
    assert imported(world, FROZEN / "export.jsonl")["added"] == 0 and messages() == sorted(TYPED)
    assert len(world.slash("/grep go on").data["results"]) == 2
