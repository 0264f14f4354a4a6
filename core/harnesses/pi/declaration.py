"""pi."""

from typing import TYPE_CHECKING

from core.harnesses.harness import SHARED_SKILLS, Folder, Harness, Live

if TYPE_CHECKING:
    from core.config import Home
    from core.harnesses.relay import Relay
    from core.harnesses.wiring import Wiring
    from core.history.reader import Reader

folder = Folder("PI_CODING_AGENT_DIR", "~/.pi/agent")


def _reader() -> "type[Reader]":
    from core.harnesses.pi.transcript import PiReader

    return PiReader


def _relay(home: "Home") -> "Relay":
    from core.harnesses.relay import Relay

    return Relay(HARNESS, home)


def _wiring() -> "Wiring":
    from core.harnesses.pi.wiring import PiWiring

    return PiWiring(HARNESS)


HARNESS = Harness(
    name="pi",
    title="pi",
    program="pi",
    folder=folder,
    skills_folder=SHARED_SKILLS,
    project_skills_folder=".agents/skills",
    session_variables=("PI_SESSION_ID",),
    tools={
        "bash": "shell",
        "powershell": "shell",
        "ls": "search",
        "read": "read",
        "grep": "search",
        "find": "search",
        "write": "write",
        "edit": "write",
    },
    history_folders=lambda: [Folder("PI_CODING_AGENT_SESSION_DIR", folder("sessions"))()],
    reader=_reader,
    resume_arguments=lambda session: ["--session", session],
    prompt_arguments=lambda prompt: [prompt],
    live=Live(wiring=_wiring, relay=_relay),
)
