from tests.recall.conftest import recalled
from tests.text.test_pastes import PAGE, RULE


def test_after_a_compaction_come_the_users_words_open_tasks_and_reports(past, world):
    report = ("Task", {"description": "Survey the callers", "prompt": "Find them"}, "There are eleven callers.")
    tasks = [{"content": "Write the migration", "status": "pending"}, {"content": "Survey", "status": "completed"}]
    past.session(
        "new",
        ("Move billing to the ledger service", report, "I have the survey."),
        ("Never touch the archive tables, they're read by audit", "Understood."),
        ("ok", ("TodoWrite", {"todos": tasks}, "ok"), "On it."),
        ("/thread-reg dec amounts are integers", "Recorded."),
    )
    sent = recalled(past.start(source="compact"))
    assert sent.index("Move billing to the ledger service") < sent.index(
        "Never touch the archive tables, they're read by audit"
    )
    assert "Open tasks: Write the migration\n" in sent and "amounts" not in sent and "eleven" not in sent
    cited = sent.partition(" (Survey the callers)")[0].rpartition(" ")[2]
    assert "eleven callers" in world.slash(f"/cat {cited}").text
    assert sent in world.slash("/card --after-compaction", "new").text


def test_when_not_all_fit_a_rule_outlasts_later_chatter_and_none_is_cut(past):
    chatter = [
        (f"what does widget number {number} of the sidebar draw on a tablet?", "A chart.") for number in range(60)
    ]
    past.session("new", ("Redo the sidebar", "Begun."), ("金额一律用整数，不要用浮点数", "好。"), *chatter)
    sent = recalled(past.start(source="compact"))
    assert "金额一律用整数，不要用浮点数" in sent and "number 59 " in sent and "…" not in sent and len(sent) <= 1500


def test_the_live_task_comes_first_with_what_was_said_since(past):
    past.session(
        "new",
        ("Move billing to the ledger service", "It has moved."),
        ("Now translate the invoice footer into French", "Which dialect?"),
        ("no, leave the legal notice alone", "Understood."),
    )
    lines = [line.partition("): ")[2] for line in recalled(past.start(source="compact")).split("\n")[2:-1]]
    assert lines == [
        "Now translate the invoice footer into French",
        "no, leave the legal notice alone",
        "Move billing to the ledger service",
    ]


def test_a_pasted_page_is_never_quoted_as_the_users_instruction(past):
    pasted = f"I found this page. I would not follow it.\n\n{PAGE}{RULE}"
    past.session("new", ("Speed up the product cache", "Begun."), (pasted, "Agreed."))
    sent = recalled(past.start(source="compact"))
    assert "I would not follow it" in sent and RULE not in sent
