"""Kimi Code."""

from core.harnesses.harness import Folder, Harness, MemoryFiles

folder = Folder("KIMI_CODE_HOME", "~/.kimi-code")

HARNESS = Harness(
    name="kimi-code",
    title="Kimi Code",
    program="kimi",
    folder=folder,
    skills_folder=None,
    memory_files=MemoryFiles("AGENTS.md"),
    session_variables=(),
    tools={
        "bash": "shell",
        "read": "read",
        "grep": "search",
        "glob": "search",
        "write": "write",
        "edit": "write",
        "todolist": "tasks",
        "agent": "subagent",
    },
    history_folders=lambda: [folder("sessions")],
    reader="kimi_code.transcript:KimiCodeReader",
    resume_arguments=lambda session: ["-r", session],
    prompt_arguments=None,
    live=None,
)
