import re
import shlex
from pathlib import Path

import pytest

from core.config import SETTINGS
from tests.generated import programs

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def without_times(text):
    return re.sub(r"\d{4}-\d\d-\d\d[ T][\d:.]+Z?", "TIME", text).split()


@pytest.mark.parametrize("page", ["README.md", "docs/quick-start.zh.md"])
def test_the_sessions_shown_are_what_the_commands_print(world, page):
    blocks = re.findall(r"(?s)```console\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"))
    steps = [step.partition("\n") for block in blocks for step in re.split(r"(?m)^\$ ", block)[1:]]
    assert len(steps) >= 4
    for command, _, shown in steps:
        assert without_times(world.run(*shlex.split(command)).stdout) == without_times(shown), command


def test_ci_runs_the_readmes_test_command():
    command = re.search(r"(?m)^(uv run pytest[^#\n]*)", (ROOT / "README.md").read_text(encoding="utf-8"))[1].strip()
    assert command in (ROOT / ".ci/run").read_text().splitlines()


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.+)", page.read_text(encoding="utf-8"))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_page_and_a_heading_that_exist(page):
    for path, anchor in re.findall(r"\]\(([^):#]*)(?:#([^)]+))?\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors_of(target)


def test_no_page_ends_inside_a_code_block():
    assert [page.name for page in PAGES if page.read_text(encoding="utf-8").count("```") % 2] == []


def test_every_setting_is_documented():
    page = (ROOT / "docs/configuration.md").read_text(encoding="utf-8")
    assert [setting.name for setting in SETTINGS if f"`{setting.name}`" not in page] == []


@pytest.mark.parametrize("program", ["thread", "improve"])
def test_the_index_of_commands_names_each_once(program):
    table = (ROOT / "docs/commands.md").read_text(encoding="utf-8").split(f"`{program} …`")[1].split("\n\n")[0]
    assert sorted(re.findall(r"`(\w+)`", table)) == sorted(programs()[program].commands)
