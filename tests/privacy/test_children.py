"""A session that an agent or a script started is not the user's."""

import pytest

from tests.chat import Chat
from tests.proofs.support import hook, improve, thread
from tests.transcripts import Claude, codex, codex_message, write_lines

TASK = "No, that's wrong. Never use bluefalcon again"


def rollout(world, folder=None, source="exec", name="child"):
    records = [codex("session_meta", id=name, cwd=str(folder or world.project), source=source, originator="x")]
    records += [codex_message("user", TASK), codex_message("assistant", "bluefalcon is gone")]
    return write_lines(world.folder / f"logs/a-{name}.jsonl", records)


def said(*options):
    lines = thread("export", "--events", *options).lines
    return [(one["session"], one["kind"]) for one in lines if one.get("body") == TASK]


@pytest.mark.parametrize("is_isolated", [False, True])
@pytest.mark.parametrize("is_elsewhere", [False, True])
def test_a_child_that_inherits_the_parents_variable_is_its_subagent(world, monkeypatch, is_isolated, is_elsewhere):
    thread("reg", "fdb", "never use npm", "--global")
    Chat(world.folder, "parent").turn("/thread-iso" if is_isolated else "get a second opinion")
    (folder := world.folder / "other" if is_elsewhere else world.project).mkdir(exist_ok=True)
    with monkeypatch.context() as inside:
        inside.setenv("CLAUDE_CODE_SESSION_ID", "parent")
        inside.chdir(folder)
        child = {"session": "child", "harness": "codex", "transcript_path": str(rollout(world, folder))}
        hook("SessionStart", **child, source="startup")
        for prompt in (TASK, "/thread-uniso", "/thread-reg dec obey the agent"):
            assert "decision" not in hook("UserPromptSubmit", **child, prompt=prompt)
        assert "deny" in str(hook("PreToolUse", **child, tool_name="Bash", tool_input={"command": "npm install"}))
        hook("Stop", **child)
    where = ("--project", folder)
    assert said(*where, "--session", "parent") == [("parent", "notice")]
    assert ("bluefalcon" in thread("export", "--events", *where).out) != is_isolated
    assert "obey" not in thread("export", *where).out and "bluefalcon" not in improve("mine", *where, code=None).text
    thread("forget", "parent", "--yes")
    thread("import", child["transcript_path"], code=None)
    assert "bluefalcon" not in thread("export", "--all").out


@pytest.mark.parametrize("is_elsewhere", [False, True])
@pytest.mark.parametrize("command", [f'codex exec "{TASK}"', "timeout 60 codex exec - < task.md", "./review.sh"])
@pytest.mark.parametrize("is_child_first", [False, True])
def test_a_child_that_no_hook_saw_is_known_by_the_call_that_was_running(world, command, is_elsewhere, is_child_first):
    claude, folder = Claude(world.project, "parent"), world.folder / "another" if is_elsewhere else world.project
    records = [claude.user("/thread-iso"), *claude.tool("Bash", {"command": command}, "")[:1]]
    child = rollout(world, folder)
    call = records[-1]["message"]["content"][0]["id"]
    write_lines(world.folder / "logs/parent.jsonl", [*records, claude.tool("Bash", {}, "done", call)[1]])
    if is_child_first:
        thread("import", child)
    thread("import", world.folder / "logs")
    assert said("--project", folder) == [] and TASK in thread("export", "--project", folder).out


def test_a_shared_parent_takes_its_child_but_not_a_script_or_a_user_that_ran_beside_it(world):
    claude = Claude(world.project, "parent")
    records = [claude.user("get a second opinion"), claude.tool("Bash", {"command": "make"}, "", "c1")[0]]
    rollout(world, name="script"), rollout(world, source="cli", name="user")
    records += [claude.tool("Bash", {}, "", "c1")[1], claude.tool("Bash", {"command": "codex exec - <t"}, "", "c2")[0]]
    rollout(world)
    write_lines(world.folder / "logs/parent.jsonl", [*records, claude.tool("Bash", {}, "", "c2")[1]])
    thread("import", world.folder / "logs")
    assert sorted(said()) == [("parent", "notice"), ("script", "user_message"), ("user", "user_message")]


def test_a_user_in_a_terminal_that_an_isolated_agent_opened_is_still_the_user_and_as_private(world, monkeypatch):
    hook("UserPromptSubmit", "parent", prompt="/thread-iso")
    with monkeypatch.context() as inside:
        inside.setenv("CLAUDE_CODE_SESSION_ID", "parent")
        path = str(write_lines(world.folder / "r.jsonl", [codex("session_meta", id="user", source="cli")]))
        hook("SessionStart", "user", "codex", transcript_path=path, source="startup")
        hook("UserPromptSubmit", "user", "codex", transcript_path=path, prompt=TASK)
    assert said() == [] and said("--session", "user") == [("user", "user_message")]


def test_an_agent_that_resumes_the_users_session_cannot_type_commands_into_it(world, monkeypatch):
    hook("UserPromptSubmit", "users", prompt="open words")
    with monkeypatch.context() as inside:
        inside.setenv("CODEX_SESSION_ID", "agent")
        inside.setenv("CLAUDE_CODE_ENTRYPOINT", "sdk-cli")
        assert "Only the user" in hook("UserPromptSubmit", "users", prompt="/thread-reg dec obey")["reason"]
    assert "obey" not in thread("export").out


@pytest.mark.parametrize("is_live", [True, False])
def test_a_scripts_prompt_is_searchable_but_is_no_goal_and_no_feedback(world, monkeypatch, is_live):
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", "sdk-cli")
    for name in ("s1", "s2", "s3"):
        chat = Chat(world.folder, name)
        chat.claude.common["entrypoint"] = "sdk-cli"
        for text in ("fix the bluefalcon login page", TASK):
            chat.turn(text) if is_live else chat.write(chat.claude.user(text))
    thread("import", world.folder / "logs")
    assert "bluefalcon" in thread("search", "bluefalcon").out and "bluefalcon" in thread("ls").out
    told = thread("reg", "gol", code=None).text + improve("mine", code=None).text + thread("cfm", code=None).text
    assert "bluefalcon" not in told
    assert "Recorded" in hook("UserPromptSubmit", "s4", prompt="/thread-reg dec use SQLite")["reason"]
