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
        "shell": ("bash",),
        "read": ("read",),
        "search": ("grep", "glob"),
        "write": ("write", "edit"),
        "tasks": ("todolist",),
        "subagent": ("agent",),
    },
    history=(folder.inner("sessions"),),
    transcript="kimi_code.transcript:KimiCodeReader",
    resume_arguments=lambda session: ["-r", session],
    prompt_arguments=None,
    live=None,
)
