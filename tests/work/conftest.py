from datetime import UTC, datetime, timedelta
from itertools import count

import pytest

from core import clock
from tests.repositories import git, repository


class Shop:
    """A real repository, and sessions that work in it, on one clock."""

    def __init__(self, world, monkeypatch):
        self.world, self.folder, self._monkeypatch = world, world.project, monkeypatch
        self.time, self._calls = datetime(2026, 3, 2, 9, tzinfo=UTC), count()
        self.wait(0)
        repository(self.folder)

    def wait(self, seconds):
        self.time += timedelta(seconds=seconds)
        for name in ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"):
            self._monkeypatch.setenv(name, self.time.isoformat())

    def git(self, *words):
        self.wait(1)
        return git(self.folder, *words)

    def event(self, session, body="", kind="user_message", **fields):
        self.wait(5)
        return self.world.append(session, body, kind, ts=clock.stamp(self.time), **fields)

    def answer(self, session, text):
        return self.event(session, text, "assistant_message")

    def branch(self, session, name):
        self.event(session, name, "fact", meta={"name": "branch"})

    def tool(self, session, tool, arguments, act=lambda: "ok", error=False):
        use = {"tool": tool, "call": f"call-{next(self._calls)}"}
        call = self.event(session, "", "tool_call", input=arguments, **use)
        self.event(session, act(), "tool_result", error=error, **use)
        return call

    def write(self, path, text, old=""):
        file = self.folder / path
        file.parent.mkdir(parents=True, exist_ok=True)
        before = file.read_text(encoding="utf-8") if file.exists() else ""
        file.write_text(before.replace(old, text) if old else before + text, encoding="utf-8")
        return "ok"

    def edit(self, session, path, text, old=""):
        arguments = {"file_path": str(self.folder / path), "old_string": old, "new_string": text}
        return self.tool(session, "Edit", arguments, lambda: self.write(path, text, old))

    def commit(self, subject, session=None):
        """By hand, unless a session is named."""
        self.wait(60)
        self.git("add", "-A")
        if session:
            command = {"command": f'git commit -m "{subject}"'}
            self.tool(session, "Bash", command, lambda: self.git("commit", "-m", subject))
        else:
            self.git("commit", "-m", subject)
        return self.git("rev-parse", "HEAD")

    def open_pull_request(self, session, number):
        self.tool(session, "Bash", {"command": "gh pr create --fill"}, lambda: f"https://example.org/a/b/pull/{number}")

    def retry_feature(self, session="maker"):
        self.event(session, "uploads keep failing on slow links, so please add a retry with backoff")
        self.answer(session, "The upload fails because the proxy drops idle links, so a retry with backoff will do.")
        self.edit(session, "src/upload.py", "def upload_with_retry(file):\n    return backoff(send, file)\n")


@pytest.fixture
def shop(world, monkeypatch):
    return Shop(world, monkeypatch)
