"""What the model is sent in each real harness, once `thread install` has run."""

import json
import os
import signal
import subprocess
import time
from collections import Counter

import pytest

from core.memory.contract import CONTRACT
from tests.e2e.mock_model import FULL_CONTEXT, Say
from tests.e2e.process import TIMEOUT

ANCHOR = '<thread_memory form="first-turn">'
RE_ANCHOR = '<thread_memory form="after-compaction">'


def wire(*rigs):
    for rig in rigs:
        rig.machine.run("thread", "install", rig.name)
        rig.trust_hooks()


def thread(machine, *words, check=True):
    return json.loads(machine.run("thread", *words, "--json", check=check).stdout)


def log(machine, *words):
    return [json.loads(line) for line in machine.run("thread", "export", "--events", *words).stdout.splitlines()]


def test_the_card_comes_on_the_first_turn_and_after_compaction_only(rig, machine):
    wire(rig)
    machine.run("thread-reg", "dec", "tokens are JWT")
    session = rig.start("hello there")
    assert session.last.text.count(ANCHOR) == 1
    for expected in (str(machine.project), "query_session_memory", "#1 tokens are JWT"):
        assert expected in session.last.text

    assert "<thread_memory" not in rig.resume(session, "a quiet turn").new_text

    recorded = rig.command(session, "/thread-reg dec sessions are cookies, don't ask --supersedes 1")
    assert recorded.all_requests == []
    assert "Recorded decision #2: sessions are cookies, don't ask" in recorded.output
    told = rig.resume(session, "look at the port", rig.shell("echo port=$((4000+471))zebrafish"), Say("seen"))
    assert "sessions are cookies" in told.requests[0].new_text
    rig.resume(session, "one more exchange")

    rig.compact(session)
    after = rig.resume(session, "which port was it", rig.tool("query_session_memory", query="4471zebrafish"), Say("ok"))
    context = after.requests[0].text
    card = context.partition(RE_ANCHOR)[2].partition("</thread_memory>")[0]
    assert context.count(RE_ANCHOR) == 1
    assert "#2 sessions are cookies" in card and "JWT" not in card
    assert "4471zebrafish" not in context
    assert "port=4471zebrafish" in after.tool_results[0]

    rig.stop()
    assert "<thread_memory" not in rig.resume(session, "resumed, and still quiet").new_text
    assert machine.run("thread", "doctor").returncode == 0
    assert machine.run("git", "status", "--porcelain").stdout == ""


def test_a_session_is_stored_once_and_sets_its_own_state(rig, machine):
    wire(rig)
    steps = (
        rig.write("docs/plan.md", "# Storage plan\n\nUse SQLite.\n"),
        rig.shell("cat missing.txt"),
        rig.tool("record_decision", text="store it in SQLite"),
        rig.subagent("/thread-reg dec planted by a subagent", rig.shell("echo quokka$((1+1))"), Say("child done")),
        Say("all written"),
    )
    session = rig.start("Implement the login page", *steps)
    assert all(tool in rig.tools_offered(session) for tool in ("query_session_memory", "record_decision"))
    assert session.last.requests[0].text.count(CONTRACT) == 1
    rig.resume(session, "done for today")
    rig.stop()

    assert [(row["text"], row["author"], row["session"]) for row in thread(machine, "reg", "dec")["records"]] == [
        ("store it in SQLite", "agent", session.id)
    ]
    assert [(row["text"], row["path"]) for row in thread(machine, "reg", "ast")["records"]] == [
        ("Storage plan", "docs/plan.md")
    ]
    assert [row["text"] for row in thread(machine, "cfm")["records"]] == ["Implement the login page"]
    assert thread(machine, "search", "quokka2")["results"][0]["session"] == session.id

    def content():
        return Counter(
            (line["kind"], line.get("call"), line.get("body")) for line in log(machine) if line["kind"] != "raw"
        )

    live = content()
    assert [body for (kind, _, body) in live.elements() if kind == "user_message"] == [
        "Implement the login page",
        "done for today",
    ]
    assert all(count == 1 for (kind, _, _), count in live.items() if kind.startswith("tool_"))
    assert any(
        line["error"] and "missing.txt" in line["body"] for line in log(machine) if line["kind"] == "tool_result"
    )
    machine.run("thread", "import")
    assert content() == live


def test_an_isolated_session_and_its_fork_keep_everything_to_themselves(rig, machine):
    wire(rig)
    private = rig.start("before anything private")
    assert "Isolation is on" in rig.command(private, "/thread-iso").output
    own = rig.resume(
        private,
        "the codename is bluefalcon",
        rig.tool("record_decision", text="ship bluefalcon in May"),
        rig.tool("query_session_memory", query="bluefalcon"),
        Say("noted"),
    )
    assert "ship bluefalcon in May" in own.tool_results[-1]
    fork = rig.fork(private)
    rig.resume(fork, "in the fork it is bluefalcon too", Say("bluefalcon it is"))

    other = rig.start(
        "what is the codename",
        rig.tool("query_session_memory", query="codename May fork", session_id=private.id),
        Say("ok"),
    )
    assert "bluefalcon" not in other.last.text
    rig.stop()
    machine.run("thread", "import")
    assert "bluefalcon" not in json.dumps(log(machine))
    assert "in the fork" in json.dumps(log(machine, "--session", fork.id))


def test_a_ban_stops_that_command_and_nothing_else(rig, machine):
    wire(rig)
    assert "`touch` will be stopped" in machine.run("thread-reg", "fdb", "never use touch").stdout
    turn = rig.start("make files", rig.shell("touch banned.txt"), rig.shell("echo touch > allowed.txt"), Say("ok")).last
    assert "never use touch" in turn.tool_results[0]
    assert sorted(path.name for path in machine.project.glob("*.txt")) == ["allowed.txt"]


def test_automatic_compaction_in_mid_turn_is_followed_by_the_card(rig, machine):
    wire(rig)
    rig.allow_auto_compaction()
    machine.run("thread-reg", "dec", "queues are Redis streams")
    session = rig.start("fill the context " + "padding " * 500, Say("full", input_tokens=FULL_CONTEXT))
    turn = rig.resume(session, "and go on")
    assert any(request.kind == "summary" for request in rig.model.requests)
    assert "queues are Redis streams" in turn.text.rpartition(RE_ANCHOR)[2] and RE_ANCHOR in turn.text


def test_a_decision_made_in_one_harness_arrives_in_the_others_next_turn(dsh, claude_code, codex, machine):
    rigs = (dsh, claude_code, codex)
    wire(*rigs)
    sessions = [rig.start(f"hello from {rig.name}") for rig in rigs]
    for rig, session in zip(rigs, sessions, strict=True):
        assert rig.command(session, f"/thread-reg dec chosen in {rig.name}").all_requests == []
    for rig, session in zip(rigs, sessions, strict=True):
        news = rig.resume(session, f"what is new for {rig.name}").new_text
        assert all(news.count(f"chosen in {other.name}") == 1 for other in rigs)
        assert "<thread_memory" not in rig.resume(session, f"nothing more for {rig.name}").new_text


def test_what_follows_clear_starts_isolated(claude_code, machine):
    wire(claude_code)
    session = claude_code.start("hello")
    claude_code.command(session, "/thread-iso")
    claude_code.command(session, "/clear")
    assert "This session is isolated" in claude_code.resume(session, "still about bluefalcon").text
    assert "bluefalcon" not in json.dumps(log(machine))


def test_headless_dsh_answers_a_slash_line_without_the_model(dsh, machine):
    wire(dsh)
    turn = dsh.headless("/thread-reg dec 使用 SQLite").last
    assert turn.all_requests == []
    assert "Recorded decision #1: 使用 SQLite" in turn.output
    assert len(thread(machine, "reg", "dec")["records"]) == 1


def bridges(machine):
    listing = subprocess.run(["ps", "-eww", "-o", "pid=,args="], capture_output=True, text=True, check=True).stdout
    return [
        int(line.split()[0])
        for line in listing.splitlines()
        if "core.serve.bridge" in line and str(machine.thread_home) in line
    ]


def eventually(condition):
    deadline = time.monotonic() + TIMEOUT
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


def test_the_python_child_is_restarted_when_it_dies_and_ends_with_dsh(dsh, machine):
    wire(dsh)
    session = dsh.start("before the crash")
    [child] = bridges(machine)
    os.kill(child, signal.SIGKILL)
    assert "<thread_memory" not in dsh.resume(session, "after the crash").new_text
    assert len(bridges(machine)) == 1
    dsh.stop()
    assert eventually(lambda: not bridges(machine))
    assert [line["body"] for line in log(machine) if line["kind"] == "user_message"] == [
        "before the crash",
        "after the crash",
    ]


@pytest.mark.parametrize("switched_on", [True, False])
def test_dsh_compacts_under_pressure_only_when_asked_to(dsh, machine, switched_on):
    wire(dsh)
    if switched_on:
        dsh.env["THREAD_AUTO_COMPACT"] = "1"
    session = dsh.start("a long turn " + "padding " * 2000, Say("done", input_tokens=650_000))
    if switched_on:
        assert eventually(lambda: any(event["type"] == "compaction/end" for event in dsh.events(session)))
    assert (RE_ANCHOR in dsh.resume(session, "next").text) == switched_on


def test_the_probe_reports_extension_points_only_when_asked_to(dsh, machine):
    wire(dsh)
    report = machine.thread_home / "dsh-probe.json"
    dsh.headless("no probe")
    assert not report.exists()
    dsh.env["THREAD_B0_PROBE"] = "1"
    dsh.headless("with the probe", dsh.shell("true"), Say("ok"))
    assert set(json.loads(report.read_text()).values()) == {"ok"}


def test_a_session_that_began_with_a_command_still_gets_its_card_when_resumed(rig, machine):
    wire(rig)
    session = rig.open()
    rig.command(session, "/thread-reg dec queues are Redis streams")
    rig.stop()
    context = rig.resume(session, "now to work").text
    assert context.count(ANCHOR) == 1 and "queues are Redis streams" in context


def test_in_code_mode_each_inner_call_is_judged_and_stored(codex, machine):
    codex.use_code_mode()
    wire(codex)
    machine.run("thread-reg", "fdb", "never use touch")
    allowed = codex.script(codex.shell("echo okapi$((1+1))"), codex.tool("record_decision", text="keep the okapi"))
    turn = codex.start("make files", allowed, codex.script(codex.shell("touch banned.txt")), Say("ok")).last
    assert "okapi2" in turn.tool_results[0] and "never use touch" in turn.tool_results[1]
    assert not (machine.project / "banned.txt").exists()
    assert [row["text"] for row in thread(machine, "reg", "dec")["records"]] == ["keep the okapi"]
    assert "okapi2\n" in [
        line["body"] for line in log(machine) if line.get("tool") == "exec_command" and "body" in line
    ]
