"""Cline."""

from core.harnesses.harness import Folder, Harness, MemoryFiles

folder = Folder(None, "~/.cline")

HARNESS = Harness(
    name="cline",
    title="Cline",
    program="cline",
    folder=folder,
    skills_folder=None,
    memory_files=MemoryFiles("AGENTS.md", ".clinerules", ".clinerules/*.md"),
    session_variables=(),
    tools={
        "run_commands": "shell",
        "read_files": "read",
        "search_codebase": "search",
        "editor": "write",
        "apply_patch": "write",
        "ask_question": "question",
        "spawn_agent": "subagent",
    },
    history_folders=lambda: [folder("data", "sessions")],
    reader="cline.transcript:ClineReader",
    resume_arguments=lambda session: ["--id", session],
    prompt_arguments=None,
    live=None,
)
