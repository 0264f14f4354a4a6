import re
import shlex
from pathlib import Path

import pytest

from core.config import SETTINGS

ROOT = Path(__file__).parents[1]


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


def test_links_between_pages_lead_somewhere():
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    links = [
        (page, link) for page in pages for link in re.findall(r"\]\(([^):#]+)[#)]", page.read_text(encoding="utf-8"))
    ]
    assert links and [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []


def test_every_setting_is_documented():
    page = (ROOT / "docs/configuration.md").read_text(encoding="utf-8")
    assert [setting.name for setting in SETTINGS if f"`{setting.name}`" not in page] == []
