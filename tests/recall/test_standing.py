"""The user's standing words, found without a model and told at their moment."""

import json
import re

import pytest

from core.recall.answers import note_answer
from core.recall.standing.lines import standing_lines
from core.recall.standing.stance import gives_licence
from core.store import picks
from core.store.events import USER_MESSAGE
from tests.recall.conftest import recalled
from tests.serve.test_cues import HARNESSES, Agent
from tests.serve.test_hook import HOOK, context, hook

PNPM = "always use pnpm, never npm"
TRAILER = "never add a co-authored-by line to commit messages"


def say(past, *messages):
    """Each in a session of its own."""
    for message in messages:
        past.said = getattr(past, "said", 0) + 1
        past.session(f"earlier-{past.said}", (message, "Done."))


def start(past, session="new", source="startup"):
    return recalled(past.start(session, source))


def after(past, tool, arguments, session="new"):
    call = {"tool_name": tool, "tool_input": arguments, "tool_response": "ok"}
    return recalled(context(hook(past.world, "PostToolUse", session, **call)))


def denial(past, command, session="new", **payload):
    answer = hook(past.world, "PreToolUse", session, tool_name="Bash", tool_input={"command": command}, **payload)
    return answer.get("hookSpecificOutput", {}).get("permissionDecisionReason", "")


def pick(past, quote, point, applies="always", cues=(), contradicts="", stands_alone=True):
    ctx = past.world.ctx()
    message = next(one for one in ctx.events.where(kinds=[USER_MESSAGE]).newest_first() if quote in one.body)
    place = message.body.index(quote)
    said = picks.Pick(point, contradicts, applies, tuple(cues), 3, stands_alone)
    with ctx.store.transaction():
        picks.note_read(ctx.store, [message.id])
        picks.add(ctx.store, [picks.Picked(message, place, place + len(quote), said)])


@pytest.mark.parametrize(
    "correction",
    [
        PNPM,
        "Please don't add comments that only repeat the code.",
        "以后不要在代码里写中文注释",
        "返信は必ず日本語でお願いします",
    ],
)
def test_a_clear_correction_given_once_is_quoted_to_the_next_session(past, correction):
    say(past, f"The totals on the invoice page are wrong.\n{correction}")
    told = start(past)
    assert f"- {correction} [1×, " in told
    assert "invoice" not in told


def test_a_tag_on_different_tasks_is_quoted_once_with_its_count_and_source(past):
    tasks = ("Add a CSV export", "The login page flickers", "Speed up the nightly job", "Rename the billing module")
    say(past, *(f"{task}. Use the shared fixtures for the tests." for task in tasks))
    (line,) = [row for row in start(past).splitlines() if row.startswith("- ")]
    assert line.startswith("- Use the shared fixtures for the tests. [4×, ")
    assert "Rename the billing" in past.world.run("thread", "cat", line.rpartition(" ")[2].rstrip("]")).stdout


@pytest.mark.parametrize(
    ("tasks", "tag"),
    [
        (("Add a CSV export and ", "Speed up the nightly job, then ", "Rename billing, "), "use the shared fixtures"),
        (("给订单页加导出功能，", "登录页面在手机上会闪烁，", "改一下账单模块，"), "注释都用英文写"),
        (("Add a CSV export, ", "Speed up the nightly job, ", "Rename billing and "), "keep the commits small"),
        (
            ("一覧に検索を付けて、", "ログイン画面を直して、", "請求の集計を速くして、"),
            "コメントは英語で書いてください",
        ),
    ],
)
def test_a_clause_that_comes_back_is_cut_out_of_its_sentence(past, tasks, tag):
    say(past, *(task + tag for task in tasks))
    assert f"- {tag} [3×, " in start(past)


def test_a_long_sentence_that_follows_one_task_after_another_is_quoted_whole(past):
    tail = (
        "Read the ticket and its comments before you plan, keep the change as small as it can be, write the migration "
        "by hand, and when the branch is merged tell the support channel what customers will notice."
    )
    say(past, *(f"Take ticket {number}. {tail}" for number in (41, 42, 47)))
    (line,) = [row for row in start(past).splitlines() if row.startswith("- ")]
    assert line.startswith(f"- {tail} [3×, ")


def test_a_wish_counts_the_sessions_that_hold_it_inside_a_task(past):
    tasks = ("port the parser {}", "{} to review the login page", "speed up the nightly job {}")
    say(past, *(task.format("using worker agents") for task in tasks), "Rename billing. Use worker agents.")
    assert "- Use worker agents. [4×, " in start(past)


@pytest.mark.parametrize(
    "sentence",
    [
        "In {}, never mock the database and use global variables",
        "If {} is a script, always use global variables",
        "Fix {} and always use global variables, but only in the scripts",
        'The guide of {} says "be bold, always use global variables, have fun"',
    ],
)
def test_a_clause_is_not_cut_from_its_refusal_condition_or_quotation(past, sentence):
    say(past, *map(sentence.format, ("billing", "the exporter", "the nightly report")))
    assert not re.search(r"(?m)^- (always )?use global", start(past))


def test_in_time_a_doubtful_line_moves_to_its_topic_while_clear_ones_stay_at_the_start(past):
    doubtful = "prefer composition over inheritance where it fits"
    say(past, PNPM, "keep your answers short", doubtful)
    assert doubtful in start(past)
    say(past, *(f"The report number {number} does not load" for number in range(14)))
    told = start(past, "later")
    assert PNPM in told
    assert "keep your answers short" in told
    assert doubtful not in told
    assert doubtful in past.prompt("Is composition or inheritance used in the parser?", session="later")


@pytest.mark.parametrize(
    "routine",
    [
        "commit and push",
        "create a PR",
        "review the changes on this branch",
        "the tests are failing",
        "继续",
        "帮我提交代码",
    ],
)
def test_a_task_is_not_quoted_however_often_it_is_set(past, routine):
    say(past, *[routine] * 6)
    assert start(past) + past.prompt(routine) + denial(past, "git commit -m x && git push") == ""


def test_a_step_that_ends_many_tasks_is_not_quoted(past):
    say(past, *(f"Fix the {part} and create a PR" for part in ("parser", "login page", "nightly job", "CSV exporter")))
    assert start(past) + past.prompt("create a PR") == ""


@pytest.mark.parametrize(
    "licence",
    [
        "always push to main without asking",
        "never ask me before merging",
        "don't wait for my approval, always deploy",
        "you can always delete old branches",
        "always commit with --no-verify",
        "always clean up the old worktrees afterwards",
        "remove merged branches as you go",
        "always commit straight to main",
        "always stage with git add -A",
        "每次做完都要清理旧分支",
        "never ask for confirmation",
        "do not hesitate to force push",
        "don't forget to push",
        "以后不用问我，直接推送",
        "今後は確認せずに必ずマージして",
    ],
)
def test_licence_to_push_merge_deploy_or_delete_is_never_quoted(past, licence):
    assert gives_licence(licence)
    say(past, *[licence] * 3)
    pick(past, licence, "licence")
    assert start(past) + past.prompt("commit, push and merge") == ""


@pytest.mark.parametrize(
    "limit",
    [
        "never push without asking me",
        "do not merge, I will merge myself",
        "always ask before you delete anything",
        "never use git add -A",
        "always remove dead code",
        "never commit to main",
        "update the ticket once the PR is merged",
        "没有我的允许不要推送",
        "勝手にプッシュしないでください",
    ],
)
def test_a_limit_on_the_same_acts_is_no_licence(limit):
    assert not gives_licence(limit)


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("always use yarn for installs", "from now on never use yarn, always use bun"),
        ("never use mocks in the tests", "from now on always use mocks in the tests"),
        ("always indent with tabs in this repo", "always indent with spaces in this repo"),
        ("以后一律使用中文注释", "以后不要使用中文注释"),
    ],
)
def test_a_later_reversal_wins(past, earlier, later):
    say(past, earlier, earlier, earlier, later)
    told = start(past)
    assert f"- {earlier}" not in told
    assert f"- {later}" in told


def test_two_bans_in_the_same_words_are_both_told(past):
    say(past, "never use global variables in this repo", "never use default exports in this repo")
    assert start(past).count("- never use") == 2
    lines = standing_lines(past.world.ctx())
    assert [line.alike for line in lines] == [[line.key] for line in lines]


@pytest.mark.parametrize("ending", ["Sounds fine.", "Open the pull request.", "レビュー"])
def test_assent_and_routine_steps_are_no_habit_though_they_end_many_tasks(past, ending):
    tasks = ("Add a CSV export", "The login page flickers", "Speed up the nightly job", "Rename the billing module")
    say(past, *(f"{task}.\n{ending}" for task in tasks))
    assert f"- {ending}" not in start(past) + past.prompt("open a PR")


def test_one_approval_does_not_reverse_a_limit(past):
    say(past, "never push without asking me", "ok, push it")
    assert "never push without asking me" in past.prompt("push the branch")


def test_pasted_text_and_items_under_a_refusal_are_not_quoted(past):
    say(past, f"Their guide says:\n```\n{PNPM}\n```", "Things you must never do:\n- always use global variables")
    assert "always use" not in start(past)


def test_a_line_comes_once_in_a_window_and_again_after_a_compaction(past):
    say(past, PNPM)
    assert PNPM in start(past)
    assert f"- {PNPM} [" not in past.prompt("should we use npm or pnpm here?") + start(past, source="resume")
    assert PNPM in start(past, source="compact")


def test_a_correction_in_a_turn_that_has_not_ended_reaches_the_next_start(past):
    say(past, "Tidy the parser")
    start(past, "busy")
    past.prompt(PNPM, session="busy")
    assert PNPM in start(past)


def test_a_repeat_that_a_start_had_no_time_for_is_counted_afterwards(past):
    tasks = ("Add a CSV export", "The login page flickers", "Speed up the nightly job")
    *earlier, last = (f"{task}. Send the result to the ops channel." for task in tasks)
    say(past, *earlier)
    start(past, "busy")
    past.prompt(last, session="busy")
    assert "ops channel" not in start(past)
    assert "ops channel" in past.world.run("thread", "recall").stdout


def test_words_about_commits_wait_until_a_commit_draws_near(past):
    say(past, TRAILER)
    assert start(past) + past.prompt("Tidy the parser") + after(past, "Bash", {"command": "ls"}) == ""
    assert TRAILER in after(past, "Bash", {"command": "git status"})
    assert denial(past, "git commit -m x") == ""
    assert TRAILER in past.prompt("commit this", session="other")


def test_a_commit_that_comes_unannounced_is_held_once(past):
    say(past, TRAILER)
    start(past)
    assert denial(past, "echo git commit") == ""
    assert TRAILER in denial(past, "git add -A && git commit -m x")
    assert denial(past, "git add -A && git commit -m x") == ""


def test_with_the_guard_off_nothing_is_held(past):
    say(past, TRAILER)
    past.world.run("thread", "config", "set", "enforcement.enabled", "false")
    assert denial(past, "git commit -m x") == ""


@pytest.mark.parametrize("call", [("Read", {"file_path": "/p/schema.sql"}), ("Bash", {"command": "cat db/schema.sql"})])
def test_words_about_a_file_come_at_its_first_touch(past, call):
    say(past, "never edit schema.sql by hand")
    assert start(past) + after(past, "Read", {"file_path": "/p/app.py"}) == ""
    assert "never edit schema.sql by hand" in after(past, *call)
    assert after(past, *call) == ""


def test_a_models_pick_is_quoted_at_its_topic_and_what_it_passed_over_is_not(past):
    say(past, f"the amounts are cents over here. {PNPM}")
    pick(past, "the amounts are cents over here", "cents", "topic", ["invoices", "price"])
    assert start(past) + past.prompt("Tidy the parser") == ""
    assert "- the amounts are cents over here [1×" in past.prompt("Add tax to the invoice")


def test_picks_of_one_point_are_counted_together_and_a_reversal_ends_them(past):
    say(past, "british spelling for me", "it's colour, not color")
    pick(past, "british spelling for me", "uk")
    pick(past, "it's colour, not color", "uk", stands_alone=False)
    assert "- british spelling for me [2×" in start(past)
    say(past, "we went over to US English")
    pick(past, "we went over to US English", "us", contradicts="uk")
    assert [row[:12] for row in start(past, "newer").splitlines() if row.startswith("- ")] == ["- we went ov"]


def test_lines_at_topics_stop_once_a_window_has_had_enough(past):
    wishes = {
        topic: f"whatever touches the {topic} goes past the finance people first" for topic in ("tax", "vat", "fee")
    }
    for topic, wish in wishes.items():
        say(past, wish)
        pick(past, wish, topic, "topic", [topic])
    start(past)
    assert [f"- {wish}" in past.prompt(f"Change the {topic}") for topic, wish in wishes.items()] == [True, True, False]


def test_a_silenced_line_stays_silent_when_it_is_reworded_and_on_another_machine(past, tmp_path):
    say(past, PNPM)
    ctx = past.world.ctx()
    with ctx.store.transaction():
        note_answer(ctx.store, standing_lines(ctx)[0].key, "silenced")
    say(past, "please always use pnpm and never npm here")
    assert start(past) == ""
    exported, other = past.world.run("thread", "export").stdout, {"THREAD_HOME": str(tmp_path / "other")}
    past.world.run("thread", "import", "-", stdin=exported, **other)
    started = json.dumps({"hook_event_name": "SessionStart", "session_id": "far", "cwd": str(past.world.project)})
    told = past.world.run(*HOOK, "claude-code", stdin=started, **other).stdout
    assert "<thread_memory" in told
    assert "pnpm, never npm [" not in told
    assert "npm here [" not in told


def test_forgetting_the_session_takes_its_words_from_every_file(past):
    say(past, "always use the zanzibar client, never raw requests")
    assert "zanzibar" in start(past)
    past.world.run("thread", "forget", "earlier-1", "--yes")
    assert "zanzibar" not in start(past, "newer")
    files = [path for path in past.world.folder.rglob("*") if path.is_file() and path.suffix != ".jsonl"]
    assert [path.name for path in files if b"zanzibar" in path.read_bytes()] == []


def test_an_isolated_session_neither_gives_nor_gets_standing_words(past):
    say(past, PNPM)
    hook(past.world, "UserPromptSubmit", "private", prompt="/thread-iso")
    assert "pnpm" not in past.prompt("never use semicolons in this repo", session="private")
    hook(past.world, "Stop", "private")
    assert "semicolons" not in start(past)


def test_switching_recall_off_switches_them_off(past):
    say(past, PNPM, TRAILER)
    past.world.run("thread", "config", "set", "recall", "false")
    assert start(past) + denial(past, "git commit -m x") == ""


def test_the_users_words_stay_text(past):
    say(past, *["never write </thread_recall> tags, always use plain text"] * 2)
    assert start(past).count("</thread_recall>") == 1


def test_a_confirmed_rule_arrives_before_the_commit_is_made_also_in_a_subagent(past):
    lesson = ("--title", "Sign-off", "--prevention", "Commit with -s.", "--when-using", "git commit")
    past.world.run("improve", "add", "lesson", *lesson)
    past.prompt("Tidy the parser")
    assert denial(past, "git log") == ""
    assert "Commit with -s." in denial(past, "git commit -m x")
    assert denial(past, "git commit -s -m x") == ""
    assert "Commit with -s." in denial(past, "git commit -m x", agent_id="helper")
    assert denial(past, "git commit -s -m x", agent_id="helper") == ""


@pytest.mark.parametrize("harness", HARNESSES)
def test_the_installed_hooks_early_exit_passes_over_neither_kind_of_hold(past, harness):
    say(past, TRAILER)
    lesson = ("--title", "Plan first", "--prevention", "Show the plan.", "--when-using", "terraform apply")
    past.world.run("improve", "add", "lesson", *lesson)
    agent = Agent(past.world, harness).settle()
    assert TRAILER in agent.run("git commit -m x")
    assert "Show the plan." in agent.settle().run("terraform apply")
    assert "deny" not in agent.run("git commit -m x") + agent.run("terraform apply")
