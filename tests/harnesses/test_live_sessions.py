"""Sessions and prompts that are not what their hooks make them look like."""

import json

import pytest

from core.commands import install
from core.commands.acting import shell_context
from core.serve.hook import answer_hook
from tests.serve.test_hook import context, hook
from tests.transcripts import stored_bytes

BAN = "/thread-reg fdb never use git"


def feedback(world):
    return list(world.ctx().records.where(kinds=["feedback"]))


@pytest.mark.parametrize("tool", ["CronCreate", "ScheduleWakeup"])
def test_a_prompt_that_the_agent_scheduled_is_never_the_users_act(world, tool):
    for prompt in (BAN, "Implement the okapi page"):
        hook(world, "PreToolUse", tool_name=tool, tool_use_id="c1", tool_input={"prompt": prompt})
    answer = hook(world, "UserPromptSubmit", "a-later-session", prompt=BAN)
    assert "not applied" in answer["systemMessage"] and "decision" not in answer
    hook(world, "UserPromptSubmit", prompt="Implement the okapi page")
    assert list(world.ctx().records.where()) == []
    assert "Recorded" in hook(world, "UserPromptSubmit", prompt=BAN + " again")["reason"]


@pytest.mark.parametrize("prompt", [f"<system-reminder>a</system-reminder>\n{BAN}", f"{BAN}; DB_PASSWORD=hunter2x9Q"])
def test_nor_is_one_that_arrives_unwrapped_or_masked(world, prompt):
    hook(world, "PreToolUse", tool_name="CronCreate", tool_use_id="c1", tool_input={"prompt": prompt})
    hook(world, "UserPromptSubmit", prompt=prompt)
    assert feedback(world) == []


def test_nor_is_one_from_the_projects_file_of_tasks(world):
    (world.project / ".claude").mkdir()
    (world.project / ".claude/scheduled_tasks.json").write_text(json.dumps({"tasks": [{"id": "a", "prompt": BAN}]}))
    hook(world, "UserPromptSubmit", prompt=BAN)
    assert feedback(world) == []


@pytest.mark.parametrize("harness", ["claude-code", "codex"])
def test_a_session_that_its_harness_does_not_save_gets_memory_and_leaves_no_conversation(world, monkeypatch, harness):
    monkeypatch.setenv("CLAUDE_CODE_STARTER_SAVES_NOTHING", "1")
    fields = {"harness": harness} | ({"transcript_path": None} if harness == "codex" else {})
    world.slash(BAN)
    assert "never use git" in context(hook(world, "SessionStart", source="startup", **fields))
    hook(world, "UserPromptSubmit", prompt="Implement the okapi page", **fields)
    call = {"tool_name": "Bash", "tool_use_id": "c1", "tool_input": {"command": "git log okapi"}, **fields}
    assert "banned" in json.dumps(hook(world, "PreToolUse", **call))
    hook(world, "PostToolUse", tool_response="an okapi", **call)
    hook(world, "PostToolUseFailure", error="Exit code 1: no okapi", **call)
    hook(world, "Stop", last_assistant_message="The okapi is done", **fields)
    assert "Recorded" in hook(world, "UserPromptSubmit", prompt="/thread-reg dec keep this", **fields)["reason"]
    assert b"okapi" not in stored_bytes(world)


@pytest.mark.parametrize(("name", "words"), [("thread-reg", 'dec use "SQLite",\ndon\'t ask'), ("thread-iso", "")])
def test_a_command_is_found_in_the_skill_that_copilots_terminal_sends_in_its_place(
    world, scratch_home, monkeypatch, name, words
):
    install.run(world.ctx(), ["copilot-cli"], installing=True)
    body = (scratch_home / ".agents/skills" / name / "SKILL.md").read_text().rpartition("---\n")[2]
    skill = (
        f'<skill-context name="{name}">\n{body}\n' + (f"\nARGUMENTS: {words}\n" if words else "") + "</skill-context>"
    )
    monkeypatch.setenv("THREAD_HOOK_EVENT", "UserPromptSubmit")

    def answer(prompt, **fields):
        return answer_hook("copilot-cli", [], json.dumps({"sessionId": "s1", "prompt": prompt, **fields}).encode())

    invoked = f'The user explicitly invoked the "/{name}" skill.\n\n{skill}'
    assert "decision" not in answer(f"What does this skill do?\n{skill}")
    assert "decision" not in answer(invoked, agentId="a1", parentAgentId="s1")
    assert ("don't ask" if words else "Isolation is on") in answer(invoked)["reason"]


def test_a_shell_that_is_told_no_session_acts_for_the_one_whose_hook_ran_last(world, monkeypatch):
    for session in ("s1", "s2"):
        hook(world, "BeforeTool", session, "gemini-cli", tool_name="run_shell_command", tool_input={"command": "ls"})
    monkeypatch.setenv("GEMINI_CLI", "1")
    ctx = shell_context()
    assert (ctx.actor, ctx.session) == ("agent", "s2")
    ctx.close()


def test_such_a_shell_is_refused_while_it_could_be_mistaken_for_an_isolated_sessions(world, monkeypatch):
    hook(world, "BeforeAgent", "private", "gemini-cli", prompt="/thread-iso")
    hook(world, "BeforeAgent", "open", "gemini-cli", prompt="hello")
    for session in ("private", "open"):
        hook(world, "BeforeTool", session, "gemini-cli", tool_name="run_shell_command", tool_input={"command": "ls"})
    assert "Use the memory tools" in world.run("thread-reg", "dec", "ship bluefalcon", code=1, GEMINI_CLI=1).stderr
    hook(world, "SessionEnd", "private", "gemini-cli")
    assert "Recorded" in world.run("thread-reg", "dec", "use SQLite", GEMINI_CLI=1).stdout
