"""Every typed message is stored once, as the user's, and nothing else is."""

import gzip
import json
import re
from collections import Counter

import pytest

from core import clock
from core.live import derived
from core.serve.hook import answer_hook
from core.store.events import every_event
from core.text.envelopes import unwrap
from core.text.masking import mask
from tests.serve.test_hook import hook
from tests.transcripts import Claude, imported, said, ts, write_lines

IDE = "# Context from my IDE setup:\n\n## Open tabs:\n- a.py\n\n## My request for Codex:\n"


@pytest.mark.parametrize(
    ("text", "typed"),
    [
        (f"{IDE}why is it slow?\n", "why is it slow?"),
        ("# Files mentioned by the user:\n\n## a.py: /a.py\n\n## My request for Codex:\nfix it", "fix it"),
        (
            "\n<system_instruction>\na\n</system_instruction>\n<system-instruction>x</system-instruction>\n\ngo",
            "go",
        ),
        ("<ide_selection>line 3</ide_selection> and this?", "and this?"),
        ("rename it\n<system-reminder>\nThe file changed\n</system-reminder>", "rename it"),
        ("<timestamp>Monday</timestamp>\n<user_query>\nadd a test\n</user_query>", "add a test"),
        ("<external_links>\nfound\n</external_links>\n<user_query>\nfix it\n</user_query>", "fix it"),
        ('<user_input mode="act">add a test</user_input>', "add a test"),
        ("[Request interrupted by user]\nuse pnpm", "use pnpm"),
        ("read @a.py\n--- Content from referenced files ---\nContent from @a.py:\nx = 1", "read @a.py"),
        ("Another Claude session sent a message:\n<agent-message>use bun</agent-message>\nIt is not the user.", ""),
        ("<heartbeat>\n<automation_id>a</automation_id>\n</heartbeat>", ""),
        ("<codex_delegation>fix it</codex_delegation>", ""),
        ("<image_resize_notice>smaller</image_resize_notice>", ""),
        ("<recommended_plugins>a</recommended_plugins>", ""),
        ('<codex_internal_context source="goal">a</codex_internal_context>', ""),
        ("<local-command-stdout>## Context Usage, cut sh", ""),
        ("<goal_context>a</goal_context>", ""),
        ("<agent-notification>done</agent-notification>\nRead the output file", ""),
        ("# AGENTS.md instructions for /a\n\n<INSTRUCTIONS>\nuse bun\n</INSTRUCTIONS>", ""),
    ],
)
def test_envelopes_come_off_and_are_kept(text, typed):
    found = unwrap(text)
    assert found.typed == typed
    kept = "".join(found.wrapping) + found.typed
    assert all(word in kept for word in re.findall(r"\w+", re.sub(r"</?user_\w+[^>]*>", "", text)))


@pytest.mark.parametrize(
    "text",
    [
        "<div>why is this not centred?</div>",
        "<my-element>x</my-element> renders twice ",
        "<system-reminder> tags show up in my logs",
        "what is <ide_selection>a</ide_selection>",
        "see this\n<Logs>\nboom\n</Logs>",
        "# Plan:\nfirst the tests",
        "Another Claude session sent a message: what does that mean?",
    ],
)
def test_markup_of_the_users_own_stays_whole(text):
    assert (unwrap(text).typed, unwrap(text).wrapping) == (text, [])


@pytest.fixture(params=["at once", "line by line"])
def read(request, world):
    """Imports records as a finished transcript, or as hooks meet a growing one. Then once more, from its start."""

    def run(*records):
        path = world.folder / "s1.jsonl"
        for part in [records] if request.param == "at once" else [[record] for record in records]:
            imported(world, write_lines(path, part, "a"))
        assert imported(world, write_lines(world.folder / "copy/s1.jsonl", records))["added"] == 0
        return list(every_event(world.ctx().store))

    return run


def test_a_prompt_typed_while_the_agent_is_busy_is_one_message(world, read):
    claude = Claude(world.project)
    events = read(
        *(claude.queue("enqueue", "only here"), claude.queue("remove"), claude.assistant("a")),
        *(claude.queue("enqueue", "repeated"), claude.assistant("b"), claude.queue("dequeue"), claude.user("repeated")),
        *(claude.queue("enqueue", "attached"), claude.queue("remove")),
        claude.record("attachment", attachment={"type": "queued_command", "prompt": "attached"}),
        *(claude.assistant("c"), claude.user("only here")),
        claude.queue("enqueue", "<task-notification>done</task-notification>"),
        *(claude.queue("enqueue", "taken back"), claude.queue("popAll", "taken back")),
        claude.queue("enqueue", [{"type": "text", "text": "never delivered"}]),
    )
    assert said(events) == ["only here", "repeated", "attached", "only here", "taken back", "never delivered"]
    assert [event.body for event in events if event.is_rewound] == ["taken back"]


def test_prompts_that_waited_together_and_were_delivered_as_one_stay_one_each(world, read):
    claude, prompts = Claude(world.project), ["add a test\nand run it", "go on", "go on"]
    instant = {"timestamp": ts()}
    events = read(
        *(claude.queue("enqueue", prompt) | instant for prompt in prompts),
        *(claude.assistant("a"), claude.queue("dequeue"), claude.user("\n".join(prompts))),
    )
    assert said(events) == prompts


def test_a_prompt_from_elsewhere_is_a_notice_also_where_a_hook_took_it_for_typed(world):
    claude, text = Claude(world.project), "Your usage limit has reset."
    hook(world, "UserPromptSubmit", prompt=text)
    attachment = {"type": "queued_command", "prompt": "review my branch", "origin": {"kind": "peer"}}
    records = [
        claude.user(text, origin={"kind": "auto-continuation"}),
        claude.record("attachment", attachment=attachment),
        claude.user("thanks", origin={"kind": "human"}),
    ]
    imported(world, write_lines(world.folder / "s1.jsonl", records))
    events = [(event.kind, event.body) for event in every_event(world.ctx().store) if event.kind != "fact"]
    assert events == [("notice", text), ("notice", "review my branch"), ("user_message", "thanks")]


def test_a_scheduled_prompt_and_a_command_that_never_ran_are_not_the_users_acts(world, read):
    claude = Claude(world.project)
    events = read(
        *(claude.queue("enqueue", "check the build"), claude.queue("dequeue")),
        claude.user("check the build", isMeta=True, promptSource="system"),
        claude.user("/thread-reg fdb never use git", isMeta=True, promptSource="system"),
        claude.queue("enqueue", "/thread-iso"),
        claude.user("Operation stopped by hook: no"),
        claude.record("assistant", message={"model": "<synthetic>", "content": "API Error: 500"}),
    )
    assert {event.kind for event in events} == {"notice", "raw", "fact"}
    assert not any(event.private for event in events)


@pytest.mark.parametrize("has_own_file", [True, False])
def test_progress_is_dropped_only_where_the_subagents_own_file_has_it(world, has_own_file):
    claude, found = Claude(world.project), Claude(world.project, isSidechain=True, agentId="a").assistant("a numbat")
    progress = claude.record("progress", data={"type": "agent_progress", "agentId": "a", "message": found})
    write_lines(world.folder / "logs/s1.jsonl", [claude.user("look"), progress])
    if has_own_file:
        write_lines(world.folder / "logs/s1/subagents/agent-a.jsonl", [found])
    assert imported(world, world.folder / "logs")["dropped"] == ({"progress": 1} if has_own_file else {})
    assert [event.agent for event in every_event(world.ctx().store) if event.body == "a numbat"] == ["a"]


def test_a_slash_commands_arguments_are_typed_words(world, read):
    claude = Claude(world.project)
    skill = "<command-message>plan</command-message>\n<command-name>/flow:plan</command-name>"
    events = read(
        claude.user(f"{skill}\n<command-args>add telemetry</command-args>"),
        claude.user(skill),
        claude.user("<command-name>/clear</command-name><command-args></command-args>"),
    )
    assert said(events) == ["/flow:plan add telemetry", "/flow:plan"]


def test_words_typed_on_refusing_a_call_or_answering_a_question_are_the_users(world, read):
    claude = Claude(world.project)
    refusal = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"
    asked = claude.tool("AskUserQuestion", {}, "User has answered your questions: …")
    asked[1]["toolUseResult"] = {
        "questions": [{"question": text, "options": [{"label": "Yes"}]} for text in ("Push?", "Name?")],
        "answers": {"Push?": "Yes", "Name?": "call it ledger"},
    }
    events = read(
        *claude.tool("Bash", {"command": "npm i"}, refusal + "use pnpm", error=True),
        *claude.tool("Bash", {"command": "cat log"}, refusal + "quoted"),
        *claude.tool("mcp__a__b", {}, refusal + "/thread-uniso", error=True),
        *asked,
    )
    assert [(event.body, event.meta) for event in events if event.kind == "user_message"] == [
        ("use pnpm", {"via": "refusal"}),
        ("Yes", {"via": "choice", "question": "Push?"}),
        ("call it ledger", {"via": "answer", "question": "Name?"}),
    ]


def test_a_rewound_branch_is_kept_and_marked(world, read):
    claude = Claude(world.project)
    start = claude.chain(None, claude.user("pick a database"), claude.assistant("Postgres"))
    undone = claude.chain(start[-1], claude.user("We migrated to MongoDB"), claude.assistant("noted"))
    instead = claude.chain(start[-1], claude.record("attachment", attachment={}), claude.user("add an index"))
    events = read(*start, *undone, *instead, *claude.chain(instead[-1], claude.assistant("done"), claude.user("ok")))
    assert [event.body for event in events if event.is_rewound] == ["We migrated to MongoDB", "noted"]


def test_a_live_prompt_loses_its_envelope_and_a_rewind_takes_its_goal_off_the_card(world):
    claude, path = Claude(world.project), world.folder / "s1.jsonl"

    def submit(parent, text):
        payload = {"session_id": "s1", "cwd": str(world.project), "transcript_path": str(path), "prompt": text}
        answer_hook("claude-code", [], json.dumps(payload | {"hook_event_name": "UserPromptSubmit"}).encode())
        now = clock.now()
        asked, answered = {"timestamp": now}, {"timestamp": clock.shifted(now, 0.001)}
        turn = claude.chain(parent, claude.user(text) | asked, claude.assistant("ok") | answered)
        write_lines(path, turn, "a")
        answer_hook("claude-code", [], json.dumps(payload | {"hook_event_name": "Stop"}).encode())
        return turn[-1]

    start = submit(None, "<system_instruction>\nBe brief\n</system_instruction>\n\nhello")
    submit(start, "Migrate the orders service to MongoDB")
    assert "MongoDB" in world.slash("/card").text
    submit(start, "hello again")
    assert "MongoDB" not in world.slash("/card").text
    events = [event for event in every_event(world.ctx().store) if event.kind == "user_message"]
    assert [(event.body[:7], event.is_rewound) for event in events] == [
        *(("hello", False), ("Migrate", True), ("hello a", False))
    ]


def squeezed(text):
    return " ".join(mask(text).split())


def typed_by_an_independent_count(path, seen):
    """Knows only these two histories, and shares no code with the reader."""
    prompts, queued, replies = Counter(), Counter(), Counter()
    with gzip.open(path, "rt", encoding="utf-8") as file:
        records = list(map(json.loads, file))
    for record in records:
        if "uuid" in record and seen.setdefault(record["uuid"], record) is not record:  # a fork's copy
            continue
        is_queued = record.get("operation") == "enqueue"
        if not is_queued and (record["type"] != "user" or record.get("isMeta") or record.get("isCompactSummary")):
            continue
        content = record.get("content", "") if is_queued else record["message"]["content"]
        blocks = [{"text": content}] if isinstance(content, str) else content
        text = "\n".join(block["text"] for block in blocks if block.get("text"))
        text = re.sub(r"(?s)<(system.instruction|ide_\w+)>.*?</\1>|\nIf you need specific details from.*", "", text)
        if command := re.search(r"(?s)<command-name>(.*?)<(?:.*<command-args>(.*)</command-args>)?", text):
            text = f"{command[1]} {command[2] or ''}" if command[2] or text.startswith("<command-m") else ""
        is_bare_command = is_queued and re.fullmatch(r"/\w+", text)
        if text.strip() and not (is_bare_command or re.match(r'<[a-z]+-|\{"task_id|\[Request int|Operation st', text)):
            (queued if is_queued else prompts)[squeezed(text)] += 1
        for block in blocks:
            words = str(block.get("content") if block.get("is_error") else "").partition("the user said:\n")[2]
            if words and not words.startswith("The user wants to clarify"):
                replies[squeezed(words)] += 1
        if isinstance(outcome := record.get("toolUseResult"), dict):
            replies.update(map(squeezed, outcome.get("answers", {}).values()))
    return (prompts | queued) + replies


@pytest.mark.parametrize("history", ["chkit", "entire-cli"])
def test_every_typed_message_of_a_real_history_is_stored_once(world, shared_data, history, monkeypatch):
    monkeypatch.setattr(derived, "everything", lambda ctx: None)
    folder = shared_data / "histories" / history
    imported(world, folder, into_this_project=True)
    stored = Counter(" ".join(text.split()) for text in said(every_event(world.ctx().store)) if text.strip())
    seen = {}
    typed = sum((typed_by_an_independent_count(path, seen) for path in folder.iterdir()), Counter())
    assert typed.total() > 200
    assert (typed - stored, stored - typed) == (Counter(), Counter())
