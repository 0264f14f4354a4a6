"""GitHub Copilot CLI."""

from typing import TYPE_CHECKING

from core.harnesses.harness import Folder, Harness

if TYPE_CHECKING:
    from core.history.reader import Reader

folder = Folder("COPILOT_HOME", "~/.copilot")


def _reader() -> "type[Reader]":
    from core.harnesses.copilot_cli.transcript import CopilotCliReader

    return CopilotCliReader


HARNESS = Harness(
    name="copilot-cli",
    title="GitHub Copilot CLI",
    program="copilot",
    folder=folder,
    skills_folder=None,
    session_variables=("COPILOT_AGENT_SESSION_ID",),
    tools={
        "bash": "shell",
        "view": "read",
        "grep": "search",
        "glob": "search",
        "create": "write",
        "edit": "write",
        "ask_user": "question",
        "task": "subagent",
    },
    history_folders=lambda: [folder("session-state")],
    reader=_reader,
    resume_arguments=lambda session: [f"--resume={session}"],
    prompt_arguments=lambda prompt: ["--interactive", prompt],
    live=None,
)
