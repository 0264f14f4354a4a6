"""`thread resume` at a terminal, with each harness's own interactive program."""

import json

import pytest

from tests.e2e.mock_model import Say


@pytest.fixture
def terminal(machine, resuming, claude_code, codex, dsh):
    """For a user who is past the harnesses' first questions."""
    codex.use_code_mode()  # for an older model, Codex first offers an upgrade
    settings = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": ["dummy"]},
        "projects": {str(machine.project): {"hasTrustDialogAccepted": True}},
    }
    (machine.home / ".claude.json").write_text(json.dumps(settings))
    with (machine.home / ".codex/config.toml").open("a") as config:
        config.write(f'\n[projects."{machine.project}"]\ntrust_level = "trusted"\n')
    machine.env["PATH"] = f"{codex.program.parent}:{machine.env['PATH']}:{dsh.program.parent}"
    return resuming


@pytest.mark.parametrize("name", ["claude_code", "codex"])
def test_a_picked_session_reopens_in_its_harness(request, machine, terminal, name):
    rig = request.getfixturevalue(name)
    rig.start("Rename the walrus module", Say("It is called pinniped now."))
    rig.stop()
    machine.run("thread", "import")
    press, shows = terminal()
    shows("Rename the walrus module")
    press("walrus", "Enter")
    shows("It is called pinniped now.")


@pytest.mark.parametrize("name", ["claude_code", "codex"])
def test_a_session_from_a_removed_worktree_reopens_in_the_main_one(request, machine, terminal, name):
    rig, main = request.getfixturevalue(name), machine.project
    machine.run("git", "-c", "user.name=a", "-c", "user.email=a@example.com", "commit", "--allow-empty", "-m", "Start")
    machine.run("git", "worktree", "add", "../side")
    machine.project = main.parent / "side"
    session = rig.start("Rename the walrus module", Say("It is called pinniped now."))
    rig.stop()
    machine.project = main
    machine.run("thread", "import")
    machine.run("git", "worktree", "remove", "--force", "../side")
    _, shows = terminal(session.id)
    shows("It is called pinniped now.")


@pytest.mark.parametrize(("name", "other"), [("claude_code", "codex"), ("codex", "claude-code"), ("codex", "dsh")])
def test_another_harness_starts_on_the_handoff(request, machine, model, terminal, name, other):
    rig = request.getfixturevalue(name)
    session = rig.start("Rename the walrus module", Say("It is called pinniped now."))
    rig.stop()
    machine.run("thread", "import")
    planned = json.loads(machine.run("thread", "resume", session.id, "--with", other, "--json").stdout)
    model.expect_prompt(planned["command"][-1])
    model.on("It is called pinniped now.", [Say("Taking it up.")])
    _, shows = terminal(session.id, "--with", other)
    shows("Taking it up.")
