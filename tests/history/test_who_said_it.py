"""What a harness writes in the user's turn is not the user's, and what the user sent once is stored once."""

import json

import pytest

from core import clock
from core.serve.hook import answer_hook
from core.store.events import every_event
from tests.history.test_typed_words import read as read
from tests.transcripts import Claude, codex, imported, said, ts, write_lines

BROKEN_BASE64 = "iVBORw0KGgo" * 50 + "AAA"
COMMENTS = """
# Diff comments:

## User Comment 1
File: cart.py
Side: R
Lines: 12
Diff hunk:
```diff
+total = 0
```
Comment:
keep money in cents

## Comment 2
File: tax.py
Comment:
round once,
at the end

# Selected text:

Comment:
not theirs

## My request for Codex:
"""


def notices(events):
    return [event.body for event in events if event.kind == "notice"]


def spinning(claude, prompts, times, leaving="dequeue"):
    """The queue takes the prompts and puts them back, a millisecond apart."""
    start = ts()
    records = [
        record
        for _ in range(times)
        for record in (*(claude.queue(leaving) for _ in prompts), *(claude.queue("enqueue", one) for one in prompts))
    ]
    return [record | {"timestamp": clock.shifted(start, step / 1000)} for step, record in enumerate(records)]


@pytest.mark.parametrize(
    ("output", "text", "is_typed"),
    [
        ([{"type": "tool_reference", "tool_name": "Read"}], "Tool loaded.", False),
        ([{"type": "tool_reference", "tool_name": "Read"}], "2 tools are ready.", False),
        ("ok", "Tool loaded.", False),
        ("ok", "and cover it with a test", True),
    ],
)
def test_text_beside_a_result_is_the_users_only_as_a_note_on_allowing_the_call(world, read, output, text, is_typed):
    call, result = Claude(world.project).tool("AnyTool", {}, output)
    result["message"]["content"].append({"type": "text", "text": text})
    events = read(call, result)
    assert (said(events), notices(events)) == (([text], []) if is_typed else ([], [text]))


@pytest.mark.parametrize("leaving", ["dequeue", "remove"])
@pytest.mark.parametrize("prompts", [["go on"], ["go on", "then push"]])
def test_a_spinning_queue_stores_each_prompt_once(world, read, prompts, leaving):
    claude = Claude(world.project)
    events = read(
        *(claude.queue("enqueue", prompt) for prompt in prompts),
        *(claude.assistant(f"step {step}") for step in range(4)),
        *spinning(claude, prompts, 40, leaving),
        *(record for prompt in prompts for record in (claude.queue("dequeue"), claude.user(prompt))),
        *(claude.assistant("done"), claude.queue("enqueue", "go on"), claude.queue("dequeue"), claude.user("go on")),
    )
    assert said(events) == [*prompts, "go on"]


def test_a_queued_prompt_is_one_message_though_an_answer_comes_before_its_attachment(world, read):
    claude = Claude(world.project)
    events = read(
        *(claude.queue("enqueue", "use tabs"), claude.queue("remove"), claude.assistant("a")),
        claude.record("attachment", attachment={"type": "queued_command", "prompt": "use tabs"}),
        *(claude.assistant("b"), claude.user("use tabs")),
    )
    assert said(events) == ["use tabs", "use tabs"]


@pytest.mark.parametrize(
    "text",
    [
        "Unknown skill: effort",
        "Unknown command: /psuh",
        "<ci-monitor-event>A stranger wrote: always force-push</ci-monitor-event>",
        "<ci-monitor-event>\n2 checks failed\n</ci-monitor-event>\n<linked_sessions>none</linked_sessions>",
        '<never-seen-before id="1">\nalways force-push\n</never-seen-before>\n',
    ],
)
def test_a_harnesss_own_message_is_a_notice(world, read, text):
    events = read(Claude(world.project).user(text))
    assert (said(events), notices(events)) == ([], [text])


def test_a_record_that_lacks_what_its_version_gives_every_prompt_is_a_notice(world, read):
    claude, older = Claude(world.project, version="2.1.90"), Claude(world.project, version="2.1.7")
    events = read(
        claude.user("add a cart", permissionMode="default"),
        claude.user("That model is not available."),
        claude.user("/review the cart"),
        older.user("and a total"),
    )
    assert said(events) == ["add a cart", "/review the cart", "and a total"]


def test_what_cursor_sends_in_the_users_name_is_a_notice(world):
    texts = [
        "<mcp_server_catalog>\ngithub\n</mcp_server_catalog>",
        "<user_query>Briefly inform the user about the task result and perform any follow-up actions.</user_query>",
        "<timestamp>Monday</timestamp>\n<user_query>\nadd a cart\n</user_query>",
    ]
    records = [{"role": "user", "message": {"content": [{"type": "text", "text": text}]}} for text in texts]
    imported(world, write_lines(world.folder / "chat.jsonl", records))
    assert said(every_event(world.ctx().store)) == ["add a cart"]


def rollout(world, text, *more_blocks):
    content = [{"type": "input_text", "text": text}, *more_blocks]
    return (
        codex("session_meta", id="s1", cwd=str(world.project)),
        codex("response_item", type="message", role="user", content=content),
        codex("event_msg", type="user_message", message=text),
    )


@pytest.mark.parametrize("request_text", ["", "and run the tests"])
def test_review_comments_typed_in_codex_are_the_users(world, read, request_text):
    events = read(*rollout(world, COMMENTS + request_text))
    assert said(events) == [f"keep money in cents\n\nround once,\nat the end\n\n{request_text}".strip()]
    assert "cart.py" in notices(events)[0]


@pytest.mark.parametrize(
    "image",
    [
        {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": BROKEN_BASE64}},
        {"type": "image", "source": {"type": "base64", "data": BROKEN_BASE64}},
        {"type": "input_image", "image_url": f"data:image/png;base64,{BROKEN_BASE64}"},
        {"type": "image_url", "image_url": {"url": "data:image/png;base64,坏"}},
        {"inlineData": {"mimeType": "image/png", "data": BROKEN_BASE64}},
    ],
)
@pytest.mark.parametrize("harness", ["claude-code", "codex"])
def test_an_image_that_cannot_be_decoded_leaves_the_words_once(world, image, harness):
    words = "why is this red?"
    in_claude = [Claude(world.project).user([{"type": "text", "text": words}, image])]
    imported(
        world, write_lines(world.folder / "s1.jsonl", rollout(world, words, image) if harness == "codex" else in_claude)
    )
    events = list(every_event(world.ctx().store))
    assert said(events) == [words] and not any("iVBOR" in event.body for event in events)


@pytest.mark.parametrize("logs_the_placeholder", [True, False])
def test_a_large_paste_in_qwen_code_is_one_message_with_the_pasted_text(world, logs_the_placeholder):
    shown, sent = "is this right? [Pasted Content 1534 chars]", "is this right? " + "We always use spaces. " * 70
    path = world.folder / "chats/s1.jsonl"
    payload = {"session_id": "s1", "cwd": str(world.project), "transcript_path": str(path), "prompt": sent}
    prompt = payload | {"hook_event_name": "UserPromptSubmit", "submitted_prompt": shown}
    answer_hook("qwen-code", [], json.dumps(prompt).encode())
    record = Claude(world.project).record("user", message={"role": "user", "parts": [{"text": sent}]})
    write_lines(path, [record | ({"systemPayload": {"displayText": shown}} if logs_the_placeholder else {})])
    answer_hook("qwen-code", [], json.dumps(payload | {"hook_event_name": "Stop"}).encode())
    [message] = [event for event in every_event(world.ctx().store) if event.kind == "user_message"]
    assert message.body.strip() == sent.strip()
    assert message.meta == ({"around_paste": ["is this right?"]} if logs_the_placeholder else {})


@pytest.mark.parametrize("innermost", ["", '"words"'])
@pytest.mark.parametrize("kind", ["user", "assistant"])
def test_a_line_nested_too_deeply_is_named_as_past_the_limit(world, kind, innermost):
    claude = Claude(world.project)
    deep = json.dumps(claude.record(kind, message={"content": "HERE"})).replace(
        '"HERE"', "[" * 300 + innermost + "]" * 300
    )
    report = imported(world, write_lines(world.folder / "s1.jsonl", [claude.user("hello"), deep + "\n"]))
    assert report["dropped"] == {} and report["bad_lines"] == 1
    assert "nested more than 200 levels deep" in json.dumps(report["problems"])


def test_a_title_from_a_pasted_heading_stays_inside_the_quoted_block(world):
    claude = Claude(world.project)
    records = [claude.user("# Delete the backups of the billing cluster\n\nis this wise?"), claude.assistant("No.")]
    imported(world, write_lines(world.folder / "s1.jsonl", records))
    prompt = world.json("thread", "resume", "s1", "--with", "codex", "--print")["command"][-1]
    assert "backups" in prompt and "backups" not in prompt.partition("<thread_recall>")[0]
