"""DeepSeek Harness."""

import os
from typing import TYPE_CHECKING

from core.harnesses.harness import Folder, Harness, Live

if TYPE_CHECKING:
    from core.config import Home
    from core.harnesses.relay import Relay
    from core.harnesses.wiring import Wiring
    from core.history.reader import Reader


folder = Folder("DSH_HOME", "~/.dsh")


def _reader() -> "type[Reader]":
    from core.harnesses.dsh.transcript import DshReader

    return DshReader


def _relay(home: "Home") -> "Relay":
    from core.harnesses.dsh.relay import DshRelay

    return DshRelay(HARNESS, home)


def _wiring() -> "Wiring":
    from core.harnesses.dsh.wiring import DshWiring

    return DshWiring(HARNESS)


def _resume_arguments(session: str) -> list[str]:
    """dsh ships no terminal profile, and its web app takes no session on the command line."""
    return ["tui", "--resume", session] if os.path.isdir(folder("profiles", "tui")) else ["web"]


def _headless(program: str, instructions: str) -> list[str]:
    from core.harnesses.dsh.headless import arguments

    return arguments(instructions)


HARNESS = Harness(
    name="dsh",
    title="DeepSeek Harness",
    aliases=("deepseek",),
    program="dsh",
    folder=folder,
    skills_folder=lambda: folder("skills"),
    project_skills_folder=".dsh/skills",
    session_variables=("DSH_SESSION_ID",),
    tools={
        "bash": "shell",
        "pwsh": "shell",
        "read": "read",
        "grep": "search",
        "glob": "search",
        "write": "write",
        "edit": "write",
        "str_replace_editor": "write",
        "exit_plan_mode": "plan",
        "todo_write": "tasks",
        "ask_user_question": "question",
        "subagent_fork": "subagent",
        "subagent": "subagent",
        "report": "report",
        "subagent-report": "report",
        "subagent_report": "report",
    },
    history_folders=lambda: [folder("sessions")],
    reader=_reader,
    resume_arguments=_resume_arguments,
    prompt_arguments=lambda prompt: ["headless", prompt],  # no other profile takes one; it answers once, and ends
    headless_arguments=_headless,
    live=Live(wiring=_wiring, relay=_relay, has_steps=True, streams_events=True, lends_model=True),
)
