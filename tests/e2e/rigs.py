"""What the harness rigs have in common: the scratch machine they run on, and their interface.

A rig keeps its harness running between turns, as a user does, so session-start and session-end hooks
fire once and not on every turn. The harness starts with the first prompt and reads its settings then.
"""

import os
import shutil
import subprocess
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from tests.e2e.mock_model import Call, MockModel, Request, Step
from tests.e2e.process import TIMEOUT, Process

INSTALLED = Path(os.environ.get("THREAD_TEST_HARNESSES") or Path(__file__).parents[2] / ".harnesses").absolute()


class Machine:
    """A scratch HOME, THREAD_HOME and git project, with an environment that inherits nothing."""

    def __init__(self, root: Path) -> None:
        self.home = root / "home"
        self.thread_home = root / "thread-home"
        self.project = root / "project"
        temp = root / "tmp"
        for folder in (self.home, self.project, temp):
            folder.mkdir(parents=True)
        tools = [Path(found).parent for name in ("bwrap", "git") if (found := shutil.which(name))]
        path = dict.fromkeys(
            map(str, [Path(sys.executable).parent, INSTALLED / "node/bin", *tools, "/usr/bin", "/bin"])
        )
        self.env = {
            "HOME": str(self.home),
            "THREAD_HOME": str(self.thread_home),
            "THREAD_AUTO_IMPORT": "0",  # its process would outlive the test
            "TMPDIR": str(temp),
            "PATH": os.pathsep.join(path),
            "LANG": "C.UTF-8",
            "SHELL": "/bin/bash",
        }
        self.run("git", "init", "--quiet", "--initial-branch=main")

    def run(self, *command: str | Path, stdin: str = "", check: bool = True) -> subprocess.CompletedProcess[str]:
        """Run a command in the project, as the user would in a terminal."""
        result = subprocess.run(
            command, env=self.env, cwd=self.project, input=stdin, capture_output=True, encoding="utf-8", timeout=TIMEOUT
        )
        assert not check or result.returncode == 0, f"{command} failed:\n{result.stdout}{result.stderr}"
        return result


@dataclass(frozen=True)
class Turn:
    """What one prompt, command or compaction caused."""

    output: str  # what the user is shown: the last answer, or the reply to a command
    all_requests: list[Request]

    @property
    def requests(self) -> list[Request]:
        """The agent's own requests, subagents included, without titles, summaries and side calls."""
        return [request for request in self.all_requests if request.kind == "turn"]

    @property
    def text(self) -> str:
        """The whole context of the last request."""
        return self.requests[-1].text

    @property
    def new_text(self) -> str:
        """What this turn added to the context, apart from the model's own words."""
        return "\n".join(request.new_text for request in self.requests)

    @property
    def tool_results(self) -> list[str]:
        # A result that arrives just before a compaction may be in the summary request, the next one, or both.
        blocks = [block for request in self.all_requests for block in request.new_blocks if block.role == "result"]
        return list({block.id: block.text for block in blocks}.values())


@dataclass
class Session:
    id: str  # the harness's own id
    turns: list[Turn] = field(default_factory=list)

    @property
    def last(self) -> Turn:
        return self.turns[-1]


class Rig(ABC):
    name: ClassVar[str]  # as in `thread install NAME`
    program: ClassVar[Path]
    needs: ClassVar[tuple[str, ...]] = ()
    lists_skills_by_name: ClassVar[bool] = False  # without their descriptions

    def __init__(self, machine: Machine, model: MockModel) -> None:
        self.machine = machine
        self.model = model
        # One dictionary for all rigs and the terminal: a variable set by a test reaches every later process.
        self.env = machine.env
        self._agrees: bool | None = None
        self._questions: list[str] = []
        self.messages = ""  # what the harness has shown the user of our hooks, where it reports that
        self._configure()

    @classmethod
    def skip_reason(cls) -> str | None:
        if not cls.program.exists():
            return f"{cls.name} is not installed; run .ci/install-harnesses"
        missing = [tool for tool in cls.needs if not shutil.which(tool)]
        return f"{cls.name} needs {' and '.join(missing)} on PATH" if missing else None

    def open(self) -> Session:
        """A new session without a turn, for when a command has to come first."""
        return Session(self._open())

    def start(self, prompt: str, *steps: Step) -> Session:
        """A new session and its first turn."""
        session = self.open()
        self.resume(session, prompt, *steps)
        return session

    def resume(self, session: Session, prompt: str, *steps: Step) -> Turn:
        """The next turn; after `stop`, in a new process. `steps` is short for `model.on(prompt, steps)`."""
        self._script(prompt, steps)
        return self._record(session, lambda: self._prompt(session, prompt))

    def command(self, session: Session, line: str) -> Turn:
        """Type a slash command in the way that this harness takes it."""
        return self.resume(session, line)

    def compact(self, session: Session) -> Turn:
        """Have the harness compact the session now."""
        turn = self._record(session, lambda: self._compact(session))
        assert any(request.kind == "summary" for request in turn.all_requests), f"no compaction: {turn.output}"
        return turn

    def subagent(self, prompt: str, *steps: Step) -> Call:
        """A call that hands `prompt` to a subagent, which plays `steps`. The turn lasts until it is done.

        In dsh and Codex it runs beside its parent, so tell their requests apart by `prompt` and not by order.
        """
        self._script(prompt, steps)
        return self._subagent(prompt)

    def answer_prompts(self, agrees: bool) -> None:
        """Play a user who is there to be asked. Call before the first turn."""
        self._agrees = agrees

    @property
    def questions(self) -> list[str]:
        """What the harness has asked that user."""
        return self._questions

    def tools_offered(self, session: Session) -> str:
        """The names of the tools that the model can find."""
        return " ".join(session.last.requests[0].tools)

    def trust_hooks(self) -> None:  # noqa: B027 (only Codex has anything to do)
        """Approve the installed hooks, as the user has to."""

    def allow_auto_compaction(self) -> None:  # noqa: B027 (only dsh has anything to do)
        """Call before the first turn of a test that reports `FULL_CONTEXT`."""

    @abstractmethod
    def fork(self, session: Session) -> Session:
        """A new session that starts with the history of this one."""

    @abstractmethod
    def stop(self) -> None:
        """Quit the harness, which ends its sessions. They can be resumed."""

    @abstractmethod
    def shell(self, command: str) -> Call: ...

    @abstractmethod
    def write(self, path: str, content: str) -> Call:
        """A call that creates a file; `path` is relative to the project."""

    @abstractmethod
    def tool(self, name: str, /, **arguments: Any) -> Call:
        """A call to one of the product's tools, by its short name."""

    @abstractmethod
    def _configure(self) -> None: ...

    @abstractmethod
    def _open(self) -> str: ...

    @abstractmethod
    def _prompt(self, session: Session, prompt: str) -> str: ...

    @abstractmethod
    def _compact(self, session: Session) -> str: ...

    @abstractmethod
    def _subagent(self, prompt: str) -> Call: ...

    def _launch(self, *arguments: str) -> Process:
        return Process([self.program, *arguments], self.env, self.machine.project)

    def _write_config(self, path: str, text: str) -> None:
        file = self.machine.home / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8")

    def _script(self, prompt: str, steps: tuple[Step, ...]) -> None:
        self.model.expect_prompt(prompt)
        if steps:
            self.model.on(prompt.strip(), steps)

    def _record(self, session: Session, action: Callable[[], str]) -> Turn:
        before = len(self.model.requests)
        output = action()
        session.turns.append(Turn(output, self.model.requests[before:]))
        return session.last
