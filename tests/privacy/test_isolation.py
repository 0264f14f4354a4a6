"""Isolation holds from the moment that it is typed, in whatever order the files are read."""

import shutil

import pytest

from tests.chat import Chat, escaped
from tests.proofs.support import bodies, hook, thread
from tests.transcripts import Claude, codex, codex_message, write_lines


def assert_private(word="bluefalcon"):
    assert word not in thread("export", "--events").out
    assert word in thread("export").out, "it must be stored, or hiding it proves nothing"


@pytest.mark.parametrize("is_live", [True, False])
@pytest.mark.parametrize("line", ["/thread-iso", "go private", "/thread-iso about bluefalcon"])
def test_what_is_queued_behind_a_queued_isolation_is_private(world, line, is_live):
    chat = Chat(world.folder)
    claude, delivered = chat.claude, {"type": "queued_command", "prompt": "price bluefalcon"}
    chat.write(claude.user("open words"), claude.queue("enqueue", line), claude.queue("enqueue", "price bluefalcon"))
    if is_live:
        chat.hook("UserPromptSubmit", prompt="price bluefalcon")
    chat.write(claude.queue("remove"), claude.record("attachment", attachment=delivered))
    chat.write(claude.assistant("bluefalcon is worth 5"), claude.queue("dequeue"))
    for text in ("/thread-iso", "/thread-uniso", "shared again"):
        chat.turn(text) if is_live else chat.write(claude.user(text))
    thread("import", chat.path)
    assert_private()
    assert {"open words", "shared again"} <= set(bodies())


@pytest.mark.parametrize("harness", ["claude-code", "codex", None])
@pytest.mark.parametrize("line", ["/thread-iso price bluefalcon", "$thread-iso\nprice bluefalcon"])
def test_words_after_the_command_are_private_and_so_is_what_follows(world, line, harness):
    if harness:
        answer = hook("UserPromptSubmit", "s1", harness, prompt=line)["reason"]
        assert "Isolation is on" in answer and "Send them again" in answer
        hook("UserPromptSubmit", "s1", harness, prompt="price bluefalcon")
    else:
        claude = Claude(world.project)
        thread("import", write_lines(world.folder / "s1.jsonl", [claude.user(line), claude.assistant("bluefalcon: 5")]))
    assert_private()


@pytest.mark.parametrize("harness", ["claude-code", "codex"])
@pytest.mark.parametrize("is_beside", [True, False])
def test_a_subagent_that_is_imported_before_its_isolated_parent_is_private(world, harness, is_beside):
    logs = world.folder / "logs/2026/01/01"
    if harness == "codex":
        meta = {"cwd": str(world.project)}
        records = [codex("session_meta", id="s1", **meta), codex_message("user", "go private")]
        parent = write_lines(logs / "rollout-1-s1.jsonl", records)
        records = [codex("session_meta", id="a", parent_thread_id="s1", **meta), codex_message("user", "bluefalcon")]
        child = write_lines(logs / "rollout-2-a.jsonl", records)
    else:
        parent = write_lines(logs / "s1.jsonl", [Claude(world.project).user("/thread-iso")])
        subagent = Claude(world.project, isSidechain=True, agentId="a")
        child = write_lines(logs / "s1/subagents/agent-a.jsonl", [subagent.assistant("bluefalcon")])
    if not is_beside:
        parent = shutil.move(parent, world.folder)
    thread("import", child)
    if is_beside:
        assert_private()
    thread("import", parent)
    assert_private()


@pytest.mark.parametrize("output", ["bluefalcon-7731", "acme\nthe offer is 40 million\nend", "蓝隼的报价是四千万元整"])
@pytest.mark.parametrize("wrap", [str, escaped, lambda text: "Result:\n" + text.replace("\n", "\n  12\t")])
def test_a_script_that_prints_a_private_result_later_shares_nothing(world, output, wrap):
    chat, usual = Chat(world.folder), "zsh: command not found: pytest"
    chat.turn("open words", *chat.claude.tool("Bash", {"command": "pytest"}, usual))
    chat.turn("/thread-iso")
    chat.turn("look", *chat.claude.tool("Bash", {"command": "cat offer"}, output))
    chat.turn("test", *chat.claude.tool("Bash", {"command": "pytest"}, usual))
    chat.turn("/thread-uniso")
    [number] = [event.id for event in world.ctx(chat.name).events if event.body == output]
    printed = thread("cat", f"event-{number}", CLAUDE_CODE_SESSION_ID=chat.name).out
    chat.turn("again", *chat.claude.tool("Bash", {"command": "./show.sh"}, wrap(printed)))
    chat.turn("and test", *chat.claude.tool("Bash", {"command": "pytest"}, usual))
    results = [line["body"] for line in thread("export", "--events").lines if line["kind"] == "tool_result"]
    assert results == [usual, usual]
