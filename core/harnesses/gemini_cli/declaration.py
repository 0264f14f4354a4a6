"""Gemini CLI."""

from typing import TYPE_CHECKING

from core.harnesses.harness import Folder, Harness

if TYPE_CHECKING:
    from core.history.reader import Reader

folder = Folder("GEMINI_CLI_HOME", "~", ".gemini")


def _reader() -> "type[Reader]":
    from core.harnesses.gemini_cli.transcript import GeminiCliReader

    return GeminiCliReader


HARNESS = Harness(
    name="gemini-cli",
    title="Gemini CLI",
    program="gemini",
    folder=folder,
    skills_folder=None,
    session_variables=(),
    tools={
        "run_shell_command": "shell",
        "read_file": "read",
        "grep_search": "search",
        "glob": "search",
        "write_file": "write",
        "replace": "write",
        "write_todos": "tasks",
        "ask_user": "question",
        "invoke_agent": "subagent",
    },
    history_folders=lambda: [folder("tmp")],
    reader=_reader,
    resume_arguments=lambda session: ["--resume", session],
    prompt_arguments=lambda prompt: ["--prompt-interactive", prompt],
    live=None,
)
