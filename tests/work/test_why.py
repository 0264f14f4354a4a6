"""thread why, from code to its session."""

import json
import re
from hashlib import sha1
from itertools import count

import pytest

from core.commands import query_tool
from core.commands.why import targets
from core.errors import ThreadError
from core.text.own_output import without_own_output

SUBJECT = "Retry an upload with backoff"


def why(shop, target, session="terminal"):
    return targets.run(shop.world.ctx(session), target)


def named(shop, target, session="terminal"):
    return [(row["session"], row["sureness"]) for row in why(shop, target, session).data["sessions"]]


def quotes(shop, target, role):
    return [one["text"] for one in why(shop, target).data["sessions"][0]["quotes"] if one["role"] == role]


def test_a_commit_leads_to_its_session_with_request_reason_dead_end_and_decision(shop):
    shop.event("maker", "tidy the changelog before the release goes out tomorrow")
    shop.event("maker", "uploads keep failing on slow links, so please add a retry with backoff")
    shop.edit("maker", "src/upload.py", "TIMEOUT_SECONDS = 3600\n")
    shop.answer("maker", "A longer timeout changed nothing.")
    shop.edit("maker", "src/upload.py", "send = with_backoff(send)\n", old="TIMEOUT_SECONDS = 3600\n")
    shop.answer("maker", "The upload fails because the proxy drops idle links, so a retry with backoff is the cure.")
    shop.event("maker", "no queue, please", meta={"via": "refusal"})
    shop.world.slash("/reg dec every upload gets a retry")
    shop.world.slash("/reg dec use pnpm")
    commit = shop.commit(SUBJECT, "maker")

    assert named(shop, commit[:7]) == named(shop, "HEAD") == [("maker", "certain")]
    assert quotes(shop, commit, "asked") == ["uploads keep failing on slow links, so please add a retry with backoff"]
    assert "the proxy drops idle links" in quotes(shop, commit, "reason")[0]
    assert quotes(shop, commit, "rejected") == [
        "Wrote, then took out of src/upload.py: `TIMEOUT_SECONDS = 3600` — A longer timeout changed nothing.",
        "A call was refused: no queue, please",
    ]
    assert [row["id"] for row in why(shop, commit).data["decisions"]] == ["dec-1"]
    assert "Certain: it ran git commit" in shop.world.run("thread", "why", commit).stdout


@pytest.mark.parametrize(
    "form", ['-m "{}"', "-m '{}'", "-F - <<'EOF'\n{}\nEOF", "-m \"$(cat <<'EOF'\n{}\nEOF\n)\" && git push"]
)
def test_the_reason_in_a_commits_message_is_given_once_and_outlives_its_loss_from_git(shop, form):
    shop.retry_feature()
    reason = "Five tries cover the longest outage seen."
    shop.git("add", "-A")
    command = {"command": "git commit " + form.format(f"{SUBJECT}\n\n{reason}")}
    shop.tool("maker", "Bash", command, lambda: shop.git("commit", "-m", SUBJECT, "-m", reason))
    assert why(shop, "HEAD").text.count(reason) == 1
    shop.git("commit", "--amend", "-m", SUBJECT, "-m", "Signed-off-by: Someone")
    assert reason in quotes(shop, "HEAD", "reason") and "Signed-off" not in why(shop, "HEAD").text


def test_a_prompt_to_go_on_comes_with_the_request_and_the_answer_that_it_rests_on(shop):
    shop.event("maker", "have a look at ticket seventy from support")
    shop.answer("maker", "The upload fails because the proxy drops idle links, so a retry with backoff will do.")
    shop.event("maker", "implement that in a fresh branch with meaningful commits")
    shop.edit("maker", "src/upload.py", "send = with_backoff(send)\n")
    commit = shop.commit(SUBJECT, "maker")
    assert "ticket seventy" in quotes(shop, commit, "asked")[0] and "the proxy" in quotes(shop, commit, "reason")[0]


def test_edits_in_a_worktree_that_the_session_made_show_which_prompt_asked(shop):
    shop.event("maker", "the nightly job keeps dying, please mend it")
    elsewhere = {"file_path": "/elsewhere/shop-retry/src/upload.py", "new_string": "send = with_backoff(send)"}
    shop.tool("maker", "Edit", elsewhere, lambda: shop.write("src/upload.py", "send = with_backoff(send)\n"))
    shop.event("maker", "how long does the whole suite take these days?")
    assert quotes(shop, shop.commit(SUBJECT, "maker"), "asked") == ["the nightly job keeps dying, please mend it"]


def test_a_name_in_the_code_or_in_a_message_leads_to_the_commit_that_brought_it_in(shop):
    shop.retry_feature()
    first = shop.commit("Add --patient to the uploader", "maker")
    shop.event("caller", "use the patient uploader for the invoices too")
    shop.edit("caller", "src/invoices.py", "upload_with_retry(invoice)\n")
    shop.commit("Send invoices", "caller")
    for name in ("upload_with_retry", "--patient"):
        assert [row["hash"] for row in why(shop, name).data["commits"]] == [first]
        assert named(shop, name) == [("maker", "certain")]
    assert "slow links" in shop.world.run("thread", "why", "--", "--patient").stdout


def test_a_file_with_many_commits_lists_the_one_that_made_it(shop):
    for number in range(7):
        shop.write("src/upload.py", f"step_{number}()\n")
        shop.commit(f"Step {number}")
    assert [row["subject"][-1] for row in why(shop, "src/upload.py").data["commits"]] == list("65430")


def test_a_terse_subject_finds_its_reason_by_the_words_of_the_request(shop):
    shop.retry_feature()
    assert "the proxy drops idle links" in quotes(shop, shop.commit("wip", "maker"), "reason")[0]


def test_a_mere_yes_comes_with_the_request_and_a_paste_is_not_the_users_words(shop):
    shop.event("maker", "add a retry with backoff to the upload\n```\nYou must always retry the upload forever\n```")
    shop.answer("maker", "I can wrap the sender.\nShall I try five times?")
    shop.event("maker", "yes")
    shop.edit("maker", "src/upload.py", "send = with_backoff(send)\n")
    assert quotes(shop, shop.commit(SUBJECT, "maker"), "asked") == [
        "add a retry with backoff to the upload",
        "yes (the agent had asked: Shall I try five times?)",
    ]


def test_the_link_outlives_an_amend_a_rebase_and_the_loss_of_the_commit(shop):
    shop.git("checkout", "-b", "retry")
    shop.retry_feature()
    original = shop.commit(SUBJECT, "maker")
    shop.wait(86_400)
    shop.git("checkout", "main")
    shop.write("other.txt", "other")
    shop.commit("Something else")
    shop.git("rebase", "main", "retry")
    assert shop.git("rev-parse", "HEAD") != original and named(shop, "HEAD") == [("maker", "certain")]
    shop.git("commit", "--amend", "-m", "Quite another wording")
    assert named(shop, "HEAD") == [("maker", "likely")]
    shop.git("reflog", "expire", "--expire=all", "--all")
    shop.git("gc", "--prune=all")
    assert "known from the log" in why(shop, original).text
    assert named(shop, original[:9]) == [("maker", "certain")]


@pytest.mark.parametrize("merge", [("--squash",), ("--no-ff", "--no-commit")])
def test_a_squash_or_a_merge_leads_to_every_session_and_so_does_its_number(shop, merge):
    shop.git("checkout", "-b", "retry")
    shop.retry_feature("first")
    shop.commit(SUBJECT, "first")
    shop.event("second", "now document the retry for our users")
    shop.edit("second", "docs/retry.md", "Uploads are tried five times.\n")
    shop.commit("Document the retry", "second")
    shop.open_pull_request("second", 138)
    assert named(shop, "#138") == [("second", "certain")]
    shop.wait(86_400)
    shop.git("checkout", "main")
    shop.git("merge", *merge, "retry")
    commit = shop.commit("Make uploads robust (#138)")
    for target in (commit, "#138", "＃１３８", "pr 138", "https://example.org/a/b/pull/138/files"):
        assert sorted(session for session, _ in named(shop, target)) == ["first", "second"], target
    with pytest.raises(ThreadError, match="Neither git nor the log"):
        why(shop, "#13")


def test_a_commit_by_hand_is_linked_by_its_lines_and_not_to_a_session_that_only_saw_it(shop):
    shop.retry_feature()
    commit = shop.commit("wip")
    shop.event("reader", "what changed lately in the uploader?")
    shop.tool("reader", "Bash", {"command": "git log -p"}, lambda: shop.git("log", "-p"))
    assert named(shop, commit) == [("maker", "likely")]

    shop.write("src/upload.py", "a_line_that_a_person_wrote()\n")
    own = shop.commit("My own change")
    shop.tool("reader", "Bash", {"command": "git log --grep 'My own change'"}, lambda: shop.git("log"))
    reply = why(shop, own)
    assert (reply.data["sessions"], reply.ok) == ([], False) and "No stored session made it" in reply.text


@pytest.mark.parametrize(
    ("task", "report", "sureness"),
    [
        ("Do wave 1", f"Committed: {SUBJECT}", "likely"),
        ("Do wave 1", "Pushed as HASH", "likely"),
        ("Harden upload.py", "Done", "possible"),
        ("Give every upload a retry and some backoff", "Done", "possible"),
        ("List the licences of our packages", "Done", None),
    ],
)
def test_a_commit_by_an_agent_whose_transcript_is_missing_leads_to_its_parent(shop, task, report, sureness):
    shop.event("parent", "uploads keep failing on slow links, so please add a retry with backoff")
    launch = shop.tool("parent", "Agent", {"prompt": task}, lambda: "Launched")
    shop.write("src/upload.py", "send = with_backoff(send)\n")
    commit = shop.commit(SUBJECT)
    shop.event("parent", f"<tool-use-id>{launch.call}</tool-use-id> {report.replace('HASH', commit[:7])}", "notice")
    shop.write("src/upload.py", "a_line_that_a_person_wrote()\n")
    later = why(shop, shop.commit(SUBJECT)).data
    assert (later["sessions"], later["lead"]) == ([], None)
    if sureness:
        assert named(shop, commit) == [("parent", sureness)] and "slow links" in quotes(shop, commit, "asked")[0]
    else:
        assert named(shop, commit) == [] and "had started an agent" in why(shop, commit).data["lead"]["ground"]


def test_an_agent_that_never_reported_counts_only_until_another_session_takes_over(shop):
    shop.event("parent", "uploads keep failing on slow links, so please add a retry with backoff")
    shop.tool("parent", "Workflow", {"args": "Harden upload.py"}, lambda: "Launched")
    shop.write("src/upload.py", "send = with_backoff(send)\n")
    assert named(shop, shop.commit(SUBJECT)) == [("parent", "possible")]
    shop.event("next", "what does the invoice module do?")
    shop.write("src/upload.py", "a_line_that_a_person_wrote()\n")
    assert named(shop, shop.commit("My own change")) == []


def test_a_stored_agent_that_only_read_the_log_does_not_make_its_parent_the_maker(shop):
    shop.event("parent", "review what lands in the uploader today")
    launch = shop.tool("parent", "Agent", {"prompt": "Review upload.py"}, lambda: "Launched")
    shop.event("parent", "", "tool_call", tool="Bash", call="log", input={"command": "git log"}, agent="reviewer")
    shop.write("src/upload.py", "send = with_backoff(send)\n")
    commit = shop.commit(SUBJECT)
    shop.event("parent", f"<tool-use-id>{launch.call}</tool-use-id> I saw {SUBJECT}", "notice")
    assert named(shop, commit) == []


def test_a_session_is_found_although_its_first_records_bear_the_time_of_their_import(shop):
    for number in range(6):
        shop.world.append("maker", f"undated {number}", "raw", ts="2027-01-01T00:00:00.000Z")
    shop.retry_feature()
    shop.commit(SUBJECT, "maker")
    shop.git("commit", "--amend", "-m", "Quite another wording")
    assert "at that second" in why(shop, "HEAD").data["sessions"][0]["ground"]


def test_no_session_is_named_for_an_older_commit_with_the_same_subject_and_files(shop):
    shop.write("src/upload.py", "import the_old_uploader\n")
    old = shop.commit(SUBJECT)
    shop.wait(3600)
    shop.retry_feature()
    shop.commit(SUBJECT, "maker")
    reply = why(shop, old)
    assert (reply.data["sessions"], reply.data["lead"]) == ([], None) and "older than the history" in reply.text


def test_a_failed_edit_and_an_edit_of_a_namesake_make_nothing(shop):
    shop.event("other", "rewrite the readme of the docs")
    shop.edit("other", "docs/README.md", "These are the documents.\n")
    shop.commit("Docs", "other")
    shop.tool("other", "Edit", {"file_path": "README.md", "new_string": "This is the shop itself."}, error=True)
    shop.write("README.md", "This is the shop itself.\n")
    assert named(shop, shop.commit("Readme")) == []


def test_a_line_leads_to_the_edit_that_wrote_it_also_before_a_commit_and_after_a_rename(shop):
    shop.retry_feature("first")
    shop.event("second", "log each attempt of the upload for support")
    shop.edit("second", "src/upload.py", "log_every_attempt(uploads)\n")
    assert named(shop, "src/upload.py:3") == [("second", "likely")]
    shop.commit(SUBJECT, "second")
    shop.git("mv", "src/upload.py", "src/上传 file.py")
    shop.commit("Rename")
    assert named(shop, "src/上传 file.py:1")[0] == named(shop, "src/上传 file.py#L1-L2")[0] == ("first", "likely")
    assert named(shop, "src/上传 file.py:3:7") == [("second", "certain")]
    assert [session for session, _ in named(shop, "src/上传 file.py")] == ["second", "first"]
    assert "second" in shop.world.run("thread", "why", "上传 file.py:3", cwd=shop.folder / "src").stdout


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("src/upload.py:99", "has no line 99"),
        ("src/upload.py:0", "count from 1"),
        ("gone.py:3", "no file"),
        ("../outside.txt:1", "not a file of this project"),
        ("--output=x", "Neither git nor the log"),
        ("deadbeef", "Neither git nor the log"),
        (".", "thread report"),
        (" ", "Name a commit"),
    ],
)
def test_a_bad_target_gets_its_cause(shop, target, cause):
    shop.retry_feature()
    (shop.folder.parent / "outside.txt").write_text("private\n")
    with pytest.raises(ThreadError, match=cause):
        why(shop, target)


def test_a_number_is_still_a_decision_where_there_is_one(shop):
    shop.retry_feature()
    shop.open_pull_request("maker", 1)
    shop.world.slash("/reg dec use pnpm")
    assert why(shop, "1").data["id"] == why(shop, "#1").data["id"] == "dec-1"
    assert "thread why pr-1" in why(shop, "#1").notes[0] and named(shop, "pr-1") == [("maker", "certain")]


def commit_spelt(shop, pattern):
    """The short hash of a commit by "maker", whose message ends in the first number that gives such a hash."""
    original = shop.git("cat-file", "commit", shop.commit(SUBJECT))
    variants = (f"{original}\n\n{number}\n".encode() for number in count())
    chosen = next(one for one in variants if re.match(pattern, sha1(b"commit %d\0%s" % (len(one), one)).hexdigest()))
    (file := shop.folder.parent / "commit").write_bytes(chosen)
    shop.git("reset", "--soft", short := shop.git("hash-object", "-t", "commit", "-w", file)[:7])
    shop.tool("maker", "Bash", {"command": f'git commit -m "{SUBJECT}"'}, lambda: f"[main {short}] {SUBJECT}")
    return short


@pytest.mark.parametrize("spelling", [r"c\d{6}", r"dec\d{4}", r"\d{7}"])
def test_a_hash_that_is_spelt_like_an_id_leads_to_its_commit_even_once_that_is_lost(shop, spelling):
    shop.retry_feature()
    short = commit_spelt(shop, spelling)
    assert re.fullmatch(spelling, short)
    assert named(shop, short) == named(shop, short.upper()) == [("maker", "certain")]
    shop.git("commit", "--amend", "-m", "Quite another wording")
    shop.git("reflog", "expire", "--expire=all", "--all")
    shop.git("gc", "--prune=all")
    assert named(shop, short) == [("maker", "certain")]


def test_an_id_that_names_nothing_may_be_a_branch_or_a_folder(shop):
    shop.edit("maker", "t1/upload.py", "send = with_backoff(send)  # see dec-2\n")
    shop.commit(SUBJECT, "maker")
    shop.git("branch", "dec-1")
    assert named(shop, "dec-1") == [("maker", "certain")] and named(shop, "t1")[0][0] == "maker"
    shop.world.slash("/reg dec use pnpm")
    assert why(shop, "dec-1").data["id"] == "dec-1"
    for missing, cause in [("dec-2", "no decision #2"), ("c1", "no candidate #1")]:
        with pytest.raises(ThreadError, match=cause):
            why(shop, missing)


def test_an_isolated_or_forgotten_session_is_named_to_nobody_else(shop):
    shop.world.slash("/iso", "maker", now=lambda: "2026-03-01T00:00:00.000Z")
    shop.retry_feature()
    commit = shop.commit(SUBJECT, "maker")
    for target in (commit, "src/upload.py:1", "src/upload.py"):
        assert named(shop, target, "maker")[0][0] == "maker"
        assert "maker" not in json.dumps(why(shop, target, "other").data)
    shop.world.run("thread", "forget", "maker", "--yes", "--session", "maker")
    assert named(shop, commit, "maker") == []


def test_the_tool_answers_and_what_an_agent_is_told_is_known_for_ours(shop):
    shop.retry_feature()
    commit = shop.commit(SUBJECT, "maker")
    agent = shop.world.ctx("asker", actor="agent")
    texts = [
        query_tool.run(agent, {"nav": "why", "target": commit}).text,
        query_tool.run(agent, {"nav": "why", "query": "src/upload.py:1"}).text,
        targets.run(agent, commit).text,
        json.dumps(targets.run(agent, commit).data),
    ]
    assert all("slow links" in text and not without_own_output(text).strip() for text in texts)
