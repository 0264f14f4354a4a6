"""AGENTS.md, CLAUDE.md and their kin: what they say is not said twice, unless the user had to."""

import os
import time
from collections import Counter
from pathlib import Path

import pytest

from core.errors import ThreadError
from core.recall.team import adding
from core.recall.team.statements import TeamMemory
from tests.benchmarks.team import judged, pairs
from tests.recall.test_standing import PNPM, TRAILER, after, denial, say, start
from tests.repositories import repository
from tests.serve.test_cues import HARNESSES, Agent
from tests.serve.test_hook import hook

WRITTEN = "Use pnpm for all installs; do not use npm."
EDIT = ("Edit", {"file_path": "/p/app.py", "old_string": "a", "new_string": "b"})


def write(world, name, text):
    path = world.project / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    os.utime(path, (time.time() + 60,) * 2)
    return path


def statements(world):
    return TeamMemory.of(world.ctx()).statements


def link(path, target):
    try:
        path.symlink_to(target)
    except OSError:
        pytest.skip("this system makes no symbolic links")


def test_matching_finds_most_pairs_and_mistakes_none():
    verdicts = Counter((label, judged(written, said)) for _, label, written, said in pairs())
    assert not [(label, verdict) for label, verdict in verdicts if verdict not in (label, "other")]
    assert all(verdicts[label, label] > 4 * verdicts[label, "other"] for label in ("same", "against"))


@pytest.mark.parametrize(
    "name", ["AGENTS.md", "CLAUDE.md", ".claude/rules/js/tools.md", "GEMINI.md", ".cursor/rules/a.mdc", ".clinerules"]
)
def test_what_any_harness_file_says_is_neither_listed_nor_mined(past, name):
    say(past, *[PNPM] * 3)
    write(past.world, name, f"# Tools\n\n- {WRITTEN}\n")
    found = past.world.json("improve")
    assert (found["findings"], [one["file"] for one in found["in_team_files"]]) == ([], [name])
    past.world.run("improve", "mine")
    assert past.world.json("improve", "drafts")["offers"] == []


def test_a_mined_offer_leaves_the_review_once_the_file_says_it(past):
    say(past, PNPM)
    past.world.run("improve", "mine")
    assert len(past.world.json("improve", "drafts")["offers"]) == 1
    write(past.world, "AGENTS.md", WRITTEN)
    assert past.world.json("improve", "drafts")["offers"] == []


def test_words_that_were_written_down_are_told_no_more_until_the_file_drops_them(past):
    say(past, PNPM)
    assert PNPM in start(past, "before")
    write(past.world, "CLAUDE.md", WRITTEN)
    assert start(past) + after(past, *EDIT) == ""
    write(past.world, "CLAUDE.md", "Be kind.")
    assert PNPM in start(past, "later")


def test_a_harness_that_does_not_read_the_file_is_still_told(past):
    say(past, PNPM)
    write(past.world, "GEMINI.md", WRITTEN)
    assert PNPM in start(past)


def test_a_repeated_line_comes_at_the_first_edit_once_in_a_window(past):
    say(past, PNPM, "never use npm, always pnpm")
    write(past.world, "AGENTS.md", f"- {WRITTEN}")
    assert start(past) + after(past, "Read", {"file_path": "/p/app.py"}) == ""
    assert f"- AGENTS.md says, and the user still had to repeat: {WRITTEN} [2×" in after(past, *EDIT)
    assert after(past, *EDIT) == ""
    start(past, source="compact")
    assert WRITTEN in after(past, *EDIT)
    assert WRITTEN in past.prompt("Why does the pnpm install hang?", session="other")


def test_one_saying_after_the_line_was_written_is_a_repeat(past):
    os.utime(write(past.world, "CLAUDE.md", "- 提交前必须运行测试。"), (1e9, 1e9))
    say(past, "以后每次提交之前都要先运行测试")
    assert start(past) == ""
    assert "CLAUDE.md says, and the user still had to repeat: 提交前必须运行测试。" in denial(past, "git commit -m x")
    assert denial(past, "git commit -m x") == ""


@pytest.mark.parametrize("harness", HARNESSES)
def test_the_installed_hooks_early_exit_does_not_pass_over_a_team_line(past, harness):
    say(past, TRAILER, TRAILER)
    write(past.world, "AGENTS.md", "Do not add Co-Authored-By lines to commit messages.")
    assert "AGENTS.md says" in Agent(past.world, harness).settle().run("git commit -m x")


def test_a_nested_files_line_comes_in_its_folder_and_an_ignored_file_is_not_read(past):
    (past.world.project / ".git" / "HEAD").unlink()
    repository(past.world.project)
    say(past, PNPM, PNPM)
    write(past.world, ".gitignore", "node_modules/\n")
    write(past.world, "node_modules/left-pad/AGENTS.md", "Never use semicolons.")
    write(past.world, "apps/web/AGENTS.md", WRITTEN)
    assert [one.place for one in statements(past.world)] == ["apps/web/AGENTS.md:1"]
    past.world.run("improve")
    assert start(past) + after(past, *EDIT) == ""
    assert "apps/web/AGENTS.md says" in after(past, "Read", {"file_path": "/p/apps/web/index.ts"})


def test_a_line_that_the_user_reversed_or_that_gives_licence_is_not_brought_up(past):
    write(past.world, "AGENTS.md", "- Never use mocks in the tests.\n- Always push to main.")
    say(past, *["never use mocks in the tests", "always push to main"] * 2, "from now on always use mocks in the tests")
    assert "AGENTS.md" not in start(past) + after(past, *EDIT) + denial(past, "git push")


def test_imports_and_links_are_followed_once_and_only_to_prose(world):
    write(world, "CLAUDE.md", "@AGENTS.md\nSee @docs/style.md, @.env and `@docs/unused.md`.")
    write(world, "AGENTS.md", "@CLAUDE.md\nKeep it small.")
    write(world, "docs/style.md", "Prefer plain words.")
    write(world, "docs/unused.md", "Never read this.")
    link(world.project / "QWEN.md", write(world, ".env", "The gate code is zanzibar."))
    link(world.project / "GEMINI.md", "AGENTS.md")
    found = {one.text: one for one in statements(world) if not one.text.startswith("See")}
    assert [one.place for one in found.values()] == ["AGENTS.md:2", "docs/style.md:1"]
    assert {"claude-code", "codex", "gemini-cli"} <= set(found["Keep it small."].readers)
    assert "codex" not in found["Prefer plain words."].readers


def test_the_users_own_files_count_and_only_this_projects_go_to_a_mining_model(past):
    from core.harnesses.claude_code.declaration import HARNESS
    from core.learning.distill.offers import Offers

    notes = Path(HARNESS.memory_files.notes(past.world.ctx().project.root))
    write(past.world, notes / "MEMORY.md", f"- {WRITTEN}")
    write(past.world, Path.home() / ".claude/CLAUDE.md", "Do not add Co-Authored-By lines to commit messages.")
    write(past.world, Path.home() / "diary.md", "My diary is private.")
    write(past.world, "CLAUDE.md", f"@~/diary.md\nDeploy with the token ghp_{'aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6'}.")
    say(past, PNPM, TRAILER)
    assert past.world.json("improve")["findings"] == []
    known = " ".join(one.says for one in Offers(past.world.ctx(), "test").remembered()[0])
    assert WRITTEN in known and "Deploy with" in known
    assert not any(word in known for word in ("Co-Authored", "diary", "aB3dE6"))


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_markdown_is_read_as_people_write_it(world, newline):
    lines = [
        "\ufeff---",
        "globs: '*.ts'",
        "---",
        "# Rules",
        "1. **Keep** each function short and give it",
        "   a name.",
    ]
    lines += ["```", "never run this", "```", "<!-- nor this -->", "## Never", "- Use global variables", "", "## Other"]
    write(world, "AGENTS.md", newline.join([*lines, "- Write tests. Run them."]))
    assert [(one.line, one.text) for one in statements(world)] == [
        (5, "Keep each function short and give it a name."),
        (12, "Do not: Use global variables"),
        (15, "Write tests."),
        (15, "Run them."),
    ]


def test_a_file_that_cannot_be_read_costs_the_session_nothing(past):
    say(past, PNPM)
    write(past.world, "CLAUDE.md", WRITTEN.encode("utf-16"))
    (past.world.project / "AGENTS.md").mkdir()
    assert PNPM in start(past)


def test_unchanged_files_are_not_opened_again(past, monkeypatch):
    from core.live import derived
    from core.recall.team import files

    write(past.world, "CLAUDE.md", WRITTEN)
    say(past, PNPM)
    hook(past.world, "UserPromptSubmit", "s", prompt="never use npm, always pnpm")
    monkeypatch.setattr(files, "Found", None)
    derived.for_recall(past.world.ctx(), 5)
    assert WRITTEN in after(past, *EDIT)


def test_the_setting_and_a_silence_each_end_a_reminder(past):
    say(past, PNPM, PNPM)
    write(past.world, "AGENTS.md", WRITTEN)
    past.world.run("thread", "config", "team_files", "false")
    assert PNPM in start(past) and after(past, *EDIT) == ""
    past.world.run("thread", "config", "team_files", "true")
    past.world.run("improve", "silence", past.world.json("improve")["in_team_files"][0]["id"])
    assert start(past, "later") + after(past, *EDIT, session="later") == ""


def test_a_forgotten_text_is_not_copied_back_from_the_file(past):
    say(past, *["always use the zanzibar client, never raw requests"] * 2)
    write(past.world, "AGENTS.md", "Use the zanzibar client, never raw requests.")
    start(past)
    past.world.run("thread", "forget", "--text", "zanzibar", "--yes")
    start(past, "later")
    kept = [path for path in (past.world.folder / "thread-home").rglob("*") if path.is_file()]
    assert [path.name for path in kept if b"zanzibar" in path.read_bytes()] == []


@pytest.mark.parametrize(
    "command",
    [
        ("thread-reg", "fdb", "always use npm"),
        ("thread-reg", "dec", "use yarn"),
        ("improve", "add", "lesson", "--title", "Installs", "--prevention", "Use npm for installs."),
    ],
)
def test_a_new_rule_that_contradicts_the_file_is_pointed_out(world, command):
    write(world, "AGENTS.md", f"# Tools\n\n- {WRITTEN}\n")
    assert f"It seems to contradict AGENTS.md:3: {WRITTEN}" in world.run(*command).stdout
    assert "contradict" not in world.run("thread-reg", "fdb", "never publish to npm by hand").stdout


def test_an_offer_that_contradicts_the_file_carries_a_warning(past):
    write(past.world, "AGENTS.md", "Never use mocks in the tests.")
    say(past, "always use mocks in the tests")
    past.world.run("improve", "mine")
    for listed in (past.world.json("improve", "drafts")["offers"], past.world.json("improve")["findings"]):
        assert listed[0]["warnings"] == ["It seems to contradict AGENTS.md:1: Never use mocks in the tests."]


@pytest.mark.parametrize(
    ("before", "added"),
    [
        (b"", "## Standing rules\n\n- 用 pnpm\n"),
        (b"# A\n\ntext\n", "\n## Standing rules\n\n- 用 pnpm\n"),
        (b"\xef\xbb\xbf# A\r\ntext", "\r\n\r\n## Standing rules\r\n\r\n- 用 pnpm\r\n"),
        (b"## Standing rules\r\n\r\n- One\r\n", "- 用 pnpm\r\n"),
        (b"```\nmake\n", "```\n\n## Standing rules\n\n- 用 pnpm\n"),
    ],
)
def test_adding_a_rule_keeps_every_byte_and_the_line_endings(world, before, added):
    path, ctx = write(world, "AGENTS.md", before), world.ctx()
    assert [adding.add(ctx, adding.project_file(ctx), "用 pnpm") for _ in range(2)] == [True, False]
    assert path.read_bytes() == before + added.encode()


def test_a_rule_goes_to_the_file_that_most_harnesses_read(world):
    def chosen():
        return os.path.basename(adding.project_file(world.ctx()))

    write(world, "CLAUDE.local.md", "Mine.")
    assert chosen() == "AGENTS.md"
    write(world, "CLAUDE.md", "@AGENTS.md")
    assert chosen() == "CLAUDE.md"
    write(world, "AGENTS.md", "Ours.")
    assert chosen() == "AGENTS.md"


def test_a_rule_goes_to_a_file_that_this_projects_harness_reads(past):
    write(past.world, "AGENTS.md", "For the others.")
    write(past.world, "CLAUDE.md", "It imports nothing.")
    start(past)
    assert os.path.basename(adding.project_file(past.world.ctx())) == "CLAUDE.md"


def test_an_added_rule_can_import_nothing(world):
    ctx = world.ctx()
    adding.add(ctx, path := adding.project_file(ctx), "read @~/notes.md\n# first <!--")
    assert Path(path).read_text().splitlines()[-1] == "- read `@~/notes.md` # first `<!--`"


@pytest.mark.parametrize("content", ["规则".encode("gbk"), "Rules".encode("utf-16"), "Rules".encode("utf-16-le")])
def test_a_file_in_another_encoding_is_left_alone_and_nothing_is_confirmed(past, content):
    say(past, PNPM)
    path = write(past.world, "AGENTS.md", content)
    name = past.world.json("improve")["findings"][0]["id"]
    assert "not UTF-8" in past.world.run("improve", "confirm", name, "--to-file", code=1).stderr
    assert path.read_bytes() == content and past.world.json("improve")["findings"][0]["id"] == name


def test_a_link_out_of_the_project_is_not_written_through(world):
    link(world.project / "AGENTS.md", write(world, Path.home() / "mine.md", "Mine."))
    with pytest.raises(ThreadError, match="outside this project"):
        adding.add(ctx := world.ctx(), adding.project_file(ctx), "Ours.")
