"""What a harness declares about itself.

Hooks load this on every tool call, so the heavy parts are only named, as "folder.module:Name", and are imported
when they are needed.
"""

import os
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, cast

if TYPE_CHECKING:
    from core.config import Home
    from core.harnesses.headless import Headless
    from core.harnesses.hooks import Hooks
    from core.harnesses.relay import Relay
    from core.harnesses.wiring import Wiring
    from core.history.reader import Reader

# `tasks` keeps the agent's task list, `plan` presents a plan, `question` asks the user, `report` is how a
# subagent hands back its findings, and `schedule` has a prompt sent later.
ToolAction = Literal[
    "shell", "read", "search", "write", "plan", "tasks", "question", "subagent", "report", "schedule", "other"
]


class Folder:
    """A folder of the user's, which an environment variable may move. Calling it gives its path, or one inside it."""

    def __init__(self, variable: str | None, default: "str | Folder", *below: str) -> None:
        self._variable = variable
        self._default = default
        self._below = below

    def __call__(self, *inside: str) -> str:
        top = self._named() or (self._default if isinstance(self._default, str) else self._default())
        return os.path.abspath(os.path.join(os.path.expanduser(top), *self._below, *inside))

    def inner(self, *names: str) -> "Folder":
        return Folder(None, self, *names)

    def usual_names(self) -> list[str]:
        """The way to it from the user's home, when nothing has moved it."""
        above = self._default.split("/")[1:] if isinstance(self._default, str) else self._default.usual_names()
        return [*above, *self._below]

    def _named(self) -> str:
        return os.environ.get(self._variable, "").strip() if self._variable else ""

    def is_in_use(self) -> bool:
        return os.path.isdir(self()) or bool(self._named() and not self._below)


SHARED_SKILLS = Folder(None, "~/.agents/skills")  # most harnesses list these


class MemoryFiles:
    """The instructions that a harness gives its model. Each name is a glob, and `A|B` means B if no A exists."""

    def __init__(
        self,
        *in_project: str,
        personal: tuple[str, ...] = (),
        everywhere: tuple[str, ...] = (),
        notes: Callable[[str], str] | None = None,
        follows_imports: bool = False,
    ) -> None:
        self.in_project = in_project  # a plain name counts in any folder of the project
        self.personal = personal  # in the project, but not in git
        self.everywhere = everywhere  # in the harness's own folder
        self.notes = notes  # given a project's root, the folder in which the agent keeps its own memory of it
        self.follows_imports = follows_imports  # @path


def _load(part: str | None) -> Any:
    if part is None:
        raise LookupError("the harness has no such part")
    module, _, name = part.partition(":")
    return getattr(__import__(f"core.harnesses.{module}", fromlist=[name]), name)


class Live(NamedTuple):
    """How a harness takes part in a running session."""

    wiring: str  # the class that edits its settings
    hooks: str | None = None  # the class that decodes its payloads and encodes our answers
    relay: str | None = None  # the class that does the same for a plugin, which talks to the bridge
    context_limit: int = 100_000  # the most that one answer can give the model, in units of `measure`
    measure: Callable[[str], int] = len
    has_steps: bool = False  # it reports each batch of tool calls, and takes context then
    streams_events: bool = False  # it hands over every event itself, so no transcript is waited for
    reports_compaction: bool = True  # otherwise its history is watched for one
    lends_model: bool = False  # its plugin makes model calls for distillation
    hides_environment: bool = False  # its shell may lack the variables that say where our data is
    sends_hooks_to_server: bool = False  # those after a tool call go to our MCP server
    folder_variable: str | None = None  # tells hooks and the MCP server where the session started
    call_id_key: str | None = None  # where an MCP call's metadata holds the id that the hook before it saw


class Harness(NamedTuple):
    name: str
    title: str
    program: str
    folder: Folder  # of its settings
    skills_folder: Callable[[], str] | None
    session_variables: tuple[str, ...]  # its agent's shell has the session id in the first that is set
    tools: Mapping[ToolAction, tuple[str, ...]]  # their names, in lower case
    history: tuple[Folder, ...]
    transcript: str  # the class that reads its history
    resume_arguments: Callable[[str], list[str]] | None  # given a session id, what makes the program reopen it
    prompt_arguments: Callable[[str], list[str]] | None  # given a prompt, what starts an interactive session on it
    live: Live | None  # None: its history is imported, and that is all
    aliases: tuple[str, ...] = ()  # other names that users type for it
    moved_history: str | None = None  # the function that gives a further place which its settings name, if any
    headless: str | None = None  # None: it cannot be run as a plain model
    agent_variable: str | None = None  # is set in its agent's shell even where no session id is
    project_skills_folder: str | None = None  # relative to a project
    memory_files: MemoryFiles = MemoryFiles()

    def history_places(self) -> list[str]:
        """Folders, or a database. One that is relative lies in each project."""
        moved = self.moved_history and _load(self.moved_history)(self)
        return [*(folder() for folder in self.history), *([moved] if moved else [])]

    def reader(self) -> "type[Reader]":
        return cast("type[Reader]", _load(self.transcript))

    def as_model(self) -> "Headless":
        return cast("Headless", _load(self.headless)())

    def wiring(self) -> "Wiring":
        return cast("Wiring", _load(self.live and self.live.wiring)(self))

    def hooks(self) -> "Hooks":
        return cast("Hooks", _load(self.live and self.live.hooks)(self))

    def relay(self, home: "Home") -> "Relay":
        return cast("Relay", _load(self.live and self.live.relay)(self, home))

    def is_installed(self) -> bool:
        from core.programs import find_program

        return self.folder.is_in_use() or find_program(self.program) is not None
