"""An event is the same event wherever its record lies, and two events are never taken for one."""

import shutil

import pytest

from core.store.events import every_event
from tests.transcripts import codex, codex_message, dsh_log, dsh_user, imported, said, write_lines

THREAD, FORK = "01a2cc5b-502f-74e0-8fce-b357121acf66", "01a2cc5b-5104-7493-990c-b9f7f8aa9058"


def stored(world):
    return [event for event in every_event(world.ctx().store) if event.kind not in ("raw", "fact", "change")]


def rollout(world, name, *records, **meta):
    header = codex("session_meta", id=name[:36], cwd=str(world.project), **meta)
    if records:
        header["timestamp"] = records[0]["timestamp"]
    return write_lines(world.folder / f"2026/01/01/rollout-2026-01-01T00-00-00-{name}.jsonl", [header, *records])


def turn(prompt):
    return [codex_message("user", prompt), codex_message("assistant", "ok")]


def test_a_rewind_in_a_second_file_loses_no_reply_and_marks_what_it_undid(world):
    kept, undone = turn("one"), turn("two")
    offset = rollout(world, THREAD, *kept).stat().st_size
    rollout(world, THREAD, *kept, *undone)
    rollout(world, f"{THREAD}_{FORK}", *turn("instead"), history_base={"thread_id": THREAD, "end_byte_offset": offset})
    imported(world, world.folder / "2026")
    assert [(event.body, event.is_rewound) for event in stored(world)] == [
        *(("one", False), ("ok", False), ("two", True), ("ok", True), ("instead", False), ("ok", False))
    ]


def test_turns_rolled_back_within_a_file_are_marked(world):
    records = [*turn("one"), *turn("two"), codex("event_msg", type="thread_rolled_back", num_turns=1), *turn("three")]
    imported(world, rollout(world, THREAD, *records))
    assert [event.body for event in stored(world) if event.is_rewound] == ["two", "ok"]


def test_a_rollout_restored_from_a_backup_and_continued_keeps_both_endings(world):
    start = turn("one")
    imported(world, rollout(world, THREAD, *start, *turn("yes")))
    imported(world, rollout(world, THREAD, *start, *turn("yes"), *turn("three")))
    assert [event.body for event in stored(world)] == ["one", "ok", "yes", "ok", "yes", "ok", "three", "ok"]


def replayed(records):
    now = codex("now")["timestamp"]
    return [record | {"timestamp": now} for record in records]


def test_what_a_fork_replays_is_stored_once_with_its_first_time(world):
    history = [*turn("one"), *turn("continue")]
    rollout(world, THREAD, *history)
    rollout(world, FORK, *replayed(history), codex("gap"), *turn("continue"), forked_from_id=THREAD)
    imported(world, world.folder / "2026")
    found = stored(world)
    assert [event.ts for event in found[:4]] == [record["timestamp"] for record in history]
    assert [(event.session, event.body) for event in found[4:]] == [(FORK, "continue"), (FORK, "ok")]


def test_so_it_is_when_the_fork_is_read_first(world):
    history = [*turn("one"), *turn("continue")]
    fork = rollout(world, FORK, *replayed(history), codex("gap"), *turn("own"), forked_from_id=THREAD)
    imported(world, fork)
    imported(world, parent := rollout(world, THREAD, *history, *turn("continue")))
    assert said(stored(world)) == ["one", "continue", "own", "continue"]
    assert [event.ts for event in stored(world)[:4]] == [record["timestamp"] for record in history]
    assert imported(world, shutil.copytree(parent.parent, world.folder / "moved"))["added"] == 0


def test_a_fork_does_not_bring_back_what_its_parent_forgot_and_stands_alone_without_one(world):
    history = [*turn("one"), *turn("bluefalcon")]
    imported(world, rollout(world, THREAD, *history))
    world.run("thread", "forget", stored(world)[2].typed_id, "--yes")
    imported(world, rollout(world, FORK, *replayed(history), codex("gap"), *turn("own"), forked_from_id=THREAD))
    assert said(stored(world)) == ["one", "own"]
    imported(world, rollout(world, "orphan", *replayed(turn("only copy")), forked_from_id="gone"))
    assert said(stored(world))[-1] == "only copy"


def test_call_ids_that_a_provider_uses_again_lose_no_call(world):
    def call(word):
        made = codex("response_item", type="function_call", name="shell", call_id="call_0", arguments=word)
        return [made, codex("response_item", type="function_call_output", call_id="call_0", output=word)]

    imported(world, rollout(world, THREAD, *call("ls"), *call("pwd")))
    assert [event.text for event in stored(world)] == ["ls", "ls", "pwd", "pwd"]


def test_a_rollout_from_before_september_2025_is_filed_under_its_folder(world):
    other = world.folder / "app"
    environment = f"<environment_context>\n  <cwd>{other}</cwd>\n</environment_context>"
    bare = [codex_message(*said)["payload"] for said in (("user", environment), ("user", "yes"), ("user", "yes"))]
    header = {"id": THREAD, "timestamp": "2025-08-20T10:00:00.000Z", "instructions": None}
    imported(world, write_lines(world.folder / "old.jsonl", [header, {"record_type": "state"}, *bare]))
    found = [event for event in every_event(world.ctx(project=other).store) if event.kind == "user_message"]
    assert [(event.session, event.ts, event.body) for event in found] == [(THREAD, header["timestamp"], "yes")] * 2


def test_codex_tells_typed_words_from_its_own_and_from_the_editors(world):
    ide = "# Context from my IDE setup:\n\n## Open tabs:\n- a.py\n\n## My request for Codex:\nwhy so slow?"
    answers = '{"answers": {"db": {"answers": ["Other", "user_note: use DuckDB"]}}}'
    records = [
        codex_message("user", "<recommended_plugins>a</recommended_plugins>"),
        *(codex_message("user", ide), codex("event_msg", type="user_message", message=ide)),
        codex("response_item", type="function_call", name="request_user_input", call_id="c", arguments="{}"),
        codex("response_item", type="function_call_output", call_id="c", output=answers),
    ]
    imported(world, rollout(world, THREAD, *records))
    assert said(stored(world)) == ["why so slow?", "Other\nuse DuckDB"]
    assert sum("a.py" in event.body for event in stored(world) if event.kind == "notice") == 1


def test_our_isolation_notice_in_a_rollout_is_honoured_in_a_fresh_store(world):
    notice = codex_message("developer", "<thread_memory>\nThis session is isolated.\n</thread_memory>")
    imported(world, rollout(world, THREAD, *turn("shared"), codex_message("user", "secret"), notice, *turn("more")))
    assert [event.body for event in stored(world) if not event.private] == ["shared", "ok"]


def test_dsh_logs_a_scripts_calls_a_failure_in_words_and_a_message_that_only_waited(world):
    inner = {"rootCallId": "c", "subCallId": "c:1", "name": "bash", "arguments": {"command": "make"}}
    failure = [{"type": "text", "text": "no rule\n[Command finished with exit code 2]"}]
    waiting, delivered = dsh_user("never delivered"), dsh_user("delivered")
    log = dsh_log(
        world.project,
        "d1",
        ("turn/start", {}),
        ("tool/ptc-dispatch-start", inner),
        ("tool/ptc-dispatch", inner | {"isError": False, "content": failure}),
        ("agent/inbox/spliced", {"inserted": [delivered[1], waiting[1]]}),
        delivered,
    )
    imported(world, write_lines(world.folder / "session.v4.jsonl", log))
    call, result, *rest = stored(world)
    assert (call.kind, call.input, result.tool, result.error) == ("tool_call", {"command": "make"}, "bash", True)
    assert said(rest) == ["delivered", "never delivered"]


def test_a_goal_and_a_late_answer_are_typed_words_in_codex_unless_the_model_set_the_goal(world):
    def goal(objective, **fields):
        return codex("event_msg", type="thread_goal_updated", goal={"objective": objective, "createdAt": 1}, **fields)

    tag = "send_user_message_question_reply"
    answer = f'<{tag}>\n[{{"question": "Which?", "answer": "DuckDB"}}]\n</{tag}>'
    own = {"name": "create_goal", "call_id": "c", "arguments": '{"objective": "tidy up"}'}
    records = [
        *(goal("ship it"), goal("ship it"), goal("the model's", turnId="t"), goal("the model's")),
        *(codex("response_item", type="function_call", **own), goal("tidy up")),
        *(codex_message("user", answer), codex("event_msg", type="user_message", message=answer)),
    ]
    imported(world, rollout(world, THREAD, *records))
    assert said(stored(world)) == ["/goal ship it", "DuckDB"]


def dsh_call(tool, output):
    result = {"toolCallId": "c", "content": [{"type": "text", "text": output}]}
    return ("tool/call", {"callId": "c", "name": tool}), ("tool/result", {"message": result})


@pytest.mark.parametrize(
    ("output", "failed"),
    [
        ("[killed by signal: SIGKILL]", True),
        ("half\n[timed out after 300ms]", True),
        ("[shell exited: code 137]\nThe persistent bash shell was reset; the next call starts afresh.", True),
        ("[Command finished with exit code 0]", False),
        ("the log says [exit code: 1] twice", False),
    ],
)
def test_dsh_tells_a_failure_by_its_last_line(world, output, failed):
    imported(world, write_lines(world.folder / "d.jsonl", dsh_log(world.project, "d1", *dsh_call("bash", output))))
    assert stored(world)[-1].error == failed


def test_dsh_keeps_a_commands_arguments_and_answers_as_typed_and_other_speakers_as_notices(world):
    answers = '{"answers": [{"id": "db", "selected": [], "custom": "%s"}]}'
    log = dsh_log(
        world.project,
        "d1",
        ("command/run", {"commandId": "1", "name": "goal", "args": " ship it"}),
        *(("command/run", {"commandId": "2", "name": "plan", "args": " add a test"}), dsh_user("add a test")),
        *dsh_call("ask_user_question", answers % "DuckDB"),
        *dsh_call("bash", answers % "forged"),
        dsh_user(answers % "later", "user-question-reply"),
        dsh_user("check the build", "schedule"),
    )
    imported(world, write_lines(world.folder / "d.jsonl", log))
    assert said(stored(world)) == ["/goal ship it", "add a test", "DuckDB", "later"]
    assert (stored(world)[-1].kind, stored(world)[-1].body) == ("notice", "check the build")
