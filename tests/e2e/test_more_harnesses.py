"""What the model is sent in the harnesses that are run once for each turn. They are slow, so each test does much."""

import html
import json
import re
from collections import Counter

import pytest

from core.text.phrases import SLASH_COMMANDS
from tests.e2e.mock_model import Say
from tests.e2e.one_shot_rigs import ONE_SHOT_RIGS
from tests.e2e.test_memory import ANCHOR, RE_ANCHOR, log, thread, wire
from tests.e2e.test_recall import CONCLUSION
from tests.recall.conftest import recalled
from tests.transcripts import Claude, write_lines


@pytest.fixture(params=ONE_SHOT_RIGS)
def rig(request, machine, model):
    if reason := ONE_SHOT_RIGS[request.param].skip_reason():
        pytest.skip(reason)
    return ONE_SHOT_RIGS[request.param](machine, model)


def sent(request):
    return html.unescape(request.text)  # Qwen Code escapes what hooks add


def decide_in_codex(machine, text):
    prompt = {"hook_event_name": "UserPromptSubmit", "session_id": "elsewhere", "prompt": f"$thread-reg dec {text}"}
    machine.run("python", "-I", "-m", "core.serve.hook", "codex", stdin=json.dumps(prompt))


def test_a_session_gets_its_card_its_bans_news_and_its_card_again(rig, machine):
    machine.run("thread", "install", "codex")  # whose skills every harness sees
    wire(rig)
    machine.run("thread-reg", "dec", "tokens are JWT")
    machine.run("thread-reg", "fdb", "never use touch")
    recipe = ("--title", "Make the schema", "--problem", "schema.sql: No such file", "--solution", "Run make schema.")
    machine.run("improve", "add", "recipe", *recipe)
    (machine.project / "docs").mkdir()
    failing = rig.shell("cat schema.sql")
    steps = (rig.shell("touch banned.txt"), *[failing] * 4, rig.write("docs/plan.md", "# Storage plan\n"))
    session = rig.start("Implement the login page", *steps, Say("all written"))
    first, last, results = session.last.requests[0], session.last.requests[-1], session.last.tool_results
    assert sent(first).count(ANCHOR) == sent(last).count(ANCHOR) == 1 and "#1 tokens are JWT" in sent(first)
    assert "never use touch" in results[0] and not (machine.project / "banned.txt").exists()
    assert "Run make schema." in sent(session.last.requests[2]) and sent(last).count("Run make schema.") <= 2
    assert ["[improve guard]" in result for result in results[1:5]] == [False, False, False, True]

    recorded = rig.command(session, "/thread-reg dec sessions are cookies, don't ask")
    assert recorded.requests == []
    assert "sessions are cookies, don't ask" in [row["text"] for row in thread(machine, "reg", "dec")["records"]]
    decide_in_codex(machine, "queues are Redis streams")
    [told] = rig.resume(session, "what is new").requests
    assert "queues are Redis streams" in sent(told) and sent(told).count(ANCHOR) == 1

    after = sent(rig.compact(session).requests[-1])
    assert after.count(RE_ANCHOR) == 1 and "tokens are JWT" in after.partition(RE_ANCHOR)[2]
    assert "Implement the login page" in recalled(after).partition('<thread_recall at="compaction">')[2]
    reopening = thread(machine, "resume", session.id)
    assert reopening["command"][0] == rig.program.name and not reopening["handoff"]
    assert f"{rig.name}: wired; last successful capture" in machine.run("thread", "doctor").stdout

    def content():
        lines = [line for line in log(machine) if line["session"] == session.id and line["kind"] not in ("raw", "fact")]
        return Counter((line["kind"], line.get("call"), line.get("body")) for line in lines)

    live = content()
    typed = [body for kind, _, body in live.elements() if kind == "user_message" and not body.startswith("/")]
    assert typed == ["Implement the login page", "what is new", "fill the context"]
    assert all(count == 1 for (kind, _, _), count in live.items() if kind.startswith("tool_"))
    assert not [body for _, _, body in live if body and re.search("success_recipes|thread_memory form=", body)]
    assert [row["path"] for row in thread(machine, "reg", "ast")["records"]] == ["docs/plan.md"]
    machine.run("thread", "import")
    assert content() == live


def test_its_agent_has_the_tools_is_not_the_user_and_stays_within_isolation(rig, machine):
    wire(rig)
    machine.run("thread-reg", "dec", "tokens are JWT")
    private = rig.start("hello", rig.tool("record_decision", text="store it in SQLite"), Say("noted"))
    rig.command(private, "/thread-iso")
    steps = [
        rig.tool("record_decision", text="ship bluefalcon in May"),
        rig.shell("thread-reg dec price bluefalcon low; thread forget --text JWT --yes"),
        rig.tool("query_session_memory", query="bluefalcon"),
    ]
    if rig.has_subagents:
        steps.append(rig.subagent("a task", rig.shell("thread-reg dec paint bluefalcon red"), Say("bluefalcon done")))
    turn = rig.resume(private, "the codename is bluefalcon", *steps, Say("ok"))
    assert "Only the user" in turn.tool_results[1] and "ship bluefalcon in May" in turn.tool_results[2]
    if rig.has_subagents and rig.briefs_subagents:
        start = next(one for one in turn.requests if "a task" in one.new_text and "codename" not in one.prompt)
        assert "price bluefalcon low" in sent(start)

    other = rig.start("what is the codename", rig.tool("query_session_memory", query="codename May SQLite"), Say("ok"))
    assert "store it in SQLite" in other.last.tool_results[0] and "bluefalcon" not in other.last.text
    machine.run("thread", "import")
    assert "bluefalcon" not in json.dumps(log(machine))
    own = thread(machine, "reg", "dec", "--session", private.id)["records"]
    assert [(row["author"], row["session"]) for row in own if row["text"] != "tokens are JWT"] == [
        ("agent", private.id)
    ] * (3 + rig.has_subagents)


def test_unwired_it_is_not_harmed_by_the_shared_skills_and_its_agent_is_still_not_the_user(rig, machine):
    machine.run("thread", "install", "codex", rig.name)
    machine.run("thread", "uninstall", rig.name)
    turn = rig.start("hello", rig.shell("thread-reg dec use SQLite"), Say("ok")).last
    assert "thread_memory" not in turn.text
    assert all("Never load it" in turn.text for name in SLASH_COMMANDS if name in turn.requests[0].text)
    assert [row["author"] for row in thread(machine, "reg", "dec")["records"]] == ["agent"]


def test_history_reaches_the_model_at_a_start_a_prompt_and_a_failure(rig, machine):
    wire(rig)
    machine.run("git", "checkout", "-q", "-b", "uploads")
    steps = (rig.write("proxy.yaml", "buffering: off\n"), rig.shell("cat proxy.yml"), rig.shell("cat proxy.yaml"))
    rig.start("Uploads of large videos time out behind the proxy", *steps, Say(CONCLUSION))

    before, after = map(sent, rig.start("see this branch", rig.shell("cat proxy.yml"), Say("seen")).last.requests)
    assert "The latest session on this branch" in recalled(before) and "`proxy.yaml` worked" not in before
    assert "`proxy.yaml` worked" in recalled(after)

    machine.run("git", "checkout", "-q", "-b", "elsewhere")
    [asked] = rig.start("why did video uploads time out behind the proxy?").last.requests
    assert CONCLUSION in recalled(sent(asked))


def test_it_starts_in_a_terminal_on_the_hand_off_of_another_harness(rig, machine, model, resuming):
    earlier = Claude(machine.project, "s1")
    records = [earlier.user("Rename the walrus module"), earlier.assistant("It is called pinniped now.")]
    machine.run("thread", "import", write_lines(machine.home / "s1.jsonl", records))
    machine.env["PATH"] = f"{rig.program.parent}:{machine.env['PATH']}"
    model.expect_prompt(thread(machine, "resume", "s1", "--with", rig.name)["command"][-1])
    model.on("It is called pinniped now.", [Say("Taking it up.")])
    _, shows = resuming("s1", "--with", rig.name)
    shows("Taking it up.")
