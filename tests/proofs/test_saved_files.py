"""Files as people save them give the result of clean ones, or a message that names the cause."""

import re
import unicodedata

import pytest

from tests.proofs.support import event, home, improve, jsonl, thread, use_home

TEXT = "café 海象"
CONFIG = f'budget_chars = 5000\nauto_compact = true\n[improve]\nmode = "strict"\n[capture]\nmodel = "{TEXT}"\n'
EVENTS = (
    f'{{"session": "s1", "origin": "m1", "ts": "2026-01-27T12:38:00Z", "kind": "user_message", "body": "{TEXT}"}}\n'
    '{"session": "s1", "origin": "r1", "ts": "2026-01-27T12:38:00Z", "kind": "tool_result", "error": true}\n'
)
SLASH_LINES = f"/thread-reg dec use SQLite\n/thread-reg dec {TEXT} --supersedes 1\n/thread-iso\n/thread-reg gol ship\n"
LESSONS = (
    f"## lesson-1\n- title: {TEXT}\n- prevention: Run pnpm\n- confirmed: true\n- created: 2026-01-27T12:38:00Z\n"
    "## lesson-2\n- title: Off\n- prevention: Nothing\n- confirmed: true\n- enabled: false\n"
)


def save(data, *parts):
    (path := home().joinpath(*parts)).parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def read_config(data):
    save(data, "config.toml")
    ran = thread("config", code=None)
    return ran._replace(err=re.sub(r"Saved in .*\n", "", ran.err))


def read_events(data):
    imported = thread("import", save(data, "events.jsonl"), code=None)
    return imported._replace(out=thread("export", "--events").out)


def read_piped_events(data):
    return thread("import", "-", stdin=data, code=None)._replace(out=thread("export", "--events").out)


def read_slash_lines(data):
    return thread("repl", stdin=data, code=None)


def read_lessons(data):
    save(data, "improve", "memory", "lessons.md")
    return improve("list", "--json", code=None)


FILES = {read_config: CONFIG, read_events: EVENTS, read_piped_events: EVENTS}
FILES |= {read_slash_lines: SLASH_LINES, read_lessons: LESSONS}
WAYS_TO_SAVE = {
    "byte-order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "Notepad": lambda text: "\ufeff" + text.replace("\n", "\r\n").rstrip(),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n \n\n"),
    "padded lines": lambda text: "".join(f"  {line} \t\n" for line in text.splitlines()),
}


def assert_same_result(read, text, tmp_path):
    clean = read(FILES[read].encode())
    assert TEXT in clean.out and not clean.err
    use_home(tmp_path / "other")
    assert read(text.encode()) == clean


@pytest.mark.parametrize("way", WAYS_TO_SAVE)
@pytest.mark.parametrize("read", FILES)
def test_the_way_a_file_was_saved_changes_nothing(read, way, tmp_path):
    assert_same_result(read, WAYS_TO_SAVE[way](FILES[read]), tmp_path)


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252", "gbk"])
@pytest.mark.parametrize("read", FILES)
def test_another_encoding_is_named_as_the_cause(read, encoding):
    ran = read(FILES[read].encode(encoding, "replace"))
    assert "UTF-8" in ran.err and "caf" not in ran.out


@pytest.mark.parametrize(
    "read, words",
    [
        (read_config, r"budget_chars|improve|mode\b|strict"),
        (read_events, r"session|origin|kind|user_message|tool_result|error|body"),
        (read_slash_lines, r"thread-\w+|dec|gol|--supersedes"),
        (read_lessons, r"title|prevention|confirmed|enabled|true|false"),
    ],
)
@pytest.mark.parametrize("case", [str.upper, str.capitalize])
def test_the_letter_case_of_a_keyword_changes_nothing(read, words, case, tmp_path):
    assert_same_result(read, re.sub(words, lambda word: case(word[0]), FILES[read]), tmp_path)


@pytest.mark.parametrize("read", [read_events, read_lessons])
@pytest.mark.parametrize(
    "spelling", ["2026-01-27 12:38", "2026/1/27 12:38:00", "2026-01-27T20:38:00+08:00", "2026-01-27 12:38:00 UTC"]
)
def test_a_year_first_date_may_be_spelt_in_other_ways(read, spelling, tmp_path):
    assert_same_result(read, FILES[read].replace("2026-01-27T12:38:00Z", spelling), tmp_path)


@pytest.mark.parametrize("read", [read_events, read_lessons])
def test_an_ambiguous_date_is_named_and_not_guessed(read):
    ran = read(FILES[read].replace("2026-01-27T12:38:00Z", "01/02/2026").encode())
    assert "'01/02/2026' is not a date; write it year first" in ran.err and "2026-0" not in ran.out


@pytest.mark.parametrize("stored, asked", [("NFC", "NFD"), ("NFD", "NFC")])
def test_accents_are_found_however_they_were_composed(stored, asked):
    thread("import", "-", stdin=jsonl(event("m1", unicodedata.normalize(stored, "le résumé"))))
    thread("reg", "dec", unicodedata.normalize(stored, "keep the résumé short"))
    found = thread("search", unicodedata.normalize(asked, "résumé"), "--json").data["results"]
    assert {hit["id"] for hit in found} == {"event-1", "dec-1"}


def test_our_own_edits_keep_a_files_line_endings_and_remarks():
    config = save(b"# mine\r\nBudget_Chars = 5000\r\n", "config.toml")
    thread("config", "budget_chars", 4000)
    thread("config", "improve.mode", "strict")
    assert "4000" in thread("config", "budget_chars").out and config.read_bytes().startswith(b"# mine\r\n")
    lessons = save(("<!-- mine -->\n" + LESSONS).replace("\n", "\r\n").encode(), "improve", "memory", "lessons.md")
    improve("enable", "lesson-2")
    improve("add", "lesson", "--title", "New", "--prevention", "Do it")
    assert lessons.read_bytes().startswith(b"<!-- mine -->\r\n")
    for path in (config, lessons):
        assert b"\n" not in path.read_bytes().replace(b"\r\n", b"")
