"""A wish holds for processes that are already running, and they stay out of the user's way."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from core.commands import upkeep
from core.history import ingest, line_source
from core.live import background
from core.memory.bans import ban_reason
from core.search.indexing import backlog
from core.store import health
from core.store.events import every_event
from tests.background import work
from tests.history.test_background import started as started
from tests.proofs.support import bridge, event, hook, jsonl, needs_posix, thread
from tests.transcripts import Claude, codex, codex_message, dsh_log, dsh_user, said, stored_bytes, write_lines


def on_disk(folder, session, *texts):
    records = [Claude(folder, session).user(text) for text in texts]
    return write_lines(Path.home() / f".claude/projects/p/{session}.jsonl", records, "a")


@pytest.fixture
def meanwhile(monkeypatch):
    """Does something once an importer has stored its first two events, and has read the next ones."""
    monkeypatch.delenv("THREAD_AUTO_IMPORT")
    monkeypatch.setattr(line_source, "BATCH_EVENTS", 2)
    monkeypatch.setattr(background, "start_detached", lambda *_: None)
    monkeypatch.setattr(background, "_STOPPING_SECONDS", 0)
    commit, acts = ingest._commit, []

    def interrupted(*arguments):
        if acts and (act := acts.pop(0)):
            act()
        commit(*arguments)

    monkeypatch.setattr(ingest, "_commit", interrupted)
    return lambda act: acts.extend([None, act])


@pytest.mark.parametrize("excluded", ["", "private"])
def test_a_folder_that_is_excluded_during_an_import_is_stored_no_further_and_hidden(world, meanwhile, excluded):
    (world.project / ".git").mkdir()
    (world.project / ".git/HEAD").touch()
    (private := world.project / "private").mkdir()
    on_disk(private, "a", "fix the okapi page", *["bluefalcon"] * 5)
    on_disk(private, "b", "bluefalcon")
    meanwhile(lambda: thread("config", "exclude", world.project / excluded))
    work(world.home, str(world.project))
    assert b"okapi" in stored_bytes(world) and b"bluefalcon" not in stored_bytes(world)
    shown = thread("export", "--all").out
    shown += thread("search", "okapi", "--all-projects", "--project", world.folder, code=None).out
    assert "okapi page" not in shown + str(hook("SessionStart", "new", source="startup"))
    thread("config", "exclude", "--reset")
    work(world.home, str(world.project))
    assert said(world.ctx().events).count("bluefalcon") == 6


@pytest.mark.parametrize("wish", ["config auto_import false", "uninstall claude-code", "forget --everything --yes"])
def test_a_running_import_stores_nothing_after_a_wish(world, meanwhile, wish):
    on_disk(world.project, "a", "harmless", *["bluefalcon"] * 5)
    on_disk(world.project, "b", "bluefalcon")
    meanwhile(lambda: thread(*wish.split()))
    work(world.home, str(world.project))
    assert said(every_event(world.ctx().store)) == ([] if "forget" in wish else ["harmless"])


@needs_posix
@pytest.mark.parametrize("uninstalls", [True, False])
def test_the_importer_does_not_bring_back_a_deleted_data_folder(world, started, uninstalls):
    for number in range(40):
        on_disk(f"/gone/{number}", f"s{number}", *(f"message {line}" for line in range(400)))
    assert background.start(world.ctx())
    while not list(Path(world.home.data).glob("projects/*/memory.db")):
        assert started[0].poll() is None
        time.sleep(0.01)
    if uninstalls:
        thread("uninstall", "claude-code")
        shutil.rmtree(world.home.data)
    else:
        os.rename(world.home.data, world.folder / "bin")
    started[0].wait(120)
    assert not os.path.exists(world.home.data)


def test_an_agent_that_still_runs_our_hooks_is_not_captured_after_an_uninstall(world, meanwhile):
    hook("UserPromptSubmit", prompt="harmless")
    thread("uninstall", "claude-code")
    hook("UserPromptSubmit", prompt="bluefalcon")
    on_disk(world.project, "s1", "bluefalcon")
    work(world.home, str(world.project))
    assert b"bluefalcon" not in stored_bytes(world)
    hook("SessionStart", "s2", source="startup")
    hook("UserPromptSubmit", "s2", prompt="wired again")
    assert said(world.ctx().events) == ["harmless", "wired again"]


def test_a_session_that_ran_switched_off_stays_out_with_its_forks_and_children(world, monkeypatch):
    path = on_disk(world.project, "off", "bluefalcon")
    monkeypatch.setenv("THREAD_OFF", "1")
    assert hook("Stop", "off", transcript_path=str(path)) == {}
    log = dsh_log(world.project, "d", dsh_user("bluefalcon"))
    bridge({"type": "history", "header": log[0], "events": log[1:]})
    monkeypatch.delenv("THREAD_OFF")
    copied = json.loads(path.read_text()) | {"sessionId": "fork"}
    write_lines(path.with_name("fork.jsonl"), [copied, Claude(world.project, "fork").user("more bluefalcon")])
    on_disk(world.project, "other", "harmless")
    assert "THREAD_OFF" in hook("SessionStart", "off", source="resume", transcript_path=str(path))["systemMessage"]
    hook("UserPromptSubmit", "off", prompt="bluefalcon again", transcript_path=str(path))
    child = [codex("session_meta", id="c", cwd=str(world.project), source="exec"), codex_message("user", "bluefalcon")]
    rollout = write_lines(Path.home() / ".codex/sessions/c.jsonl", child)
    with monkeypatch.context() as inside:
        inside.setenv("CLAUDE_CODE_SESSION_ID", "off")
        hook("UserPromptSubmit", "c", "codex", prompt="bluefalcon", transcript_path=str(rollout))
    work(world.home, str(world.project))
    thread("import", write_lines(world.folder / "d.jsonl", log), code=None)
    assert said(world.ctx().events) == ["harmless"] and b"bluefalcon" not in stored_bytes(world)


@pytest.mark.parametrize("was_excluded", [False, True])
def test_forgetting_a_project_covers_the_transcripts_that_were_never_read(world, was_excluded):
    path = on_disk(world.project, "unread", "bluefalcon")
    on_disk("/gone/other", "other", "harmless")
    if was_excluded:
        thread("config", "exclude", world.project)
    thread("forget", "--everything", "--yes")
    thread("config", "exclude", "--reset")
    upkeep.one_round(world.ctx(), float("inf"))
    assert b"harmless" in stored_bytes(world) and b"bluefalcon" not in stored_bytes(world)
    on_disk(world.project, "unread", "it goes on")
    thread("import", path)
    assert said(world.ctx().events) == ["it goes on"]


def test_an_import_from_a_pipe_that_stalls_holds_no_lock(world):
    thread("import", "-", stdin=jsonl(*(event(f"o{number}", "x" * 200) for number in range(2000))))
    export = thread("export").out.encode()
    with subprocess.Popen(["thread", "import", "-"], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as importing:
        importing.stdin.write(export[:-1000])  # more than a pipe holds, so it has been reading
        importing.stdin.flush()
        assert "Recorded" in hook("UserPromptSubmit", prompt="/thread-reg fdb never use npm")["reason"]
        assert ban_reason(world.ctx("s1"), "Bash", {"command": "npm install"})
        importing.stdin.write(export[-1000:])
    assert importing.returncode == 0


def test_after_an_erasure_the_indexes_are_built_in_the_background_and_not_by_hooks(world, meanwhile, monkeypatch):
    monkeypatch.setattr(background, "_EVENTS_FOR_A_HOOK", 20)
    starts = []
    monkeypatch.setattr(background, "start_detached", lambda *arguments: starts.append(arguments))
    thread("import", "-", stdin=jsonl(*(event(f"o{number}", "words") for number in range(50))))
    thread("reg", "dec", "use SQLite")
    thread("forget", "dec-1", "--yes")
    assert len(starts) == 1
    hook("Stop", "s2")
    assert backlog(world.ctx()) >= 50
    work(world.home, str(world.folder))
    assert backlog(world.ctx()) == 0


@pytest.mark.skipif(not os.path.exists("/proc/self/autogroup"), reason="needs Linux with autogroups")
@pytest.mark.parametrize("is_detached", [True, False])
def test_the_importer_lowers_its_own_autogroup_and_never_the_terminals(is_detached):
    code = "from core.serve.background import give_way; give_way(); print(open('/proc/self/autogroup').read())"
    group = subprocess.check_output([sys.executable, "-c", code], start_new_session=is_detached, text=True)
    assert group.split()[-1:] == (["19"] if is_detached else Path("/proc/self/autogroup").read_text().split()[-1:])


def test_doctor_says_to_restart_an_agent_whose_server_is_from_before_an_upgrade(world):
    cause = "the project's store is damaged (no such table: session_state); run `thread doctor --repair`."
    old = {"harness": "dsh", "part": "setup", "cause": cause, "since": "2026-01-01T00:00:00.000Z", "shown": ""}
    write_lines(Path(world.home.path("health", "dsh.setup.failure")), [old])
    report = thread("doctor", code=1).out
    assert "Restart" in report and "damaged" not in report + health.take_warning(world.home, "dsh", "key")
    health.note_failure(world.home, "dsh", health.SETUP, cause)
    assert "damaged" in thread("doctor", code=1).out
