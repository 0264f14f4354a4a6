"""Qwen Code."""

from typing import TYPE_CHECKING

from core.harnesses.harness import SHARED_SKILLS, Folder, Harness, Live

if TYPE_CHECKING:
    from core.harnesses.hooks import Hooks
    from core.harnesses.wiring import Wiring
    from core.history.reader import Reader

folder = Folder("QWEN_HOME", "~/.qwen")


def _reader() -> "type[Reader]":
    from core.harnesses.qwen_code.transcript import QwenCodeReader

    return QwenCodeReader


def _hooks() -> "Hooks":
    from core.harnesses.qwen_code.payloads import QwenCodeHooks

    return QwenCodeHooks(HARNESS)


def _wiring() -> "Wiring":
    from core.harnesses.qwen_code.wiring import QwenCodeWiring

    return QwenCodeWiring(HARNESS)


HARNESS = Harness(
    name="qwen-code",
    title="Qwen Code",
    aliases=("qwen",),
    program="qwen",
    folder=folder,
    skills_folder=SHARED_SKILLS,
    project_skills_folder=".qwen/skills",
    session_variables=("QWEN_CODE_SESSION_ID",),
    tools={
        "run_shell_command": "shell",
        "read_file": "read",
        "grep_search": "search",
        "glob": "search",
        "write_file": "write",
        "edit": "write",
        "todo_write": "tasks",
        "exit_plan_mode": "plan",
        "ask_user_question": "question",
        "agent": "subagent",
        "monitor": "shell",
        "notebook_edit": "write",
        "list_directory": "search",
        "cron_create": "schedule",
        "loop_wakeup": "schedule",
        "skill": "other",
        "web_fetch": "other",
        "tool_search": "other",
    },
    history_folders=lambda: [Folder("QWEN_RUNTIME_DIR", folder())("projects")],
    reader=_reader,
    resume_arguments=lambda session: ["--resume", session],
    prompt_arguments=lambda prompt: ["--prompt-interactive", prompt],
    live=Live(wiring=_wiring, hooks=_hooks, context_limit=30_000, has_steps=True, folder_variable="QWEN_PROJECT_DIR"),
)
