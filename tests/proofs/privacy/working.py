"""Rules: what sessions say, do, register and forget."""

import json
import os
import re
from uuid import uuid4

from hypothesis import strategies as st
from hypothesis.stateful import initialize, precondition, rule

from core import clock
from tests.proofs.privacy.users import (
    SEATS,
    TALLY,
    TARGETS,
    Seat,
    Users,
    kinds,
    model_doors,
    numbers,
    seats,
    user_doors,
)
from tests.proofs.support import (
    bridge,
    event,
    home,
    hook,
    improve,
    jsonl,
    thread,
)
from tests.transcripts import Claude, dsh_log, dsh_user, write_lines

WAYS_TO_GO_ON = ["clear", "fork", "imported fork", "dsh fork", "dsh subagent"]


class Working(Users):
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

    @rule(seat=seats, row=st.sampled_from([*TARGETS[:6], "event-2", "event-5", "event-9"]))
    def forget(self, seat, row):
        self.command(seat, "terminal", "forget", row)
        self.command(seat, "terminal", "forget", row, "--yes")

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

    @rule(seat=seats, number=st.integers(1, 20))
    def cite_an_event(self, seat, number):
        """A shared decision may rest on private words."""
        answer = self.command(seat, "terminal", "reg", "dec", self.new_text(seat), "--from", f"event-{number}")
        self.note_record(seat, answer)

    @rule(seat=seats)
    def be_summed_up(self, seat):
        """The harness's summary and title may repeat anything that the session has said."""
        self.sit(seat)
        own = " ".join(canary for canary, audience in self.audience.items() if audience == {seat})
        summary = Claude(os.getcwd(), seat.id).user(f"zebra {own}", isCompactSummary=True, timestamp=clock.now())
        title = {"type": "ai-title", "aiTitle": f"zebra {own}", "sessionId": seat.id}
        path = write_lines(self.folder / f"{seat.id}.jsonl", [summary, title], "a")
        self.check(seat, hook("SessionStart", seat.id, source="compact", transcript_path=str(path)))
        for words in (["grep", "zebra"], ["ls"], ["show", seat.short_id]):
            self.command(Seat(seat.project, "stranger"), "terminal", *words)

    @rule(seat=seats, pick=st.integers(0, 50))
    def forget_a_text(self, seat, pick):
        canary = list(self.audience)[pick % len(self.audience)]
        self.command(seat, "terminal", "forget", "--text", canary, "--yes", any_project=True)
        assert [path for path in home().rglob("*") if path.is_file() and canary.encode() in path.read_bytes()] == []
        TALLY["texts forgotten"] += 1
