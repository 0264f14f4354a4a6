"""Where things are: the files that a prompt brings, and the one that a wrong path meant."""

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


def missing(past, path, error="File does not exist.", session="new"):
    return past.fail("Read", {"file_path": str(past.world.project / path)}, error, session)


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
        "write release notes on the mobile app, the video player, the fonts and the refund banner",
    ],
)
def test_no_file_is_named_if_the_prompt_gives_it_or_only_shares_a_word(refunds, prompt):
    assert RULES not in refunds.prompt(prompt)


def test_the_same_file_is_not_named_if_no_agent_has_opened_it_for_months(busy_past):
    search = ("Grep", {"pattern": "refund"}, RULES)
    busy_past.session("old", ("Let customers return parcels", search, busy_past.read(RULES, CODE), SAID))
    assert busy_past.prompt(TASK) == ""


def test_files_are_named_only_at_a_first_prompt_and_no_path_that_the_session_knows(refunds):
    refunds.session("new", ("Look around", refunds.read(RULES, CODE), "Seen."))
    assert refunds.prompt(TASK) == missing(refunds, "src/refund_rules.py") == ""


def test_a_file_or_a_name_that_has_left_the_checkout_is_not_told(refunds, world):
    (world.project / RULES).unlink()
    assert missing(refunds, "src/refund_rules.py") == ""
    assert refunds.prompt(TASK, "deleted") == ""
    put(world, RULES, "def pay_back(order): pass\n")
    assert "defines" not in refunds.prompt(TASK, "renamed")
    put(world, RULES, CODE)
    assert "defines settle_refund" in refunds.prompt(TASK, "kept")


def test_a_file_that_a_later_session_found_missing_is_not_told(refunds):
    refunds.session("later", ("Look around", (*refunds.read(RULES, "File does not exist."), True), "It is gone."))
    assert refunds.prompt(TASK) == ""


def test_the_files_of_a_forgotten_session_go_with_it(refunds, world):
    assert RULES in refunds.prompt(TASK) and RULES in missing(refunds, "src/billing/refund_rules.ts", session="lost")
    world.run("thread", "forget", "refunds", "--yes")
    assert b"refund_rules.py" not in stored_bytes(world) and refunds.prompt(TASK, "newer") == ""


def test_the_files_of_an_isolated_session_are_told_to_nobody(busy_past, world):
    busy_past.prompt("/thread-iso", "secret")
    busy_past.prompt("Look at how refunds are settled", "secret")
    tool, arguments, _ = busy_past.read(RULES)
    hook(world, "PostToolUse", "secret", tool_name=tool, tool_input=arguments, tool_response=CODE)
    hook(world, "Stop", "secret", last_assistant_message="Seen.")
    assert recalled(context(hook(world, "SessionStart", "new"))) + busy_past.prompt(TASK) == ""
    assert missing(busy_past, "src/refund_rules.py") == ""


@pytest.mark.parametrize(
    "guess",
    [
        "src/refund_rules.py",
        "src/app/billing/refund_rules.py",
        "src/billing/refund_rules.ts",
        "src/billing/refund-rule.py",
    ],
)
def test_a_wrong_path_brings_the_file_that_it_meant(refunds, guess):
    assert f"There is no `{guess}`. Earlier sessions used `{RULES}` (read in" in missing(refunds, guess)


@pytest.mark.parametrize("guess", ["src/billing/tax.py", "lib/shipping/refund_rules.py", "/etc/refund_rules.py"])
def test_a_path_that_is_like_no_known_file_brings_nothing(refunds, guess):
    assert missing(refunds, guess) == ""


def test_a_wrong_path_brings_nothing_if_two_files_fit_or_the_harness_has_named_it(refunds):
    assert missing(refunds, "src/billing/refund_rules.ts", "File does not exist. Did you mean refund_rules.py?") == ""
    refunds.session("twin", ("Look around", refunds.read("src/legacy/refund_rules.py"), "Seen."))
    assert missing(refunds, "src/refund_rules.py") == ""
