"""Cursor."""

from core.harnesses.harness import Folder, Harness, MemoryFiles

folder = Folder(None, "~/.cursor")

HARNESS = Harness(
    name="cursor",
    title="Cursor",
    program="cursor-agent",
    folder=folder,
    skills_folder=None,
    memory_files=MemoryFiles("AGENTS.md", ".cursorrules", ".cursor/rules/**/*.mdc"),
    session_variables=(),
    tools={
        "shell": ("shell",),
        "read": ("read",),
        "search": ("grep", "glob"),
        "write": ("write", "strreplace"),
        "tasks": ("todowrite",),
        "subagent": ("task",),
    },
    history=(folder.inner("projects"),),
    transcript="cursor.transcript:CursorReader",
    resume_arguments=lambda session: ["--resume", session],
    prompt_arguments=lambda prompt: [prompt],
    live=None,
)
