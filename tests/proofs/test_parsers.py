"""Our parsers under generated and mutated input: no traceback, no "This is a bug", and round trips are exact."""

import copy
import json
import os
import random
import re
import shutil
from base64 import b64encode
from contextlib import suppress

import pytest
from hypothesis import assume, example, given
from hypothesis import strategies as st

from core import clock
from core.commands.slash import parse_line
from core.commands.table import COMMANDS
from core.commands.tools import TOOLS
from core.learning.entries import LIMITS, Entry
from core.learning.markdown import Document, render
from core.serve.hook import answer_hook
from core.store.events import SEARCHABLE_KINDS
from core.text.masking import mask_json
from tests.proofs.support import (
    assert_no_bug,
    bodies,
    bridge,
    event,
    home,
    hook,
    improve,
    jsonl,
    scaled,
    seeded,
    thread,
)
from tests.transcripts import Claude, codex, codex_message, dsh_log, dsh_user, write_lines

ODD_TEXTS = (
    *("", " ", "\0", "a\0b", "\ud800", "a\udcffb", "\x1b[2J", "\u2028", "\ufeff", "x" * 600, "x/" * 2100, "%s{0}"),
    *("..", "/", "~nobody", "'", '"', "*", "²", "٣", "İ", "中文", "😀", "-1", "9" * 30, "event-" + "9" * 19, "live/x"),
    *("0001-01-01T00:00:00.000Z", "9999-12-31T23:59:59.999Z", "9999-12-31", "0001-01-01", "2026-02-30"),
)
ODD_VALUES = (
    *ODD_TEXTS,
    *(None, True, False, 0, -1, 1.5, 2**63, -(2**70), 1e300, float("nan"), float("inf")),
    *([], {}, [None], [[]], ["x"], [{}], {"type": None}, {"type": []}, {"text": 1}, {"\ud800": "\ud800"}),
)
SYNTAX = (
    *(
        "dec",
        "fdb",
        "gol",
        "ast",
        "do",
        "cnl",
        "all",
        "last",
        "approve",
        "reject",
        "1",
        "#1",
        "t#1",
        "c#1",
        "g#1",
        "1,2",
    ),
    *(
        "event-1",
        "dec-1",
        "s1",
        "event-1@abc",
        "--supersedes",
        "--limit",
        "--limit=0",
        "--offset",
        "--since",
        "--until",
    ),
    *("--kind", "--by", "--budget", "--global", "--propose", "--all-projects", "session", "exclude", "budget_chars"),
    *(
        "walrus",
        "AND",
        "OR",
        "NOT",
        "NEAR(",
        ")",
        "-",
        "^",
        ":",
        "kind:",
        "tool:",
        "file:",
        "text:",
        "{",
        "\\",
        "?",
        "%",
    ),
    *("in 9999", "on 31 February 0001", "last week", "0000年1月", "March 2026", "海象"),
)
pieces = st.sampled_from(SYNTAX) | st.sampled_from(ODD_TEXTS) | st.text(max_size=6)
phrases = st.lists(st.tuples(pieces, st.sampled_from([" ", " ", " ", ""])).map("".join), max_size=5).map("".join)
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3),
    max_leaves=6,
)


def places(value):
    for key in range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ():
        yield value, key
        yield from places(value[key])


def mutations(records, quick, long=None):
    """Each field in turn replaced by each odd value, or removed. A seeded sample; without `long`, all of them."""
    count = len(list(places(records)))
    every = [(place, odd) for place in range(count) for odd in (*ODD_VALUES, ...)]
    for place, odd in random.Random(1).sample(every, scaled(quick, long or len(every))):
        holder, key = list(places(changed := copy.deepcopy(records)))[place]
        if odd is ...:
            del holder[key]
        else:
            holder[key] = odd
        yield changed, f"{key!r} = {odd!a:.60}"


def in_batches(cases, size):
    """Each case gets ids of its own, so that none is passed over as known."""
    for first in range(0, len(cases := list(cases)), size):
        batch = enumerate(cases[first : first + size])
        texts = [re.sub(r'"([sckmu]\d|[0-9a-f-]{36})"', rf'"\1-{n}"', jsonl(*records)) for n, (records, _) in batch]
        yield texts, f"cases from {first}"


def for_each(cases, attempt):
    """Goes on after a failure, so that one run names every distinct fault."""
    faults, tried = {}, 0
    for case, change in cases:
        tried += 1
        try:
            attempt(case)
        except Exception as error:
            faults.setdefault(str(error)[-160:], f"{change}\n{type(error).__name__}: {str(error)[-700:]}")
    print(f"\n{tried} cases")
    if faults:
        pytest.fail("\n\n".join(faults.values()), pytrace=False)


def start_afresh():
    shutil.rmtree(home(), ignore_errors=True)


def assert_usable():
    """Whatever got in can be searched, shown, backed up and restored."""
    lines = ["/search walrus --all-projects --limit 500", "/ls", "/stats", "/why dec-2", "/card"]
    sessions = {line["session"] for line in thread("export", "--events").lines if line["session"].isprintable()}
    thread("repl", stdin="\n".join(lines + [f"/cat {session}" for session in sorted(sessions)]), code=None)
    thread("view", "--output", "-")
    improve("mine")
    backup = thread("export", "--all").out
    json.loads(f"[{backup.strip().replace(chr(10), ',')}]", parse_constant=lambda name: int(f"{name} is not JSON"))
    start_afresh()
    thread("import", "-", stdin=backup)


@pytest.fixture
def memory():
    thread(
        "import", "-", stdin=jsonl(event("m1", "the walrus 海象"), event("c", "", "tool_call", tool="Bash", input={}))
    )
    thread("repl", stdin="/reg dec feed the walrus\n/reg dec wash it --propose\n/reg gol train it\ndone for today\n")


@seeded(150, 5000)
@given(text=st.text(min_size=1), number=st.integers(1, 999), option_first=st.booleans())
def test_the_text_of_a_slash_line_arrives_verbatim(text, number, option_first):
    assume(text == text.strip() and "--" not in text and "thread-" not in text)
    line = f"--supersedes {number} {text}" if option_first else f"{text} --supersedes={number}"
    assert parse_line(f"/thread-reg dec {line}")[1:] == (["dec", text], {"supersedes": str(number)})


# Without the commands that take a path, which a generated word could point anywhere.
COMMAND_NAMES = [command.name for command in COMMANDS if command.name not in ("import", "link", "share")]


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


def claude_sample(cwd):
    claude = Claude(cwd)
    image = {"type": "image", "source": {"media_type": "image/png", "data": "AAAA"}}
    return [
        claude.user([{"type": "text", "text": "No, never feed the walrus"}, image]),
        claude.assistant([{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": "yes"}]),
        *claude.tool("Write", {"file_path": "a.md", "content": "# A"}, "failed", error=True),
        claude.blocked("/thread-iso"),
        claude.record("attachment", attachment={"type": "queued_command", "prompt": "later"}, isSidechain=True),
    ]


def codex_sample(cwd):
    run = {"type": "CommandExecution", "id": "c2", "command": ["ls"], "exit_code": 1, "aggregated_output": "no"}
    return [
        codex("session_meta", id="s1", cwd=cwd, forked_from_id="s0", source={"subagent": {"thread_spawn": {}}}),
        codex_message("user", "the walrus"),
        codex("response_item", type="function_call", name="shell", call_id="c1", arguments='{"command": ["ls"]}'),
        codex("response_item", type="function_call_output", call_id="c1", output="Exit code: 1"),
        codex("event_msg", type="item_completed", item=run),
        codex("compacted", message="summary"),
    ]


def dsh_sample(cwd):
    said = {"id": "m2", "content": [{"type": "reasoning", "text": "hm"}, {"type": "text", "text": "yes"}]}
    return dsh_log(
        cwd,
        "s1",
        dsh_user("the walrus"),
        ("assistant/message", {"message": said}),
        ("tool/call", {"callId": "c1", "name": "bash", "arguments": {"command": "ls"}}),
        ("tool/result", {"message": {"id": "m3", "toolCallId": "c1", "content": "no", "isError": True}}),
        ("command/run", {"name": "thread-reg", "args": " dec x", "commandId": "k1", "source": {"kind": "user"}}),
        ("compaction/summary", {"compactionId": "z", "summary": "short"}),
        parentSession="s0",
    )


def event_sample(cwd):
    return [
        event("m1", "the walrus", cwd=cwd, uid="u", agent="a", isolated=False, meta={"a": 1}, extra=1),
        event("c1/call", "", "tool_call", tool="Write", call="c1", input={"file_path": "a.md"}, cwd=cwd),
        event(
            "c1/result",
            "no",
            "tool_result",
            call="c1",
            error=True,
            images=[{"media_type": "image/png", "data": "AA=="}],
        ),
    ]


@pytest.mark.parametrize("sample", [claude_sample, codex_sample, dsh_sample, event_sample])
def test_a_mutated_transcript_never_stops_an_import(sample, tmp_path):
    def attempt(texts):
        start_afresh()
        for number, text in enumerate(texts):
            write_lines(tmp_path / "in" / f"{number}.jsonl", [text])
        thread("import", tmp_path / "in", code=None)
        assert "still here" in bodies()
        assert_usable()

    write_lines(tmp_path / "in" / "z.jsonl", [event("z", "still here", session="z")])
    for_each(in_batches(mutations(sample(os.getcwd()), 60), 100), attempt)


@pytest.mark.parametrize("odd", ["a\0b", "\ud800", "x" * 600, float("nan")], ids=["NUL", "surrogate", "long", "NaN"])
def test_an_odd_folder_id_or_argument_costs_no_event(odd, tmp_path):
    thread("config", "exclude", tmp_path / "elsewhere")
    call = dsh_log(os.getcwd(), "d1", ("tool/call", {"callId": "c", "name": "bash", "arguments": {"n": odd}}))
    write_lines(tmp_path / "in" / "dsh.jsonl", [call[0], call[1] | {"seq": odd}])
    write_lines(
        tmp_path / "in" / "lines.jsonl", [event("c", "", "tool_call", tool="Read", input={"path": "a"}, cwd=odd)]
    )
    assert thread("import", tmp_path / "in", "--json").data["added"] == 3
    assert_usable()


def test_a_mutated_export_is_restored_or_refused(memory):
    def attempt(records):
        start_afresh()
        thread("import", "-", stdin=jsonl(*records), code=None)
        thread("repl", stdin="/reg dec\n/reg fdb\n/pub\n/pub dec all\n/cfm\n/cfm do c#1\n/search walrus\n", code=None)
        hook("PreToolUse", tool_name="Bash", tool_input={"command": "npm ci"})
        assert_usable()

    thread("repl", stdin="/reg fdb never use npm\n/forget event-2 --yes\n/iso\n/reg dec starve it --supersedes 1\n")
    for_each(mutations(thread("export", "--all").lines, 10, 600), attempt)


@pytest.mark.parametrize("odd", [float("inf"), 1.5, "one"])
def test_an_export_whose_event_ids_are_not_whole_numbers_is_refused(memory, odd):
    items = [item | {"source_event": odd} if "source_event" in item else item for item in thread("export").lines]
    start_afresh()
    assert "not what an export holds" in thread("import", "-", stdin=jsonl(*items), code=1).err


def test_an_export_with_a_blank_kind_of_event_is_refused(memory):
    backup = thread("export").out.replace('"kind": "user_message"', '"kind": " "')
    start_afresh()
    assert "not what an export holds" in thread("import", "-", stdin=backup, code=1).err


@pytest.mark.parametrize("harness", ["claude-code", "codex"])
def test_a_mutated_hook_payload_is_answered_and_stalls_nothing(harness, tmp_path):
    def attempt(texts):
        start_afresh()
        for line in "".join(texts).splitlines():
            json.dumps(answer_hook(harness, [], line.encode()))
        assert_no_bug()
        assert "Recorded" in hook("UserPromptSubmit", "s2", harness, prompt="/thread-reg dec go on")["reason"]
        assert_usable()

    transcript = write_lines(tmp_path / "s1.jsonl", [])
    common = {"session_id": "s1", "cwd": os.getcwd()}
    use = {"tool_name": "Write", "tool_use_id": "c1", "tool_input": {"file_path": "a.md", "content": "# A"}}
    shell = {"tool_name": "Bash", "tool_use_id": "c2", "tool_input": {"command": "npm ci"}}
    payloads = [
        {"hook_event_name": "SessionStart", "source": "clear", "transcript_path": str(transcript)},
        {"hook_event_name": "UserPromptSubmit", "prompt": "fix the walrus page", "prompt_id": "p1"},
        {"hook_event_name": "PreToolUse", **shell, "agent_id": "a1"},
        {"hook_event_name": "PostToolUse", **use, "tool_response": {"stdout": "ok", "content": "ok"}},
        {"hook_event_name": "PostToolUseFailure", **shell, "error": "Exit code 1", "is_interrupt": False},
        {"hook_event_name": "PostToolBatch", "tool_calls": [shell | {"tool_response": "<tool_use_error>no"}]},
        {"hook_event_name": "Stop", "last_assistant_message": "done", "turn_id": "t1"},
    ]
    for_each(in_batches(mutations([common | payload for payload in payloads], 25), 25), attempt)


def test_any_arguments_to_a_model_tool_are_answered_or_refused(memory):
    calls = {
        "query_session_memory": {"query": "walrus", "nav": "", "target": "", "kind": "", "since": "", "until": ""}
        | {"limit": 5, "offset": 0, "token_budget": 50, "order": "asc"},
        "record_decision": {"text": "feed it twice", "supersedes_id": None},
        "improve_record_recipe": {"title": "t", "problem": "p", "solution": "s", "scope": "", "keywords": "k"},
        "improve_review_drafts": {"action": "reject", "id": "draft", "reason": "r"},
    }

    def attempt(changed):
        header = {"id": "s1", "cwd": os.getcwd()}
        asked = [{"tool": name, "arguments": given} for name, given in changed.items() if given != calls[name]]
        bridge(*({"type": "tool", "header": header, "call": "c", **request} for request in asked))

    assert calls.keys() == {tool.name for tool in TOOLS}
    for_each(mutations(calls, 100), attempt)


@st.composite
def event_lines(draw):
    """Lines in the form that an export prints."""
    names, lines = st.text(min_size=1, max_size=8), []
    for origin in draw(st.lists(names, min_size=1, max_size=5, unique=True)):
        kind = draw(st.sampled_from(SEARCHABLE_KINDS))
        ts = clock.brief(clock.parse_time(draw(st.integers(10**11 + 1, 4 * 10**12))))
        line = event(origin, draw(st.text(min_size=1)) * draw(st.sampled_from([1, 700])), kind, draw(names), ts=ts)
        if kind == "tool_call":
            line |= {"call": origin, "tool": draw(names), "input": draw(json_values.filter(lambda v: v is not None))}
        elif kind == "tool_result":
            line |= {"error": draw(st.booleans())}
        picture = st.binary(min_size=1).map(lambda data: {"media_type": "image/png", "data": b64encode(data).decode()})
        optional = {
            "isolated": st.just(True),
            "meta": st.dictionaries(st.text(), json_values, min_size=1, max_size=2),
            "images": st.lists(picture, min_size=1, max_size=3, unique_by=str),
        }
        lines.append(line | draw(st.fixed_dictionaries({}, optional=optional)))
    pictures = [picture["data"] for line in lines for picture in line.get("images", ())]
    assume(mask_json(lines) == lines and len(pictures) == len(set(pictures)))  # an image is kept once
    return lines


@seeded(15, 400)
@given(lines=event_lines(), texts=st.lists(st.text(min_size=1), max_size=3), ascii_only=st.booleans())
def test_event_lines_and_exports_round_trip_exactly(lines, texts, ascii_only):
    start_afresh()
    thread("import", "-", stdin="".join(json.dumps(line, ensure_ascii=ascii_only) + "\n" for line in lines))
    assert thread("export", "--events").lines == [line for line in lines if "isolated" not in line]
    assert [item["event"] for item in thread("export").lines if item.get("type") == "event"] == lines
    for number, text in enumerate(texts):
        thread("reg", "dec", "-", *(["--supersedes", number] if number else []), stdin=text, code=None)
    backup = thread("export", "--all").out
    start_afresh()
    for _ in range(2):
        thread("import", "-", stdin=backup)
        assert thread("export", "--all").out == backup
