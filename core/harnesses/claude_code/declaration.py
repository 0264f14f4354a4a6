"""Claude Code."""

from typing import TYPE_CHECKING

from core.harnesses.harness import Folder, Harness, Live
from core.text.budget import utf16_units

if TYPE_CHECKING:
    from core.harnesses.hooks import Hooks
    from core.harnesses.wiring import Wiring
    from core.history.reader import Reader


folder = Folder("CLAUDE_CONFIG_DIR", "~/.claude")


def _reader() -> "type[Reader]":
    from core.harnesses.claude_code.transcript import ClaudeCodeReader

    return ClaudeCodeReader


def _hooks() -> "Hooks":
    from core.harnesses.claude_code.payloads import ClaudeCodeHooks

    return ClaudeCodeHooks(HARNESS)


def _wiring() -> "Wiring":
    from core.harnesses.claude_code.wiring import ClaudeCodeWiring

    return ClaudeCodeWiring(HARNESS)


def _headless(program: str, instructions: str) -> list[str]:
    # Not --bare, which would also leave out the user's login.
    no_tools = ["--tools", "", "--strict-mcp-config", "--disable-slash-commands"]
    no_trace = ["--no-session-persistence", "--settings", '{"disableAllHooks":true}']
    return ["--print", *no_tools, *no_trace, "--system-prompt-file", instructions]


HARNESS = Harness(
    name="claude-code",
    title="Claude Code",
    aliases=("claude",),
    program="claude",
    folder=folder,
    skills_folder=lambda: folder("skills"),
    project_skills_folder=".claude/skills",
    session_variables=("CLAUDE_CODE_SESSION_ID",),
    tools={
        "bash": "shell",
        "powershell": "shell",
        "monitor": "shell",
        "read": "read",
        "notebookread": "read",
        "grep": "search",
        "glob": "search",
        "ls": "search",
        "write": "write",
        "edit": "write",
        "multiedit": "write",
        "notebookedit": "write",
        "exitplanmode": "plan",
        "todowrite": "tasks",
        "taskcreate": "tasks",
        "taskupdate": "tasks",
        "askuserquestion": "question",
        "task": "subagent",
        "agent": "subagent",
        "croncreate": "schedule",
        "schedulewakeup": "schedule",
        "skill": "other",
        "toolsearch": "other",
        "webfetch": "other",
        "websearch": "other",
    },
    history_folders=lambda: [folder("projects")],
    reader=_reader,
    resume_arguments=lambda session: ["--resume", session],
    prompt_arguments=lambda prompt: ["--", prompt],
    headless_arguments=_headless,
    live=Live(
        wiring=_wiring,
        hooks=_hooks,
        context_limit=9800,  # past 10,000 the model gets a preview and a file path
        measure=utf16_units,
        has_steps=True,
        folder_variable="CLAUDE_PROJECT_DIR",
        call_id_key="claudecode/toolUseId",
    ),
)
