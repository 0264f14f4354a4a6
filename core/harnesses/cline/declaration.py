"""Cline."""

from core.harnesses.harness import Folder, Harness, MemoryFiles

folder = Folder("CLINE_DIR", "~/.cline")

HARNESS = Harness(
    name="cline",
    title="Cline",
    program="cline",
    folder=folder,
    skills_folder=None,
    memory_files=MemoryFiles("AGENTS.md", ".clinerules", ".clinerules/*.md"),
    session_variables=(),
    tools={
        "shell": ("run_commands",),
        "read": ("read_files",),
        "search": ("search_codebase",),
        "write": ("editor", "apply_patch"),
        "question": ("ask_question",),
        "subagent": ("spawn_agent",),
    },
    history=(Folder("CLINE_SESSION_DATA_DIR", Folder("CLINE_DATA_DIR", folder.inner("data")).inner("sessions")),),
    transcript="cline.transcript:ClineReader",
    resume_arguments=lambda session: ["--id", session],
    prompt_arguments=None,
    live=None,
)
