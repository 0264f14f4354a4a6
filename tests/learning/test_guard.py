import json

import pytest

from core.commands.improve import entries, rules
from core.errors import ThreadError
from core.live import lessons as live
from core.shell.errors import error_line, error_signature
from tests.benchmarks import guard as benchmark

DAY = 86_400


def listed(user):
    return rules.run(user.world.ctx(now=user.now)).data["rules"]


@pytest.mark.parametrize("via", [("hook",), ("log",), ("hook", "log"), ("log", "hook"), ("hook", "hook", "log")])
def test_the_fourth_try_is_stopped_once_however_the_failures_arrive(user, via):
    session = user.session()
    session.fail("npm run seed", times=2, via=via)
    assert session.denial("npm run seed") is None
    session.fail("npm run seed", times=1, via=via)
    reason = session.denial("npm  run seed 2>&1")
    assert "failed 3 times" in reason and "ECONNREFUSED" in reason and "retry will pass" in reason
    assert session.denial("npm run seed") is None


def test_a_transcript_that_arrives_late_changes_nothing(user):
    session = user.session()
    seen = [session.run("make", via=["hook"]), session.edit(via=["hook"]), *session.fail("make", via=["hook"])]
    for number, event in enumerate((event for pair in seen for event in pair), 1):
        event.id = number
    live.observe(session.ctx, [event for pair in seen for event in pair])
    assert "failed 3 times" in session.denial("make")


def test_reused_call_ids_and_results_in_a_later_batch_still_count(user):
    session = user.session()
    for _ in range(3):
        live.observe(
            session.ctx, [session.store(kind="tool_call", tool="exec_command", call="0", input={"cmd": "make"})]
        )
        result = session.store("make: no rule", "tool_result", call="0", error=True)
        live.observe(session.ctx, [result])
        live.observe(session.ctx, [result])
    assert "failed 3 times" in session.denial("make")


def test_other_calls_and_other_projects_are_not_stopped(user):
    session = user.session()
    session.fail("git push")
    assert not any(map(session.denial, ["git status", 'echo "git push"', "git push origin main"]))
    assert session.denial({"command": "git push", "dangerouslyDisableSandbox": True}) is None
    assert user.session(project=user.other_project).denial("git push") is None
    assert user.session("later").denial({"description": "Try again", "command": "git push"})


def test_key_order_and_length_do_not_hide_a_loop(user):
    session, address = user.session(), "http://localhost/" + "a" * 500
    session.fail({"url": address, "prompt": "x"}, "503 unavailable", tool="WebFetch")
    assert session.denial({"url": address + "b", "prompt": "x"}, "WebFetch") is None
    assert session.denial({"prompt": "x", "url": address}, "WebFetch")


def test_rerunning_tests_after_edits_is_work(user):
    session = user.session()
    for _ in range(6):
        assert session.denial("pytest") is None
        session.run("pytest", "FAILED test_a.py::test_a - assert 1 == 2")
        session.edit()
    assert listed(user) == []


@pytest.mark.parametrize(
    ("between", "lifts"),
    [
        ("git status && cat log | tail -5", False),
        ("grep -rn 'a > b' . 2>/dev/null", False),
        ("docker compose up -d", True),
        ("echo PORT=1 > .env", True),
        ("sed -i s/a/b/ app.py", True),
        ("sleep 30", True),
    ],
)
def test_only_what_could_have_fixed_it_lifts_a_rule(user, between, lifts):
    session = user.session()
    session.fail("make")
    session.run(between)
    assert (session.denial("make") is None) == lifts


def test_the_user_saying_that_it_is_fixed_lifts_a_rule(user):
    session = user.session()
    session.fail("make")
    session.prompt("what does the Makefile do?")
    assert listed(user)[0]["state"] == "armed"
    session.prompt("I started the database, try again")
    assert session.denial("make") is None


def test_reading_the_file_lifts_a_rule_that_asked_for_it(user):
    session, edit = user.session(), {"file_path": "a.py", "old_string": "a", "new_string": "b"}
    session.fail(edit, "<tool_use_error>File has not been read yet.</tool_use_error>", tool="Edit")
    session.run({"file_path": "a.py"}, tool="Read")
    assert session.denial(edit, "Edit") is None


def test_a_longer_time_limit_is_a_change_after_a_timeout(user):
    session = user.session()
    for spent in (3012, 3020, 2998):
        session.run({"command": "make", "timeout": 3000}, f"timeout after {spent} ms")
    assert session.denial({"command": "make", "timeout": 60_000}) is None
    assert session.denial({"command": "make", "timeout": 3000})


def test_a_success_retires_the_rule_and_time_expires_it(user):
    session = user.session()
    session.fail("make")
    session.run("make")
    session.fail("make", times=1)
    assert listed(user) == [] and session.denial("make") is None
    session.fail("make", times=2)
    user.wait(8 * DAY)
    session.fail("make", times=1)
    assert listed(user) == [] and session.denial("make") is None


@pytest.mark.parametrize(
    "outcome",
    [
        "The user doesn't want to proceed with this tool use.",
        "[Request interrupted by user for tool use]",
        "Permission to use Bash with command make has been denied.",
        "Stopped by Thread: `make` is banned",
        "Error: [improve guard] This same call has failed 3 times",
    ],
)
def test_rejections_and_our_own_denials_are_not_failures(user, outcome):
    user.session().fail("make", outcome, times=4)
    assert listed(user) == []


def test_a_command_that_still_runs_neither_fails_nor_succeeds(user):
    session = user.session()
    session.fail("make")
    session.run("make", meta={"running": True})
    assert session.denial("make")


def test_a_warning_returns_after_its_cooldown_or_a_new_loop(user):
    session = user.session()
    session.fail("make")
    assert session.denial("make")
    session.fail("make", times=4)
    assert session.denial("make") is None
    user.wait(3601)
    assert session.denial("make")
    session.edit()
    session.fail("make")
    assert session.denial("make")


def test_deny_by_default_lifts_but_the_users_deny_stays(user):
    session = user.session(enforcement__default_mode="deny")
    session.fail("make")
    assert session.denial("make") and session.denial("make")
    session.edit()
    assert session.denial("make") is None
    name = listed(user)[0]["id"]
    with pytest.raises(ThreadError, match="Only the user"):
        rules.run(user.world.ctx(actor="agent"), "remove", name)
    rules.run(user.ctx, "mode", name, "deny")
    session.run("make")
    user.wait(100 * DAY)
    assert f"improve rules remove {name}" in session.denial("make")
    rules.run(user.ctx, "remove", name)
    assert session.denial("make") is None


def test_a_rule_quotes_its_lesson_only_while_that_is_enabled(user):
    lesson = user.add("Start postgres", "Run docker compose up db.", keywords="econnrefused postgres")
    session = user.session(enforcement__default_mode="deny")
    session.fail("make")
    assert listed(user)[0]["lesson"] == lesson and "docker compose up db" in session.denial("make")
    entries.switch(user.ctx, lesson, enabled=False)
    assert "docker" not in session.denial("make")


def test_the_cap_evicts_unlinked_rules_first_and_never_the_new_one(user):
    user.add("Start postgres", keywords="econnrefused")
    session = user.session(enforcement__max_rules=2)
    session.fail("linked")
    for command in ("old", "new"):
        session.fail(command, "segmentation fault")
    assert [rule["call"] for rule in listed(user)] == ["linked", "new"]


def test_an_isolated_session_is_guarded_and_leaves_no_trace(user):
    user.world.slash("/thread-iso", "secret", now=user.now)
    session = user.session("secret")
    session.fail("deploy bluefalcon", "bluefalcon refused", via=("hook", "log"))
    assert "failed 3 times" in session.denial("deploy bluefalcon")
    assert session.denial("deploy bluefalcon") is None and user.session().denial("deploy bluefalcon") is None
    assert b"bluefalcon" not in user.every_byte() and user.learned() == "[]"


def test_calls_that_change_nothing_write_nothing(user):
    session = user.session()
    session.run("ls")
    assert user.learned() == "[]"
    session.fail("make", times=1)
    before = session.ctx.store.db.total_changes
    session.run("ls")
    assert session.denial("make") is None and session.ctx.store.db.total_changes == before


def test_a_pinned_rule_holds_while_the_store_is_busy(user):
    session = user.session()
    session.fail("make")
    rules.run(user.ctx, "mode", listed(user)[0]["id"], "deny")
    with user.world.ctx().store.transaction():
        assert "forbidden" in session.denial("make")


def test_errors_are_signed_by_the_line_that_states_them():
    def signed(output):
        return error_signature(error_line(output))

    traceback = 'Traceback (most recent call last):\n  File "/srv/' + "app/" * 30 + 'main.py", line 3\n    go()\n'
    assert signed(traceback + "KeyError: 'a'") != signed(traceback + "OSError: full")
    assert signed("HTTP error 404") != signed("HTTP error 500")
    assert signed("Exit code 1\nError: /tmp/x1/a at :5001 in 3.2s") == signed(
        "Wall time: 2\nError: /tmp/y/a at :6002 in 11s"
    )


def test_backtest_replays_a_file_and_changes_nothing(world, tmp_path):
    lines = []
    for number, failed in enumerate([True, True, True, True, False]):
        call = {"session": "s1", "call": f"c{number}", "ts": f"2020-01-01T00:0{number}:00Z"}
        lines.append(call | {"kind": "tool_call", "tool": "Bash", "input": {"command": "make"}})
        lines.append(call | {"kind": "tool_result", "error": failed, "body": "no rule" if failed else "ok"})
    (path := tmp_path / "calls.jsonl").write_text("\n".join(map(json.dumps, lines)))
    found = world.json("improve", "backtest", path)
    assert found["calls"] == 5
    assert [(stop["session"], stop["call"], stop["failed"]) for stop in found["intercepted"]] == [("s1", "c3", True)]
    assert not (tmp_path / "thread-home").exists()


def test_on_real_calls_successes_pass_and_planted_loops_are_stopped(shared_data):
    figures = benchmark.measure(shared_data / "tool-calls.jsonl.gz")
    assert figures["stopped but succeeded"] * 1000 <= figures["succeeded"]
    assert figures["loops stopped"] == figures["loops planted"] > 0


def test_the_error_is_found_inside_a_shell_tools_labelled_report():
    report = "Command: cat missing\nDirectory: (root)\nOutput: cat: x: No such file\nError: (none)\nExit Code: 1"
    assert error_line(report) == "cat: x: No such file"
