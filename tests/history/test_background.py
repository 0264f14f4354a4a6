"""History comes in unasked, through one process that hooks start and do not wait for."""

import json
import os
import subprocess

import pytest

from core.commands import doctor, upkeep
from core.files import locked
from core.harnesses.registry import readers
from core.history import line_source
from core.history.importer import Importer
from core.history.newest import newest_first
from core.history.survey import request_file
from core.live import background, capture, derived
from core.serve.hook import answer_hook
from core.store.digests import headlines
from core.store.events import every_event
from tests.background import work
from tests.transcripts import Claude, codex, codex_message, said, stored_bytes, write_lines


@pytest.fixture
def started(monkeypatch):
    """The processes that were started. Each has ended before the test does."""
    monkeypatch.delenv("THREAD_AUTO_IMPORT")
    processes, start = [], subprocess.Popen

    def remembered(command, **options):
        process = start(command, **options)
        if "core.serve.background" in command:
            processes.append(process)
        return process

    monkeypatch.setattr(subprocess, "Popen", remembered)
    yield processes
    assert [process.wait(120) for process in processes] == [0] * len(processes)


def hook(world, event, session="now", **payload):
    payload |= {"hook_event_name": event, "session_id": session, "cwd": str(world.project)}
    return json.dumps(answer_hook("claude-code", [], json.dumps(payload).encode()))


def typed(world, project=None):
    return said(every_event(world.ctx(project=project).store))


def history_checks(world):
    return [check for check in doctor.run(world.ctx()).data["checks"] if check["name"] == "history"]


def test_earlier_history_of_any_harness_reaches_the_second_session(world, scratch_home, started):
    claude = Claude(world.project, "old")
    write_lines(
        scratch_home / ".claude/projects/p/old.jsonl", [claude.user("fix the numbat parser"), claude.assistant("Done")]
    )
    unwired = [codex("session_meta", id="x", cwd=str(world.project)), codex_message("user", "rename the wombat table")]
    write_lines(scratch_home / ".codex/sessions/r.jsonl", unwired)
    assert "1 file of Claude Code, 1 file of Codex" in history_checks(world)[0]["detail"]
    hook(world, "SessionStart", "first", source="startup")
    hook(world, "Stop", "first")
    assert [process.wait(120) for process in started] == [0]
    card = hook(world, "SessionStart", "second", source="startup")
    assert "numbat parser" in card and "wombat table" in card
    assert len(started) == 1 and history_checks(world) == []


def test_it_can_be_switched_off(world, started):
    assert not background.start(world.ctx(auto_import=False)) and started == []


def test_what_a_hook_had_no_time_for_is_named_and_then_read(world, monkeypatch):
    claude = Claude(world.project, "now")
    path = write_lines(world.folder / "now.jsonl", [claude.user(f"message {number}") for number in range(700)])
    with monkeypatch.context() as hurried:
        hurried.setattr(line_source, "BATCH_EVENTS", 5)
        hurried.setattr(capture, "_READING_SECONDS", {"turn_end": -1})
        hook(world, "Stop", transcript_path=str(path))
    (check,) = history_checks(world)
    assert len(typed(world)) < 10 and not check["ok"] and str(path) in check["detail"]
    assert os.path.exists(request_file(world.home))
    work(world.home, str(world.folder))
    assert len(typed(world)) == 700 and history_checks(world) == []
    assert not os.path.exists(request_file(world.home))


def test_this_project_is_searchable_before_another_is_read(world, scratch_home, monkeypatch):
    for name, folder in (("a", "/gone/a"), ("b", world.project), ("c", "/gone/c")):
        write_lines(scratch_home / f".claude/projects/{name}/{name}.jsonl", [Claude(folder, name).user(name)])
    finished = []
    monkeypatch.setattr(
        upkeep, "finish_project", lambda ctx, _: finished.append((ctx.project.root, typed(world, "/gone/a")))
    )
    work(world.home, str(world.project))
    assert finished[0] == (str(world.project), []) and len(finished) == 3


def test_it_leaves_out_what_is_excluded_or_unplaced_and_names_what_is_broken(world, scratch_home):
    projects = scratch_home / ".claude/projects"
    write_lines(projects / "x/x.jsonl", [Claude(world.folder / "client", "x").user("bluefalcon")])
    write_lines(projects / "y/y.jsonl", [Claude("", "y").user("nowhere")])
    broken = write_lines(scratch_home / ".cline/data/sessions/1/1.messages.json", ["{"])
    world.slash(f"/config exclude {world.folder / 'client'}")
    work(world.home, str(world.project))
    assert b"bluefalcon" not in stored_bytes(world) and b"nowhere" not in stored_bytes(world)
    assert [str(broken) in check["detail"] for check in history_checks(world)] == [True]
    world.slash("/config exclude --reset")
    work(world.home, str(world.project))
    assert typed(world, world.folder / "client") == ["bluefalcon"]


def test_it_brings_back_nothing_forgotten_and_shares_nothing_isolated(world, scratch_home):
    def write(session, *lines):
        records = [Claude(world.project, session).user(line) for line in lines]
        return write_lines(scratch_home / f".claude/projects/p/{session}.jsonl", records, "a")

    world.run("thread", "import", write("gone", "a redkite"))
    write("gone", "an unread redkite")
    write("told", "open words about bluefalcon", "/thread-iso", "an okapi")
    write("switched", "another okapi")
    for words in ("forget gone --yes", "forget --text bluefalcon --yes", "iso --session switched"):
        world.run("thread", *words.split(), code=None)
    upkeep.one_round(world.ctx(), float("inf"))
    assert said(world.ctx().events) == ["open words about [forgotten]"]
    assert {"an okapi", "another okapi"} <= set(typed(world)) and b"redkite" not in stored_bytes(world)
    assert "okapi" not in hook(world, "SessionStart", source="startup") + hook(
        world, "UserPromptSubmit", prompt="go on"
    )


def test_a_second_process_leaves_at_once_and_a_later_one_opens_only_what_changed(world, scratch_home, monkeypatch):
    paths = [scratch_home / f".claude/projects/p/{name}.jsonl" for name in "ab"]
    for path in paths:
        write_lines(path, [Claude(world.project, path.stem).user(path.stem)])
    with locked(world.home.path("background", "lock"), 0):
        work(world.home, str(world.project))
    assert typed(world) == []
    work(world.home, str(world.project))
    write_lines(paths[1], [Claude(world.project, "b").user("more")], "a")
    opened, open_lines = set(), line_source.open_lines
    monkeypatch.setattr(line_source, "open_lines", lambda path, **_: opened.add(path) or open_lines(path))
    work(world.home, str(world.project))
    assert typed(world) == ["a", "b", "more"] and opened == {str(paths[1])}


def test_the_newest_sessions_are_ready_for_recall_before_the_older_are_read(world, scratch_home, monkeypatch):
    for number in range(14):
        claude = Claude(world.project, f"s{number}")
        records = [claude.user(f"fix the numbat parser, part {number}"), claude.assistant("Done")]
        write_lines(scratch_home / f".claude/projects/p/s{number}.jsonl", records)
    for name, more in (("parent", {}), ("fork", {"forked_from_id": "parent"})):
        records = [codex("session_meta", id=name, cwd=str(world.project), **more), codex_message("user", f"a {name}")]
        write_lines(scratch_home / f".codex/sessions/{name}.jsonl", records)
    ready, for_recall = [], derived.for_recall

    def noting(ctx, seconds=None):
        for_recall(ctx, seconds)
        ready.append(set(headlines(ctx.store)))

    monkeypatch.setattr(derived, "for_recall", noting)
    work(world.home, str(world.project))
    first = next(filter(None, ready))
    assert {"parent", "s13", "s12"} <= first and not first & {"s0", "fork"}
    assert len(ready[-1]) == len(typed(world)) == 16


def test_a_session_is_not_read_ahead_of_one_that_may_have_started_it(world, scratch_home):
    for name, written, more in (("old", 100, {}), ("fork", 900, {"forked_from_id": "old"}), ("inside", 500, {})):
        records = [codex("session_meta", id=name, cwd=str(world.project), **more), codex_message("user", name)]
        os.utime(write_lines(scratch_home / f".codex/sessions/{name}.jsonl", records), (written, written))
    ctx = world.ctx()
    jobs = Importer(ctx, readers(), None).plan(upkeep.all_history_files(ctx))
    assert [job.session for job in newest_first(jobs, ctx.project.key)] == ["old"]
