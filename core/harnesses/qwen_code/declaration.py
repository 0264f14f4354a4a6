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
        "shell": ("run_shell_command", "monitor"),
        "read": ("read_file",),
        "search": ("grep_search", "glob", "list_directory"),
        "write": ("write_file", "edit", "notebook_edit"),
        "tasks": ("todo_write",),
        "plan": ("exit_plan_mode",),
        "question": ("ask_user_question",),
        "subagent": ("agent",),
        "schedule": ("cron_create", "loop_wakeup"),
        "other": ("skill", "web_fetch", "tool_search"),
    },
    history=(Folder("QWEN_RUNTIME_DIR", folder, "projects"),),
    transcript="qwen_code.transcript:QwenCodeReader",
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
