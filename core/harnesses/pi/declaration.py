"""pi."""

from typing import TYPE_CHECKING

from core.harnesses.harness import Folder, Harness

if TYPE_CHECKING:
    from core.history.reader import Reader

folder = Folder("PI_CODING_AGENT_DIR", "~/.pi/agent")


def _reader() -> "type[Reader]":
    from core.harnesses.pi.transcript import PiReader

    return PiReader


HARNESS = Harness(
    name="pi",
    title="pi",
    program="pi",
    folder=folder,
    skills_folder=None,
    session_variables=("PI_SESSION_ID",),
    tools={"bash": "shell", "read": "read", "grep": "search", "find": "search", "write": "write", "edit": "write"},
    history_folders=lambda: [Folder("PI_CODING_AGENT_SESSION_DIR", folder("sessions"))()],
    reader=_reader,
    resume_arguments=lambda session: ["--session", session],
    prompt_arguments=lambda prompt: [prompt],
    live=None,
)
