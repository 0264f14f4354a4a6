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
        "shell": ("run_shell_command",),
        "read": ("read_file",),
        "search": ("grep_search", "glob", "list_directory"),
        "write": ("write_file", "replace"),
        "tasks": ("write_todos",),
        "question": ("ask_user",),
        "subagent": ("invoke_agent",),
        "plan": ("exit_plan_mode",),
        "other": ("update_topic", "web_fetch"),
    },
    history=(folder.inner("tmp"),),
    transcript="gemini_cli.transcript:GeminiCliReader",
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
