"""The `exclude` setting, in live sessions, on import, and for what was stored before."""

import json
import os
import shlex

import pytest

from core.commands.tools import call_tool
from core.config import Settings
from core.errors import ThreadError
from core.learning.distill import distillation
from core.live.capture import read_transcript
from core.memory.register import register_decision
from core.privacy.exclusion import is_excluded
from tests.chat import LONG, Chat
from tests.proofs.support import improve, thread
from tests.serve.test_hook import hook
from tests.transcripts import Claude, codex, codex_message, imported, stored_bytes, write_lines

NPM = {"tool_name": "Bash", "tool_use_id": "t", "tool_input": {"command": "npm install"}}


@pytest.fixture
def acme(scratch_home):
    (folder := scratch_home / "clients/acme").mkdir(parents=True)
    return folder


@pytest.mark.parametrize(
    ("entry", "is_covered"),
    [
        *(
            (entry, True)
            for entry in ("~/clients", "~/clients/", "~/clients/*", "~/clients/**", "~/*/ac?e", "$HOME/clients")
        ),
        *((entry, True) for entry in ("~/**/acme", "**/acme", "*cme", "clients", "~/Clients", "~/CLIENTS/[a-c]*")),
        *((entry, False) for entry in ("~/client", "~/clients/b*", "~/*/src", "~/clients/acme/src/deep", "**/hobby")),
    ],
)
def test_an_entry_covers_its_folders_and_all_below(acme, entry, is_covered):
    assert is_excluded(Settings({"exclude": [entry]}), str(acme / "src")) == is_covered


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links, and folders that differ only in case")
def test_links_and_brackets_are_followed_and_two_real_spellings_stay_apart(world, acme, scratch_home):
    (acme.parent / "linked").symlink_to(world.project)
    assert is_excluded(Settings({"exclude": ["~/clients/*"]}), str(world.project))
    assert is_excluded(Settings({"exclude": ["/work/[old] caf\u00e9"]}), "/work/[old] cafe\u0301/src")
    if not (scratch_home / "Clients").exists():
        (scratch_home / "Clients").mkdir()
        assert not is_excluded(Settings({"exclude": ["~/Clients"]}), str(acme))


def test_entries_are_added_several_at_a_time_and_taken_out_singly(world, acme):
    done = world.run("thread", "config", "exclude", acme, "~/clinets/*", "*-client")
    assert "clinets" in done.stderr and "acme" not in done.stderr
    assert world.slash("/config exclude ~/clinets/* --reset").data["value"] == [str(acme), "*-client"]


def say(world, cwd, text, session="s1"):
    write_lines(world.folder / f"{session}.jsonl", [Claude(cwd, session).user(text)], "a")
    return hook(world, "UserPromptSubmit", session, prompt=text, cwd=str(cwd))


@pytest.mark.parametrize("was_wired", [True, False])
def test_an_excluded_session_stays_out_when_it_is_resumed_elsewhere(world, acme, was_wired):
    world.slash("/reg fdb never use npm")
    world.slash(f"/config exclude {acme}")
    write_lines(world.folder / "s1.jsonl", [Claude(acme).user("bluefalcon one")])
    if was_wired:
        say(world, acme, "bluefalcon two")
    say(world, world.project, "bluefalcon three")
    assert "deny" in json.dumps(hook(world, "PreToolUse", **NPM))
    hook(world, "PostToolUse", **NPM, tool_response="bluefalcon four")
    with pytest.raises(ThreadError, match="exclude"):
        call_tool(world.ctx("s1"), "record_decision", {"text": "bluefalcon five"})
    for words in ("thread reg dec bluefalcon", "improve add lesson --title bluefalcon --prevention six"):
        assert "exclude" in world.run(*words.split(), code=1, CLAUDE_CODE_SESSION_ID="s1").stderr
    hook(world, "Stop")
    imported(world, world.folder / "s1.jsonl", into_this_project=True)
    assert b"bluefalcon" not in stored_bytes(world)


@pytest.mark.parametrize("is_live", [True, False])
def test_nothing_is_kept_once_a_session_has_entered_an_excluded_folder(world, acme, monkeypatch, is_live):
    world.slash(f"/config exclude {acme}")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(world.project))
    for cwd, text in ((world.project, "harmless"), (acme, "bluefalcon inside"), (world.project, "bluefalcon after")):
        if is_live:
            hook(world, "UserPromptSubmit", prompt=text, cwd=str(cwd))
        write_lines(path := world.folder / "s1.jsonl", [Claude(cwd).user(text)], "a")
    imported(world, path)
    assert b"harmless" in stored_bytes(world) and b"bluefalcon" not in stored_bytes(world)
    world.slash("/config exclude --reset")
    imported(world, path)
    assert b"bluefalcon after" in stored_bytes(world)


def test_a_codex_session_that_is_resumed_in_an_excluded_folder_is_kept_up_to_there(world, acme):
    world.slash(f"/config exclude {acme}")
    records = [codex("session_meta", id="a", cwd=str(world.project)), codex_message("user", "harmless")]
    records += [codex("turn_context", cwd=str(acme)), codex_message("user", "bluefalcon")]
    imported(world, write_lines(world.folder / "a.jsonl", records))
    assert b"harmless" in stored_bytes(world) and b"bluefalcon" not in stored_bytes(world)


def test_a_fork_of_an_excluded_session_stays_out(world, acme):
    world.slash(f"/config exclude {acme}")
    for name, meta in (("a", {"cwd": str(acme)}), ("b", {"cwd": str(world.project), "forked_from_id": "a"})):
        records = [codex("session_meta", id=name, **meta), codex_message("user", "bluefalcon")]
        write_lines(world.folder / f"history/{name}.jsonl", records)
    imported(world, world.folder / "history")
    assert b"bluefalcon" not in stored_bytes(world)


def test_a_project_that_is_excluded_later_is_hidden_and_the_receipt_erases_it(world, acme):
    say(world, acme, "bluefalcon")
    [hit] = world.slash("/search bluefalcon --all-projects").data["results"]
    receipt = world.slash("/config exclude ~/clients/*")
    assert not world.slash("/search bluefalcon --all-projects").ok
    assert "acme" not in world.run("thread", "projects", code=None).stdout
    for line in (f"/cat {hit['id']}", "/show s1"):
        with pytest.raises(ThreadError):
            world.slash(line)
    with pytest.raises(ThreadError, match="exclude"):
        call_tool(world.ctx(project=acme), "query_session_memory", {"query": "bluefalcon"})
    world.run("thread", "search", "bluefalcon", "--project", acme, CLAUDE_CODE_SESSION_ID="s2", code=1)
    [command] = receipt.data["erase"]
    assert command in receipt.text
    world.run(*shlex.split(command, posix=os.name != "nt"), "--yes")
    assert b"bluefalcon" not in stored_bytes(world)


@pytest.mark.parametrize("by_hand", [False, True])
def test_sessions_of_a_subfolder_that_is_excluded_later_are_hidden_until_it_is_not(world, by_hand):
    (world.project / ".git").mkdir()
    (world.project / ".git/HEAD").touch()
    (private := world.project / "private").mkdir()
    say(world, private, "fix the bluefalcon login page")
    say(world, world.project, "harmless", "s2")
    assert world.slash("/search bluefalcon").ok and "bluefalcon" in world.slash("/ls").text
    if by_hand:
        (world.folder / "thread-home/config.toml").write_text(f"exclude = ['{private}']")
        assert "bluefalcon" not in json.dumps(hook(world, "SessionStart", "s3"))
    else:
        assert "thread forget s1 --project" in world.slash(f"/config exclude {private}").text
    assert not world.slash("/search bluefalcon").ok and world.slash("/search harmless").ok
    assert "bluefalcon" not in world.slash("/ls").text + world.slash("/reg gol").text
    world.slash("/config exclude --reset")
    assert world.slash("/search bluefalcon").ok


def test_what_was_recalled_or_waits_to_be_learnt_from_a_hidden_session_is_hidden_with_it(world, monkeypatch):
    def shown():
        sent, ctx = [], world.ctx("open")
        distillation.Run(ctx, lambda _, text: sent.append(text) or "{}").distil(distillation.plan(ctx).batches)
        for words in ("", "export --all", "view --output -", "cfm", "recall --in open"):
            sent.append(thread(*words.split(), code=None).out)
        return "".join([*sent, improve("drafts", code=None).out])

    (world.project / ".git").mkdir()
    (world.project / ".git/HEAD").touch()
    (private := world.project / "private").mkdir()
    monkeypatch.chdir(private)
    Chat(world.folder).work_on("bluefalcon")
    improve("add", "lesson", "--title", "Ask bluefalcon", "--prevention", "ask first", CLAUDE_CODE_SESSION_ID=LONG)
    monkeypatch.chdir(world.project)
    Chat(world.folder, "open").work_on("okapi")
    thread("config", "exclude", private)
    assert "okapi" in (text := shown()) and "bluefalcon" not in text
    thread("config", "exclude", "--reset")
    assert "Ask bluefalcon" in shown()


def test_a_hidden_session_is_still_only_hidden_after_a_link_and_an_erasure(world, acme):
    (acme / ".git").mkdir()
    (acme / ".git/HEAD").touch()
    (private := acme / "private").mkdir()
    say(world, private, "fix the bluefalcon login page")
    world.slash(f"/config exclude {private}")
    world.run("thread", "link", acme, "--yes")
    world.run("thread", "forget", "--text", "login", "--yes")
    assert not world.slash("/search bluefalcon").ok
    world.slash("/config exclude --reset")
    assert "bluefalcon" in world.slash("/ls").text and "bluefalcon" in world.slash("/reg gol").text


@pytest.mark.parametrize(
    ("text", "is_kept"), [("budget_char = 900", True), ("exlude = ['~/clients']", False), ("[", False)]
)
def test_cards_and_bans_go_on_past_a_bad_setting_and_the_user_is_told(world, acme, text, is_kept):
    world.slash("/reg dec use SQLite")
    world.slash("/reg fdb never use npm --global")
    (world.folder / "thread-home/config.toml").write_text(text)
    started = hook(world, "SessionStart")
    assert "config.toml" in started["systemMessage"] and "use SQLite" in json.dumps(started)
    assert "never use npm" in json.dumps(hook(world, "SessionStart", "s2", cwd=str(acme)))
    for session, cwd in (("s1", world.project), ("s2", acme)):
        say(world, cwd, "bluefalcon", session)
        assert "deny" in json.dumps(hook(world, "PreToolUse", session, cwd=str(cwd), **NPM))
        hook(world, "PostToolUse", session, cwd=str(cwd), **NPM, tool_response="bluefalcon")
        hook(world, "Stop", session, cwd=str(cwd))
    assert (b"bluefalcon" in stored_bytes(world), world.ctx(project=acme).store.exists) == (is_kept, is_kept)


@pytest.mark.parametrize("excluded", ["", "private"])
def test_a_writer_obeys_the_setting_as_it_is_when_it_writes(world, excluded):
    (world.project / ".git").mkdir()
    (world.project / ".git/HEAD").touch()
    (private := world.project / "private").mkdir()
    path = write_lines(world.folder / "s1.jsonl", [Claude(private).user("bluefalcon")])
    running, agent = world.ctx("s1"), world.ctx("s1", actor="agent")
    agent.cwd = str(private)
    world.slash(f"/config exclude {world.project / excluded}")
    read_transcript(running, "claude-code", str(path), "s1", None)
    with pytest.raises(ThreadError, match="exclude"):
        register_decision(agent, "use bluefalcon")
    assert b"bluefalcon" not in stored_bytes(world)
