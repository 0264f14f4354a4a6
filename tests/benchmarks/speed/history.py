"""Commands and hooks on a real project's history, where recall has much to choose from."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path

from tests.benchmarks.speed.machine import LIGHT_FLOOR, TYPER_FLOOR, Machine, Run, report
from tests.benchmarks.work import questions_about
from tests.data import needed

HISTORY = "entire-cli"
_FILE = "cmd/entire/cli/resume.go"
# Its sessions often looked for the first, and then found the second.
_WRONG_PATH, _RIGHT_PATH = ".golangci.yml", ".golangci.yaml"
_RECALLED = "<thread_recall "


def make_checkout(machine: Machine, transcripts: list[Path]) -> None:
    """Import them, and make the files that they changed: recall looks at the disk only where the project's are."""
    (machine.project / ".git").mkdir()
    _check_out(machine, "main")
    machine.run("thread", "import", *transcripts, "--project", machine.project)
    changes = json.loads(machine.run("thread", "ls", ".", "--json", "--limit", "10000").output)["results"]
    for path in {_RIGHT_PATH, *(row["path"] for row in changes if "edits" in row)}:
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

    def ls(self, _: int) -> float:
        return self._thread("ls", expected=self.sessions[0]["title"])

    def story(self, _: int) -> float:
        return self._thread("ls", _FILE, expected="edits in")

    def show(self, number: int) -> float:
        return self._thread("show", self._session(number)["id"][:8], expected="[event-")

    def start(self, number: int) -> Run:
        _check_out(self, self._session(number)["branch"] or "main")
        return self.hook("SessionStart", f"start-{number}", source="startup")

    def prompt(self, number: int) -> Run:
        """A new session opens as an earlier one did."""
        _check_out(self, "main")
        self.hook("SessionStart", f"prompt-{number}", source="startup")
        return self.hook("UserPromptSubmit", f"prompt-{number}", prompt=self._session(number)["body"] or "continue")

    def failure(self, number: int) -> Run:
        self.hook("SessionStart", f"failure-{number}", source="startup")
        call = {"tool_name": "Read", "tool_input": {"file_path": str(self.project / _WRONG_PATH)}}
        return self.hook("PostToolUseFailure", f"failure-{number}", **call, error="File does not exist.")


def _seconds(hook: Callable[[int], Run], outputs: list[str], number: int) -> float:
    run = hook(number)
    outputs.append(run.output)
    return run.seconds


def measure(folder: Path, rounds: int) -> None:
    history = History(folder)
    commands = {"search": history.search, "ls": history.ls, "ls PATH": history.story, "show": history.show}
    for name, work in commands.items():
        report(f"thread {name}, {HISTORY}", *history.compare(work, TYPER_FLOOR, rounds), 1.5)
    for name, hook, target in (
        ("Start", history.start, 2.5),
        ("Prompt", history.prompt, 2.5),
        ("Failure", history.failure, 2),
    ):
        outputs: list[str] = []
        timing = history.compare(partial(_seconds, hook, outputs), LIGHT_FLOOR, rounds)
        recalled = sum(_RECALLED in output for output in outputs)
        assert recalled, f"the {name.lower()} hook never recalled anything"
        report(f"{name} hook, {HISTORY}, recalling in {recalled} of {rounds}", *timing, target)
