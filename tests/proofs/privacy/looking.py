"""Rules: every way to read, to be told, and to pass on."""

import json
from pathlib import Path
from uuid import uuid4

from hypothesis import strategies as st
from hypothesis.stateful import rule

from tests.proofs.privacy.users import (
    SEATS,
    TALLY,
    TARGETS,
    Seat,
    Users,
    model_doors,
    seats,
    user_doors,
)
from tests.proofs.support import (
    home,
    hook,
    improve,
    thread,
)

READS = [
    *(["reg", kind] for kind in ("dec", "gol", "fdb", "ast")),
    *(["search", "--kind", kind] for kind in ("decision", "user_message", "tool_result")),
    *(["cfm"], ["pub"], ["rev", "dec"], ["card"], ["card", "--after-compaction"], ["delta"], ["stats"], ["ls"]),
    *(["search", "zebra"], ["search", "zebra", "--by", "session"], ["search", "zebrra"], ["grep", "ebra"]),
    *(["show"], ["show", "--brief"], ["ls", "--branch", "feature"], ["recall"], ["recall", "the zebra page"]),
    *(["report"], ["why", "HEAD"]),
]


class Looking(Users):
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

    @rule(seat=seats, in_subagent=st.booleans())
    def be_told_of_earlier_sessions(self, seat, in_subagent):
        self.sit(seat)
        newcomer, stranger = uuid4().hex, Seat(seat.project, "stranger")
        self.check(stranger, hook("SessionStart", newcomer, source="startup"))
        for prompt in ("continue with the zebra page", f"what did session {seat.id} find?", "continue"):
            told = self.check(stranger, hook("UserPromptSubmit", newcomer, prompt=prompt))
            TALLY["recalls"] += "<thread_recall" in str(told)
        self.check(stranger, thread("resume", seat.id, "--with", "codex", "--print", code=None).text)
        failing = {"tool_name": "Bash", "tool_use_id": uuid4().hex, "tool_input": {"command": "make zebra"}}
        self.check(stranger, hook("PostToolUseFailure", newcomer, **failing, error="Exit code 2\nfatal: no rule"))
        for reader in (newcomer, seat.id):
            self.check(stranger, thread("recall", "--in", reader, code=None).text)
        if in_subagent:
            self.check(seat, hook("SubagentStart", seat.id, agent_id=uuid4().hex, agent_type="Explore"))

    @rule(seat=seats)
    def pass_on(self, seat):
        """What is made for other people holds shared rows only, whoever makes it."""
        stranger = Seat(seat.project, "stranger")
        self.command(seat, "terminal", "share")
        self.check(stranger, [path.read_text() for path in Path(".thread-memory").rglob("*.md")])
        self.check(stranger, self.command(seat, "terminal", "export", "--markdown"))
        self.check(stranger, self.command(seat, "terminal", "view", "--output", "-"))

    @rule(seat=seats, moment=st.sampled_from(["startup", "resume", "compact", "end"]))
    def reach_a_moment(self, seat, moment):
        self.sit(seat)
        self.check(
            seat, hook("SessionEnd", seat.id) if moment == "end" else hook("SessionStart", seat.id, source=moment)
        )
