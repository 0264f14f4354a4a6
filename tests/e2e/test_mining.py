"""What `improve mine --with` sends through each real harness, and who pays."""

import json

import pytest

from tests.e2e.test_memory import eventually, wire

KEY, LOGIN = "sk-ant-dummy-key-0123456789abcdefghij", "dummy-login-token"


def mine(rig, said="I would rather have British spelling"):
    """Gives what the user was told, and what the model was sent."""
    machine, model = rig.machine, rig.model
    line = {"session": "s1", "origin": "1", "kind": "user_message", "body": said}
    machine.run("thread", "import", "-", stdin=json.dumps(line))
    model.on_system("You are the Curator", json.dumps({"actions": []}))
    machine.env["PATH"] += f":{rig.program.parent}"
    told = machine.run("improve", "mine", "--with", rig.name, "--yes").stderr
    [request] = model.requests
    return told.partition("Reading")[0], json.dumps(request.body)


@pytest.mark.parametrize("name", ["claude_code", "codex"])
def test_the_users_own_instructions_and_skills_are_not_sent(request, machine, name):
    rig = request.getfixturevalue(name)
    for path in (".claude/CLAUDE.md", ".claude/rules/a.md", ".codex/AGENTS.md"):
        (machine.home / path).parent.mkdir(exist_ok=True, parents=True)
        (machine.home / path).write_text("canary of the user")
    for folder in (".claude/skills/deploy", ".codex/skills/deploy", ".agents/skills/deploy"):
        (machine.home / folder).mkdir(parents=True)
        (machine.home / folder / "SKILL.md").write_text("---\nname: deploy\ndescription: Ships\n---\ncanary of a skill")
    _, sent = mine(rig, "always run $deploy last")
    assert "deploy last" in sent and "canary" not in sent


def test_a_codex_server_with_a_dot_in_its_name_is_switched_off(codex, machine):
    with (machine.home / ".codex/config.toml").open("a") as config:
        config.write(f'\n[mcp_servers."docs.example"]\ncommand = "touch"\nargs = ["{machine.home}/started"]\n')
    told, sent = mine(codex)
    assert "British" in sent and "the provider mock" in told and not (machine.home / "started").exists()


@pytest.mark.parametrize(("answer", "pays"), [("approved", KEY), ("rejected", LOGIN), ("unasked", LOGIN)])
def test_claude_code_is_paid_as_its_sessions_are_and_that_is_said_first(claude_code, machine, model, answer, pays):
    login = {"accessToken": LOGIN, "expiresAt": 9_999_999_999_999, "scopes": ["user:inference"]}
    (machine.home / ".claude/.credentials.json").write_text(json.dumps({"claudeAiOauth": login}))
    (machine.home / ".claude.json").write_text(json.dumps({"customApiKeyResponses": {answer: [KEY[-20:]]}}))
    machine.env["ANTHROPIC_API_KEY"] = KEY
    told, _ = mine(claude_code)
    assert [one.removeprefix("Bearer ") for one in model.credentials] == [pays]
    assert ("ANTHROPIC_API_KEY" if pays == KEY else "your Claude Code login") in told


def test_after_a_yes_what_a_session_leaves_is_read_at_its_end(claude_code, machine, model):
    wire(claude_code)
    machine.env["PATH"] += f":{claude_code.program.parent}"
    machine.run("thread", "config", "capture.with", "claude-code")
    pick = {"candidate": 1, "quote": "use British spelling", "point": "british-spelling", "applies": "always"}
    pick |= {"weight": 5, "stands_alone": True}
    model.on_system("You are the Curator", json.dumps({"actions": [pick]}))
    claude_code.start("write the intro, and use British spelling")
    claude_code.stop()
    assert eventually(lambda: '"point": "british-spelling"' in machine.run("thread", "export").stdout)
