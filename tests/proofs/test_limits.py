"""Input past a stated limit is refused by name under a memory cap, and the rest of the file imports."""

import gzip
import json
import subprocess
import sys

import pytest
import zstandard

from core.history.lines import MAX_LINE_BYTES
from tests.proofs.support import assert_no_bug, bodies, event, hook, improve, jsonl, scaled, thread, use_home
from tests.transcripts import Claude

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on the address space")
CAP_MB = 400
BEFORE, AFTER = (jsonl(event(word, word)).encode() for word in ("before", "after"))
HOOK = (sys.executable, "-I", "-m", "core.serve.hook", "claude-code")


def capped(*words, chunks=()):
    """Input is piped in chunks, so that it can be far larger than the cap."""
    command = ["sh", "-c", f'ulimit -v {CAP_MB * 1024}; exec "$@" >out 2>&1', "sh", *map(str, words)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0) as process:
        try:
            for chunk in chunks:
                process.stdin.write(chunk)
        except BrokenPipeError:
            pass
    with open("out", encoding="utf-8") as file:
        said = file.read()
    assert_no_bug()
    assert "Traceback" not in said and "Memory" not in said and len(said) < 5000, said[:2000]
    return process.returncode, said


def call_with(arguments):
    return json.dumps(event("big", "", "tool_call", tool="T", input="@")).encode().replace(b'"@"', arguments) + b"\n"


HOSTILE_LINES = {
    "long": (lambda: [b'{"body": "', *[b"x" * 2**20] * scaled(450, 2000), b'"}\n'], "limit of 32 MB"),
    "deep": (lambda: [call_with(b"[" * 100_000 + b"]" * 100_000)], "nested"),
    "a little too deep": (lambda: [call_with(b"[" * 300 + b"]" * 300)], "nested more than 200"),
    "many values": (lambda: [call_with(b"[" + b"{}," * 10_000_000 + b"{}]")], "values"),
    "many objects": (lambda: [b"{}" * 1_000_000 + b"\n"], "more than"),
    "long number": (lambda: [call_with(b"9" * 1_000_000)], "not valid JSON"),
}


@pytest.mark.parametrize("name", HOSTILE_LINES)
def test_a_line_past_a_limit_is_named_and_the_rest_imports(name):
    chunks, cause = HOSTILE_LINES[name]
    _, said = capped("thread", "import", "-", chunks=[BEFORE, *chunks(), AFTER])
    assert "-:2: " in said and cause in said
    assert bodies() == ["before", "after"]


def test_piped_text_that_is_no_transcript_is_not_held_in_memory():
    code, said = capped("thread", "import", "-", chunks=[b"x" * 2**20 + b"\n"] * 900)
    assert code == 1 and "not a transcript" in said


def test_a_long_line_inside_the_limit_is_kept_whole():
    text = 'a line, with {braces}, [brackets], and "quotes"\n' * ((scaled(4_000_000, MAX_LINE_BYTES) - 1000) // 51)
    assert capped("thread", "import", "-", chunks=[jsonl(event("big", text, "tool_result")).encode()])[0] == 0
    assert bodies() == [text]


def test_running_out_of_memory_is_named_as_the_cause():
    start = jsonl({"thread_export": 1, "all": False}, {"type": "project", "root": "/"}).encode()
    code, said = capped("thread", "import", "-", chunks=[start, *[b"x" * 2**20] * 450])
    assert code == 1 and "not enough memory" in said


def test_whatever_a_hook_stored_can_be_restored_from_an_export(tmp_path):
    """An export escapes text, so its line can be longer than the one that was read."""
    hook("UserPromptSubmit", prompt=(text := "\x01" * (MAX_LINE_BYTES // 6 + 1)))
    backup = thread("export").out
    use_home(tmp_path / "other")
    thread("import", "-", stdin=backup)
    assert bodies() == [text]


@pytest.mark.parametrize("ending", ["zst", "gz"])
@pytest.mark.parametrize("filler", scaled([b"x", b"\n"], [b"x", b"\n", b"{}\n"]))
def test_a_compression_bomb_is_refused_and_other_files_import(tmp_path, ending, filler):
    compress = zstandard.compress if ending == "zst" else gzip.compress
    (folder := tmp_path / "in").mkdir()
    (folder / f"bomb.jsonl.{ending}").write_bytes(compress(BEFORE) + compress(filler * 2**23) * scaled(16, 128))
    (folder / "good.jsonl").write_bytes(AFTER)
    _, said = capped("thread", "import", folder)
    assert "limit" in said
    assert sorted(bodies()) == ["after", "before"]


def test_a_hook_survives_input_past_every_limit(tmp_path):
    def payload(**fields):
        return json.dumps({"session_id": "s1", "hook_event_name": "PostToolUse", "tool_name": "T", **fields}).encode()

    claude = Claude(tmp_path / "project")
    deep = jsonl(*claude.tool("T", "@", "result")).replace('"@"', "[" * 300 + "]" * 300)
    (transcript := tmp_path / "s1.jsonl").write_text(deep + jsonl(claude.user("after")))
    for chunks in (
        [payload(tool_response="")[:-2], *[b"x" * 2**20] * 450, b'"}'],
        [payload(tool_input="@").replace(b'"@"', b"[" * 100_000 + b"]" * 100_000)],
        [payload(tool_input="@").replace(b'"@"', b"[" * 300 + b"]" * 300)],
        [payload(tool_input="@").replace(b'"@"', b"[" + b"{}," * 10_000_000 + b"{}]")],
        [payload(hook_event_name="Stop", transcript_path=str(transcript))],
    ):
        assert capped(*HOOK, chunks=chunks) == (0, "")
    assert bodies() == [str(tmp_path / "project"), "result", "after"]


def test_text_past_its_limit_is_refused_and_never_cut():
    for ran, limit in (
        (thread("reg", "dec", "x" * 20_001, code=1), "20,000"),
        (thread("search", "x " * 5001, code=1), "10,000"),
        (improve("add", "lesson", "--title", "x" * 301, "--prevention", "y", code=1), "300"),
        (improve("add", "recipe", "--title", "x", "--solution", "y" * 4001, code=1), "4,000"),
    ):
        assert f"limit of {limit}" in ran.err and len(ran.err) < 300
    assert "limit of 20,000" in hook("UserPromptSubmit", prompt="/thread-reg dec " + "x" * 20_001)["reason"]
    assert thread("reg", "dec", "x" * 20_000, "--json").data["text"] == "x" * 20_000
    assert len(thread("reg", "dec", "--json").data["records"]) == 1


@pytest.mark.parametrize("command", ["thread reg dec -", "thread grep -", "improve fix -"])
def test_endless_standard_input_is_refused(command):
    code, said = capped(*command.split(), chunks=[b"x" * 2**20] * 450)
    assert code == 1 and "limit" in said


@pytest.mark.parametrize("command, last", [("thread repl", b"/reg dec walrus"), ("thread search -", b"walrus")])
def test_a_piped_line_past_the_limit_does_not_stop_the_next(command, last):
    thread("reg", "gol", "walrus")
    _, said = capped(*command.split(), chunks=[*[b"x" * 2**20] * 450, b"\n", last, b"\n"])
    assert said.count("over the limit") == 1 and "walrus" in said
