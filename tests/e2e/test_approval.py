"""A model's approval of a draft, with the user answering the host's own prompt."""

import json

import pytest

from tests.e2e.mock_model import Say
from tests.e2e.test_memory import wire


@pytest.mark.parametrize("agrees", [True, False])
def test_a_draft_is_approved_only_if_the_user_says_yes_to_the_host(rig, machine, agrees):
    rig.answer_prompts(agrees)
    wire(rig)
    words = ("--title", "Use pnpm", "--mistake", "ran npm", "--prevention", "run pnpm")
    machine.run("env", "CODEX_THREAD_ID=agent", "improve", "add", "lesson", *words)
    [draft] = json.loads(machine.run("improve", "drafts", "--json").stdout)["drafts"]
    turn = rig.start("approve it", rig.tool("improve_review_drafts", action="approve", id=draft["id"]), Say("ok")).last
    assert any("run pnpm" in question for question in rig.questions), turn.tool_results
    assert ("Use pnpm" in machine.run("improve", "list").stdout) == agrees
