"""Lessons, recipes, the guard and skills in each real harness."""

import json
import re

from tests.e2e.mock_model import Say
from tests.e2e.test_memory import eventually, wire
from tests.learning.mock_endpoint import endpoint

LESSONS = "<error_improvement_lessons>"
RULE = "Add dependencies with pnpm and never with npm."
ANSWERS = {
    "You are the Curator": {"actions": [{"candidate": 2, "verdict": "new"}]},
    "You are the Writer": {
        "entries": [{"candidates": [1], "title": "Install with pnpm", "prevention": RULE, "keywords": "dependency"}]
    },
}


def improve(machine, *words):
    return json.loads(machine.run("improve", *words, "--json").stdout)


def waiting(machine):
    return improve(machine, "drafts")["drafts"]


def test_a_correction_becomes_a_lesson_and_then_a_skill(rig, machine, model):
    wire(rig)
    machine.run("thread", "config", "capture.min_queue_size", "1")
    with endpoint(ANSWERS) as (address, seen):
        if rig.name == "dsh":
            for start, answer in ANSWERS.items():
                model.on_system(start, json.dumps(answer))
            machine.run("thread", "config", "capture.with", "dsh")
        else:
            machine.run("thread", "config", "capture.base_url", address)
            machine.run("thread", "config", "capture.model", "mock")
        machine.run("thread", "config", "capture.distill_enabled", "false")
        session = rig.start("set the project up", Say("I ran npm install."))
        machine.run("thread", "config", "capture.distill_enabled", "true")
        rig.resume(session, "No, we use pnpm here", Say("Understood."))
        [draft] = eventually(lambda: waiting(machine))
    asked = [body for _, body in seen] or [request.text for request in model.requests if request.kind == "side"]
    assert len(asked) == 2 and "we use pnpm here" in asked[0] and "I ran npm install." in asked[0]
    assert RULE not in rig.resume(session, "add a dependency while it is a draft").text

    approved = rig.command(session, f"/improve-review approve {draft['id']}")
    assert approved.all_requests == [] and "Approved" in approved.output
    assert LESSONS not in rig.resume(session, "tell me the time", rig.shell("true"), Say("noon")).text
    for number in range(3):
        turn = rig.resume(session, f"add dependency number {number}", rig.shell("true"), Say("added"))
        assert turn.requests[0].text.count(RULE) == turn.text.count(RULE) == 1

    [proposal] = eventually(lambda: waiting(machine))
    lesson = improve(machine, "show", draft["id"])
    assert (lesson["hits"], lesson["maturity"]) == (3, "validated") and not list(
        machine.project.rglob("install-with-pnpm")
    )
    rig.command(session, f"/improve-review approve {proposal['id']}")
    rig.stop()
    listed = rig.start("what skills are there").last.text
    assert "install-with-pnpm" in listed
    assert listed.count("- install-with-pnpm: " if rig.lists_skills_by_name else "Use when: dependency") == 1
    why = machine.run("thread", "why", draft["id"]).stdout
    assert "No, we use pnpm here" in why and "install-with-pnpm" in why


def test_a_failing_call_is_stopped_on_its_fourth_try_and_passes_on_the_retry(rig, machine):
    wire(rig)
    recipe = (
        "--title",
        "Generate the schema",
        "--problem",
        "schema.sql: No such file",
        "--solution",
        "Run make schema.",
    )
    improve(machine, "add", "recipe", *recipe)
    failing = rig.shell("echo try >> tries.txt; cat schema.sql")
    turn = rig.start("show it", *[failing] * 5, Say("giving up")).last
    assert ["[improve guard]" in result for result in turn.tool_results] == [False, False, False, True, False]
    assert "failed 3 times" in turn.tool_results[3]
    assert (machine.project / "tries.txt").read_text().split() == ["try"] * 4
    assert "Run make schema." in turn.requests[1].new_text and turn.text.count("<success_recipes>") == 1
    rig.stop()
    assert [rule["count"] for rule in improve(machine, "rules")["rules"]] == [4]


def test_a_lesson_returns_after_compaction(rig, machine):
    wire(rig)
    improve(machine, "add", "lesson", "--title", "Install with pnpm", "--prevention", RULE, "--keywords", "dependency")
    session = rig.start("add a dependency")
    assert RULE in session.last.text
    rig.resume(session, "one more exchange")
    rig.compact(session)
    assert rig.resume(session, "add another dependency").text.count(RULE) == 1


def test_the_model_records_a_recipe_but_cannot_approve_a_draft(rig, machine):
    wire(rig)
    session = rig.start("No, sign commits with gpg")
    [draft] = eventually(lambda: improve(machine, "distill") and waiting(machine))
    record = rig.tool("improve_record_recipe", title="Stale jars", problem="gradle is stale", solution="gradle --stop")
    turn = rig.resume(session, "note it", record, rig.tool("improve_review_drafts", action="list"), Say("ok"))
    assert "Recorded recipe-" in turn.tool_results[0] and draft["id"] in turn.tool_results[1]
    assert [entry["attributed_to"] for entry in improve(machine, "list", "recipes")["entries"]] == [
        "agent:improve_record_recipe"
    ]
    # A sandbox may hide this checkout and the scratch home, so the command runs outside it with the shell's variable.
    turn = rig.resume(session, "do it yourself", rig.shell("env | grep _SESSION_ID="), Say("ok"))
    variable = re.search(r"[A-Z_]+_SESSION_ID=\S+", turn.tool_results[0])[0]
    refusal = machine.run("env", variable, "improve", "approve", draft["id"], check=False).stderr
    assert "Only the user" in refusal and len(waiting(machine)) == 1


def test_each_harness_serves_as_the_model_without_tools_hooks_or_a_session(rig, machine, model):
    wire(rig)
    rig.start("I would rather have British spelling")
    rig.stop()
    preference = {"candidates": [1], "kind": "preference", "text": "Use British spelling."}
    model.on_system("You are the Curator", json.dumps({"actions": [{"candidate": 1, "verdict": "preference"}]}))
    model.on_system("You are the Writer", json.dumps({"entries": [preference]}))
    machine.env["PATH"] += f":{rig.program.parent}"
    logs, asked = set(machine.home.rglob("*.jsonl*")), len(model.requests)
    stored = machine.run("thread", "export").stdout.count("user_message")

    [offer] = improve(machine, "mine", "--with", rig.name, "--yes")["offers"]
    assert [(request.tools, "thread_memory" in request.text) for request in model.requests[asked:]] == [([], False)] * 2
    assert set(machine.home.rglob("*.jsonl*")) == logs
    assert machine.run("thread", "export").stdout.count("user_message") == stored
    improve(machine, "approve", offer["id"])
    assert "Use British spelling." in rig.start("hello").last.text


def test_an_entry_arrives_when_its_command_is_used(rig, machine):
    wire(rig)
    improve(machine, "add", "lesson", "--title", "Dates", "--prevention", "Print UTC.", "--when-using", "date")
    turn = rig.start("what day is it", rig.shell("true"), rig.shell("date"), Say("Monday")).last
    assert ["Print UTC." in request.text for request in turn.requests] == [False, False, True]
