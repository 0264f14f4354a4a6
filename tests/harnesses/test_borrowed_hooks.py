"""Other programs run the hooks in Claude Code's settings. Cursor is simulated, from reports of its payloads."""

import json
import os
import subprocess

import pytest

from core.history.survey import request_file
from tests.transcripts import imported, write_lines

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the hook is wired as words there")
CURSOR = {"cursor_version": "3.1.0", "is_background_agent": False, "user_email": None}


@pytest.fixture
def session(world, scratch_home):
    """Plays one turn of Cursor through the installed hooks."""
    world.run("thread", "install", "claude-code")
    world.run("thread", "reg", "dec", "money is in cents")
    hooks = json.loads((scratch_home / ".claude/settings.json").read_text())["hooks"]
    folder = scratch_home / ".cursor/projects" / str(world.project).strip("/").replace("/", "-")
    transcript = folder / "agent-transcripts/c1/c1.jsonl"
    texts = {"user": "<user_query>\nwhy do uploads stall?\n</user_query>", "assistant": "The proxy buffers them."}
    write_lines(
        transcript,
        [{"role": role, "message": {"content": [{"type": "text", "text": text}]}} for role, text in texts.items()],
    )

    def play(events, fields, **variables):
        for event in events:
            line = hooks["Stop"][0]["hooks"][0]["command"]  # without any `args`
            payload = {"session_id": "c1", "hook_event_name": event, "transcript_path": str(transcript), **fields}
            sent = json.dumps(payload).encode("utf-8-sig")
            done = subprocess.run(line, shell=True, input=sent, capture_output=True, env=os.environ | variables)
            assert (done.returncode, done.stderr) == (0, b"")

    return play


def stored(world):
    imported(world)
    listed = world.json("thread", "ls", code=None)["results"]
    hits = world.json("thread", "search", "uploads stall", "--kind", "user_message", code=None)["results"]
    return [one["harness"] for one in listed], [hit["body"] for hit in hits]


@pytest.mark.parametrize("events", [("sessionStart", "beforeSubmitPrompt", "stop"), ("UserPromptSubmit", "Stop")])
def test_cursors_session_is_stored_once_as_cursors(world, session, events):
    session(events, CURSOR | {"workspace_roots": [str(world.project)], "prompt": "why do uploads stall?"})
    assert os.path.exists(request_file(world.home))
    assert stored(world) == (["cursor"], ["why do uploads stall?"])


def test_it_stays_out_when_memory_is_switched_off(world, session):
    session(["sessionStart", "stop"], CURSOR, THREAD_OFF="1")
    assert stored(world) == ([], [])


def test_a_transcript_of_another_harness_is_not_misread_whoever_names_it(world, session):
    session(["Stop"], {"cwd": str(world.project)})
    assert stored(world)[1] == ["why do uploads stall?"]
