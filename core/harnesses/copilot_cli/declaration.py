"""GitHub Copilot CLI."""

from core.harnesses.harness import SHARED_SKILLS, Folder, Harness, Live, MemoryFiles

folder = Folder("COPILOT_HOME", "~/.copilot")

HARNESS = Harness(
    name="copilot-cli",
    title="GitHub Copilot CLI",
    aliases=("copilot",),
    program="copilot",
    folder=folder,
    skills_folder=SHARED_SKILLS,
    project_skills_folder=".agents/skills",
    memory_files=MemoryFiles(
        "AGENTS.md",
        "CLAUDE.md",
        "GEMINI.md",
        ".github/copilot-instructions.md",
        ".github/instructions/**/*.instructions.md",
        everywhere=("copilot-instructions.md",),
    ),
    session_variables=("COPILOT_AGENT_SESSION_ID",),
    agent_variable="COPILOT_CLI",
    tools={
        "shell": ("bash", "powershell"),
        "read": ("view",),
        "search": ("grep", "glob"),
        "write": ("create", "edit", "apply_patch"),
        "question": ("ask_user",),
        "subagent": ("task",),
        "schedule": ("manage_schedule",),
        "other": ("sql", "skill"),
    },
    history=(folder.inner("session-state"),),
    transcript="copilot_cli.transcript:CopilotCliReader",
    resume_arguments=lambda session: [f"--resume={session}"],
    prompt_arguments=lambda prompt: ["--interactive", prompt],
    live=Live(
        wiring="copilot_cli.wiring:CopilotCliWiring",
        hooks="copilot_cli.payloads:CopilotCliHooks",
        context_limit=30_000,
        reports_compaction=False,
        folder_variable="COPILOT_PROJECT_DIR",
    ),
)
