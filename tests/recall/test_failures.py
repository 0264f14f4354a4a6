import shutil
import tempfile
from pathlib import Path

import pytest

from core.commands.improve import recall
from tests.recall.test_findings import after_tool
from tests.repositories import repository, worktree

MISSING = "<tool_use_error>File does not exist.</tool_use_error>"
NO_YAML = "Exit code 1\nModuleNotFoundError: No module named 'yaml'"
REJECTED = "Exit code 1\nerror: failed to push some refs to 'origin'\nhint: use 'git pull' before pushing again."


def shell(command, error=None):
    return ("Bash", {"command": command}, error, True) if error else ("Bash", {"command": command}, "ok")


def read(path, error=None):
    return ("Read", {"file_path": str(path)}, error, True) if error else ("Read", {"file_path": str(path)}, "text")


def test_a_wrong_path_gets_the_one_that_exists_even_from_another_checkout(past, world):
    there = "/home/elsewhere/shop"
    calls = read(f"{there}/.lint.yml", MISSING), read(f"{there}/README.md"), read(f"{there}/.lint.yaml")
    past.session("old", ("Look at the lint rules", *calls, "Seen."), cwd=there)
    wrong = {"file_path": str(world.project / ".lint.yml")}
    assert past.fail("Read", wrong, MISSING) == ""  # the other one is not there either
    (world.project / ".lint.yaml").touch()
    sent = past.fail("Read", wrong, MISSING)
    assert "Session old" in sent and "There was no `.lint.yml`; `.lint.yaml` worked." in sent
    assert past.fail("Read", wrong, MISSING) == ""
    assert "`.lint.yaml` worked" in past.fail("Bash", {"command": "cat .lint.yml"}, "cat: .lint.yml: No such file", "b")
    assert past.fail("Read", {"file_path": str(world.project / "docs/.lint.yml")}, MISSING, "c") == ""
    assert "`.lint.yaml` worked" in recall.fix(world.ctx(), "cat: .lint.yml: No such file or directory").text
    (world.project / ".lint.yml").touch()
    assert past.fail("Read", wrong, MISSING, "d") == ""


@pytest.mark.parametrize(
    ("error", "is_told"),
    [
        ("File does not exist. Note: your current working directory is /home/elsewhere/shop.", True),
        ("File does not exist. Did you mean .lint.json?", True),
        ("<tool_use_error>File does not exist. Did you mean .lint.yaml?</tool_use_error>", False),
        ("File does not exist. Note: your current working directory is /shop. Did you mean /shop/.lint.yaml?", False),
    ],
)
def test_a_wrong_path_is_known_whatever_the_harness_adds_and_is_told_unless_it_adds_the_right_one(
    past, world, error, is_told
):
    past.session("old", ("Look at the lint rules", read(".lint.yml", error), read(".lint.yaml"), "Seen."))
    (world.project / ".lint.yaml").touch()
    assert ("`.lint.yaml` worked" in past.fail("Read", {"file_path": ".lint.yml"}, error)) == is_told


@pytest.mark.parametrize(
    ("then", "is_told"),
    [
        ("ls -la .deploy", True),
        ("grep -r region ./.deploy", True),
        ("find apps -name .deploy -type d", False),
        ("git status && grep -r .deploy apps", False),
        ("echo .deploy", False),
    ],
)
def test_a_name_that_was_only_searched_for_is_no_path_that_worked(past, world, then, is_told):
    wrong = shell("ls apps/.deploy", "ls: apps/.deploy: No such file or directory")
    past.session("old", ("Look at the settings", wrong, shell(then), "Seen."))
    (world.project / ".deploy").mkdir()
    assert (".deploy` worked" in past.fail(*wrong[:3])) == is_told


def test_a_way_out_that_the_usage_text_lists_is_not_told(past):
    usage = "unknown flag: --stat\n\nUsage: gh pr diff [flags]\n  --color\n  --name-only"
    for name in ("old", "later"):
        past.session(name, ("Review it", shell("gh pr diff 8 --stat", usage), shell("gh pr diff 8 --name-only"), "Ok."))
    assert past.fail("Bash", {"command": "gh pr diff 9 --stat"}, usage) == ""
    assert "--name-only" in past.fail("Bash", {"command": "gh pr diff 9 --stat"}, "unknown flag: --stat", "terse")


def test_a_folder_that_is_not_there_is_known_for_any_file_in_it(past, world):
    calls = read(world.project / "cli/commands/run.go", MISSING), read(world.project / "cli/run.go")
    past.session("old", ("Look at run", *calls, "Seen."))
    wrong = {"file_path": str(world.project / "cli/commands/stop.go")}
    assert "There was no folder `cli/commands`; `cli/run.go` worked" in past.fail("Read", wrong, MISSING)
    (world.project / "cli/commands").mkdir(parents=True)
    assert past.fail("Read", wrong, MISSING, "later") == ""


@pytest.mark.parametrize(
    ("failed", "error", "then", "told"),
    [
        ("pytest", NO_YAML, ["cat setup.cfg", "pip install yaml | tail -3", "pytest"], "after `pip install yaml`"),
        ("pytest -q", NO_YAML, ["uv run pytest -q"], "`uv run pytest -q` worked"),
        ("python app.py", "zsh: command not found: python", ["python3 app.py"], "`python3 app.py` worked"),
        ("gh pr diff 8 --stat", "unknown flag: --stat", ["gh pr diff 8 --name-only"], "--name-only` worked"),
        ("git push", REJECTED, ["git pull --rebase", "git push"], "`git push` worked after `git pull --rebase`"),
    ],
)
def test_a_command_gets_the_way_out_that_bore_on_its_error(past, world, failed, error, then, told):
    past.session("old", ("Get it going", shell(failed, error), *map(shell, then), "It runs."))
    sent = past.fail("Bash", {"command": failed}, error)
    assert told in sent and error.splitlines()[-1] not in sent
    assert told in recall.fix(world.ctx(), error).text


@pytest.mark.parametrize(
    ("failed", "error", "then"),
    [
        ("go test ./...", "--- FAIL: TestSum (0.00s)", ["go test ./... -run TestOther"]),
        ("npm run lint", "src/a.js:3:1: no-unused-vars", ["npm run lint | grep -v unused"]),
        ("bun run test", "shop:test: ERROR the command finished badly", ["bun run lint"]),
        ("bun run test", "shop:test: (pass) throws for unknown flags\n2 tests failed", ["bun run lint"]),
        ("git push", REJECTED, ["git push --force"]),
        ("git commit -m x", "error: the hook refused", ["git commit -m x --no-verify"]),
        ("make", "fatal: cannot open the lock", ["make"]),
        ("make", "fatal: cannot open the lock", ["git stash", "make"]),
        ("make", "fatal: cannot open the lock", ["touch notes.txt", "make"]),
        ("make docs", "fatal: cannot open the lock", ["make docs | tail -3"]),
        ("pytest", NO_YAML, [None, "pip install pyyaml", "pytest"]),
    ],
)
def test_whatever_else_was_done_next_is_no_way_out(past, world, failed, error, then):
    calls = [shell(command) if command else past.edit("app.py") for command in then]
    past.session("old", ("Get it going", shell(failed, error), *calls, "It runs."))
    assert past.fail("Bash", {"command": failed}, error) == ""
    found = recall.fix(world.ctx(), error)
    assert not found.ok and found.data["seen"] == 1


@pytest.mark.parametrize("masked", ["2>&1 | head", "|| true", "; ls"])
def test_a_command_whose_own_failure_was_masked_is_no_way_out(past, masked):
    failed, tried = """python3 -c 'import yaml'""", f"""node -e "require('js-yaml')" {masked}"""
    crash = "node:internal/modules/cjs/loader:1386\n  throw err;\n\nError: Cannot find module 'js-yaml'"
    past.session("old", ("Check the file", shell(failed, NO_YAML), ("Bash", {"command": tried}, crash), "No luck."))
    assert past.fail("Bash", {"command": failed}, NO_YAML) == ""
    past.session("later", ("Check the file", shell(failed, NO_YAML), shell(tried), "It is valid."))
    assert "`js-yaml` worked" in past.fail("Bash", {"command": failed}, NO_YAML, "newer")


def test_a_way_out_that_moved_into_another_checkout_moves_into_this_one(past, world):
    shutil.rmtree(world.project / ".git")
    repository(world.project)
    with tempfile.TemporaryDirectory() as short:  # a long path would be abridged
        worktree(world.project, other := Path(short, "w"))
        (other / "web").mkdir()
        error = "error: Could not locate a manifest"
        for name in ("one", "two"):
            past.session(name, ("Build it", shell("make site", error), shell(f"cd {other}/web && make site"), "Built."))
        asked = str(recall.fix(world.ctx(), error).data["history"])
        for said in (past.fail("Bash", {"command": "make site"}, error), past.start("later"), asked):
            assert f"cd {world.project}/web && make site" in said and short not in said


def piped(past, command, output, session="new"):
    return after_tool(past.world, "Bash", {"command": f"{command} 2>&1 | tail"}, output, session)


def test_a_failure_that_a_pipe_hid_teaches_and_is_told_its_way_out(past):
    error = "Tool error: Could not locate executable `turbo`"
    hidden = ("Bash", {"command": "bun run lint 2>&1 | tail"}, error)
    past.session("old", ("Get it going", hidden, shell("bun install"), shell("bun run lint 2>&1 | tail"), "It runs."))
    assert "worked after `bun install`" in piped(past, "bun run lint", error)
    assert piped(past, "bun run lint", "Checked 12 files, 0 errors", "passing") == ""
    assert piped(past, "make docs; bun run lint", error, "several") == ""
    assert piped(past, "cat build.log", error, "reading") == ""


def test_an_option_that_was_left_out_after_some_looking_is_a_way_out_once_two_sessions_agree(past):
    error = 'ERR_NO_SCRIPT None of the selected packages has a "check" script'
    looks = [shell(f"cat {folder}/package.json") for folder in ("apps/web", "apps", "tools", ".")]
    steps = ("Bash", {"command": "pnpm --filter web check | tail"}, error), *looks, shell("pnpm check | tail")
    past.session("one", ("Check it", *steps, "Clean."))
    assert piped(past, "pnpm --filter api check", error, "early") == ""
    past.session("two", ("Check it", *steps, "Clean."))
    assert "`pnpm check` worked" in piped(past, "pnpm --filter api check", error)
    assert past.stop("pnpm check") == "" and "`pnpm check` fails" not in past.start("later")


def test_a_way_out_that_the_line_has_tried_is_not_told(past):
    calls = shell("python3 -c 'import yaml'", NO_YAML), shell("uv run python -c 'import yaml; print(1)'")
    past.session("old", ("Check the file", *calls, "It is valid."))
    both = "python3 -c 'import yaml' || uv run python -c 'import yaml'"
    assert past.fail("Bash", {"command": both}, NO_YAML) == ""
    assert "`uv run python -c" in past.fail("Bash", {"command": "python3 -c 'import yaml'"}, NO_YAML, "newer")


@pytest.mark.parametrize("cause", ["! [rejected] main -> main (stale info)", "remote: Internal Server Error"])
def test_a_push_that_fails_for_another_cause_is_not_told_to_pull(past, cause):
    past.session(
        "old", ("Push it", shell("git push", REJECTED), shell("git pull --rebase"), shell("git push"), "Done.")
    )
    assert past.fail("Bash", {"command": "git push"}, f"{cause}\nerror: failed to push some refs to 'origin'") == ""
    assert "git pull --rebase" in past.fail("Bash", {"command": "git commit -m x && git push"}, REJECTED, "newer")


@pytest.mark.parametrize(
    "error",
    [
        "error: Cannot find module '@shop/core' from '/home/dev/{place}/src/{place}.ts'",
        "Error: cannot find /home/dev/{place}/node_modules/tsc",
        'Tool error: Could not locate executable `turbo`\nerror: script "{place}" exited with code 126',
    ],
)
def test_an_error_is_the_same_in_another_checkout_and_behind_another_script(past, error):
    calls = shell("bun run lint", error.format(place="one")), shell("bun install"), shell("bun run lint")
    past.session("old", ("Get it going", *calls, "It runs."))
    assert "worked after `bun install`" in past.fail("Bash", {"command": "bun run check"}, error.format(place="two"))
