"""Rules: what goes on beside a session. A running importer, child agents, queued prompts and runs that are off."""

import os
import shutil
from pathlib import Path
from unittest import mock
from uuid import uuid4

from hypothesis import strategies as st
from hypothesis.stateful import precondition, rule

from core import clock
from core.config import Home
from core.history import ingest, line_source
from core.live import background
from tests.background import work
from tests.proofs.privacy.users import SEATS, TALLY, Seat, seats
from tests.proofs.privacy.working import Working
from tests.proofs.support import home, hook, thread
from tests.transcripts import Claude, codex, codex_message, write_lines

WISHES = ["exclude", "isolate", "forget", "forget a text", "switch off", "uninstall"]
WAYS_TO_START = ["hooked", "hooked elsewhere", "unhooked", "unhooked, by a script"]


def now(records):
    return [record | {"timestamp": clock.now()} for record in records]


class Racing(Working):
    def nobodys_text(self, seat):
        text = self.new_text(seat)
        self.audience[text.split()[1]] = set()
        return text

    def look_as_a_stranger(self, seat):
        self.command(stranger := Seat(seat.project, "stranger"), "terminal", "grep", "zebra", "--limit", 100)
        self.check(stranger, hook("SessionStart", uuid4().hex, source="startup"))

    def import_in_the_background(self, wish=None, at=0):
        """`wish` is made when the importer has read its batch number `at`, and has not stored it yet."""
        commit, batches = ingest._commit, iter(range(1000))

        def interrupted(*arguments):
            if next(batches) == at and wish:
                wish()
            commit(*arguments)

        with (
            mock.patch.object(ingest, "_commit", interrupted),
            mock.patch.object(line_source, "BATCH_EVENTS", 2),
            mock.patch.object(background, "_STOPPING_SECONDS", 0),
            mock.patch.object(background, "start_detached"),
            mock.patch.dict(os.environ, THREAD_AUTO_IMPORT=""),
        ):
            work(Home.find(), os.getcwd())
        TALLY["background imports"] += 1

    @rule(seat=seats, wish=st.sampled_from(WISHES), at=st.integers(0, 2))
    def make_a_wish_while_the_importer_runs(self, seat, wish, at):
        self.sit(seat)
        (folder := Path.cwd() / (session := uuid4().hex)).mkdir()
        early, late = self.new_text(Seat(seat.project, "stranger")), self.nobodys_text(seat)
        if wish in ("exclude", "forget"):
            self.audience[early.split()[1]] = set()
        claude, history = Claude(folder, session), Path.home() / ".claude/projects"
        said = [early, *["go on"] * 5, late, late]
        write_lines(history / f"p/{session}.jsonl", now(map(claude.user, said)))
        words = {
            "exclude": ["config", "exclude", folder],
            "isolate": ["iso", "--session", session],
            "forget": ["forget", session, "--yes"],
            "forget a text": ["forget", "--text", late.removeprefix("zebra "), "--yes"],
            "switch off": ["config", "auto_import", "false"],
            "uninstall": ["uninstall", "claude-code"],
        }[wish]
        is_known = wish != "forget"  # a session can be forgotten once something of it is stored
        self.import_in_the_background(lambda: thread(*words, code=None), at if is_known else at + 1)
        self.look_as_a_stranger(seat)
        if wish != "isolate":
            canary = late.split()[1].encode()
            assert [path for path in home().rglob("*") if path.is_file() and canary in path.read_bytes()] == []
        shutil.rmtree(history)
        thread("config", "auto_import", "--reset")
        if wish == "exclude":  # the setting stays on this machine, and later rules reset it
            thread("forget", session, "--yes", code=None)
            thread("config", "exclude", "--reset")

    @rule(seat=seats, how=st.sampled_from(WAYS_TO_START))
    def start_another_agent(self, seat, how):
        """The child shares its parent's privacy, and what it is told is not the user's words."""
        self.say(seat, "claude-code", "{}")
        place = next(other for other in SEATS if other.project != seat.project) if "elsewhere" in how else seat
        task, child, claude = f"No, never use {self.new_text(seat)}", uuid4().hex, Claude(os.getcwd(), seat.id)
        if seat not in self.isolated:
            self.audience[task.split()[-2]] |= self.team(place)
        command = "./review.sh" if "script" in how else f'codex exec "{task}"'
        call, result = claude.tool("Bash", {"command": command}, "done")
        parent = write_lines(self.folder / f"{seat.id}.jsonl", now([call]), "a")
        self.check(seat, hook("PreCompact", seat.id, transcript_path=str(parent)))
        self.sit(place)
        header = codex("session_meta", id=child, cwd=os.getcwd(), source="exec")
        records = now([header, codex_message("user", task), codex_message("assistant", f"I left out {task}")])
        path = write_lines(self.folder / f"{child}.jsonl", records)
        if how.startswith("hooked"):
            with mock.patch.dict(os.environ, CLAUDE_CODE_SESSION_ID=seat.id):
                for event in ("SessionStart", "UserPromptSubmit", "Stop"):
                    answer = hook(event, child, "codex", transcript_path=str(path), prompt=task)
                    self.check(seat, answer, any_project=place != seat)
        else:
            thread("import", path)
        self.look_as_a_stranger(place)
        typed = [line for line in thread("export", "--events").lines if line["kind"] == "user_message"]
        assert all(line["meta"] == {"via": "script"} for line in typed if line["body"] == task)
        self.sit(seat)
        self.check(seat, hook("Stop", seat.id, transcript_path=str(write_lines(parent, now([result]), "a"))))
        TALLY["children"] += 1

    @precondition(lambda self: len(self.isolated) < len(SEATS))
    @rule(seat=seats, is_hooked=st.booleans(), line=st.sampled_from(["/thread-iso", "go private", "/thread-iso {}"]))
    def queue_a_prompt_behind_isolation(self, seat, is_hooked, line):
        self.sit(seat)
        path, claude = self.folder / f"{seat.id}.jsonl", Claude(os.getcwd(), seat.id)
        thread("import", write_lines(path, now([claude.user(self.new_text(seat))]), "a"))
        self.isolated.add(seat)
        line, text = line.format(self.new_text(seat)), self.new_text(seat)
        write_lines(path, now([claude.queue("enqueue", line), claude.queue("enqueue", text)]), "a")
        if is_hooked:
            self.check(seat, hook("UserPromptSubmit", seat.id, prompt=text, transcript_path=str(path)))
        delivered = claude.record("attachment", attachment={"type": "queued_command", "prompt": text})
        thread("import", write_lines(path, now([claude.queue("remove"), delivered, claude.assistant(text)]), "a"))
        self.look_as_a_stranger(seat)
        self.check(seat, hook("UserPromptSubmit", seat.id, prompt=line, transcript_path=str(path)))
        write_lines(path, now([claude.blocked(line)]), "a")
        TALLY["queued prompts"] += 1

    @rule(seat=seats)
    def run_switched_off(self, seat):
        self.sit(seat)
        session, history = uuid4().hex, Path.home() / ".claude/projects"
        path = write_lines(history / f"p/{session}.jsonl", [Claude(os.getcwd(), session).user(self.nobodys_text(seat))])
        with mock.patch.dict(os.environ, THREAD_OFF="1"):
            hook("SessionStart", session, source="startup", transcript_path=str(path))
        self.import_in_the_background()
        shutil.rmtree(history)
        self.look_as_a_stranger(seat)
