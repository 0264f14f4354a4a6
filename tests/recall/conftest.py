"""A project with a past, and a session that asks of it through the hook."""

import re

import pytest

from tests.serve.test_hook import context, hook
from tests.transcripts import Claude, imported, write_lines


class Past:
    def __init__(self, world):
        self.world = world

    def session(self, name, *turns, branch="main", cwd=None, **common):
        """Each turn is a prompt, then calls as (tool, arguments, output[, failed]), then an answer."""
        claude, records = Claude(cwd or self.world.project, name, gitBranch=branch, **common), []
        for prompt, *calls, answer in turns:
            records.append(claude.user(prompt))
            for tool, arguments, output, *failed in calls:
                records += claude.tool(tool, arguments, output, error=bool(failed))
            records.append(claude.assistant(answer))
        imported(self.world, write_lines(self.world.folder / f"{name}.jsonl", records), into_this_project=True)

    def edit(self, path):
        return "Edit", {"file_path": str(self.world.project / path), "old_string": "a", "new_string": "b"}, "ok"

    def read(self, path, content="1→pass"):
        return "Read", {"file_path": str(self.world.project / path)}, content

    def check_out(self, branch):
        (self.world.project / ".git").mkdir(exist_ok=True)
        (self.world.project / ".git" / "HEAD").write_text(f"ref: refs/heads/{branch}\n")

    def start(self, session="new", source="startup"):
        return context(hook(self.world, "SessionStart", session, source=source))

    def prompt(self, text, session="new"):
        """What is recalled, without the card."""
        return recalled(context(hook(self.world, "UserPromptSubmit", session, prompt=text)))

    def stop(self, command, session="new"):
        """Why a shell call is stopped; empty if it may run."""
        answer = hook(self.world, "PreToolUse", session, tool_name="Bash", tool_input={"command": command})
        return answer.get("hookSpecificOutput", {}).get("permissionDecisionReason", "")

    def fail(self, tool, arguments, error, session="new"):
        call = {"tool_name": tool, "tool_input": arguments, "error": error}
        return recalled(context(hook(self.world, "PostToolUseFailure", session, **call)))


def recalled(text):
    return "\n".join(re.findall(r"(?s)<thread_recall .*?</thread_recall>", text))


@pytest.fixture
def past(world):
    made = Past(world)
    made.check_out("main")
    return made


@pytest.fixture
def busy_past(past):
    past.session(
        "uploads",
        (
            "Uploads of large videos time out behind the proxy",
            past.edit("nginx.conf"),
            ("Bash", {"command": "curl localhost"}, "STRANGER'S WORDS about video uploads and the proxy"),
            "The proxy buffered each video upload. I turned proxy_request_buffering off, and the timeouts are gone.",
        ),
    )
    past.session("colours", ("Give the dashboard a dark theme", past.edit("theme.css"), "The dark theme is in."))
    past.session(
        "支付", ("支付回调为什么会重复扣款", past.edit("pay.py"), "回调没有幂等键，已经用订单号去重，不会重复扣款。")
    )
    past.session(
        "invoices", ("Round invoice totals half to even, for PR #412", past.edit("sum.py"), "Totals round now.")
    )
    return past
