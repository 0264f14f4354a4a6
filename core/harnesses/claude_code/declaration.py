"""Claude Code."""

from core.harnesses.harness import Folder, Harness, Live, MemoryFiles
from core.text.budget import utf16_units

folder = Folder("CLAUDE_CONFIG_DIR", "~/.claude")


def _notes_folder(root: str) -> str:
    return folder("projects", "".join(sign if sign.isascii() and sign.isalnum() else "-" for sign in root), "memory")


HARNESS = Harness(
    name="claude-code",
    title="Claude Code",
    aliases=("claude",),
    program="claude",
    folder=folder,
    skills_folder=lambda: folder("skills"),
    project_skills_folder=".claude/skills",
    memory_files=MemoryFiles(
        "CLAUDE.md|AGENTS.md",
        ".claude/CLAUDE.md",
        ".claude/rules/**/*.md",
        personal=("CLAUDE.local.md",),
        everywhere=("CLAUDE.md", "rules/**/*.md"),
        notes=_notes_folder,
        follows_imports=True,
    ),
    session_variables=("CLAUDE_CODE_SESSION_ID",),
    tools={
        "shell": ("bash", "powershell", "monitor"),
        "read": ("read", "notebookread"),
        "search": ("grep", "glob", "ls"),
        "write": ("write", "edit", "multiedit", "notebookedit"),
        "plan": ("exitplanmode",),
        "tasks": ("todowrite", "taskcreate", "taskupdate"),
        "question": ("askuserquestion",),
        "subagent": ("task", "agent", "workflow"),
        "schedule": ("croncreate", "schedulewakeup"),
        "other": ("skill", "toolsearch", "webfetch", "websearch"),
    },
    history=(folder.inner("projects"),),
    transcript="claude_code.transcript:ClaudeCodeReader",
    resume_arguments=lambda session: ["--resume", session],
    prompt_arguments=lambda prompt: ["--", prompt],
    headless="claude_code.headless:ClaudeCodeHeadless",
    live=Live(
        wiring="claude_code.wiring:ClaudeCodeWiring",
        hooks="claude_code.payloads:ClaudeCodeHooks",
        context_limit=9800,  # past 10,000 the model gets a preview and a file path
        measure=utf16_units,
        has_steps=True,
        sends_hooks_to_server=True,
        folder_variable="CLAUDE_PROJECT_DIR",
        call_id_key="claudecode/toolUseId",
    ),
)
