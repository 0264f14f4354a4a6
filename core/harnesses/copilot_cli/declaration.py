"""GitHub Copilot CLI."""

from typing import TYPE_CHECKING

from core.harnesses.harness import SHARED_SKILLS, Folder, Harness, Live

if TYPE_CHECKING:
    from core.harnesses.hooks import Hooks
    from core.harnesses.wiring import Wiring
    from core.history.reader import Reader

folder = Folder("COPILOT_HOME", "~/.copilot")
EVENT_VARIABLE = "THREAD_HOOK_EVENT"  # each hook is wired with its event, which the payload does not name


def _reader() -> "type[Reader]":
    from core.harnesses.copilot_cli.transcript import CopilotCliReader

    return CopilotCliReader


def _hooks() -> "Hooks":
    from core.harnesses.copilot_cli.payloads import CopilotCliHooks

    return CopilotCliHooks(HARNESS)


def _wiring() -> "Wiring":
    from core.harnesses.copilot_cli.wiring import CopilotCliWiring

    return CopilotCliWiring(HARNESS)


HARNESS = Harness(
    name="copilot-cli",
    title="GitHub Copilot CLI",
    aliases=("copilot",),
    program="copilot",
    folder=folder,
    skills_folder=SHARED_SKILLS,
    project_skills_folder=".agents/skills",
    session_variables=("COPILOT_AGENT_SESSION_ID",),
    agent_variable="COPILOT_CLI",
    tools={
        "bash": "shell",
        "view": "read",
        "grep": "search",
        "glob": "search",
        "create": "write",
        "edit": "write",
        "ask_user": "question",
        "task": "subagent",
        "powershell": "shell",
        "apply_patch": "write",
        "manage_schedule": "schedule",
        "sql": "other",
        "skill": "other",
    },
    history_folders=lambda: [folder("session-state")],
    reader=_reader,
    resume_arguments=lambda session: [f"--resume={session}"],
    prompt_arguments=lambda prompt: ["--interactive", prompt],
    live=Live(
        wiring=_wiring,
        hooks=_hooks,
        context_limit=30_000,
        reports_compaction=False,
        folder_variable="COPILOT_PROJECT_DIR",
    ),
)
