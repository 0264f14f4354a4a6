"""OpenCode."""

from core.harnesses.harness import SHARED_SKILLS, Folder, Harness, Live, MemoryFiles

folder = Folder("OPENCODE_CONFIG_DIR", Folder("XDG_CONFIG_HOME", "~/.config", "opencode"))

HARNESS = Harness(
    name="opencode",
    title="OpenCode",
    program="opencode",
    folder=folder,
    skills_folder=SHARED_SKILLS,
    project_skills_folder=".agents/skills",
    memory_files=MemoryFiles("AGENTS.md|CLAUDE.md", everywhere=("AGENTS.md",)),
    session_variables=("OPENCODE_SESSION_ID",),
    agent_variable="OPENCODE",
    tools={
        "shell": ("bash", "shell"),
        "read": ("read",),
        "search": ("grep", "glob"),
        "write": ("write", "edit", "apply_patch"),
        "tasks": ("todowrite",),
        "question": ("question",),
        "subagent": ("task", "subagent"),
    },
    history=(Folder("XDG_DATA_HOME", "~/.local/share", "opencode"),),
    moved_history="opencode.relay:named_database",
    transcript="opencode.transcript:OpenCodeReader",
    resume_arguments=lambda session: ["--session", session],
    prompt_arguments=lambda prompt: ["--prompt", prompt],
    live=Live(wiring="opencode.wiring:OpenCodeWiring", relay="opencode.relay:OpenCodeRelay"),
)
