"""DeepSeek Harness."""

import os

from core.harnesses.harness import Folder, Harness, Live, MemoryFiles

folder = Folder("DSH_HOME", "~/.dsh")


def _resume_arguments(session: str) -> list[str]:
    """dsh ships no terminal profile, and its web app takes no session on the command line."""
    return ["tui", "--resume", session] if os.path.isdir(folder("profiles", "tui")) else ["web"]


HARNESS = Harness(
    name="dsh",
    title="DeepSeek Harness",
    aliases=("deepseek",),
    program="dsh",
    folder=folder,
    skills_folder=lambda: folder("skills"),
    project_skills_folder=".dsh/skills",
    memory_files=MemoryFiles(
        "AGENTS.md", "CLAUDE.md", personal=("AGENTS.local.md", "CLAUDE.local.md"), everywhere=("AGENTS.md",)
    ),
    session_variables=("DSH_SESSION_ID",),
    tools={
        "shell": ("bash", "pwsh"),
        "read": ("read",),
        "search": ("grep", "glob"),
        "write": ("write", "edit", "str_replace_editor"),
        "plan": ("exit_plan_mode",),
        "tasks": ("todo_write",),
        "question": ("ask_user_question",),
        "subagent": ("subagent_fork", "subagent"),
        "report": ("report", "subagent-report", "subagent_report"),
    },
    history=(folder.inner("sessions"),),
    transcript="dsh.transcript:DshReader",
    resume_arguments=_resume_arguments,
    prompt_arguments=lambda prompt: ["headless", prompt],  # no other profile takes one; it answers once, and ends
    headless="dsh.headless:DshHeadless",
    live=Live(
        wiring="dsh.wiring:DshWiring", relay="dsh.relay:DshRelay", has_steps=True, streams_events=True, lends_model=True
    ),
)
