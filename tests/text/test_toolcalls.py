import pytest

from core.text.toolcalls import is_own_call, simple_commands, touched_paths


@pytest.mark.parametrize(
    ("line", "programs"),
    [
        ("cd x && FOO=1 /bin/rm -rf y | tee log 2>&1", ["cd", "rm", "tee"]),
        ("echo 'rm -rf /; npm i' # rm", ["echo"]),
        ("sudo -u root npm ci", ["sudo", "npm"]),
        ("cat <<'EOF' > notes\nrm this\nEOF\nls", ["cat", "ls"]),
        ('bash -lc "npm test"', ["bash", "npm"]),
        ('echo "$(npm bin)"', ["npm", "echo"]),
        ("for f in a b; do rm $f; done", ["for", "rm", "done"]),
        ("command -v npm", ["command"]),
    ],
)
def test_programs_are_told_from_their_arguments(line, programs):
    assert [words[0] for words in simple_commands(line)] == programs


def test_calls_to_this_product_are_recognised():
    assert is_own_call("mcp__thread__query_session_memory", {})
    assert is_own_call("exec_command", {"cmd": "cd app && thread search x | head"})
    assert is_own_call("Bash", {"command": "uv run thread ls && .venv/bin/thread ls && ~/.local/bin/thread ls"})
    for command in ("grep thread src/pool.py", "./thread run", "cd app; bin/improve --all", "uv add thread"):
        assert not is_own_call("Bash", {"command": command})


def test_a_patch_names_its_files():
    patch = "*** Begin Patch\n*** Add File: a.md\n+x\n*** Update File: b.py\n*** End Patch"
    assert touched_paths("apply_patch", {"command": patch}) == ["a.md", "b.py"]
