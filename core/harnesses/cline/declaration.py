"""Cline."""

from typing import TYPE_CHECKING

from core.harnesses.harness import Folder, Harness

if TYPE_CHECKING:
    from core.history.reader import Reader

folder = Folder(None, "~/.cline")


def _reader() -> "type[Reader]":
    from core.harnesses.cline.transcript import ClineReader

    return ClineReader


HARNESS = Harness(
    name="cline",
    title="Cline",
    program="cline",
    folder=folder,
    skills_folder=None,
    session_variables=(),
    tools={
        "run_commands": "shell",
        "read_files": "read",
        "search_codebase": "search",
        "editor": "write",
        "apply_patch": "write",
        "ask_question": "question",
        "spawn_agent": "subagent",
    },
    history_folders=lambda: [folder("data", "sessions")],
    reader=_reader,
    resume_arguments=lambda session: ["--id", session],
    prompt_arguments=None,
    live=None,
)
