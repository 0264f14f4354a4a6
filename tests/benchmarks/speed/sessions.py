"""The command hooks of short sessions that follow one another, with the transcript that Claude Code would write."""

from collections import defaultdict
from collections.abc import Callable
from statistics import median

from core import clock
from tests.benchmarks.speed.machine import LIGHT_FLOOR, Machine, report
from tests.transcripts import Claude, write_lines

START, FIRST, LATER, TURN_END = "Start hook", "First prompt", "Later prompt", "Turn's end"
UNTIDY_START = "Start beside a session in mid-turn"
_TARGETS = {START: 2.5, FIRST: 2.5, LATER: 2.5, TURN_END: None, UNTIDY_START: None}
_RECALLED = "<thread_recall "


class Timings:
    """Each hook alternates with the floor."""

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.outputs: dict[str, list[str]] = defaultdict(list)
        self._seconds: dict[str, list[tuple[float, float]]] = defaultdict(list)

    def add(self, name: str, output: str, seconds: float) -> None:
        self.outputs[name].append(output)
        self._seconds[name].append((seconds, self.machine.run(*LIGHT_FLOOR).seconds))

    def recalled(self, name: str) -> int:
        return sum(_RECALLED in output for output in self.outputs[name])

    def report(self, label: str) -> None:
        for name, target in _TARGETS.items():
            count = f", recalling in {self.recalled(name)} of {len(self.outputs[name])}" if target else ""
            report(f"{name}, {label}{count}", *map(median, zip(*self._seconds[name], strict=True)), target)


class Session:
    def __init__(self, timings: Timings, name: str) -> None:
        self._timings, self._machine, self._name = timings, timings.machine, name
        self._transcript = self._machine.folder / "transcripts" / f"{name}.jsonl"

    def _hook(self, event: str, timed_as: str | None = None, **fields: object) -> str:
        output, seconds, _ = Machine.hook(
            self._machine, event, self._name, transcript_path=str(self._transcript), **fields
        )
        if timed_as:
            self._timings.add(timed_as, output, seconds)
        return output

    def _write(self, records: Callable[[Claude], list[dict]]) -> None:
        write_lines(self._transcript, records(Claude(self._machine.project, self._name, timestamp=clock.now())), "a")

    def start(self, timed_as: str = START) -> str:
        output = self._hook("SessionStart", timed_as, source="startup")
        assert "<thread_memory" in output
        return output

    def work_on(self, prompt: str, timed_as: str) -> str:
        """Up to the turn's end. Returns what the hook said at the prompt."""
        output = self._hook("UserPromptSubmit", timed_as, prompt=prompt)
        self._write(lambda claude: [claude.user(prompt)])
        for _ in range(5):
            self._write(lambda claude: claude.tool("Bash", {"command": "go test ./..."}, "ok"))
        return output

    def end_turn(self) -> None:
        """The transcript gains a line after the hook, which the next one has to read."""
        self._write(lambda claude: [claude.assistant(f"Done in {self._name}.")])
        self._hook("Stop", TURN_END)
        self._write(lambda claude: [claude.record("system", subtype="stop_hook_summary")])

    def end(self) -> None:
        self._hook("SessionEnd", reason="prompt_input_exit")

    def go_on(self, prompt: str) -> None:
        """After the first prompt: a second turn, during which the user opens another session."""
        self.end_turn()
        self.work_on(prompt, LATER)
        other = Session(self._timings, f"{self._name}-beside")
        other.start(UNTIDY_START)
        other.end()
        self.end_turn()
        self.end()
        assert "Done in" in self._machine.run("thread", "cat", self._name).output
