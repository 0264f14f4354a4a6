"""Every test runs in a scratch HOME with an environment built from nothing."""

import json
import os
import subprocess
import sys

import pytest

from core import clock
from core.config import Home, load_settings
from core.memory.context import Context
from core.project import find_project
from core.store.events import Event
from core.store.log import Appender
from tests.data import DATA, PARTS, VARIABLE

_KEPT_VARIABLES = ("PATH", "SYSTEMROOT", "TMPDIR", "THREAD_TEST_HARNESSES", "THREAD_TEST_LONG", "PYTEST_CURRENT_TEST")


@pytest.fixture(autouse=True)
def scratch_home(tmp_path, monkeypatch):
    for name in set(os.environ) - set(_KEPT_VARIABLES):
        monkeypatch.delenv(name)
    for folder in ("home", "project"):
        (tmp_path / folder).mkdir()
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    monkeypatch.setenv("THREAD_HOME", str(tmp_path / "thread-home"))
    monkeypatch.setenv("THREAD_AUTO_IMPORT", "0")  # its process would outlive the test
    monkeypatch.setenv("TZ", "UTC")
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"])
    monkeypatch.chdir(tmp_path / "project")
    return tmp_path / "home"


@pytest.fixture
def shared_data():
    if missing := [part for part in PARTS if not (DATA / part).exists()]:
        pytest.skip(f"there is no {DATA / missing[0]}; {VARIABLE} names the folder of real transcripts and data sets")
    return DATA


class World:
    """One user's memory, reached in this process or through the installed commands."""

    def __init__(self, folder):
        self.folder = folder
        self.project = folder / "project"
        self.home = Home.at(str(folder / "thread-home"))
        self._contexts = []
        self._origins = 0

    def ctx(self, session="terminal", project=None, actor="user", now=clock.now, **settings):
        """`settings` are named with `__` for the dot."""
        changed = {name.replace("__", "."): value for name, value in settings.items()}
        found = find_project(self.home, str(project or self.project))
        ctx = Context(self.home, load_settings(self.home).but(changed), found, session, actor, now)
        self._contexts.append(ctx)
        return ctx

    def slash(self, line, session="terminal", **context):
        from core.commands.slash import run_line

        return run_line(self.ctx(session, **context), line)

    def append(self, session, body="", kind="user_message", *, project=None, ts=None, **fields):
        self._origins += 1
        event = Event(session, fields.pop("origin", f"o{self._origins}"), ts or clock.now(), kind, body, **fields)
        ctx = self.ctx(session, project)
        with ctx.store.transaction():
            Appender(ctx.store, ctx.project).append(event)
        ctx.close()
        return event

    def run(self, *words, stdin="", cwd=None, code=0, **variables):
        """Run an installed command. `code=None` accepts any exit code."""
        done = subprocess.run(
            [str(word) for word in words],
            input=stdin.encode() if isinstance(stdin, str) else stdin,
            cwd=cwd or self.project,
            env=os.environ | {name: str(value) for name, value in variables.items()},
            capture_output=True,
            timeout=120,
        )
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert "Traceback" not in done.stderr and "This is a bug" not in done.stderr, done.stderr
        assert code is None or done.returncode == code, (done.returncode, done.stdout, done.stderr)
        return done

    def json(self, *words, **options):
        return json.loads(self.run(*words, "--json", **options).stdout)

    def close(self):
        for ctx in self._contexts:
            ctx.close()


@pytest.fixture
def world(tmp_path, scratch_home):
    made = World(tmp_path)
    yield made
    made.close()


@pytest.fixture
def chat(tmp_path):
    from tests.chat import Chat

    return Chat(tmp_path)


@pytest.fixture
def step_clock(monkeypatch):
    """Sets the clock this many seconds off the true time."""
    from tests.chat import datetime_off_by

    return lambda seconds: monkeypatch.setattr(clock, "datetime", datetime_off_by(seconds))
