"""Kimi Code."""

from typing import TYPE_CHECKING

from core.harnesses.harness import Folder, Harness

if TYPE_CHECKING:
    from core.history.reader import Reader

folder = Folder("KIMI_CODE_HOME", "~/.kimi-code")


def _reader() -> "type[Reader]":
    from core.harnesses.kimi_code.transcript import KimiCodeReader

    return KimiCodeReader


HARNESS = Harness(
    name="kimi-code",
    title="Kimi Code",
    program="kimi",
    folder=folder,
    skills_folder=None,
    session_variables=(),
    tools={
        "bash": "shell",
        "read": "read",
        "grep": "search",
        "glob": "search",
        "write": "write",
        "edit": "write",
        "todolist": "tasks",
        "agent": "subagent",
    },
    history_folders=lambda: [folder("sessions")],
    reader=_reader,
    resume_arguments=lambda session: ["-r", session],
    prompt_arguments=None,
    live=None,
)
