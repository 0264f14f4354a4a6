import pytest

from core.shell.lines import only_looks, simple_commands, working_commands
from core.shell.own_calls import is_own_call
from core.text.toolcalls import touched_paths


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
        ("shim git commit -m x", ["shim", "git"]),
        ("vault run --env dev -- npm test", ["vault", "npm"]),
        ("uv run --with pip pytest -q", ["uv", "pytest"]),
        ("npm run test -- node", ["npm"]),
        ("git log -- go", ["git"]),
        ("cloud rm bucket", ["cloud"]),
    ],
)
def test_programs_are_told_from_their_arguments(line, programs):
    assert [words[0] for words in simple_commands(line)] == programs


@pytest.mark.parametrize("line", ["shim git status", "shim grep -r x . | xargs wc -l", "gh pr view 3", "gh api user"])
def test_what_only_looks_does_none_of_the_work(line):
    assert only_looks(line) and working_commands(f"cd app && {line}") == []


@pytest.mark.parametrize("line", ["shim git push", "npm run test", "shim test", "sed -i s/a/b/ x", "gh api x -f a=b"])
def test_what_may_change_something_is_work(line):
    assert not only_looks(line) and len(working_commands(f"{line} | tail")) == 1


def test_calls_to_this_product_are_recognised():
    assert is_own_call("mcp__thread__query_session_memory", {})
    assert is_own_call("exec_command", {"cmd": "cd app && thread search x | head"})
    assert is_own_call("Bash", {"command": "uv run thread ls && .venv/bin/thread ls && ~/.local/bin/thread ls"})
    for command in ("grep thread src/pool.py", "./thread run", "cd app; bin/improve --all", "uv add thread"):
        assert not is_own_call("Bash", {"command": command})


def test_a_patch_names_its_files():
    patch = "*** Begin Patch\n*** Add File: a.md\n+x\n*** Update File: b.py\n*** End Patch"
    assert touched_paths("apply_patch", {"command": patch}) == ["a.md", "b.py"]
