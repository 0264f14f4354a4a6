"""Codex."""

from core.harnesses.harness import SHARED_SKILLS, Folder, Harness, Live, MemoryFiles
from core.text.budget import utf8_bytes

folder = Folder("CODEX_HOME", "~/.codex")

HARNESS = Harness(
    name="codex",
    title="Codex",
    program="codex",
    folder=folder,
    skills_folder=SHARED_SKILLS,
    project_skills_folder=".agents/skills",
    memory_files=MemoryFiles("AGENTS.override.md|AGENTS.md", everywhere=("AGENTS.override.md|AGENTS.md",)),
    session_variables=("CODEX_SESSION_ID", "CODEX_THREAD_ID"),
    tools={
        "shell": ("bash", "shell", "exec_command", "shell_command", "local_shell"),
        "read": ("view_image",),
        "write": ("apply_patch",),
        "tasks": ("update_plan",),
        "question": ("request_user_input",),
        "subagent": ("spawn_agent",),
        "other": ("exec", "write_stdin", "web_search"),
    },
    history=(folder.inner("sessions"), folder.inner("archived_sessions")),
    transcript="codex.transcript:CodexReader",
    resume_arguments=lambda session: ["resume", session, "--cd", "."],  # else it offers a folder that may be gone
    prompt_arguments=lambda prompt: ["--", prompt],
    headless="codex.headless:CodexHeadless",
    live=Live(
        wiring="codex.wiring:CodexWiring",
        hooks="codex.payloads:CodexHooks",
        context_limit=9600,  # past about 10,000 bytes the middle is cut
        measure=utf8_bytes,
        hides_environment=True,
        sends_hooks_to_server=True,
        call_id_key="callId",
    ),
)
