"""A session has one privacy state, whichever way its words arrive and whatever the clocks say."""

import json
import os

import pytest

from core import clock
from tests.chat import LONG, Chat, escaped
from tests.proofs.support import bodies, home, hook, thread, use_home
from tests.transcripts import Claude, codex, codex_message, write_lines


def shared(*options):
    return json.dumps(bodies(*options))


def assert_private(*words):
    assert all(word in thread("export").out for word in words), "it must be stored, or hiding it proves nothing"
    assert [word for word in words if word in thread("export", "--events").out] == []


def test_a_short_id_means_that_session(chat):
    chat.turn("open words")
    assert "No session" not in thread("iso", "--session", LONG[:8]).text
    chat.turn("bluefalcon")
    assert_private("bluefalcon")
    assert "open words" in thread("cat", LONG[:8]).out
    assert "bluefalcon" in thread("grep", "bluefalcon", THREAD_SESSION=LONG[:8]).out
    assert thread("reg", "dec", "mine", "--session", LONG[:6], "--json").data["session"] == LONG


def test_a_short_id_is_found_from_another_folder(chat, scratch_home):
    chat.turn("open words")
    thread("iso", "--session", LONG[:8], "--project", scratch_home)
    chat.turn("bluefalcon")
    assert_private("bluefalcon")


def test_an_ambiguous_id_is_refused_and_an_unknown_one_is_said_to_be(chat, tmp_path):
    chat.turn("one")
    Chat(tmp_path, LONG[:9] + "f" * 27).turn("two")
    for words in (["iso", "--session"], ["forget", "--yes"]):
        assert "2 sessions start with" in thread(*words, LONG[:8], code=2).err
    assert "Nothing was isolated" in thread("iso", "--session", "deadbe3f", code=1).err
    assert "No session with this id" in thread("iso", "--session", "nightly").out


@pytest.mark.parametrize("typed", [LONG[:8].upper(), f" {LONG[:8]} ", f"{LONG[:8]}…", LONG[:13], LONG.upper()])
def test_an_id_means_its_session_as_people_paste_it(chat, typed):
    chat.turn("open words")
    thread("iso", "--session", typed)
    chat.turn("bluefalcon")
    assert_private("bluefalcon")


def test_a_name_is_not_taken_for_the_beginning_of_another_name():
    thread("reg", "dec", "one", "--session", "build-2")
    assert thread("reg", "dec", "two", "--session", "build", "--json").data["session"] == "build"


def test_an_old_line_does_not_end_a_newer_isolation_after_a_rename(chat, world, monkeypatch):
    for line in ("first", "/thread-iso", "redkite", "/thread-uniso"):
        chat.type(line)
    thread("iso", "--session", LONG)
    monkeypatch.chdir(world.folder)  # Windows will not rename the current folder
    monkeypatch.chdir(world.project.rename(world.folder / "renamed"))
    chat.hook("SessionStart", source="resume")
    chat.turn("bluefalcon")
    assert_private("bluefalcon")
    assert "redkite" not in thread("search", "redkite", "--all-projects", code=1).out


@pytest.mark.parametrize("name", ["s1", LONG])
def test_isolation_follows_a_session_into_another_project_and_back(tmp_path, scratch_home, monkeypatch, name):
    chat, first = Chat(tmp_path, name), os.getcwd()
    chat.turn("open words")
    chat.type("/thread-iso")
    monkeypatch.chdir(scratch_home)
    chat.turn("bluefalcon")
    assert_private("bluefalcon")
    chat.turn("/thread-uniso")
    assert "open words" not in shared(), "what its home holds is not stored again"
    monkeypatch.chdir(first)
    chat.turn("shared again")
    assert "shared again" in shared() and "bluefalcon" not in thread("export").out


@pytest.mark.parametrize("seconds", [-120, 8 * 3600])
@pytest.mark.parametrize("ends_in_a_terminal", [False, True])
def test_a_clock_step_shares_nothing_and_hides_nothing_later(chat, step_clock, seconds, ends_in_a_terminal):
    chat.turn("/thread-iso")
    step_clock(seconds)
    helper = Claude(os.getcwd(), LONG, isSidechain=True, agentId="a", timestamp=clock.now())
    path = write_lines(chat.path.with_suffix("") / "subagents/agent-a.jsonl", [helper.assistant("redkite")])
    chat.write(chat.claude.assistant("bluefalcon") | {"timestamp": clock.now()})
    step_clock(-seconds)
    thread("uniso", "--session", LONG) if ends_in_a_terminal else chat.type("/thread-uniso")
    chat.write(chat.claude.assistant("later words"))
    chat.hook("SubagentStop", agent_id="a", agent_type="x", agent_transcript_path=str(path))
    assert_private("bluefalcon", "redkite")
    assert "later words" in shared()


def test_a_subagent_that_starts_after_isolation_is_shared(chat):
    chat.turn("/thread-iso")
    chat.type("/thread-uniso")
    chat.turn("go on", *chat.claude.tool("Agent", {"prompt": "find the numbat"}, "done"))
    helper = Claude(os.getcwd(), LONG, isSidechain=True, agentId="a")
    path = chat.path.with_suffix("") / "subagents/agent-a.jsonl"
    thread("import", write_lines(path, [helper.user("find the numbat"), helper.assistant("a wombat")]))
    assert "a wombat" in shared()


def test_a_transcript_that_is_first_read_after_isolation_is_private_and_its_sequel_shared(chat):
    thread("iso", "--session", LONG)
    chat.write(chat.claude.user("bluefalcon"))
    thread("uniso", "--session", LONG)
    thread("import", chat.path)
    chat.write(chat.claude.user("later words"))
    thread("import", chat.path)
    assert_private("bluefalcon")
    assert "later words" in shared()


def test_a_copy_in_another_project_is_as_private(chat, scratch_home):
    chat.turn("open words")
    thread("iso", "--session", LONG)
    chat.turn("a prompt", chat.claude.assistant("bluefalcon"))
    thread("uniso", "--session", LONG)
    thread("import", chat.path, "--project", scratch_home)
    assert "bluefalcon" in thread("export", "--project", scratch_home).out
    assert "bluefalcon" not in shared("--project", scratch_home)


@pytest.mark.parametrize("wrap", [str, escaped, lambda text: escaped(escaped(text))])
@pytest.mark.parametrize(
    "words", ["search bluefalcon", "search bluefalcon --json", "cat dec-1", "reg dec", "why dec-1"]
)
def test_a_private_row_is_not_shared_by_being_quoted(chat, words, wrap):
    for line in ("/thread-iso", "/thread-reg dec buy bluefalcon", "/thread-uniso"):
        chat.type(line)
    answer = thread(*words.split(), CLAUDE_CODE_SESSION_ID=LONG).out
    assert "bluefalcon" in answer
    quoting = chat.claude.tool("Bash", {"command": "./wrapper.sh"}, wrap(answer))
    chat.turn("go on", *quoting, *chat.claude.tool("Bash", {"command": "make"}, "built the numbat"))
    assert_private("bluefalcon")
    assert "built the numbat" in shared()


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("exec", {"input": 'text((await tools.exec_command({cmd: "thread cat event-4"})).output)'}),
        ("run_code", {"code": 'print((await tools.query_session_memory({nav: "cat", target: "event-4"})).body)'}),
        ("Bash", {"command": "bash -lc 'uv run thread cat event-4' | head"}),
    ],
    ids=["Codex's code mode", "dsh's ptc", "a shell in a shell"],
)
def test_private_output_that_a_script_fetches_and_prints_bare_stays_private(chat, tool, arguments):
    chat.turn("/thread-iso")
    chat.turn("go", *chat.claude.tool("Bash", {"command": "ls"}, "bluefalcon.md"))
    chat.turn("/thread-uniso")
    chat.turn("later words", *chat.claude.tool(tool, arguments, "bluefalcon.md"))
    assert_private("bluefalcon")
    assert "later words" in shared()


@pytest.mark.parametrize("what", ["compaction", "title", "title at a message"])
def test_the_harnesss_account_of_an_isolated_stretch_stays_private(chat, what):
    chat.turn("/thread-iso")
    chat.turn("a secret deal", answer := chat.claude.assistant("noted"))
    chat.turn("/thread-uniso")
    accounts = {
        "compaction": chat.claude.user("The user is buying bluefalcon.", isCompactSummary=True),
        "title": {"type": "ai-title", "aiTitle": "Buying bluefalcon", "sessionId": LONG},
        "title at a message": {"type": "summary", "summary": "Buying bluefalcon", "leafUuid": answer["uuid"]},
    }
    chat.turn("later words", accounts[what])
    assert_private("bluefalcon")
    assert "later words" in shared() and "bluefalcon" not in thread("ls").out


@pytest.mark.parametrize("line", ["/thread-reg dec buy bluefalcon --supersedes 1", "/thread-cfm do c#1 buy bluefalcon"])
def test_the_line_that_replaces_a_private_row_is_as_private_as_the_new_row(chat, line):
    for typed in ("/thread-iso", "/thread-reg dec buy redkite", "/thread-reg dec sell it --propose", "/thread-uniso"):
        chat.turn(typed)
    chat.turn(line)
    chat.turn("/thread-reg dec later words")
    assert_private("bluefalcon")
    assert "later words" in shared()


def test_a_title_that_lies_in_another_sessions_transcript_is_not_shared_before_its_own_is_read(chat, tmp_path):
    chat.turn("/thread-iso")
    chat.write(unread := chat.claude.assistant("noted"))
    title = {"type": "summary", "summary": "Buying bluefalcon", "leafUuid": unread["uuid"]}
    Chat(tmp_path, "other").turn("open words", title)
    assert_private("bluefalcon")


def test_our_notice_in_a_rollout_isolates_it_in_a_fresh_store(tmp_path):
    records = [codex("session_meta", id=LONG, cwd=os.getcwd())]
    for line in ("open words", "/thread-iso", "bluefalcon", "redkite", "/thread-uniso", "unsure", "shared again"):
        answer = hook("UserPromptSubmit", LONG, "codex", prompt=line)
        if "reason" not in answer:  # a blocked prompt is not in the rollout
            told = answer.get("hookSpecificOutput", {}).get("additionalContext")
            records += [codex_message("user", line), *[codex_message("developer", told)] * bool(told)]
            records.append(codex_message("assistant", f"noted {line}"))
    use_home(tmp_path / "fresh")
    thread("import", write_lines(tmp_path / f"rollout-{LONG}.jsonl", records))
    assert_private("bluefalcon", "redkite")
    assert "open words" in shared() and "shared again" in shared()


def test_a_session_whose_home_is_damaged_is_private_until_the_user_says_otherwise(chat, scratch_home, monkeypatch):
    chat.turn("open words")
    [path] = home().glob("projects/*/memory.db")
    path.write_bytes(b"garbage!" * 2000)
    monkeypatch.chdir(scratch_home)
    chat.turn("bluefalcon")
    assert_private("bluefalcon")
    chat.type("/thread-uniso")
    chat.turn("shared again")
    assert "shared again" in shared()


def test_sharing_starts_again_in_a_transcript_that_is_read_from_its_start_each_time(chat):
    chat.write(chat.claude.user("open words"))
    thread("import", chat.path)
    thread("iso", "--session", LONG)
    chat.write(chat.claude.user("bluefalcon"))
    thread("uniso", "--session", LONG)
    for words in ("later words", "last words"):
        chat.write(chat.claude.user(words))
        thread("import", "-", stdin=chat.path.read_text())
        assert words in shared()
    assert_private("bluefalcon")
