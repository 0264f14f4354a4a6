"""The model's tool answers why and report in each real harness."""

from tests.e2e.mock_model import Say
from tests.e2e.test_memory import wire
from tests.repositories import git

REQUEST = "uploads keep failing on slow links, so add a retry with backoff"
REASON = "The upload fails because the proxy drops idle links, so a retry with backoff is the cure."
SUBJECT = "Retry an upload with backoff"


def test_a_later_session_learns_why_a_line_is_there_and_what_the_week_shipped(rig, machine):
    wire(rig)
    write = rig.write("upload.py", "send = with_backoff(send)\n")
    rig.start(REQUEST, write, Say(REASON))
    rig.stop()
    git(machine.project, "add", "upload.py")  # by hand, since a sandbox may keep the agent from .git
    git(machine.project, "commit", "-m", SUBJECT)

    questions = [{"nav": "why", "target": "upload.py:1"}, {"nav": "why", "target": "HEAD"}, {"nav": "report"}]
    steps = [rig.tool("query_session_memory", **question) for question in questions]
    line, commit, report = rig.start("what has been going on here", *steps, Say("now I know")).last.tool_results
    assert "its edit wrote this line" in line and "its edits wrote 1 of the 1 line added" in commit
    for answer in (line, commit):
        assert f"Asked: {REQUEST}" in answer and f"Reason: {REASON}" in answer
    assert SUBJECT in report and "1 commit" in report and "Tokens" in report
