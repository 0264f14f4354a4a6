"""Cursor."""

from typing import TYPE_CHECKING

from core.harnesses.harness import Folder, Harness

if TYPE_CHECKING:
    from core.history.reader import Reader

folder = Folder(None, "~/.cursor")


def _reader() -> "type[Reader]":
    from core.harnesses.cursor.transcript import CursorReader

    return CursorReader


HARNESS = Harness(
    name="cursor",
    title="Cursor",
    program="cursor-agent",
    folder=folder,
    skills_folder=None,
    session_variables=(),
    tools={
        "shell": "shell",
        "read": "read",
        "grep": "search",
        "glob": "search",
        "write": "write",
        "strreplace": "write",
        "todowrite": "tasks",
        "task": "subagent",
    },
    history_folders=lambda: [folder("projects")],
    reader=_reader,
    resume_arguments=lambda session: ["--resume", session],
    prompt_arguments=lambda prompt: [prompt],
    live=None,
)
