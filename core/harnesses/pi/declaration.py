"""pi."""

from core.harnesses.harness import SHARED_SKILLS, Folder, Harness, Live, MemoryFiles

folder = Folder("PI_CODING_AGENT_DIR", "~/.pi/agent")

HARNESS = Harness(
    name="pi",
    title="pi",
    program="pi",
    folder=folder,
    skills_folder=SHARED_SKILLS,
    project_skills_folder=".agents/skills",
    memory_files=MemoryFiles("AGENTS.override.md|AGENTS.md|CLAUDE.md", everywhere=("AGENTS.md",)),
    session_variables=("PI_SESSION_ID",),
    tools={
        "shell": ("bash", "powershell"),
        "search": ("ls", "grep", "find"),
        "read": ("read",),
        "write": ("write", "edit"),
    },
    history=(Folder("PI_CODING_AGENT_SESSION_DIR", folder.inner("sessions")),),
    moved_history="pi.transcript:configured_folder",
    transcript="pi.transcript:PiReader",
    resume_arguments=lambda session: ["--session", session],
    prompt_arguments=lambda prompt: [prompt],
    live=Live(wiring="pi.wiring:PiWiring", relay="relay:Relay"),
)
