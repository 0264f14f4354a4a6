"""Transcripts, exports, hook payloads and tool calls, mutated: no traceback, and round trips are exact."""

import json
import os
from base64 import b64encode

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from core import clock
from core.commands.tools import TOOLS
from core.serve.hook import answer_hook
from core.store.events import SEARCHABLE_KINDS
from core.text.masking import mask_json
from tests.proofs.fuzzing import assert_usable, for_each, in_batches, json_values, mutations, start_afresh
from tests.proofs.support import (
    assert_no_bug,
    bodies,
    bridge,
    event,
    hook,
    jsonl,
    seeded,
    thread,
)
from tests.transcripts import Claude, codex, codex_message, dsh_log, dsh_user, write_lines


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
    assert thread("import", tmp_path / "in", "--json").data["added"] == 4  # with the header, and its folder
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
