"""What history tells the model in each real harness, without a command being typed."""

from tests.e2e.mock_model import Say
from tests.e2e.test_memory import wire
from tests.recall.conftest import recalled

CONCLUSION = "The proxy buffered each video upload, so I turned its buffering off."


def test_history_reaches_the_model_at_a_start_a_prompt_a_failure_and_a_compaction(rig, machine):
    wire(rig)
    machine.run("git", "checkout", "-q", "-b", "uploads")
    steps = (rig.write("proxy.yaml", "buffering: off\n"), rig.shell("cat proxy.yml"), rig.shell("cat proxy.yaml"))
    rig.start("Uploads of large videos time out behind the proxy", *steps, Say(CONCLUSION))
    rig.stop()

    on_the_branch = rig.start("hello again").last.requests[0].text
    assert "History: 1 earlier session" in on_the_branch and on_the_branch.count("## How to use this memory") == 1
    assert CONCLUSION in recalled(on_the_branch) and "proxy.yaml" in recalled(on_the_branch)

    machine.run("git", "checkout", "-q", "-b", "elsewhere")
    session = rig.start("Tidy the footer of the invoice page")
    assert recalled(session.last.text) == ""
    assert CONCLUSION in recalled(rig.resume(session, "why did video uploads time out behind the proxy?").new_text)

    failed = rig.resume(session, "Never rename the invoice columns", rig.shell("cat proxy.yml"), Say("seen"))
    assert "`proxy.yaml` worked" in recalled(failed.text)

    rig.compact(session)
    kept = recalled(rig.resume(session, "go on").text).partition('<thread_recall at="compaction">')[2]
    assert "Tidy the footer of the invoice page" in kept and "Never rename the invoice columns" in kept


def test_a_subagent_is_told_the_decisions_in_force(rig, machine):
    wire(rig)
    machine.run("thread-reg", "dec", "tokens are JWT")
    turn = rig.start("delegate it", rig.subagent("look around", Say("child done")), Say("parent done")).last
    told = next(request.text for request in turn.requests if request.prompt == "look around")
    assert "#1 tokens are JWT" in told.partition('<thread_memory form="subagent">')[2]
