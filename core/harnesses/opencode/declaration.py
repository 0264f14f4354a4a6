"""OpenCode."""

from core.harnesses.harness import SHARED_SKILLS, Folder, Harness, Live, MemoryFiles

folder = Folder("XDG_CONFIG_HOME", "~/.config", "opencode")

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
        "bash": "shell",
        "shell": "shell",
        "read": "read",
        "grep": "search",
        "glob": "search",
        "write": "write",
        "edit": "write",
        "apply_patch": "write",
        "todowrite": "tasks",
        "question": "question",
        "task": "subagent",
        "subagent": "subagent",
    },
    history_folders=lambda: [Folder("XDG_DATA_HOME", "~/.local/share", "opencode")()],
    reader="opencode.transcript:OpenCodeReader",
    resume_arguments=lambda session: ["--session", session],
    prompt_arguments=lambda prompt: ["--prompt", prompt],
    live=Live(wiring="opencode.wiring:OpenCodeWiring", relay="opencode.relay:OpenCodeRelay"),
)
