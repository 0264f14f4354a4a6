"""Qwen Code."""

from typing import TYPE_CHECKING

from core.harnesses.harness import Folder, Harness

if TYPE_CHECKING:
    from core.history.reader import Reader

folder = Folder("QWEN_HOME", "~/.qwen")


def _reader() -> "type[Reader]":
    from core.harnesses.qwen_code.transcript import QwenCodeReader

    return QwenCodeReader


HARNESS = Harness(
    name="qwen-code",
    title="Qwen Code",
    program="qwen",
    folder=folder,
    skills_folder=None,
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
    },
    history_folders=lambda: [Folder("QWEN_RUNTIME_DIR", folder())("projects")],
    reader=_reader,
    resume_arguments=lambda session: ["--resume", session],
    prompt_arguments=lambda prompt: ["--prompt-interactive", prompt],
    live=None,
)
