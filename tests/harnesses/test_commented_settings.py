"""Gemini CLI and Qwen Code take comments in their settings, and people write them."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.commands import doctor, install
from core.errors import ThreadError
from core.harnesses.commented_json import changed_to, without_comments
from tests.proofs.support import seeded

SETTINGS = """\
// my settings
{
  "theme": "dark", /* for now */
  "mcpServers": {
    // "old": {"command": "old"},
    "docs": {"url": "https://example.com/mcp"} // the team's
  },
  "hooks": {
    "SessionStart": [
      {"hooks": [{"type": "command", "command": "echo /* hi */"}]} // a greeting
    ]
  }
}
"""


def written(scratch_home, folder, text):
    (file := scratch_home / folder / "settings.json").parent.mkdir()
    file.write_bytes(text.encode())
    return file


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(("name", "folder"), [("gemini-cli", ".gemini"), ("qwen-code", ".qwen")])
def test_comments_outlast_installing_and_uninstalling(world, scratch_home, name, folder, newline):
    file = written(scratch_home, folder, SETTINGS.replace("\n", newline))
    install.run(world.ctx(), [name], installing=True)
    assert all(comment in file.read_text() for comment in re.findall(r"(?:^| )// .*", SETTINGS))
    assert list(json.loads(without_comments(file.read_text()))["mcpServers"]) == ["docs", "thread"]
    assert f"{name}: wired" in doctor.run(world.ctx()).text
    file.write_bytes(file.read_bytes() + b"// added later")
    install.run(world.ctx(), install.harnesses_found(installing=False), installing=False)
    assert file.read_bytes().decode() == SETTINGS.replace("\n", newline) + "// added later"


def test_comments_are_refused_where_the_harness_would_not_read_the_file(world, scratch_home):
    written(scratch_home, ".claude", SETTINGS)
    with pytest.raises(ThreadError, match="not valid JSON"):
        install.run(world.ctx(), ["claude-code"], installing=True)


values = st.recursive(
    st.sampled_from([1, True, None, "//", '"/*', "a,]"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abc"), inner),
    max_leaves=8,
)


@seeded(200, 5000)
@given(values, values, st.sampled_from(["\n", " // x, }\n", "/* [ */", ""]))
def test_any_value_becomes_any_other_wherever_the_comments_are(present, wanted, between):
    text = "// top\n" + json.dumps(present, indent=1).replace("\n", between)
    changed = changed_to(text, wanted)
    assert changed.startswith("// top\n") and json.loads(without_comments(changed)) == wanted
