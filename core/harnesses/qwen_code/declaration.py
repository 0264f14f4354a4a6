"""Qwen Code."""

from core.harnesses.harness import SHARED_SKILLS, Folder, Harness, Live, MemoryFiles

folder = Folder("QWEN_HOME", "~/.qwen")

HARNESS = Harness(
    name="qwen-code",
    title="Qwen Code",
    aliases=("qwen",),
    program="qwen",
    folder=folder,
    skills_folder=SHARED_SKILLS,
    project_skills_folder=".qwen/skills",
    memory_files=MemoryFiles(
        "QWEN.md",
        "AGENTS.md",
        ".qwen/rules/**/*.md",
        personal=(".qwen/QWEN.local.md",),
        everywhere=("QWEN.md",),
        follows_imports=True,
    ),
    session_variables=("QWEN_CODE_SESSION_ID",),
    tools={
        "run_shell_command": "shell",
        "read_file": "read",
        "grep_search": "search",
        "glob": "search",
        "write_file": "write",
        "edit": "write",
        "todo_write": "tasks",
        "exit_plan_mode": "plan",
        "ask_user_question": "question",
        "agent": "subagent",
        "monitor": "shell",
        "notebook_edit": "write",
        "list_directory": "search",
        "cron_create": "schedule",
        "loop_wakeup": "schedule",
        "skill": "other",
        "web_fetch": "other",
        "tool_search": "other",
    },
    history_folders=lambda: [Folder("QWEN_RUNTIME_DIR", folder())("projects")],
    reader="qwen_code.transcript:QwenCodeReader",
    resume_arguments=lambda session: ["--resume", session],
    prompt_arguments=lambda prompt: ["--prompt-interactive", prompt],
    live=Live(
        wiring="qwen_code.wiring:QwenCodeWiring",
        hooks="qwen_code.payloads:QwenCodeHooks",
        context_limit=30_000,
        has_steps=True,
        folder_variable="QWEN_PROJECT_DIR",
    ),
)
