"""Commands and hooks on a real project's history, where recall has much to choose from."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path

from tests.benchmarks.speed.machine import LIGHT_FLOOR, TYPER_FLOOR, Machine, Run, report
from tests.benchmarks.work import questions_about
from tests.data import needed
from tests.transcripts import Claude, write_lines

HISTORY = "entire-cli"
_RECALLED = "<thread_recall "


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

    def start(self, number: int) -> Run:
        _check_out(self, self._session(number)["branch"] or "main")
        return self.hook("SessionStart", f"start-{number}", source="startup")

    def prompt(self, number: int) -> Run:
        """A new session opens as an earlier one did."""
        _check_out(self, "main")
        self.hook("SessionStart", f"prompt-{number}", source="startup")
        return self.hook("UserPromptSubmit", f"prompt-{number}", prompt=self._session(number)["body"] or "continue")

    def turn_end(self, number: int) -> float:
        claude, transcript = Claude(self.project, f"turn-{number}"), self.folder / f"turn-{number}.jsonl"
        said = self._session(number)["body"] or "continue"
        self.hook("UserPromptSubmit", f"turn-{number}", prompt=said)
        steps = [record for _ in range(5) for record in claude.tool("Bash", {"command": "go test ./..."}, "ok")]
        write_lines(transcript, [claude.user(said), *steps, claude.assistant(f"Done with turn{number}.")])
        seconds = self.hook("Stop", f"turn-{number}", transcript_path=str(transcript)).seconds
        self._thread("grep", f"turn{number}.", expected="Done with")
        return seconds


def _seconds(hook: Callable[[int], Run], outputs: list[str], number: int) -> float:
    run = hook(number)
    outputs.append(run.output)
    return run.seconds


def measure(folder: Path, rounds: int) -> None:
    history = History(folder)
    report(f"thread search, {HISTORY}", *history.compare(history.search, TYPER_FLOOR, rounds), 1.5)
    for name, hook in (("Start", history.start), ("Prompt", history.prompt)):
        outputs: list[str] = []
        timing = history.compare(partial(_seconds, hook, outputs), LIGHT_FLOOR, rounds)
        recalled = sum(_RECALLED in output for output in outputs)
        assert recalled, f"the {name.lower()} hook never recalled anything"
        report(f"{name} hook, {HISTORY}, recalling in {recalled} of {rounds}", *timing, 2.5)
    report(f"Turn's end, {HISTORY}", *history.compare(history.turn_end, LIGHT_FLOOR, rounds))
    report(f"thread-reg, {HISTORY}", *history.compare(history.register, TYPER_FLOOR, rounds), 1.5)
