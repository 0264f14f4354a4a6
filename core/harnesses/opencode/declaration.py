"""OpenCode."""

from typing import TYPE_CHECKING

from core.harnesses.harness import Folder, Harness

if TYPE_CHECKING:
    from core.history.reader import Reader

folder = Folder("XDG_CONFIG_HOME", "~/.config", "opencode")


def _reader() -> "type[Reader]":
    from core.harnesses.opencode.transcript import OpenCodeReader

    return OpenCodeReader


HARNESS = Harness(
    name="opencode",
    title="OpenCode",
    program="opencode",
    folder=folder,
    skills_folder=None,
    session_variables=("OPENCODE_SESSION_ID",),
    tools={
        "bash": "shell",
        "shell": "shell",
        "read": "read",
        "grep": "search",
        "glob": "search",
        "write": "write",
        "edit": "write",
        "apply_patch": "write",
        "todowrite": "tasks",
        "question": "question",
        "task": "subagent",
        "subagent": "subagent",
    },
    history_folders=lambda: [Folder("XDG_DATA_HOME", "~/.local/share", "opencode")()],
    reader=_reader,
    resume_arguments=lambda session: ["--session", session],
    prompt_arguments=lambda prompt: ["--prompt", prompt],
    live=None,
)
