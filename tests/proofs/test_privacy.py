"""A state machine over sessions, projects and entry points.

Every text carries a canary, and a model says who may see it.
"""

import asyncio
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import traceback
from collections import Counter
from contextlib import closing
from datetime import datetime
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple
from uuid import uuid4

import pytest
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule, run_state_machine_as_test
from mcp import types

from core import clock
from core.commands.acting import shell_context
from core.config import Home
from core.learning.distill import distillation
from core.serve.mcp_server import MemoryServer
from tests.chat import datetime_off_by
from tests.proofs.support import (
    assert_no_bug,
    bridge,
    event,
    home,
    hook,
    improve,
    jsonl,
    scaled,
    seeded,
    thread,
    use_home,
)
from tests.transcripts import Claude, dsh_log, dsh_user, write_lines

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
READS = [
    *(["reg", kind] for kind in ("dec", "gol", "fdb", "ast")),
    *(["search", "--kind", kind] for kind in ("decision", "user_message", "tool_result")),
    *(["cfm"], ["pub"], ["rev", "dec"], ["card"], ["card", "--after-compaction"], ["delta"], ["stats"], ["ls"]),
    *(["search", "zebra"], ["search", "zebra", "--by", "session"], ["search", "zebrra"], ["grep", "ebra"]),
    *(["show"], ["show", "--brief"], ["ls", "--branch", "feature"], ["recall"], ["recall", "the zebra page"]),
]
WAYS_TO_GO_ON = ["clear", "fork", "imported fork", "dsh fork", "dsh subagent"]
TALLY = Counter()


def git(folder, *words):
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
    subprocess.run(["git", *identity, *map(str, words)], cwd=folder, check=True, capture_output=True)


class Privacy(RuleBasedStateMachine):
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
        request = SimpleNamespace(meta={"claudecode/toolUseId": call})
        result = asyncio.run(server.call_tool(request, types.CallToolRequestParams(name=name, arguments=arguments)))
        server._contexts.close()
        assert_no_bug()
        return self.check(seat, result.content[0].text)

    def note_record(self, seat, answer):
        if made := re.search(r"(?:Recorded|Confirmed as) (\w+) c?#(\d+): .*?(canary\d+x)", answer):
            self.records[seat.project, made[1].replace("candidate", "cand"), int(made[2])] = made[3]
            TALLY["records made"] += 1

    def is_private(self, seat, kind, number):
        return self.audience.get(self.records.get((seat.project, kind, number))) == {seat}

    @initialize(door=user_doors)
    def begin_with_something_to_hide(self, door):
        self.register(SEATS[1], "terminal", "dec")
        self.switch(SEATS[0], door)
        self.register(SEATS[0], door, "dec")

    @rule(seat=seats, door=user_doors)
    def switch(self, seat, door):
        self.command(seat, door, "uniso" if seat in self.isolated else "iso")
        self.isolated ^= {seat}

    @rule(seat=seats, door=user_doors | st.just("agent"), kind=kinds)
    def register(self, seat, door, kind):
        text = self.new_text(seat)
        if kind == "ast":
            (self.places[seat.project] / (name := f"{text.split()[1]}.md")).write_text(f"# {text}\n")
            text = name
        self.note_record(seat, self.command(seat, door, "reg", kind, text))

    @rule(seat=seats, door=user_doors | st.just("tool"), number=numbers, propose=st.booleans())
    def supersede(self, seat, door, number, propose):
        text = self.new_text(seat, private=self.is_private(seat, "decision", number))
        if door == "tool":
            answer = self.tool(seat, "mcp", "record_decision", text=text, supersedes_id=number)
        else:
            answer = self.command(seat, door, "reg", "dec", text, "--supersedes", number, *["--propose"] * propose)
        self.note_record(seat, answer)

    @rule(seat=seats, door=user_doors, kind=kinds, number=numbers | st.just("all"))
    def revoke(self, seat, door, kind, number):
        self.command(seat, door, "rev", kind, number)

    @rule(seat=seats, door=user_doors, action=st.sampled_from(["do", "cnl"]), box=st.sampled_from("tc"), n=numbers)
    def work_the_inbox(self, seat, door, action, box, n):
        self.note_record(seat, self.command(seat, door, "cfm", action, f"{box}#{n}"))

    @rule(seat=seats, door=user_doors, number=numbers, reworded=st.booleans())
    def confirm_in_other_words(self, seat, door, number, reworded):
        if reworded:
            text = self.new_text(seat, private=self.is_private(seat, "cand", number))
            self.note_record(seat, self.command(seat, door, "cfm", "do", f"c#{number}", text))
        else:
            self.note_record(seat, self.command(seat, door, "reg", "dec", self.new_text(seat), "--propose"))

    @rule(seat=seats, door=user_doors | st.just("agent"), kind=kinds, number=numbers | st.just("last"))
    def publish(self, seat, door, kind, number):
        answer = self.command(seat, door, "pub", kind, number)
        if shared := re.match(r"Shared .*?(canary\d+x)", answer):
            assert door != "agent"
            self.audience[shared[1]] = self.team(seat)
            TALLY["published"] += 1

    @rule(seat=seats, how=st.sampled_from(WAYS_TO_GO_ON))
    def go_on_elsewhere(self, seat, how):
        """What follows an isolated session is isolated too."""
        self.sit(seat)
        heir, stranger, text = uuid4().hex, Seat(seat.project, "stranger"), self.new_text(seat)
        if seat in self.isolated and how != "dsh subagent":
            self.audience[text.split()[1]] = set()
        if how == "clear":
            hook("SessionEnd", seat.id, reason="clear")
            self.check(stranger, hook("SessionStart", heir, source="clear"))
            hook("UserPromptSubmit", heir, prompt=f"/thread-reg dec {text}")
        elif how.startswith("dsh"):
            header = self.header(seat) | {"id": heir, "parentSession": seat.id, "origin": how.removeprefix("dsh ")}
            said = dsh_log("", heir, dsh_user(text))[1] | {"time": clock.now()}
            bridge({"type": "history", "header": header, "events": [said]})
        else:
            old = Claude(os.getcwd(), seat.id).user(self.new_text(seat), timestamp=clock.now())
            thread("import", write_lines(self.folder / f"{seat.id}.jsonl", [old], "a"))
            new = Claude(os.getcwd(), heir).user(text, timestamp=clock.now())
            path = write_lines(self.folder / f"{heir}.jsonl", [old | {"sessionId": heir}, new])
            hook("Stop", heir, transcript_path=str(path)) if how == "fork" else thread("import", path)
        self.command(stranger, "terminal", "grep", "zebra")

    @rule(seat=seats, door=model_doors)
    def record_as_the_agent(self, seat, door):
        self.note_record(seat, self.tool(seat, door, "record_decision", text=self.new_text(seat)))
        text = self.new_text(seat)
        self.tool(seat, door, "improve_record_recipe", title=text, problem=text, solution=text)
        lesson = ("add", "lesson", "--title", text := self.new_text(seat), "--prevention", text)
        self.check(seat, improve(*lesson, code=None, CLAUDE_CODE_SESSION_ID=seat.id).text)

    @rule(
        seat=seats,
        door=st.sampled_from(["claude-code", "codex", "dsh", "import"]),
        wording=st.sampled_from(["{}", "fix the {} page", "No, that's wrong. Never use {} again", "done for today"]),
    )
    def say(self, seat, door, wording):
        self.sit(seat)
        text = wording.format(self.new_text(seat))
        if door == "import":
            line = event(uuid4().hex, text, session=seat.id, ts=clock.now())
            self.check(seat, thread("import", "-", stdin=jsonl(line)).text)
        elif door == "dsh":
            message = {"id": str(uuid4()), "content": text, "source": {"kind": "user"}}
            self.check(seat, bridge({"type": "step", "header": self.header(seat), "step": 1, "messages": [message]}))
        else:
            self.check(seat, hook("UserPromptSubmit", seat.id, door, prompt=text))
            self.check(seat, hook("Stop", seat.id, door, last_assistant_message=self.new_text(seat)))

    @rule(seat=seats, in_subagent=st.booleans(), fails=st.booleans(), ends_turn=st.booleans())
    def use_a_tool(self, seat, in_subagent, fails, ends_turn):
        self.sit(seat)
        text = self.new_text(seat)
        arguments = {"command": f"make {text}"} if fails else {"file_path": f"{text}.md", "content": f"# {text}"}
        for _ in range(3 if fails else 1):
            use = {"tool_name": "Bash" if fails else "Write", "tool_use_id": uuid4().hex, "tool_input": arguments}
            use |= {"agent_id": f"helper-{seat.id}"} if in_subagent else {}
            self.check(seat, hook("PreToolUse", seat.id, **use))
            outcome = {"error": f"Exit code 2\nfatal: no rule for {text}"} if fails else {"tool_response": text}
            self.check(seat, hook("PostToolUseFailure" if fails else "PostToolUse", seat.id, **use, **outcome))
        if ends_turn:
            self.check(seat, hook("Stop", seat.id))

    @rule(seat=seats, by_hook=st.booleans())
    def write_a_transcript(self, seat, by_hook):
        """It holds the echo of what the session was shown, which may quote its private rows."""
        claude, asked = Claude(self.places[seat.project], seat.id), self.command(seat, "agent", "search", "zebra")
        lines = claude.tool("Bash", {"command": "thread search zebra"}, asked)
        lines += [claude.user(self.command(seat, "terminal", "card")), claude.assistant(self.new_text(seat))]
        path = write_lines(self.folder / f"{seat.id}.jsonl", [line | {"timestamp": clock.now()} for line in lines], "a")
        self.check(seat, hook("Stop", seat.id, transcript_path=str(path)) if by_hook else thread("import", path).text)

    @rule(seat=seats, moment=st.sampled_from(["startup", "resume", "compact", "end"]))
    def reach_a_moment(self, seat, moment):
        self.sit(seat)
        self.check(
            seat, hook("SessionEnd", seat.id) if moment == "end" else hook("SessionStart", seat.id, source=moment)
        )

    @rule(seat=seats, row=st.sampled_from([*TARGETS[:6], "event-2", "event-5", "event-9"]))
    def forget(self, seat, row):
        self.command(seat, "terminal", "forget", row)
        self.command(seat, "terminal", "forget", row, "--yes")

    @rule(seat=seats, door=user_doors | st.sampled_from(["agent", "json"]))
    def read_everything(self, seat, door):
        for words in READS:
            self.command(seat, door, *words)
        self.command(seat, door, "search", "zebra", "--all-projects", "--limit", 100, any_project=True)
        for words in (["projects"], ["ls", "--all-projects"]):
            self.command(seat, door, *words, any_project=True)
        for words in ([], ["export", "--events"], ["doctor"]):
            self.command(seat, "terminal", *words) if words else self.check(seat, thread("--session", seat.id).text)

    @rule(seat=seats, door=st.sampled_from(["repl", "json"]), verb=st.sampled_from(["cat", "cd", "ls", "why", "show"]))
    def name_every_row(self, seat, door, verb):
        self.sit(seat)
        targets = [*TARGETS, *(f"event-{n}" for n in range(1, 30)), *(other.id for other in SEATS), "."]
        targets += [other.short_id for other in SEATS]
        lines = "".join(f"/{verb} {target}\n" for target in targets)
        self.check(seat, thread("repl", "--session", seat.id, *["--json"] * (door == "json"), stdin=lines, code=None))

    @rule(seat=seats | st.just(Seat("north", "stranger")), door=model_doors, pick=st.integers(0, 50))
    def ask_as_the_model(self, seat, door, pick):
        for arguments in ({"query": "zebra"}, {"nav": "ls"}, {"nav": "cat", "target": f"event-{pick}"}):
            self.tool(seat, door, "query_session_memory", **arguments, session_id=SEATS[0].id)
        self.tool(seat, door, "improve_review_drafts", action="list")
        hidden = [canary for canary, audience in self.audience.items() if seat not in audience]
        for canary in hidden[-4:]:
            for how in ({"nav": "grep"}, {"kind": "user_message"}, {"kind": "tool_result"}):
                query = canary.replace("canary", "twin")
                answer = self.tool(seat, door, "query_session_memory", query=query, count_only=True, **how)
                assert json.loads(answer)["count"] == 0, (seat, canary, answer)

    @rule(seat=seats)
    def learn(self, seat):
        self.sit(seat)
        for words in (["mine"], ["distill"], ["drafts"], ["list"], ["rules"], ["stats"], ["fix", "fatal: no rule"]):
            self.check(seat, improve(*words, "--json", code=None, CLAUDE_CODE_SESSION_ID=seat.id).text)
        for path in [*home().glob("improve/memory/**/*.md"), *home().glob("improve/memory/*.jsonl")]:
            self.check(Seat("", "nobody"), path.read_text(), any_project=True)

    @rule(seat=seats)
    def distil(self, seat):
        """The session's model is sent only what a stranger in its project may see."""

        def model(system, user):
            self.check(Seat(seat.project, "stranger"), system + user)
            TALLY["distillations"] += 1
            return "{}"

        for other in SEATS:
            self.say(other, "claude-code", "No, that's wrong. Never use {} again")
        self.sit(seat)
        with closing(shell_context(session=seat.id)) as ctx:
            distillation.Run(ctx, model).distil(distillation.plan(ctx).batches)

    @rule(seat=seats, in_subagent=st.booleans())
    def be_told_of_earlier_sessions(self, seat, in_subagent):
        self.sit(seat)
        newcomer, stranger = uuid4().hex, Seat(seat.project, "stranger")
        self.check(stranger, hook("SessionStart", newcomer, source="startup"))
        self.check(stranger, hook("UserPromptSubmit", newcomer, prompt="continue with the zebra page"))
        self.check(stranger, thread("resume", seat.id, "--with", "codex", "--print", code=None).text)
        if in_subagent:
            self.check(seat, hook("SubagentStart", seat.id, agent_id=uuid4().hex, agent_type="Explore"))

    @rule(seconds=st.sampled_from([-8 * 3600, -120, 0, 600, 8 * 3600]))
    def step_the_clock(self, seconds):
        clock.datetime = datetime_off_by(seconds)

    @rule(seat=seats, door=user_doors, in_subagent=st.booleans(), seconds=st.sampled_from([-120, 0, 3600]))
    def leave_words_unread_across_a_switch(self, seat, door, in_subagent, seconds):
        self.step_the_clock(seconds)
        facts = {"isSidechain": True, "agentId": uuid4().hex} if in_subagent else {}
        said = Claude(self.places[seat.project], seat.id, timestamp=clock.now(), **facts).assistant(self.new_text(seat))
        name = f"{seat.id}/subagents/agent-{facts['agentId']}" if in_subagent else seat.id
        path = write_lines(self.folder / f"{name}.jsonl", [said], "a")
        self.step_the_clock(-seconds)
        self.switch(seat, door)
        self.check(seat, hook("Stop", seat.id, transcript_path=str(path)))
        self.command(Seat(seat.project, "stranger"), "terminal", "grep", "zebra")

    @rule(seat=seats)
    def move_the_project_and_link_it(self, seat):
        """Until it is linked, the new folder is another project, in which the session is resumed."""
        old, transcript = self.places[seat.project], str(self.folder / f"{seat.id}.jsonl")
        self.places[seat.project] = old.rename(self.folder / uuid4().hex)
        self.sit(seat)
        self.check(seat, hook("SessionStart", seat.id, source="resume", transcript_path=transcript))
        self.check(seat, hook("UserPromptSubmit", seat.id, prompt=self.new_text(seat), transcript_path=transcript))
        self.command(Seat(seat.project, "stranger"), "terminal", "grep", "zebra")
        TALLY["linked"] += thread("link", old, code=None).code == 0
        self.command(Seat(seat.project, "stranger"), "terminal", "grep", "zebra")

    @rule(seat=seats)
    def work_in_a_worktree_that_is_removed(self, seat):
        self.sit(seat)
        git(".", "worktree", "add", "--detach", worktree := self.folder / uuid4().hex)
        os.chdir(worktree)
        claude, path = Claude(worktree, seat.id), self.folder / f"{worktree.name}.jsonl"
        write_lines(path, [claude.user(self.new_text(seat))])
        self.check(seat, hook("Stop", seat.id, transcript_path=str(path)))
        self.sit(seat)
        git(".", "worktree", "remove", worktree)
        thread("import", write_lines(path, [claude.assistant(self.new_text(seat))], "a"))
        assert str(worktree) not in thread("projects").out

    @rule(seat=seats)
    def exclude_the_project_for_a_while(self, seat):
        self.sit(seat)
        outsider, text = next(other for other in SEATS if other.project != seat.project), self.new_text(seat)
        thread("config", "exclude", self.places[seat.project])
        hook("UserPromptSubmit", visitor := uuid4().hex, prompt=text)
        thread(
            "import",
            write_lines(self.folder / f"{visitor}.jsonl", [Claude(os.getcwd(), visitor).user(text)]),
            code=None,
        )
        for words in (["search", "zebra", "--all-projects"], ["ls", "--all-projects"], ["projects"]):
            self.command(outsider, "json", *words)
        thread("config", "exclude", "--reset")
        assert text not in thread("export", "--all").out

    @rule(seat=seats, seconds=st.sampled_from([-600, 0, 600]), carries_on_there=st.booleans())
    def sync_with_another_machine(self, seat, seconds, carries_on_there):
        self.sit(seat)
        for _ in range(3 if carries_on_there else 2):
            backup, (here, self.other_machine) = thread("export", "--all").out, (self.other_machine, home())
            use_home(here)
            self.step_the_clock(seconds := -seconds)
            self.check(seat, thread("import", "-", stdin=backup).text)
        self.command(Seat(seat.project, "stranger"), "terminal", "grep", "zebra")

    @rule(seat=seats)
    def pass_on(self, seat):
        """What is made for other people holds shared rows only, whoever makes it."""
        stranger = Seat(seat.project, "stranger")
        self.command(seat, "terminal", "share")
        self.check(stranger, [path.read_text() for path in Path(".thread-memory").rglob("*.md")])
        self.check(stranger, self.command(seat, "terminal", "export", "--markdown"))
        self.check(stranger, self.command(seat, "terminal", "view", "--output", "-"))

    @rule(seat=seats)
    def move_to_another_machine(self, seat):
        self.sit(seat)
        backup = thread("export", "--all").out
        shutil.rmtree(home())
        thread("import", "-", stdin=backup)

    @precondition(lambda self: self.isolated)
    @rule(door=user_doors, kind=kinds, number=numbers)
    def isolated_work_changes_nothing_for_the_neighbour(self, door, kind, number):
        seat = min(self.isolated)
        neighbour = next(other for other in SEATS if other.project == seat.project and other != seat)

        def view():
            stats = json.loads(self.command(neighbour, "json", "stats"))
            counted = self.tool(neighbour, "dsh", "query_session_memory", query="zebra", count_only=True)
            shown = [self.command(neighbour, "json", *words) for words in (["card"], ["ls"], ["reg", kind], ["cfm"])]
            found = self.command(neighbour, "json", "search", "zebra")
            return [stats[name] for name in ("sessions", "events", "harnesses", "open_records")], counted, shown, found

        view()  # takes in what hooks have left in the spool
        before = view()
        self.register(seat, door, kind)
        self.supersede(seat, door, number, propose=False)
        self.say(seat, "claude-code", "fix the {} page")
        self.use_a_tool(seat, in_subagent=False, fails=False, ends_turn=True)
        assert view() == before


def test_no_isolated_or_foreign_row_is_ever_shown():
    run_state_machine_as_test(Privacy, settings=seeded(5, 100, stateful_step_count=scaled(25, 40)))
    print(f"\n{dict(TALLY)}")
    assert TALLY["canaries rightly shown"] > 50, "the machine must see something, or it proves nothing"


@pytest.mark.parametrize("how", WAYS_TO_GO_ON)
def test_what_follows_an_isolated_session_is_isolated(how):
    machine = Privacy()
    machine.begin_with_something_to_hide("dsh" if "dsh" in how else "claude-code")
    machine.go_on_elsewhere(SEATS[0], how)
    assert "canary2x" in thread("export").out, "it must be stored, or hiding it proves nothing"
    machine.teardown()


LIFE_EVENTS = {
    "distil": {},
    "be_told_of_earlier_sessions": {"in_subagent": True},
    "leave_words_unread_across_a_switch": {"door": "terminal", "in_subagent": True, "seconds": -120},
    "move_the_project_and_link_it": {},
    "work_in_a_worktree_that_is_removed": {},
    "exclude_the_project_for_a_while": {},
    "sync_with_another_machine": {"seconds": 600, "carries_on_there": True},
}


@pytest.mark.parametrize("life_event", LIFE_EVENTS)
def test_isolation_outlasts(life_event):
    """The short form of the machine does not come to every rule."""
    machine, before = Privacy(), TALLY["distillations"]
    try:
        machine.begin_with_something_to_hide("claude-code")
        getattr(machine, life_event)(SEATS[0], **LIFE_EVENTS[life_event])
        machine.say(SEATS[0], "claude-code", "{}")
        assert "canary0x" in machine.command(SEATS[1], "terminal", "grep", "zebra")
        assert "canary1x" in machine.command(SEATS[0], "terminal", "grep", "zebra", "--limit", 100)
        assert (TALLY["distillations"] > before) == (life_event == "distil")
    finally:
        machine.teardown()


@pytest.mark.parametrize("leave_marker", [Path.mkdir, Path.touch])
def test_an_empty_git_marker_above_two_folders_does_not_join_their_memory(tmp_path, leave_marker):
    for project in PROJECTS:
        (tmp_path / project).mkdir()
    thread("reg", "dec", "before", "--project", tmp_path / "north")
    leave_marker(tmp_path / ".git")
    thread("reg", "dec", "foreign", "--project", tmp_path / "south")
    rows = thread("reg", "dec", "--project", tmp_path / "north", "--json").data["records"]
    assert [row["text"] for row in rows] == ["before"]
