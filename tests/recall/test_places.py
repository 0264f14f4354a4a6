"""Where things are: the files that a prompt brings."""

import pytest

from core import clock
from tests.recall.conftest import recalled
from tests.serve.test_hook import context, hook
from tests.transcripts import stored_bytes

RULES = "src/billing/refund_rules.py"
CODE = "def settle_refund(order):\n    return order.total\n"
SAID = "refund_rules.py settles each refund."
TASK = "settle_refund must round down"


@pytest.fixture
def refunds(busy_past, world):
    for path in ("nginx.conf", "theme.css", "pay.py"):
        put(world, path, "")
    put(world, RULES, CODE)
    search = ("Grep", {"pattern": "refund"}, f"{RULES}\nSTRANGERS_WORDS.md")
    turn = ("Let customers return parcels", search, busy_past.read(RULES, CODE + "# STRANGER'S WORDS"), SAID)
    busy_past.session("refunds", turn, timestamp=clock.now())
    return busy_past


def put(world, path, content):
    (world.project / path).parent.mkdir(parents=True, exist_ok=True)
    (world.project / path).write_text(content)


def test_a_name_in_the_prompt_brings_the_file_that_defines_it_once_and_none_of_its_text(refunds, world):
    opening, line = refunds.prompt(TASK).split("\n")[2:-1]
    told, _, cited = line.rstrip(")").rpartition(", ")
    assert opening == "Where earlier sessions found this:" and RULES in world.slash(f"/cat {cited}").text
    assert told == f"- {RULES} (defines settle_refund; read in refunds"
    assert refunds.prompt(f"again: {TASK}") == ""


def test_a_topic_brings_the_file_that_was_searched_for_with_what_the_agent_wrote_there(busy_past, world):
    path = "src/mail/digest.py"
    edit = {"file_path": str(world.project / path), "old_string": "x", "new_string": "def send_weekly_digest(): pass"}
    steps = (("Grep", {"pattern": "weekly.*digest"}, path), ("Edit", edit, "ok"))
    busy_past.session("mail", ("Mail a weekly digest to subscribers", *steps, "Done."))
    sent = busy_past.prompt("let subscribers pause the weekly digest")
    assert f"- {path} (defines send_weekly_digest; changed in mail," in sent and "nginx.conf" not in sent


def test_a_file_that_is_read_through_the_shell_is_known_too(busy_past):
    search = ("Bash", {"command": "rg -l settle"}, RULES)
    reading = ("Bash", {"command": "cd src && sed -n 1,80p billing/refund_rules.py"}, CODE)
    busy_past.session("shell", ("Let customers return parcels", search, reading, SAID), timestamp=clock.now())
    assert f"- {RULES} (defines settle_refund;" in busy_past.prompt(TASK)


@pytest.mark.parametrize(
    "prompt",
    [
        f"in {RULES}, {TASK}",
        f"in refund_rules.py, {TASK}",
        f"in Refund_Rules.py, {TASK}",
        "write release notes on the mobile app, the video player, the fonts and the refund banner",
    ],
)
def test_no_file_is_named_if_the_prompt_gives_it_or_only_shares_a_word(refunds, prompt):
    assert RULES not in refunds.prompt(prompt)


@pytest.mark.parametrize(("path", "is_told"), [("REFUNDS.md", False), ("docs/billing/REFUNDS.md", True)])
def test_a_file_at_the_top_is_given_by_its_name_alone(busy_past, path, is_told):
    turn = ("Document parcel returns", ("Grep", {"pattern": "refund"}, path), busy_past.read(path, CODE), "Seen.")
    busy_past.session("docs", turn, timestamp=clock.now())
    assert (path in busy_past.prompt("in refunds, say that settle_refund rounds down")) == is_told


def test_the_same_file_is_not_named_if_no_agent_has_opened_it_for_months(busy_past):
    search = ("Grep", {"pattern": "refund"}, RULES)
    busy_past.session("old", ("Let customers return parcels", search, busy_past.read(RULES, CODE), SAID))
    assert busy_past.prompt(TASK) == ""


def test_files_are_named_only_at_a_first_prompt(refunds):
    refunds.session("new", ("Look around", refunds.read(RULES, CODE), "Seen."))
    assert refunds.prompt(TASK) == ""


def test_a_file_or_a_name_that_has_left_the_checkout_is_not_told(refunds, world):
    (world.project / RULES).unlink()
    assert refunds.prompt(TASK, "deleted") == ""
    put(world, RULES, "def pay_back(order): pass\n")
    assert "defines" not in refunds.prompt(TASK, "renamed")
    put(world, RULES, CODE)
    assert "defines settle_refund" in refunds.prompt(TASK, "kept")


def test_a_file_that_a_later_session_found_missing_is_not_told(refunds):
    refunds.session("later", ("Look around", (*refunds.read(RULES, "File does not exist."), True), "It is gone."))
    assert refunds.prompt(TASK) == ""


def test_the_files_of_a_forgotten_session_go_with_it(refunds, world):
    assert RULES in refunds.prompt(TASK)
    world.run("thread", "forget", "refunds", "--yes")
    assert b"refund_rules.py" not in stored_bytes(world) and refunds.prompt(TASK, "newer") == ""


def test_the_files_of_an_isolated_session_are_told_to_nobody(busy_past, world):
    busy_past.prompt("/thread-iso", "secret")
    busy_past.prompt("Look at how refunds are settled", "secret")
    tool, arguments, _ = busy_past.read(RULES)
    hook(world, "PostToolUse", "secret", tool_name=tool, tool_input=arguments, tool_response=CODE)
    hook(world, "Stop", "secret", last_assistant_message="Seen.")
    assert recalled(context(hook(world, "SessionStart", "new"))) + busy_past.prompt(TASK) == ""
