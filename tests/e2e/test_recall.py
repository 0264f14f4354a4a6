"""What history tells the model in each real harness, without a command being typed."""

import pytest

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

    on_the_branch = rig.start("look at this branch").last.requests[0].text
    assert "History: 1 earlier session" in on_the_branch and on_the_branch.count("## How to use this memory") == 1
    assert "The latest session on this branch" in recalled(on_the_branch) and CONCLUSION not in on_the_branch

    machine.run("git", "checkout", "-q", "-b", "elsewhere")
    session = rig.start("Tidy the footer of the invoice page")
    assert recalled(session.last.text) == ""
    assert CONCLUSION in recalled(rig.resume(session, "why did video uploads time out behind the proxy?").new_text)

    failed = rig.resume(session, "Never rename the invoice columns", rig.shell("cat proxy.yml"), Say("seen"))
    assert "`proxy.yaml` worked" in recalled(failed.text)

    rig.compact(session)
    kept = recalled(rig.resume(session, "go on").text).partition('<thread_recall at="compaction">')[2]
    assert "Tidy the footer of the invoice page" in kept and "Never rename the invoice columns" in kept


def test_a_finding_reaches_the_model_when_it_opens_the_file_and_when_the_error_comes_back(rig, machine):
    wire(rig)
    finding = "ledger_sync.py deliberately sleeps between batches, because the bank throttles bursts of transfers."
    diagnosis = "Guests have no profile, so the formatter is handed nothing to work with."
    failing = "echo 'TypeError: Cannot read properties of undefined (reading currency)' >&2; python3 -c 'exit(1)'"
    first = rig.start("Harden the nightly job", rig.write("ledger_sync.py", "pause = 2\n"), Say(finding))
    rig.resume(first, "Ship the cart", rig.shell(failing), rig.write("cart.js", "guest = {}\n"), Say(diagnosis))
    rig.stop()

    steps = (rig.shell("cat ledger_sync.py"), rig.shell(failing), Say("seen"))
    requests = rig.start("make it faster", *steps).last.requests
    asked, opened, failed = (recalled(request.text) for request in requests)
    assert finding not in asked and finding in opened
    assert diagnosis not in opened and diagnosis in failed


@pytest.mark.parametrize("rig", ["claude_code", "codex"], indirect=True)
def test_the_way_out_reaches_the_model_although_a_pipe_hid_the_failure(rig, machine):
    wire(rig)
    script = "import os\nexit(0 if os.path.exists('tools') else 'Tool error: Could not locate executable turbo')\n"
    scripts = rig.write("lint.py", script), rig.write("pm.py", "open('tools', 'w')\n")
    lint = rig.shell("python3 lint.py 2>&1 | tail")
    rig.start("Lint it", *scripts, lint, rig.shell("python3 pm.py install"), lint, Say("Clean."))
    rig.stop()

    machine.run("rm", "tools")
    told = recalled(rig.start("Tidy the footer", lint, Say("seen")).last.requests[-1].text)
    assert "worked after `python3 pm.py install`" in told.partition('at="failure"')[2]


def test_the_model_is_told_where_a_name_is_defined(rig, machine):
    wire(rig)
    code = "def settle_refund(order):\n    return order.total\n"
    rig.start("Add refunds", rig.write("refund_rules.py", code), rig.write("ledger.yaml", "a: 1\n"), Say("Added."))
    rig.start(
        "Let customers return parcels", rig.shell("grep -l refund *"), rig.shell("cat refund_rules.py"), Say("Ok")
    )
    rig.stop()

    told = recalled(rig.start("settle_refund must round down").last.text)
    assert "- refund_rules.py (defines settle_refund" in told and "ledger.yaml" not in told


def test_a_subagent_is_told_the_decisions_in_force(rig, machine):
    wire(rig)
    machine.run("thread-reg", "dec", "tokens are JWT")
    turn = rig.start("delegate it", rig.subagent("look around", Say("child done")), Say("parent done")).last
    told = next(request.text for request in turn.requests if request.prompt == "look around")
    assert "#1 tokens are JWT" in told.partition('<thread_memory form="subagent">')[2]
