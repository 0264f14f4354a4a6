"""What a harness declares about itself.

Hooks load this on every tool call, so the heavy parts are only named, as "folder.module:Name", and are imported
when they are needed.
"""

import os
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Literal, cast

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

    def __init__(self, variable: str | None, default: str, *below: str) -> None:
        self._variable = variable
        self._default = default
        self._below = below

    def __call__(self, *inside: str) -> str:
        return os.path.abspath(os.path.join(os.path.expanduser(self._named() or self._default), *self._below, *inside))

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


class Live:
    """How a harness takes part in a running session."""

    harness: "Harness"

    def __init__(
        self,
        *,
        wiring: str,
        hooks: str | None = None,
        relay: str | None = None,
        context_limit: int = 100_000,
        measure: Callable[[str], int] = len,
        has_steps: bool = False,
        streams_events: bool = False,
        reports_compaction: bool = True,
        lends_model: bool = False,
        hides_environment: bool = False,
        sends_hooks_to_server: bool = False,
        folder_variable: str | None = None,
        call_id_key: str | None = None,
    ) -> None:
        self._wiring, self._hooks, self._relay = wiring, hooks, relay
        self.has_hooks, self.has_plugin = hooks is not None, relay is not None
        self.context_limit = context_limit  # the most that one answer can give the model, in units of `measure`
        self.measure = measure
        self.has_steps = has_steps  # it reports each batch of tool calls, and takes context then
        self.streams_events = streams_events  # it hands over every event itself, so no transcript is waited for
        self.reports_compaction = reports_compaction  # otherwise its history is watched for one
        self.hides_environment = hides_environment  # its shell may lack the variables that say where our data is
        self.lends_model = lends_model  # its plugin makes model calls for distillation
        self.sends_hooks_to_server = sends_hooks_to_server  # those after a tool call go to our MCP server
        self.folder_variable = folder_variable  # tells hooks and the MCP server where the session started
        self.call_id_key = call_id_key  # where an MCP call's metadata holds the id that the hook before it saw

    def wiring(self) -> "Wiring":
        """Edits its settings."""
        return cast("Wiring", _load(self._wiring)(self.harness))

    def hooks(self) -> "Hooks":
        """Decodes its payloads and encodes our answers."""
        return cast("Hooks", _load(self._hooks)(self.harness))

    def relay(self, home: "Home") -> "Relay":
        """Does the same for a plugin, which talks to the bridge."""
        return cast("Relay", _load(self._relay)(self.harness, home))


class Harness:
    def __init__(
        self,
        *,
        name: str,
        title: str,
        program: str,
        folder: Folder,
        skills_folder: Callable[[], str] | None,
        session_variables: tuple[str, ...],
        tools: Mapping[str, ToolAction],
        history_folders: Callable[[], list[str]],
        reader: str,
        resume_arguments: Callable[[str], list[str]] | None,
        prompt_arguments: Callable[[str], list[str]] | None,
        live: Live | None,
        aliases: tuple[str, ...] = (),
        headless: str | None = None,
        agent_variable: str | None = None,
        project_skills_folder: str | None = None,
        memory_files: MemoryFiles | None = None,
    ) -> None:
        self.name = name
        self.title = title
        self.aliases = aliases  # other names that users type for it
        self.program = program
        self.folder = folder  # of its settings
        self.skills_folder = skills_folder
        self.project_skills_folder = project_skills_folder  # relative to a project
        self.memory_files = memory_files or MemoryFiles()
        self.session_variables = session_variables  # its agent's shell has the session id in the first that is set
        self.agent_variable = agent_variable  # is set in that shell even where no session id is
        self.tools = tools  # by name in lower case
        self.history_folders = history_folders
        self._reader = reader
        self.resume_arguments = resume_arguments  # given a session id, what makes the program reopen it
        self.prompt_arguments = prompt_arguments  # given a prompt, what starts an interactive session on it
        self.headless = headless  # None: it cannot be run as a plain model
        self.live = live  # None: its history is imported, and that is all
        if live:
            live.harness = self

    def reader(self) -> "type[Reader]":
        return cast("type[Reader]", _load(self._reader))

    def as_model(self) -> "Headless":
        return cast("Headless", _load(self.headless)())

    def is_installed(self) -> bool:
        from core.programs import find_program

        return self.folder.is_in_use() or find_program(self.program) is not None
