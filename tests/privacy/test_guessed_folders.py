"""Cursor records no folder, only a name made from it that drops punctuation and every letter outside ASCII."""

import os
import re

import pytest

from tests.proofs.support import thread
from tests.transcripts import stored_bytes, write_lines

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the names are those of POSIX paths")


def import_from_cursor(home, folder, text):
    name = "-".join(re.findall(r"[A-Za-z0-9]+", str(folder)))
    said = {"role": "user", "message": {"content": [{"type": "text", "text": text}]}}
    thread("import", write_lines(home / f".cursor/projects/{name}/agent-transcripts/{text}.jsonl", [said]), code=None)


@pytest.mark.parametrize("is_excluded_first", [True, False])
@pytest.mark.parametrize(
    ("entry", "worked_in", "on_disk"),
    [
        ("客户", "客户/billing", ["客户/billing"]),
        ("客户", "客户/billing", ["客户/billing", "billing"]),
        ("客户", "客户/billing", ["客户"]),
        ("客户", "客户/billing", []),
        ("work/客户", "work/客户/甲方", ["work/客户/甲方"]),
        ("clients/*", "clients/acme/api", []),
        ("a/b", "a/b", ["a/b", "a-b"]),
        ("café", "café/menu", []),
    ],
)
def test_a_folder_is_never_guessed_past_an_exclusion(world, scratch_home, entry, worked_in, on_disk, is_excluded_first):
    for folder in (*on_disk, "hobby"):
        (scratch_home / folder).mkdir(parents=True)
    if is_excluded_first:
        thread("config", "exclude", scratch_home / entry)
    import_from_cursor(scratch_home, scratch_home / worked_in, "bluefalcon")
    import_from_cursor(scratch_home, scratch_home / "hobby", "harmless")
    thread("config", "exclude", scratch_home / entry)
    assert (b"bluefalcon" in stored_bytes(world)) != is_excluded_first
    shown = [one["event"].get("body") for one in thread("export", "--all").lines if "event" in one]
    assert "harmless" in shown and "bluefalcon" not in shown


def test_a_folder_below_a_chinese_name_is_found(world, scratch_home):
    (folder := scratch_home / "客户/billing").mkdir(parents=True)
    import_from_cursor(scratch_home, folder, "invoices")
    assert "invoices" in thread("export", "--events", "--project", folder).out
