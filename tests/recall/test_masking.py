"""What is sent unasked holds no password, even one that was too doubtful to be masked when it was stored."""

import pytest

from core.commands import search


@pytest.mark.parametrize(
    ("said", "password"),
    [
        ("log in with admin / Tr0ub4dor&3x", "Tr0ub4dor"),
        ("ssh deploy@staging, pw Xk29!fjs7Q", "Xk29"),
        ("the password is marmalade", "marmalade"),
        ("用 qa 登录，hunter2031", "hunter2031"),
    ],
)
def test_a_password_is_in_no_title_and_no_recall(busy_past, said, password):
    request = f"Repair the ledger_export job, {said}"
    busy_past.session("ledger", (request, busy_past.edit("ledger_export.py"), "The ledger_export job lacked an index."))
    card, recalled = busy_past.start(), busy_past.prompt("why was the ledger_export job slow?")
    assert "Repair the ledger_export job" in card and "lacked an index" in recalled
    assert password not in card + recalled


def test_a_goal_that_was_only_detected_is_sent_without_its_password(past):
    past.prompt("Fix the login of user bob with hunter2031", session="s")
    card = past.start("s", "compact")
    assert "Fix the login of user bob with [masked]" in card and "hunter2031" not in card


def test_a_doubtful_word_stays_in_the_store(past, world):
    past.session("s", ("The login breaks on Node20", "Upgraded."))
    assert "Node20" in search.run(world.ctx(), "login breaks").text
