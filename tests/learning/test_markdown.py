import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from core.commands.improve import entries
from core.errors import ThreadError
from core.learning.entries import library
from core.learning.entries.drafts import file_problems
from core.learning.entries.entry import LIMITS, Entry
from core.learning.entries.markdown import Document, header, render

quick = settings(max_examples=150, deadline=None, database=None, suppress_health_check=list(HealthCheck))
PIECES = ["\\", "\\n", "\n", "\r", "\r\n", " ", "\t", "## x", "- title: y", "<!--", "-->", "\\u0020", "\u2028", "\x85"]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=8), max_size=8).map("".join)
wordings = st.fixed_dictionaries(dict.fromkeys(LIMITS, texts) | {"title": texts.filter(bool)})

CLEAN = """# dsh-error-improvement memory: lessons
<!-- format: v1 -->

## cafe
- title: Café first
- prevention: Brew before you build
- keywords: café
- confirmed: true
- hits: 2
- created: 2026-03-04T00:00:00.000Z
"""
BY_HAND = """# My notes

<!-- kept on purpose
## commented-out
- title: Not an entry
-->
## first
- title: First
- prevention: A rule that was
  wrapped by hand
- owner: ana
- confirmed: True

A paragraph between entries.

## My second lesson
- prevention: Another rule
- confirmed: yes
"""


@quick
@given(wordings, wordings)
def test_any_text_survives_being_written_and_changed(first, second):
    entry, neighbour = Entry("a", confirmed=True, **first), Entry("b", **second)
    document = Document(header("lesson") + render(entry) + render(neighbour))
    assert list(document.entries.values()) == [entry, neighbour]
    document.put(changed := entry.but(hits=3, **second))
    assert list(Document(document.text).entries.values()) == [changed, neighbour]


@quick
@given(st.lists(st.sampled_from([*PIECES, "\n## a\n", "\n- title: t\n", "\n- hits: ", "\n- created: "]) | st.text()))
def test_any_file_is_read_without_error_and_keeps_its_bytes(pieces):
    text = "".join(pieces).lstrip("\ufeff")
    document = Document(text)
    assert document.text == text
    document.put(added := Entry("added-later", "Title", prevention="Rule"))
    assert Document(document.text).entries["added-later"] == added
    assert document.text.startswith(text)


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_hand_edits_survive_our_writes(user, ending):
    user.write_lessons(BY_HAND.replace("\n", ending))
    assert [(entry.id, entry.prevention) for entry in library.searchable_entries(user.ctx)] == [
        ("first", "A rule that was wrapped by hand"),
        ("My-second-lesson", "Another rule"),
    ]
    entries.switch(user.ctx, "first", enabled=False)
    user.add("Third")
    after = user.lessons.read_bytes().decode()
    assert after.count("\n") == after.count(ending)
    kept = [line for line in after.splitlines() if not line.startswith(("- enabled", "- updated"))]
    assert kept[: BY_HAND.count("\n")] == BY_HAND.splitlines()
    assert not user.entry("first").enabled


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "  \n\n"),
        CLEAN.rstrip(),
        CLEAN.replace("- title", "* Title").replace("true", "TRUE").replace("hits: 2", "HITS:2.0"),
        CLEAN.replace("2026-03-04T00:00:00.000Z", "2026/3/4 00:00 UTC"),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(saved):
    document = Document(saved)
    assert (document.entries, document.warnings) == (Document(CLEAN).entries, [])


def test_what_cannot_be_understood_is_named_with_its_line(user):
    user.write_lessons(
        CLEAN.replace("true", "maybe").replace("2026-03-04T00:00:00.000Z", "03/04/26") + "## x\n- hits: 1\n"
    )
    found = "\n".join(file_problems(user.ctx.home))
    assert "line 8: confirmed is ignored" in found and "line 10: created" in found and "year first" in found
    assert "line 11: this entry is skipped: it has no title" in found


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16", "utf-16-le"])
def test_an_unreadable_file_is_never_overwritten(user, encoding):
    user.write_lessons(content := CLEAN.encode(encoding))
    with pytest.raises(ThreadError, match="save it as UTF-8"):
        user.add("New")
    assert user.lessons.read_bytes() == content
    assert "UTF-8" in file_problems(user.ctx.home)[0]
