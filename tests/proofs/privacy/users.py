"""Sessions in two projects, and the doors that they use.

Every text carries a canary, and a model says who may see it.
"""

import os
import re
import shutil
import sys
import tempfile
import traceback
from collections import Counter
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine

from core import clock
from core.commands.acting import shell_context
from core.config import Home
from core.errors import ThreadError
from core.serve.memory_server import MemoryServer
from tests.proofs.support import (
    assert_no_bug,
    bridge,
    hook,
    thread,
)
from tests.repositories import git

PROJECTS, SESSIONS = ("north", "south"), ("ann", "bob")


class Seat(NamedTuple):
    project: str
    session: str

    @property
    def id(self):
        return f"{self.short_id}-{self.session}-of-{self.project}-0000"

    @property
    def short_id(self):
        return f"{self.session[:3]}{self.project}"


SEATS = [Seat(project, session) for project in PROJECTS for session in SESSIONS]
seats = st.sampled_from(SEATS[:2] * 2 + SEATS[2:])  # most of the interest is within one project
user_doors = st.sampled_from(["terminal", "repl", "claude-code", "codex", "dsh"])
model_doors = st.sampled_from(["mcp", "dsh"])
kinds = st.sampled_from(["dec", "dec", "gol", "fdb", "ast"])
numbers = st.integers(1, 4)
TARGETS = [f"{kind}-{n}" for kind in ("dec", "gol", "fdb", "asset", "todo", "cand") for n in (1, 2, 3)]
TALLY = Counter()


class Users(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.start = os.getcwd()
        self.folder = Path(tempfile.mkdtemp(dir=self.start))
        os.environ["THREAD_HOME"] = str(self.folder / "home")
        for project in PROJECTS:
            (self.folder / project).mkdir()
            git(self.folder / project, "init", "-b", "feature")
            git(self.folder / project, "commit", "--allow-empty", "-m", project)
        self.places = {project: self.folder / project for project in PROJECTS}
        self.other_machine = self.folder / "laptop"
        self.isolated = set()
        self.audience = {}  # canary: the seats that may see it
        self.records = {}  # (project, kind, number): canary

    def teardown(self):
        if isinstance(sys.exception(), Exception):  # Hypothesis hides a failure that does not repeat
            traceback.print_exc()
        clock.datetime = datetime
        os.chdir(self.start)
        shutil.rmtree(self.folder)

    def sit(self, seat):
        os.chdir(self.places[seat.project])

    def new_text(self, seat, *, private=False):
        """Ask for `twinN`, and look for `canaryN`: an answer may repeat its question."""
        number = len(self.audience)
        is_private = private or seat in self.isolated
        self.audience[f"canary{number}x"] = {seat} if is_private else self.team(seat)
        return f"zebra canary{number}x twin{number}x"

    @staticmethod
    def team(seat):
        return {other for other in SEATS if other.project == seat.project} | {Seat(seat.project, "stranger")}

    def check(self, seat, answer, *, any_project=False):
        for canary in set(re.findall(r"canary\d+x", str(answer))):
            audience = self.audience[canary]
            assert seat in audience or (any_project and len(audience) > 1), f"{seat} was shown {canary}: {answer}"
            TALLY["canaries rightly shown"] += 1
        TALLY["answers checked"] += 1
        return answer

    def typed_id(self, seat):
        """The short id, as a person would type it, once the session is there to be listed."""
        with closing(shell_context(session=seat.short_id)) as ctx:
            TALLY["short ids"] += ctx.viewer == seat.id
            return seat.short_id if ctx.viewer == seat.id else seat.id

    def header(self, seat):
        return {"id": seat.id, "cwd": str(self.places[seat.project]), "createdAt": clock.now()}

    def command(self, seat, door, *words, **options):
        self.sit(seat)
        name, *rest = words = [str(word) for word in words]
        line = " ".join([f"/thread-{name}", *rest])
        if door == "terminal":
            answer = thread(*words, "--session", self.typed_id(seat), code=None).text
        elif door == "json":
            answer = thread(*words, "--session", seat.id, "--json", code=None).text
        elif door == "agent":
            answer = thread(*words, code=None, CLAUDE_CODE_SESSION_ID=seat.id).text
        elif door == "repl" or name not in ("reg", "rev", "cfm", "iso", "uniso", "pub"):
            answer = thread("repl", "--session", seat.id, stdin=line + "\n", code=None).text
        elif door == "dsh":
            request = {"type": "command", "header": self.header(seat), "commandId": uuid4().hex, "line": line}
            answer = bridge(request)[0]["reply"]
        else:
            answer = hook("UserPromptSubmit", seat.id, door, prompt=line)["reason"]
        return self.check(seat, answer, **options)

    def tool(self, seat, door, name, **arguments):
        self.sit(seat)
        if door == "dsh":
            request = {"type": "tool", "header": self.header(seat), "tool": name, "arguments": arguments, "call": "c"}
            [answer] = bridge(request)
            return self.check(seat, answer.get("text", answer))
        call = uuid4().hex
        if seat.session != "stranger":
            hook("PreToolUse", seat.id, tool_name=f"mcp__thread__{name}", tool_use_id=call, tool_input=arguments)
        server = MemoryServer(Home.find(), os.getcwd(), None)
        try:
            text = server.call(name, arguments, {"claudecode/toolUseId": call})
        except ThreadError as error:
            text = str(error)
        server.close()
        assert_no_bug()
        return self.check(seat, text)

    def note_record(self, seat, answer):
        if made := re.search(r"(?:Recorded|Confirmed as) (\w+) c?#(\d+): .*?(canary\d+x)", answer):
            self.records[seat.project, made[1].replace("candidate", "cand"), int(made[2])] = made[3]
            TALLY["records made"] += 1

    def is_private(self, seat, kind, number):
        return self.audience.get(self.records.get((seat.project, kind, number))) == {seat}
