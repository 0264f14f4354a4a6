"""Every entry point, called in this process so that thousands of runs stay quick, and forked children."""

import io
import json
import os
import signal
import sqlite3
import sys
import traceback
from contextlib import closing
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import pytest
from hypothesis import HealthCheck, Phase, settings

from core.config import Home
from core.serve.hook import answer_hook
from improve_cli.main import improve as improve_main
from thread_cli.main import thread as thread_main

IS_LONG = os.environ.get("THREAD_TEST_LONG") == "1"
needs_links = pytest.mark.skipif(os.name != "posix", reason="Windows lets few users make symbolic links")
needs_posix = pytest.mark.skipif(os.name != "posix", reason="needs fork, signals and a pty")


def scaled(quick, long):
    return long if IS_LONG else quick


def seeded(quick, long, **more):
    return settings(
        max_examples=scaled(quick, long),
        derandomize=True,
        database=None,
        deadline=None,
        phases=[Phase.explicit, Phase.generate],  # shrinking through real stores takes minutes
        suppress_health_check=list(HealthCheck),
        **more,
    )


class Ran(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def text(self):
        return self.out + self.err

    @property
    def data(self):
        return json.loads(self.out)

    @property
    def lines(self):
        return [json.loads(line) for line in self.out.split("\n")[:-1]]


def home():
    return Path(os.environ["THREAD_HOME"])


def use_home(folder):
    """The autouse fixture puts the variable back after the test."""
    os.environ["THREAD_HOME"] = str(folder)
    return folder


def assert_no_bug():
    """Every boundary logs an unexplained error here, even where it shows nothing."""
    log = home() / "errors.log"
    if log.exists():
        text = log.read_text()
        log.unlink()
        raise AssertionError(text)


def _run(main, name, words, stdin, code, variables):
    streams = {name: io.TextIOWrapper(io.BytesIO()) for name in ("stdout", "stderr")}
    source = io.TextIOWrapper(io.BytesIO(stdin.encode() if isinstance(stdin, str) else stdin))
    with (
        mock.patch.multiple(sys, argv=[name, *map(str, words)], stdin=source, **streams),
        mock.patch.dict(os.environ, variables),
    ):
        try:
            main()
            status = 0
        except SystemExit as leaving:
            status = leaving.code or 0
    ran = Ran(status, *(stream.detach().getvalue().decode(errors="replace") for stream in streams.values()))
    assert_no_bug()
    assert "This is a bug" not in ran.err and code in (None, ran.code), (words, ran)
    return ran


def thread(*words, stdin="", code=0, **variables):
    """`code=None` accepts any exit code."""
    return _run(thread_main, "thread", words, stdin, code, variables)


def improve(*words, stdin="", code=0, **variables):
    return _run(improve_main, "improve", words, stdin, code, variables)


def hook(event, session="s1", harness="claude-code", **payload):
    payload = {"hook_event_name": event, "session_id": session, "cwd": os.getcwd(), **payload}
    answer = answer_hook(harness, [], json.dumps(payload).encode())
    assert_no_bug()
    return answer


def bridge(*requests):
    from core.serve.bridge import Bridge

    lines = [json.dumps({"id": number, **request}).encode() + b"\n" for number, request in enumerate(requests)]
    Bridge(Home.find(), output := io.BytesIO()).serve(io.BytesIO(b"".join(lines)))
    assert_no_bug()
    return [json.loads(line) for line in output.getvalue().splitlines()]


def event(origin, body="", kind="user_message", session="s1", **fields):
    return {"session": session, "origin": origin, "ts": "2026-01-27T12:38:01Z", "kind": kind, "body": body, **fields}


def jsonl(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def bodies(*options):
    lines = thread("export", "--events", *options).lines
    return [line.get("body") for line in lines if line["kind"] not in ("raw", "change")]


def query(sql):
    """Rows from the one project's store, read without the product."""
    [path] = home().glob("projects/*/memory.db")
    with closing(sqlite3.connect(path)) as db:
        return db.execute(sql).fetchall()


def assert_stores_are_sound():
    for path in home().rglob("*.db"):
        with closing(sqlite3.connect(path)) as db:
            assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)], path


class Child:
    """Runs `work(tell)` in a fork. It is warm, so a kill lands in the work and not in Python's start."""

    def __init__(self, work):
        reading, writing = os.pipe()
        self._pid = os.fork()
        if not self._pid:

            def send(**message):
                os.write(writing, json.dumps(message).encode() + b"\n")

            try:
                send(started=True)
                work(lambda value: send(told=value))
                send(finished=True)
            except pytest.skip.Exception as skipped:
                send(skipped=str(skipped))
            except BaseException:
                send(failed=traceback.format_exc())
            finally:
                os._exit(0)
        os.close(writing)
        self._pipe = os.fdopen(reading, "rb")
        self._pipe.readline()
        self.has_finished = False

    def kill(self):
        os.kill(self._pid, signal.SIGKILL)
        return self.wait()

    def wait(self):
        """What it told before it ended."""
        with self._pipe:
            messages = [json.loads(line) for line in self._pipe]
        os.waitpid(self._pid, 0)
        last = messages[-1] if messages else {}
        if "failed" in last:
            pytest.fail(last["failed"], pytrace=False)
        if "skipped" in last:
            pytest.skip(last["skipped"])
        self.has_finished = "finished" in last
        return [message["told"] for message in messages if "told" in message]


def in_child(work):
    (child := Child(lambda _: work())).wait()
    assert child.has_finished
