"""Whatever two machines do, and whatever their clocks say, they agree once each has imported the other's export."""

import json
import tempfile
from pathlib import Path

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule, run_state_machine_as_test

from tests.proofs.machines import Machine, differences, exchange
from tests.proofs.support import hook, improve, scaled, seeded, thread
from tests.transcripts import write_lines

sides = st.sampled_from([0, 1])
picks = st.integers(0, 5)


class TwoMachines(RuleBasedStateMachine):
    def __init__(self, folder, monkeypatch):
        super().__init__()
        folder = Path(tempfile.mkdtemp(dir=folder))
        self.machines = [Machine(folder / name, monkeypatch) for name in ("desk", "laptop")]
        self.words = 0
        self.forgotten = set()
        self.revoked = set()
        self.is_terminal_isolated = [False, False]
        self.transcripts = [[], []]
        self.unread = [[], []]
        for side in (0, 1):
            self.decide(side, "terminal")
        self.add_lesson(0)
        exchange(*self.machines)

    def new_text(self):
        self.words += 1
        return f"we settled on kiwi{self.words}x for good"

    def at(self, side):
        return self.machines[side].enter()

    def pick(self, side, number, kinds, *, is_open=True):
        rows = [row for row in self.at(side).records() if row["kind"] in kinds and not row["private"]]
        rows = [row for row in rows if row["status"] in ("active", "pending") or not is_open]
        return rows[-1 - number % len(rows)] if rows else None

    @rule(side=sides, seconds=st.sampled_from([-8 * 3600, -600, 600]))
    def step_the_clock(self, side, seconds):
        self.machines[side].offset += seconds

    @rule(side=sides, session=st.sampled_from(["terminal", "both"]))
    def decide(self, side, session):
        self.at(side)
        thread("reg", "dec", self.new_text(), "--session", session)

    @rule(side=sides, kind=st.sampled_from(["gol", "fdb", "global"]))
    def register(self, side, kind):
        self.at(side)
        thread("reg", *(["fdb", "--global"] if kind == "global" else [kind]), self.new_text(), code=None)

    @rule(side=sides, number=picks, text=st.sampled_from([None, None, "the same on both"]))
    def supersede(self, side, number, text):
        if row := self.pick(side, number, ["decision"]):
            thread("reg", "dec", text or self.new_text(), "--supersedes", row["number"], code=None)

    @rule(number=picks)
    def supersede_on_both(self, number):
        for side in (0, 1):
            self.supersede(side, number, None)

    @rule(side=sides, number=picks)
    def revoke(self, side, number):
        row = self.pick(side, number, ["decision", "feedback", "goal"])
        if row and not thread("rev", row["kind"], row["number"], code=None).code:
            self.revoked.add(row["uid"])

    @rule(side=sides, number=picks)
    def settle(self, side, number):
        self.at(side)
        for rivals in thread("cfm", "--json").data["conflicts"][:1]:
            thread("cfm", "do", rivals[number % len(rivals)], code=None)

    @rule(side=sides, switch=st.sampled_from(["iso", "uniso"]), session=st.sampled_from(["terminal", "both"]))
    def switch_isolation(self, side, switch, session):
        self.at(side)
        thread(switch, "--session", session)
        if session == "terminal":
            self.is_terminal_isolated[side] = switch == "iso"

    @rule(side=sides, session=st.sampled_from(["terminal", "both"]))
    def publish(self, side, session):
        self.at(side)
        thread("pub", "dec", "all", "--session", session, code=None)

    @rule(side=sides)
    def prompt(self, side):
        """The hook sees it now, and the transcript has it later."""
        self.at(side)
        hook("UserPromptSubmit", f"chat{side}", prompt=(text := self.new_text()))
        self.unread[side].append(text)

    @rule(side=sides)
    def end_the_turn(self, side):
        machine = self.at(side)
        claude = machine.transcript(f"chat{side}")
        self.transcripts[side] += [claude.user(text) for text in self.unread[side]]
        answer = thread("search", "settled", "--session", f"chat{side}", code=None).out
        self.transcripts[side] += claude.tool("Bash", {"command": "thread search settled"}, answer)
        self.unread[side] = []
        path = write_lines(machine.folder / f"chat{side}.jsonl", self.transcripts[side])
        hook("Stop", f"chat{side}", transcript_path=str(path))

    @rule(side=sides, number=picks)
    def forget_a_decision(self, side, number):
        if row := self.pick(side, number, ["decision"], is_open=False):
            thread("forget", f"dec-{row['number']}", "--yes")
            self.forgotten.add(row["uid"])

    @rule(side=sides, number=picks)
    def forget_a_message(self, side, number):
        said = [one for one in self.at(side).events() if one["event"]["kind"] == "user_message"]
        if said := [one for one in said if "kiwi" in one["event"]["body"]]:
            one = said[number % len(said)]
            thread("forget", f"event-{one['id']}", "--yes")
            self.forgotten.add(json.dumps(one["event"]["body"]))

    @rule(side=sides, whose=sides)
    def forget_a_session(self, side, whose):
        self.at(side)
        thread("forget", f"chat{whose}", "--yes", code=None)

    @rule(side=sides, number=picks)
    def forget_a_text(self, side, number):
        machine, word = self.at(side), f"kiwi{max(1, self.words - number)}x"
        thread("forget", "--text", word, "--yes", code=None)
        self.forgotten.add(word)
        assert word not in machine.export()

    @rule(side=sides)
    def add_lesson(self, side):
        self.at(side)
        improve("add", "lesson", "--title", self.new_text(), "--mistake", "drift", "--prevention", "pin it", code=None)

    @rule(side=sides, number=picks, change=st.sampled_from(["edit", "edit", "disable", "enable", "remove"]))
    def change_a_lesson(self, side, number, change):
        machine = self.at(side)
        if names := sorted(machine.lessons()):
            name = names[number % len(names)]
            if change == "remove":
                machine.remove_lesson(name)
            else:
                improve(change, name, *(["--prevention", self.new_text()] if change == "edit" else []), code=None)

    @rule(side=sides, verdict=st.sampled_from(["approve", "reject"]))
    def review_a_draft(self, side, verdict):
        self.at(side)
        for draft in improve("drafts", "--json", code=None).data["drafts"][:1]:
            improve(verdict, draft["id"], code=None)

    @rule(side=sides, is_whole=st.booleans())
    def send_one_way(self, side, is_whole):
        receiver = self.machines[1 - side]
        receiver.take(self.machines[side].export(None if is_whole else receiver))

    @rule(side=sides, is_crossing=st.booleans(), is_whole=st.booleans())
    def sync(self, side, is_crossing, is_whole):
        """Crossing exports were both made before either was imported."""
        one, other = self.machines[side], self.machines[1 - side]
        if is_crossing:
            sent, received = one.export(None if is_whole else other), other.export(None if is_whole else one)
            other.take(sent)
            one.take(received)
        exchange(one, other, is_whole=is_whole)
        state = one.state()
        assert not (found := differences(state, other.state())), found
        other.take(one.export())
        assert not (found := differences(other.state(), state)), f"importing again changed:\n{found}"
        for machine, is_isolated in zip(self.machines, self.is_terminal_isolated, strict=True):
            export = machine.export()
            assert [name for name in self.forgotten if name in export] == []
            assert [row for row in machine.records() if row["uid"] in self.revoked and row["status"] == "active"] == []
            assert thread("cfm", "--json").data["session_isolated"] == is_isolated

    def teardown(self):
        self.sync(0, is_crossing=False, is_whole=False)


def test_two_machines_agree(tmp_path, monkeypatch):
    steps = seeded(4, 150, stateful_step_count=scaled(20, 40))
    run_state_machine_as_test(lambda: TwoMachines(tmp_path, monkeypatch), settings=steps)
