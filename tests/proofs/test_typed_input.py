"""Slash lines, queries and Markdown entries, generated: no traceback, and round trips are exact."""

import os
from contextlib import suppress

import pytest
from hypothesis import assume, example, given
from hypothesis import strategies as st

from core.commands.slash import parse_line
from core.commands.table import SLASH_TABLE
from core.learning.entries.entry import LIMITS, Entry
from core.learning.entries.markdown import Document, render
from tests.proofs.fuzzing import ODD_TEXTS, for_each, phrases, pieces
from tests.proofs.support import (
    home,
    hook,
    scaled,
    seeded,
    thread,
)


@seeded(150, 5000)
@given(text=st.text(min_size=1), number=st.integers(1, 999), option_first=st.booleans())
def test_the_text_of_a_slash_line_arrives_verbatim(text, number, option_first):
    assume(text == text.strip() and "--" not in text and "thread-" not in text)
    line = f"--supersedes {number} {text}" if option_first else f"{text} --supersedes={number}"
    assert parse_line(f"/thread-reg dec {line}")[1:] == (["dec", text], {"supersedes": str(number)})


# Without the commands that take a path, which a generated word could point anywhere.
COMMAND_NAMES = [command.name for command in SLASH_TABLE if command.name not in ("import", "link", "share")]


@seeded(100, 4000)
@given(name=st.sampled_from(COMMAND_NAMES), words=phrases, door=st.sampled_from(["repl", "hook", "terminal"]))
def test_any_command_line_is_answered_or_refused(memory, name, words, door):
    assume("ast" not in words.lower() or name != "thread-reg")
    if door == "repl":
        thread("repl", stdin=f"/{name} {words}".encode(errors="replace"), code=None)
    elif door == "hook":
        hook("UserPromptSubmit", prompt=f"/{name} {words}")
    else:  # an argument may hold any byte but NUL
        with suppress(UnicodeEncodeError):
            thread(
                name.removeprefix("thread-"), *os.fsdecode(os.fsencode(words)).replace("\0", "").split(" "), code=None
            )
    (home() / "config.toml").unlink(missing_ok=True)


@pytest.mark.parametrize("command", [*COMMAND_NAMES, "reg dec", "reg fdb", "config exclude", "search walrus --since"])
def test_each_odd_word_is_answered_or_refused_by_each_command(memory, command):
    def attempt(text):
        thread("repl", stdin=f"/{command} {text}".encode(errors="replace"), code=None)
        if "\0" not in text and text != "\ud800":
            thread(*command.removeprefix("thread-").split(), text, code=None)
        hook("UserPromptSubmit", prompt="hello")
        (home() / "config.toml").unlink(missing_ok=True)

    for_each(((text, ascii(text[:40])) for text in scaled(ODD_TEXTS[2:6], ODD_TEXTS)), attempt)


@seeded(60, 4000)
@given(text=phrases)
def test_any_query_is_searched(memory, text):
    ran = thread("search", "-", stdin=" ".join(text.splitlines()).encode(errors="replace") + b"\n", code=None)
    [answer] = ran.lines
    assert answer["status"] != "error" or "limit" in answer["error"], answer


wordings = st.fixed_dictionaries({name: st.text(st.characters(codec="utf-8"), max_size=30) for name in LIMITS})
MARKDOWN = ("## a", "## b c", "##", "- title: t", "- prevention: p", "- hits: ", "- created: ", "- enabled:", "  more")
markdown_lines = st.tuples(st.sampled_from([*MARKDOWN, "<!--", "-->", "", "- note: n"]), st.just("") | pieces)


@seeded(150, 5000)
@given(first=wordings, second=wordings, ending=st.sampled_from(["\n", "\r\n"]))
def test_an_entry_survives_writing_and_editing_exactly(first, second, ending):
    assume(first["title"] and second["title"])
    old, new, neighbour = Entry("one", **first), Entry("one", **second), Entry("two", **first)
    document = Document((render(old) + render(neighbour)).replace("\n", ending))
    assert document.entries == {"one": old, "two": neighbour}
    document.put(new)
    assert Document(document.text).entries == {"one": new, "two": neighbour}


@seeded(300, 10_000)
@given(lines=st.lists(markdown_lines.map("".join), max_size=10), wording=wordings)
@example(lines=["- hits: 3", "a remark by hand"], wording={"title": "t", "keywords": "k"})
@example(lines=["- enabled: no", "a remark by hand"], wording={"title": "t", "enabled": True})
@example(lines=["- hits: 3", "  - note: nested"], wording={"title": "t", "keywords": "k"})
@example(lines=["<!-- never closed"], wording={"title": "a -->"})
@example(lines=["- hits: 3", "<!--", "- enabled: no", "-->", "  a remark"], wording={"title": "t", "keywords": "k"})
def test_writing_to_any_markdown_file_keeps_its_other_entries(lines, wording):
    assume(wording["title"])
    document = Document(text := "\n".join(["## a", "- title: t", *lines]))
    assert document.text == text
    changed = [Entry("added", **wording), *(entry.but(**wording) for entry in list(document.entries.values())[:1])]
    expected = document.entries | {entry.id: entry for entry in changed}
    document.put(*changed)
    assert Document(document.text).entries == expected
