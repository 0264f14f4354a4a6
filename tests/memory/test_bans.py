import pytest

from core.memory.bans import ban_reason, banned_names, classify_feedback


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("don't use tabs", "correction"),
        ("别用 tab", "correction"),
        ("特别喜欢简洁的回答", "preference"),
        ("short answers", "preference"),
    ],
)
def test_feedback_is_a_correction_only_when_it_forbids(text, label):
    assert classify_feedback(text) == label


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Do not use WebFetch", ["WebFetch"]),
        ("Don’t use WebFetch.", ["WebFetch"]),
        ("never use the WebFetch tool", ["WebFetch"]),
        ("never use `rm`", ["rm"]),
        ("don't use npm, use pnpm", ["npm"]),
        ("never use npm or yarn", ["npm", "yarn"]),
        ("以后不要再直接用 grep 命令，用 rg", ["grep"]),
        ("avoid memory leaks", []),
        ("avoid the network in tests", []),
        ("Never use git push --force", []),
        ("avoid read locks", []),
        ("Don't use bash for reading files", []),
        ("In tests, never use curl", []),
        ("never use curl, unless I ask", []),
        ("Don't use cargo. Except for releases.", []),
        ("Don't use curl; it's fine in CI though", []),
        ("Don't use sed. Only on macOS.", []),
        ("never use npm, only pnpm", ["npm"]),
        ("分别用 grep", []),
        ("测试时，不要用 curl", []),
        ("never use query_session_memory", []),
    ],
)
def test_only_an_unconditional_ban_of_a_whole_name_bans(text, names):
    assert banned_names(text) == names


def test_a_ban_stops_that_tool_or_program_and_nothing_else(world):
    assert "`npm` will be stopped" in world.slash("/reg fdb don't use npm, use pnpm").text
    world.slash("/reg fdb never use WebFetch --global")
    ctx = world.ctx("other")
    assert "#1" in ban_reason(ctx, "Bash", {"command": "cd app && npm ci"})
    assert "g#1" in ban_reason(ctx, "web_fetch", {})
    for command in ("pnpm install", "echo npm", "cat npm.md", "git commit -m 'drop npm; npm is slow'"):
        assert ban_reason(ctx, "Bash", {"command": command}) == ""
    world.slash("/rev fdb 1")
    assert ban_reason(ctx, "Bash", {"command": "npm ci"}) == ""


@pytest.mark.parametrize(
    ("tool", "command", "is_stopped"),
    [
        ("Bash", "npm.cmd ci", True),
        ("Bash", r"C:\nodejs\npm.exe ci", True),
        ("PowerShell", r'& "C:\Program Files\nodejs\NPM.CMD" ci', True),
        ("Bash", "cmd /c npm ci", True),
        ("Bash", 'cmd.exe /d /s /C "cd app && call npm ci"', True),
        ("Bash", r'cmd //c "C:\Program Files\nodejs\npm.cmd" ci', True),
        ("exec_command", ["powershell.exe", "-NoProfile", "-Command", "npm ci"], True),
        ("Bash", "bash -euc 'npm ci'", True),
        ("Bash", "eval 'npm ci'", True),
        ("Bash", "powershell npm ci", True),
        ("Bash", 'cmd /c start "" /b npm ci', True),
        ("Bash", "wsl -d Ubuntu npm ci", True),
        ("Bash", "setsid stdbuf -oL corepack npm ci", True),
        ("Bash", r"find . -name package.json -execdir npm ci \;", True),
        ("Bash", "bash -e <<'END'\nnpm ci\nEND", True),
        ("Bash", "cat > setup.sh <<'END'\nnpm ci\nEND", False),
        ("Bash", "find . -name npm", False),
        ("Bash", "shim npm ci", True),
        ("Bash", "vault exec staging -- npm ci", True),
        ("Bash", "brew install npm", False),
        ("Bash", "mkdir npm", False),
        ("Monitor", "npm run watch", True),
        ("Bash", "cmd /c pnpm.cmd install", False),
        ("Bash", r"type C:\nodejs\npm.cmd", False),
        ("Bash", "pwsh -Command Write-Output npm", False),
    ],
)
def test_a_ban_holds_however_the_program_is_started(world, tool, command, is_stopped):
    world.slash("/reg fdb never use npm")
    assert bool(ban_reason(world.ctx("other"), tool, {"command": command})) == is_stopped


@pytest.mark.parametrize(("instead", "is_stopped"), [("uv", True), ("python -m pip", False)])
def test_a_ban_holds_for_a_python_module_unless_it_asks_for_that(world, instead, is_stopped):
    world.slash(f"/reg fdb never use pip, use {instead}")
    assert bool(ban_reason(world.ctx(), "Bash", {"command": "python3 -m pip install rich"})) == is_stopped
    assert not ban_reason(world.ctx(), "Bash", {"command": "uv pip install rich"})
