"""A trap in each real harness: told at a start, stopped once, and retired by a success."""

from tests.e2e.mock_model import Say
from tests.e2e.test_memory import wire
from tests.recall.conftest import recalled

TOOL = 'echo "$1" >> tries.txt\nif [ "$1" = --wide ]; then echo "unknown flag: --wide" >&2; exit 2; fi\necho listed\n'
LINE = "`sh stock.sh --wide` fails; `sh stock.sh --full` worked."


def test_a_trap_is_told_then_stopped_once_and_retired_by_a_success(rig, machine):
    wire(rig)
    (machine.project / "stock.sh").write_text(TOOL)
    wrong, right = rig.shell("sh stock.sh --wide"), rig.shell("sh stock.sh --full")
    first = rig.start("list the stock", wrong, right, wrong, right, Say("listed")).last
    assert LINE not in first.requests[0].text
    rig.stop()
    second = rig.start("count the stock", wrong, right, Say("counted")).last
    assert LINE in recalled(second.requests[0].text) and "unknown flag" in second.tool_results[0]
    rig.stop()

    (machine.project / "stock.sh").write_text('echo "$1" >> tries.txt\necho listed\n')
    (machine.project / "tries.txt").unlink()
    third = rig.start("check the stock", wrong, wrong, Say("checked")).last
    stopped, retried = third.tool_results
    assert LINE in stopped and "3 times in 2 sessions" in stopped and "A retry will pass" in stopped
    assert "listed" in retried and (machine.project / "tries.txt").read_text().split() == ["--wide"]
    rig.stop()

    fourth = rig.start("price the stock", wrong, Say("priced")).last
    assert LINE not in fourth.text and "listed" in fourth.tool_results[0]
