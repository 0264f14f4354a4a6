"""Commands and hooks on a real project's history, where recall has much to choose from."""

import json
from pathlib import Path

from tests.benchmarks.speed.machine import TYPER_FLOOR, Machine, report
from tests.benchmarks.speed.sessions import FIRST, START, Session, Timings
from tests.benchmarks.work import questions_about
from tests.data import needed

HISTORY = "entire-cli"


def make_checkout(machine: Machine, transcripts: list[Path]) -> None:
    """Import them, and make the files that they changed: recall looks at the disk only where the project's are."""
    (machine.project / ".git").mkdir()
    _check_out(machine, "main")
    machine.run("thread", "import", *transcripts, "--project", machine.project)
    changes = json.loads(machine.run("thread", "ls", ".", "--json", "--limit", "10000").output)["results"]
    for path in {row["path"] for row in changes if "edits" in row}:
        (machine.project / path).parent.mkdir(parents=True, exist_ok=True)
        (machine.project / path).touch()


def _check_out(machine: Machine, branch: str) -> None:
    (machine.project / ".git" / "HEAD").write_text(f"ref: refs/heads/{branch}\n")


class History(Machine):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        make_checkout(self, [needed(f"histories/{HISTORY}")])
        self.sessions = json.loads(self.run("thread", "ls", "--json", "--limit", "1000").output)["results"]
        self._queries = [question.query for question in questions_about(HISTORY)]

    def _thread(self, *words: str, expected: str) -> float:
        run = self.run("thread", *words)
        assert expected in run.output, words
        return run.seconds

    def _session(self, number: int) -> dict[str, str]:
        return self.sessions[number * 7 % len(self.sessions)]

    def search(self, number: int) -> float:
        return self._thread("search", self._queries[number % len(self._queries)], expected="event-")

    def register(self, number: int) -> float:
        run = self.run("thread-reg", "dec", f"choice {number}")
        assert run.output.startswith("Recorded")
        return run.seconds

    def play(self, timings: Timings, number: int) -> None:
        """A new session, on an earlier one's branch, that opens as that one did and goes on as another opened."""
        earlier, session = self._session(number), Session(timings, f"played-{number}")
        _check_out(self, earlier["branch"] or "main")
        session.start()
        session.work_on(earlier["body"] or "continue", FIRST)
        session.go_on(self._session(-1 - number)["body"] or "continue")


def measure(folder: Path, rounds: int) -> None:
    history = History(folder)
    report(f"thread search, {HISTORY}", *history.compare(history.search, TYPER_FLOOR, rounds), 1.5)
    timings = Timings(history)
    for number in range(rounds):
        history.play(timings, number)
    assert timings.recalled(START) and timings.recalled(FIRST), "the hooks never recalled anything"
    timings.report(HISTORY)
    report(f"thread-reg, {HISTORY}", *history.compare(history.register, TYPER_FLOOR, rounds), 1.5)
