"""Kilo CLI, which is OpenCode 1 under other names."""

from core.harnesses.harness import SHARED_SKILLS, Folder, Harness, Live, MemoryFiles
from core.harnesses.opencode.declaration import HARNESS as OPENCODE

HARNESS = Harness(
    name="kilo",
    title="Kilo",
    aliases=("kilocode",),
    program="kilo",
    folder=Folder("KILO_CONFIG_DIR", Folder("XDG_CONFIG_HOME", "~/.config", "kilo")),
    skills_folder=SHARED_SKILLS,
    project_skills_folder=".agents/skills",
    memory_files=MemoryFiles(
        "AGENTS.md|CLAUDE.md", ".kilo/rules/*.md", ".kilocode/rules/*.md", everywhere=("AGENTS.md",)
    ),
    session_variables=OPENCODE.session_variables,
    agent_variable="KILO",
    tools={
        **OPENCODE.tools,
        "shell": (*OPENCODE.tools["shell"], "background_process"),
        "schedule": ("schedule_wakeup",),
    },
    history=(Folder("XDG_DATA_HOME", "~/.local/share", "kilo"),),
    moved_history="opencode.relay:named_database",
    transcript="kilo.transcript:KiloReader",
    resume_arguments=OPENCODE.resume_arguments,
    prompt_arguments=OPENCODE.prompt_arguments,
    live=Live(wiring="kilo.wiring:KiloWiring", relay="opencode.relay:OpenCodeRelay"),
)
