"""What is forgotten stays out, wherever it waits and however it looks, and nothing else goes with it."""

import json
import re
import shutil

import pytest

from core.commands.tools import call_tool
from core.text.own_output import without_own_output
from tests.chat import LONG, Chat, escaped
from tests.proofs.support import bodies, event, home, improve, jsonl, thread
from tests.repositories import git
from tests.transcripts import Claude, stored_bytes, write_lines

SECRET = "grünerTee4475"
KEY = ["QUJDREVGR0hJSktMTU5PUFFSU1RVVldYWVo", "YWJjZGVmZ2hpamtsbW5vcHFyc3R1dnd4eXo", "MDEyMw=="]


def as_agent(*words):
    return thread(*words, code=None, CLAUDE_CODE_SESSION_ID=LONG).out


def hits(word):
    return [hit["kind"] for hit in thread("search", word, "--json", code=None).data["results"]]


@pytest.mark.parametrize(
    ("tool", "command"),
    [
        ("Bash", "./migrate.sh && thread-reg dec use the numbat cache"),
        ("Bash", "thread search numbat; pytest"),
        ("Bash", "thread search numbat | head; grep -r x ."),
        ("mcp__adr__record_decision", ""),
    ],
)
def test_foreign_output_beside_ours_stays_searchable_and_whole(chat, tool, command):
    thread("reg", "dec", "keep the wombat pool small")
    thread("reg", "dec", "an unrelated choice")
    output = f"applied platypus_0042\n{as_agent('search', 'wombat')}3 passed"
    chat.turn("go", *chat.claude.tool(tool, {"command": command}, output))
    assert hits("platypus_0042") == ["tool_result"] and hits("wombat") == ["decision"]
    assert thread("forget", "dec-2", "--yes", "--json").data["quotations"] == 0
    assert output in bodies()
    assert "cut from 1 other event" in thread("forget", "dec-1", "--yes").out
    assert "applied platypus_0042\n[forgotten]\n3 passed" in bodies()


READS = ["search wombat", "grep wombat", "ls", "ls first", "cd event-1", "why dec-1", "reg dec", "card", "show first"]


@pytest.mark.parametrize("wrap", [str, escaped])
def test_no_answer_of_ours_comes_back_as_a_hit_or_outlives_its_source(chat, world, wrap):
    thread("import", "-", stdin=jsonl(event("1", "the wombat pool leaks under load", session="first")))
    thread("reg", "dec", "keep the wombat pool small", "--session", "first")
    asked = [
        (*words.split(), *form) for words in (*READS, "show first --brief", "projects") for form in ([], ["--json"])
    ]
    answers = {words: as_agent(*words) for words in asked}
    answers["receipt",] = as_agent("reg", "dec", "keep the wombat pool small")
    before = hits("wombat")
    for words, answer in answers.items():
        chat.turn("go", *chat.claude.tool("Bash", {"command": "./wrapper.sh"}, wrap(f"before\n{answer} after")))
        assert hits("wombat") == before, words
        assert re.search("before.*after", without_own_output(bodies()[-1]), re.DOTALL), words
    thread("forget", "first", "--yes")
    assert [body for body in bodies() if "wombat" in (body or "")] == []
    assert sum("before" in (body or "") and "after" in body for body in bodies()) == len(answers)


def test_only_the_line_that_quotes_it_is_cut_from_a_card(chat):
    for text in ("use JWT", "keep the pool small"):
        thread("reg", "dec", text)
    chat.turn("go", *chat.claude.tool("Bash", {"command": "thread card"}, as_agent("card")))
    thread("forget", "dec-1", "--yes")
    [card] = [body for body in bodies() if "thread_memory" in (body or "")]
    assert "JWT" not in card and "keep the pool small" in card


def test_a_text_stays_out_of_an_unread_reply_the_spool_and_a_later_import(chat, world, scratch_home):
    chat.type(f"my word is {SECRET}")
    chat.write(chat.claude.assistant(f"you said {SECRET.upper()}"))
    chat.hook("PostToolUse", tool_name="Bash", tool_use_id="t", tool_input={"command": "x"}, tool_response=SECRET)
    thread("forget", "--text", SECRET, "--yes")
    failing = {"tool_name": "Bash", "tool_input": {"command": "login"}, "error": f"Exit code 1\nfatal: bad {SECRET}"}
    chat.hook("PostToolUseFailure", tool_use_id="u", **failing)
    chat.hook("Stop")
    other = write_lines(world.folder / "s2.jsonl", [Claude(scratch_home, "s2").user(json.dumps(f"also {SECRET}"))])
    thread("import", other)
    assert b"tee4475" not in stored_bytes(world).lower()
    assert bodies().count("my word is [forgotten]") == 1 and "you said [forgotten]" in bodies()
    assert bodies("--project", scratch_home)[0] == '"also [forgotten]"'


def test_a_text_forgotten_in_one_project_is_kept_out_of_that_one_alone(scratch_home):
    thread("import", "-", stdin=jsonl(event("1", "a numbat")))
    thread("forget", "--text", "numbat", "--project", ".", "--yes")
    for folder in (".", scratch_home):
        thread("import", "-", "--project", folder, stdin=jsonl(event("2", "the numbat")))
    assert (bodies()[-1], bodies("--project", scratch_home)) == ("the [forgotten]", ["the numbat"])


@pytest.mark.parametrize(
    ("stored", "text", "left"),
    [
        ("DB=[masked]ünerTee4475 and B=[masked] too", SECRET, "DB=[forgotten] and B=[masked] too"),
        ("DB=[masked];cd99 and DB=[masked] too", "DB=ab12;cd99", "[forgotten] and DB=[masked] too"),
        ("x grünerTee[masked] y", SECRET, "x [forgotten] y"),
        ("".join(f"  {n}→{line}\n" for n, line in enumerate(KEY, 9)), "\n".join(KEY), "  9→[forgotten]\n"),
        ("".join(f"{n}\t{line}\r\n" for n, line in enumerate(KEY)), "\n".join(KEY), "0\t[forgotten]\r\n"),
        ("+two short\n+lines of prose", "two short\r\nlines of prose", "+[forgotten]"),
        (f"key.txt:2:{KEY[1]}", "\n".join(KEY), "key.txt:2:[forgotten]"),
    ],
)
def test_a_text_is_found_half_masked_or_behind_line_numbers(world, stored, text, left):
    old = world.append("s1", stored, "tool_result", is_masked=True)
    assert thread("forget", "--text", "-", "--yes", "--json", stdin=text).data["events"] == 1
    assert world.ctx().events.get(old.id).body == left


@pytest.mark.parametrize(
    ("stored", "text"),
    [
        ("p%40ss%2Fw0rd", "p@ss/w0rd"),
        ("gru\u0308nerTee", "grünerTee"),
        ("GR%C3%9CNER+tee", "grüner tee"),
        ("salt&amp;pepper&#39;s", "salt&pepper's"),
        (r"cost\$5\!", "cost$5!"),
        (r"say\\\"hi\/x\u003c", 'say"hi/x<'),
        ("red\x1b[01;31m\x1b[Kblue\x1b[m\x1b[Kfalcon", "redbluefalcon"),
        ("project\n  bluefalcon", "project bluefalcon"),
    ],
)
def test_a_text_is_found_escaped_coloured_or_wrapped_and_stays_out_in_that_form(world, stored, text):
    world.append("s1", f"before {stored} after", "tool_result")
    thread("forget", "--text", text, "--yes")
    world.append("s1", f"again {stored}", "tool_result")
    assert bodies() == ["before [forgotten] after", "again [forgotten]"]


def test_an_agent_that_still_knows_a_forgotten_text_cannot_record_it(chat, world):
    chat.turn("the word is bluefalcon")
    thread("forget", "--text", "bluefalcon", "--yes")
    call_tool(world.ctx(LONG), "record_decision", {"text": "log in with bluefalcon"})
    call_tool(world.ctx(LONG), "improve_record_recipe", {"title": "log in", "problem": "401", "solution": "bluefalcon"})
    improve("add", "lesson", "--title", "sign on", "--prevention", "say bluefalcon", CLAUDE_CODE_SESSION_ID=LONG)
    chat.turn("/thread-reg fdb never use bluefalcon")
    assert "log in with [forgotten]" in thread("card").out and b"bluefalcon" not in stored_bytes(world)


@pytest.mark.parametrize("is_isolated", [False, True])
@pytest.mark.parametrize("what", [["--text", "bluefalcon"], [LONG], ["--everything"]])
def test_all_that_was_derived_from_it_goes_too(chat, world, what, is_isolated):
    chat.claude.common["gitBranch"] = "bluefalcon-deal"
    chat.turn("/thread-iso" if is_isolated else "hello")
    chat.work_on("bluefalcon")
    for words in (["ls"], ["search", "login"], ["view", "--output", "-"]):
        thread(*words, code=None)
    told = Chat(world.folder, "next").turn("continue")
    assert ("bluefalcon" in json.dumps(told)) != is_isolated
    thread("forget", *what, "--yes")
    assert b"bluefalcon" not in stored_bytes(world).lower()


def test_a_forgotten_session_does_not_return_in_a_fork_or_as_a_title_elsewhere(chat, world):
    chat.turn("bluefalcon", answer := chat.claude.assistant("redkite"))
    thread("forget", LONG, "--yes")
    fork = Chat(world.folder, "f" * 36)
    fork.write({"type": "summary", "summary": "Buying bluefalcon", "leafUuid": answer["uuid"]})
    fork.write(chat.path.read_text().replace(LONG, fork.name))
    fork.turn("go on")
    assert "go on" in bodies() and not re.search(b"bluefalcon|redkite", stored_bytes(world))


def test_a_text_that_is_nowhere_is_a_failure(chat):
    chat.turn("hello")
    assert "Found nothing" in thread("forget", "--text", "numbat", "--yes", code=1).out


@pytest.mark.parametrize("what", [LONG[:8], "--everything"])
def test_a_session_goes_on_after_it_was_forgotten_with_the_clock_ahead(chat, world, step_clock, what):
    chat.turn("bluefalcon")
    chat.write(chat.claude.assistant("an unread redkite"))
    step_clock(8 * 3600)
    thread("forget", what, "--yes")
    step_clock(-8 * 3600)
    chat.write(chat.claude.assistant("later words"))
    assert "Recorded" in chat.type("/thread-reg dec a later choice")["reason"]
    moved = write_lines(world.folder / "moved.jsonl", [chat.claude.user("a redkite that was missed")])
    write_lines(moved, [chat.path.read_text()], "a")
    thread("import", moved)
    assert bodies() == ["later words", "/thread-reg dec a later choice"]
    assert b"redkite" not in stored_bytes(world)


def test_a_session_from_a_removed_worktree_has_one_home(world, monkeypatch):
    for words in (["init"], ["commit", "--allow-empty", "-m", "x"], ["worktree", "add", "../elsewhere"]):
        git(world.project, *words)
    monkeypatch.chdir(world.folder / "elsewhere")
    (chat := Chat(world.folder)).turn("bluefalcon")
    monkeypatch.chdir(world.project)
    shutil.rmtree(world.folder / "elsewhere")
    git(world.project, "worktree", "prune")
    chat.write(chat.claude.assistant("redkite"))
    thread("import", chat.path)
    assert len(list(home().glob("projects/*/memory.db"))) == 1 and {"bluefalcon", "redkite"} <= set(bodies())


@pytest.mark.parametrize("what", [LONG[:8], "event-1"])
def test_forgetting_reaches_a_copy_in_another_project(chat, world, scratch_home, what):
    chat.turn("bluefalcon")
    thread("import", chat.path, "--project", scratch_home)
    thread("forget", what, "--yes")
    assert b"bluefalcon" not in stored_bytes(world)
