"""Rules: what happens around the sessions, to clocks, folders, settings and machines."""

import os
import shutil
from contextlib import closing
from uuid import uuid4

from hypothesis import strategies as st
from hypothesis.stateful import rule

from core import clock
from core.commands.acting import shell_context
from core.learning.distill import distillation
from tests.chat import datetime_off_by
from tests.proofs.privacy.users import SEATS, TALLY, Seat, seats, user_doors
from tests.proofs.privacy.working import Working
from tests.proofs.support import (
    home,
    hook,
    thread,
    use_home,
)
from tests.repositories import git
from tests.transcripts import Claude, write_lines


class Living(Working):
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

    @rule(seat=seats)
    def move_the_project_and_link_it(self, seat):
        """Until it is linked, the new folder is another project, in which the session is resumed."""
        self.register(seat, "terminal", "dec")
        old, transcript = self.places[seat.project], str(self.folder / f"{seat.id}.jsonl")
        self.places[seat.project] = old.rename(self.folder / uuid4().hex)
        self.sit(seat)
        self.check(seat, hook("SessionStart", seat.id, source="resume", transcript_path=transcript))
        self.check(seat, hook("UserPromptSubmit", seat.id, prompt=self.new_text(seat), transcript_path=transcript))
        self.command(Seat(seat.project, "stranger"), "terminal", "grep", "zebra")
        thread("link", old)
        TALLY["links"] += 1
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
            held = thread("export", "--inventory", THREAD_HOME=str(self.other_machine)).out
            backup = thread("export", "--all", *["--except", "-"] * (seconds > 0), stdin=held).out
            here, self.other_machine = self.other_machine, home()
            use_home(here)
            self.step_the_clock(seconds := -seconds)
            self.check(seat, thread("import", "-", stdin=backup).text)
        self.command(Seat(seat.project, "stranger"), "terminal", "grep", "zebra")

    @rule(seat=seats)
    def move_to_another_machine(self, seat):
        self.sit(seat)
        backup = thread("export", "--all").out
        shutil.rmtree(home())
        thread("import", "-", stdin=backup)
