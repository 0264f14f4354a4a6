"""A live session as `improve` sees it, on a clock that the test moves."""

import json

import pytest

from core import clock
from core.commands.improve import entries
from core.learning import turns
from core.learning.entries import library
from core.live import lessons as live
from core.store import learned
from core.store.events import Event
from core.text.budget import Budget


class Session:
    def __init__(self, user, name, project, settings):
        self.user, self.name, self.project = user, name, project
        self.ctx = user.world.ctx(name, project, now=user.now, **settings)
        self._calls = 0

    def store(self, body="", kind="user_message", **fields):
        self.user.wait(1)
        return self.user.world.append(self.name, body, kind, project=self.project, ts=self.user.now(), **fields)

    def prompt(self, text):
        live.observe(self.ctx, [self.store(text)])
        return live.inject(self.ctx, text, Budget(10_000))

    def step(self):
        return live.inject(self.ctx, None, Budget(10_000))

    def reply(self, text):
        return self.store(text, "assistant_message")

    def run(self, command, error=None, *, tool="Bash", via=("log",), call=None, **fields):
        """One call that fails with `error` or succeeds, seen through the log, a hook or both. Returns its events."""
        self._calls += 1
        names = {"tool": tool, "call": call or f"c{self._calls}", **fields}
        arguments = {"command": command} if isinstance(command, str) else command
        outcome = {"body": "ok" if error is None else error, "error": error is not None}
        for channel in via:
            if channel == "log":
                pair = [self.store(kind="tool_call", input=arguments, **names)]
                pair.append(self.store(kind="tool_result", **outcome, **names))
            else:
                self.user.wait(1)
                pair = [Event(self.name, "call", self.user.now(), "tool_call", input=arguments, **names)]
                pair.append(Event(self.name, "result", self.user.now(), "tool_result", **outcome, **names))
            live.observe(self.ctx, pair)
        return pair

    def fail(self, command, error="Exit code 1\nconnect ECONNREFUSED 127.0.0.1:5432", times=3, **options):
        return [self.run(command, error, **options) for _ in range(times)]

    def edit(self, path="app.py", **options):
        return self.run({"file_path": path, "old_string": "a", "new_string": "b"}, tool="Edit", **options)

    def denial(self, command, tool="Bash"):
        arguments = {"command": command} if isinstance(command, str) else command
        return live.before_tool(
            self.ctx, Event(self.name, "c", self.user.now(), "tool_call", tool=tool, input=arguments)
        )

    def help_with(self, command, error):
        return live.after_failure(self.ctx, *self.run(command, error), Budget(10_000))

    def end_turn(self):
        turns.end_turn(self.ctx)

    def correct(self, *corrections):
        for text in corrections:
            self.reply("Here is what I did.")
            self.prompt(text)
            self.end_turn()

    def good_turn(self, prompt):
        sent = self.prompt(prompt)
        self.run("make")
        self.end_turn()
        return sent


class User:
    def __init__(self, world):
        self.world = world
        self.folder = world.folder / "thread-home" / "improve"
        self.lessons = self.folder / "memory" / "lessons.md"
        self.other_project = world.folder / "other"
        self.other_project.mkdir()
        self._now = clock.now()
        self.ctx = world.ctx(now=self.now)

    def now(self):
        return self._now

    def wait(self, seconds):
        self._now = clock.shifted(self._now, seconds)

    def session(self, name="s1", project=None, **settings):
        return Session(self, name, project, settings)

    def add(self, title, advice="Do it the careful way.", kind="lesson", *, here=False, supersedes="", **wording):
        wording |= {"title": title, "prevention" if kind == "lesson" else "solution": advice}
        return entries.add(self.ctx, kind, wording, here=here, supersedes=supersedes).data["id"]

    def entry(self, name):
        return library.find(self.ctx, name)

    def write_lessons(self, content):
        self.lessons.parent.mkdir(parents=True, exist_ok=True)
        self.lessons.write_bytes(content.encode() if isinstance(content, str) else content)

    def every_byte(self, folder=None):
        return b"\n".join(path.read_bytes() for path in sorted((folder or self.folder).rglob("*")) if path.is_file())

    def learned(self):
        """Every signal, streak and rule of the project, as text."""
        return str(learned.every_row(self.world.ctx().store))


class Model:
    """Answers with the given replies in order. A reply may be an exception, or a function of the request."""

    def __init__(self, *replies):
        self.replies, self.requests = list(replies), []

    def __call__(self, system, user):
        self.requests.append(user)
        reply = self.replies.pop(0)
        reply = reply(user) if callable(reply) else reply
        if isinstance(reply, Exception):
            raise reply
        return reply if isinstance(reply, str) else json.dumps(reply)


@pytest.fixture
def user(world):
    return User(world)


@pytest.fixture
def model():
    return Model
