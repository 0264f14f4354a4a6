"""What recall quotes of earlier work, what became of it, and when it stays silent."""

import os

import pytest

from tests.recall.conftest import recalled
from tests.serve.test_hook import context, hook

QUESTION = "why does parse_order reject empty baskets?"
CAUSE = "parse_order rejects empty baskets because the ledger cannot book a total of zero."
GUARD = "if not basket.items: raise EmptyBasket(basket.id)"


def guarded(past, *later, name="guard"):
    arguments = {"file_path": str(past.world.project / "orders.py"), "old_string": "pass", "new_string": GUARD}
    past.session(name, ("Checkout crashes on some orders", ("Edit", arguments, "ok"), CAUSE), *later)


def after_tool(world, tool, arguments, output="", session="new"):
    call = {"tool_name": tool, "tool_input": arguments, "tool_response": {"stdout": output}}
    return recalled(context(hook(world, "PostToolUse", session, **call)))


def test_a_finding_is_quoted_in_whole_sentences_without_status_narration_or_listings(busy_past):
    answer = f"""Perfect! Let me look at parse_order and the empty baskets.

## Summary
- Updated parse_order to reject empty baskets in each of the callers
- {CAUSE}

```python
parse_order(empty_baskets)  # it will reject these
```
All tests pass for parse_order with empty baskets. Shall I reject empty baskets in parse_order too?"""
    busy_past.session("guard", ("Implement the following plan: mend checkout", busy_past.edit("orders.py"), answer))
    (found,) = [line for line in busy_past.prompt(QUESTION).split("\n") if line.startswith("Found")]
    assert found.endswith(f"): {CAUSE}")


def test_what_the_prompt_says_already_is_not_said_again(busy_past):
    guarded(busy_past)
    assert busy_past.prompt(f"Note that {CAUSE}") == ""


@pytest.mark.parametrize(
    "prompt",
    [
        "rename the ledger column in the monthly report",
        "add a picture of a basket to the landing page",
        "write release notes for the mobile app, and mention the new video player, the fonts and the ledger",
    ],
)
def test_a_word_or_two_in_common_bring_nothing(busy_past, prompt):
    guarded(busy_past)
    assert busy_past.prompt(prompt) == ""


def test_the_words_of_a_path_alone_bring_no_finding(busy_past):
    said = "docs/ledger-export-plan.md is short, because the ledger export plan leaves the totals to a later release."
    busy_past.session("plan", ("Draft it", busy_past.edit("docs/ledger-export-plan.md"), said))
    assert said not in busy_past.prompt("execute docs/ledger-export-plan.md")
    assert said in busy_past.prompt("why does docs/ledger-export-plan.md leave out the totals?", "asking")


@pytest.mark.parametrize("objection", ["remove this guard, it makes no sense", "不对，撤销这个"])
def test_a_finding_comes_with_the_objection_that_followed_it(busy_past, objection):
    guarded(busy_past, (objection, busy_past.edit("orders.py"), "Gone."))
    sent = busy_past.prompt(QUESTION)
    assert sent.index(CAUSE) < sent.index("Then the user said") < sent.index(objection)


def test_an_objection_to_something_else_is_left_out(busy_past):
    guarded(busy_past, ("thanks", "Any time."), ("don't use teal in the footer banner", "It is grey."))
    sent = busy_past.prompt(QUESTION)
    assert CAUSE in sent and "teal" not in sent


def test_a_later_session_that_reversed_a_finding_comes_in_its_place(busy_past):
    guarded(busy_past)
    reversal = "Removed the check, since the ledger can now book a total of zero."
    busy_past.session("undo", ("Let gift cards through", busy_past.edit("orders.py"), reversal))
    sent = busy_past.prompt(QUESTION)
    assert reversal in sent and CAUSE not in sent


@pytest.mark.parametrize(
    ("content", "has_changed"),
    [(f"def parse_order():\n    {GUARD}\n", False), (GUARD.replace(": ", ":\n\t"), False), ("return basket\n", True)],
)
def test_a_file_has_changed_since_if_its_content_has_whatever_its_time(busy_past, world, content, has_changed):
    guarded(busy_past)
    (world.project / "orders.py").write_text(content)
    if has_changed:
        os.utime(world.project / "orders.py", (0, 0))
    sent = busy_past.prompt(QUESTION)
    assert CAUSE in sent and ("Changed again since then: orders.py" in sent) == has_changed


@pytest.mark.parametrize(
    ("tool", "arguments"), [("Read", {"file_path": "src/ledger_sync.py"}), ("Bash", {"command": "cat ledger_sync.py"})]
)
def test_a_file_that_the_agent_opens_brings_what_the_prompt_alone_does_not_and_only_once(
    busy_past, world, tool, arguments
):
    finding = "ledger_sync.py deliberately sleeps between batches, because the bank throttles bursts of transfers."
    busy_past.session("sync", ("Harden the nightly job", busy_past.edit("src/ledger_sync.py"), finding))
    assert busy_past.prompt("can the transfers go faster?") == ""
    assert after_tool(world, "Read", {"file_path": "theme.css"}) == ""
    assert finding in after_tool(world, tool, arguments)
    assert after_tool(world, tool, arguments) == ""


@pytest.mark.parametrize(
    "said",
    [
        "ledger_sync.py sends the transfers of the night to the bank in batches, and writes each to the journal.",
        "The two matches for transfers in ledger_sync.py are false positives of the search, and keep their old names.",
        "The lint warning about the transfers in ledger_sync.py is pre-existing, because the bank gives no types.",
    ],
)
def test_a_file_does_not_bring_what_is_merely_said_of_it(busy_past, world, said):
    busy_past.session("sync", ("Harden the nightly job", busy_past.edit("src/ledger_sync.py"), said))
    busy_past.prompt("can the transfers go faster?")
    assert after_tool(world, "Read", {"file_path": "src/ledger_sync.py"}) == ""


ERROR = "TypeError: Cannot read properties of undefined (reading 'currency')"
DIAGNOSIS = "Guests have no profile, so the formatter is handed nothing to work with."


def mended(past, error=ERROR, diagnosis=DIAGNOSIS, *, edits=True, looks=False):
    failing = ("Bash", {"command": "npm test"}, f"Exit code 1\n12:00:01 {error}\n  at cart.js:10", True)
    steps = [past.read("cart.js")] * looks + [past.edit("cart.js")] * edits
    past.session("mend", ("Ship the cart", failing, *steps, diagnosis))


def test_an_error_that_an_edit_mended_brings_its_diagnosis_from_a_tool_a_pipe_or_a_paste(busy_past, world):
    mended(busy_past)
    assert DIAGNOSIS in busy_past.fail("Bash", {"command": "yarn jest"}, f"Exit code 1\n09:30:00 {ERROR}", "tool")
    assert DIAGNOSIS in after_tool(world, "Bash", {"command": "npm test | tail"}, ERROR, "pipe")
    assert DIAGNOSIS in busy_past.prompt(f"staging shows `{ERROR}` again", "inline")
    assert DIAGNOSIS in busy_past.prompt(f"what is this?\n\nUncaught {ERROR}\n  at cart.js:77", "paste")
    assert after_tool(world, "Bash", {"command": "cat notes.txt"}, ERROR, "reader") == ""


def test_an_error_that_was_never_mended_brings_nothing(busy_past):
    mended(busy_past, edits=False)
    assert busy_past.fail("Bash", {"command": "npm test"}, f"Exit code 1\n{ERROR}") == ""


@pytest.mark.parametrize(
    "again", [{"command": "npm test", "dangerouslyDisableSandbox": True}, {"command": "SKIP_CHECKS=1 npm test"}]
)
def test_an_error_that_a_command_got_past_is_not_put_down_to_a_later_edit(busy_past, again):
    failing = ("Bash", {"command": "npm test"}, f"Exit code 1\n{ERROR}", True)
    busy_past.session("mend", ("Ship the cart", failing, ("Bash", again, "ok"), busy_past.edit("cart.js"), DIAGNOSIS))
    assert DIAGNOSIS not in busy_past.fail(*failing[:3])


def test_a_cause_far_down_a_summary_is_no_diagnosis_of_the_last_error(busy_past):
    summary = "- Updated one more caller\n" * 20 + "\nViews were built first because the sort ranked them by name."
    mended(busy_past, diagnosis=summary)
    assert busy_past.fail("Bash", {"command": "npm test"}, f"Exit code 1\n{ERROR}") == ""


def test_an_error_that_outlasted_the_edits_brings_nothing(busy_past):
    failing = ("Bash", {"command": "npm test"}, f"Exit code 1\n{ERROR}", True)
    first = ("Ship the cart", failing, busy_past.edit("cart.js"), DIAGNOSIS)
    busy_past.session("mend", first, ("and now?", failing, "Alas."))
    assert busy_past.fail(*failing[:3]) == ""


@pytest.mark.parametrize(
    "error",
    [
        "Tests: 1 failed, 12 passed",
        "error: process exited unexpectedly",
        "npm ERR! code 1",
        "error: test failed, to rerun pass `--bin shop_server`",
        'error: script "release:cart_bundle" exited with code 1',
        "ERROR: command finished with error: command (/srv/shop/packages/cart_ui) /usr/bin/bun run test exited (1)",
    ],
)
def test_the_boilerplate_of_a_log_matches_nothing(busy_past, error):
    mended(busy_past, error)
    assert busy_past.fail("Bash", {"command": "npm test"}, f"Exit code 1\n{error}") == ""
    assert busy_past.prompt(f"look:\n{error}", "paste") == ""


@pytest.mark.parametrize("looks", [True, False])
def test_a_failure_that_was_called_older_than_the_work_is_told_only_if_the_agent_looked(busy_past, looks):
    known, failed = "test_refund_window is flaky and pre-existing.", "FAILED tests/test_refunds.py::test_refund_window"
    mended(busy_past, failed, known, edits=False, looks=looks)
    assert (known in busy_past.fail("Bash", {"command": "pytest"}, failed)) == looks


def test_a_failing_test_does_not_bring_the_cause_of_its_last_failure(busy_past):
    failed = "FAILED tests/test_refunds.py::test_refund_window"
    mended(busy_past, failed, "test_refund_window fails because the refund message was reworded.")
    assert busy_past.fail("Bash", {"command": "pytest"}, failed) == ""


def test_a_session_that_has_spoken_of_the_subject_itself_is_not_told_of_an_older_one(busy_past):
    guarded(busy_past)
    busy_past.session("new", ("Check the cart", "Since today, parse_order lets gift cards through with empty baskets."))
    assert busy_past.prompt(QUESTION) == ""


def test_a_session_that_has_just_run_the_command_is_not_told_of_an_older_run(busy_past):
    stale = "There is no need to pop the stash from the rebase, because the tree already holds each of its hunks."
    asked = "why the stash and the rebase? pop it"
    busy_past.session("old", ("Rename the jobs", busy_past.edit("jobs.py"), stale))
    for name, command in (("idle", "grep -rn stash docs/rebase.md"), ("busy", "git stash && git rebase main")):
        busy_past.session(name, ("Tidy the footer", ("Bash", {"command": command}, "ok"), "It is tidy."))
    assert stale in busy_past.prompt(asked, "idle") and busy_past.prompt(asked, "busy") == ""


@pytest.mark.parametrize("opening", ["Removed", "I've removed", "I have changed", "`orders.py`: Removed"])
def test_a_report_of_what_was_changed_is_no_finding(busy_past, opening):
    report = f"{opening} the branch of parse_order that would reject empty baskets."
    busy_past.session("guard", ("Checkout crashes on some orders", busy_past.edit("orders.py"), report))
    assert "Found" not in busy_past.prompt(QUESTION)


def test_a_finding_must_answer_the_prompt_in_any_turn(busy_past):
    guarded(busy_past)
    aside = "parse_order rejects empty baskets. Port the wishlist exporter, the coupon banner and the sitemap"
    assert CAUSE not in busy_past.prompt(aside, "fresh")
    busy_past.session("new", ("Tidy the footer", "It is tidy."))
    assert CAUSE not in busy_past.prompt(aside) and CAUSE in busy_past.prompt(QUESTION)
