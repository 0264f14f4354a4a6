from tests.recall.conftest import recalled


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
