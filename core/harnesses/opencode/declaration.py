"""OpenCode."""

from typing import TYPE_CHECKING

from core.harnesses.harness import SHARED_SKILLS, Folder, Harness, Live

if TYPE_CHECKING:
    from core.config import Home
    from core.harnesses.relay import Relay
    from core.harnesses.wiring import Wiring
    from core.history.reader import Reader

folder = Folder("XDG_CONFIG_HOME", "~/.config", "opencode")


def _reader() -> "type[Reader]":
    from core.harnesses.opencode.transcript import OpenCodeReader

    return OpenCodeReader


def _relay(home: "Home") -> "Relay":
    from core.harnesses.opencode.relay import OpenCodeRelay

    return OpenCodeRelay(HARNESS, home)


def _wiring() -> "Wiring":
    from core.harnesses.opencode.wiring import OpenCodeWiring

    return OpenCodeWiring(HARNESS)


HARNESS = Harness(
    name="opencode",
    title="OpenCode",
    program="opencode",
    folder=folder,
    skills_folder=SHARED_SKILLS,
    project_skills_folder=".agents/skills",
    session_variables=("OPENCODE_SESSION_ID",),
    agent_variable="OPENCODE",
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
    live=Live(wiring=_wiring, relay=_relay),
)
