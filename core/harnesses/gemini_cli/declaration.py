"""Gemini CLI."""

from core.harnesses.harness import SHARED_SKILLS, Folder, Harness, Live, MemoryFiles

folder = Folder("GEMINI_CLI_HOME", "~", ".gemini")

HARNESS = Harness(
    name="gemini-cli",
    title="Gemini CLI",
    aliases=("gemini",),
    program="gemini",
    folder=folder,
    skills_folder=SHARED_SKILLS,
    project_skills_folder=".agents/skills",
    memory_files=MemoryFiles("GEMINI.md", everywhere=("GEMINI.md",), follows_imports=True),
    session_variables=(),
    agent_variable="GEMINI_CLI",
    tools={
        "run_shell_command": "shell",
        "read_file": "read",
        "grep_search": "search",
        "glob": "search",
        "write_file": "write",
        "replace": "write",
        "write_todos": "tasks",
        "ask_user": "question",
        "invoke_agent": "subagent",
        "list_directory": "search",
        "exit_plan_mode": "plan",
        "update_topic": "other",
        "web_fetch": "other",
    },
    history_folders=lambda: [folder("tmp")],
    reader="gemini_cli.transcript:GeminiCliReader",
    resume_arguments=lambda session: ["--resume", session],
    prompt_arguments=lambda prompt: ["--prompt-interactive", prompt],
    live=Live(
        wiring="gemini_cli.wiring:GeminiCliWiring",
        hooks="gemini_cli.payloads:GeminiCliHooks",
        context_limit=30_000,
        reports_compaction=False,
        folder_variable="GEMINI_PROJECT_DIR",
    ),
)
