"""Wiring Claude Code: hooks in settings.json, the MCP server in .claude.json, and skills."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from core.config import Home
from core.files import read_text
from core.harnesses import skills, wiring
from core.harnesses.claude_code.declaration import folder
from core.harnesses.harness import Folder

_LOCK_SECONDS = 10  # after which Claude Code itself takes a lock for abandoned


class ClaudeCodeWiring(wiring.HookWiring):
    advice = ("Start a new Claude Code session. It asks once before the first use of each memory tool.",)
    # Cursor runs these hooks too, and Python without its `args` would run the payload as a program. On Windows no
    # line suits every shell that Claude Code may use.
    takes_words = os.name == "nt"
    timeouts = (
        dict.fromkeys(
            ("SessionStart", "UserPromptSubmit", "PreCompact", "SubagentStart", "SubagentStop", "SessionEnd"), 15
        )
        | dict.fromkeys(("PostToolUse", "PostToolUseFailure", "PostToolBatch"), 5)
        | {"PreToolUse": 10, "Stop": 30}
    )

    def planned_command(self, home: Home) -> wiring.Command:
        """Claude Code uses /bin/sh, which on Debian and Ubuntu would start Python as a second process."""
        command = super().planned_command(home)
        return f"exec {command}" if isinstance(command, str) else command

    def plan(self, home: Home, *, installing: bool) -> list[wiring.Edit]:
        entry = {"type": "stdio", **wiring.server_entry(home), "alwaysLoad": True} if installing else None
        used, *unused = account_files()
        return [
            self.hooks_edit(home, installing=installing),
            wiring.server_edit(used, entry, f"MCP server `thread` in {os.path.basename(used)}"),
            *(wiring.server_edit(path, None) for path in unused if not installing),
            *skills.own_edits(folder("skills"), installing=installing),
        ]

    @contextmanager
    def settings_lock(self) -> Iterator[None]:
        lock, deadline, is_held = account_files()[0] + ".lock", time.monotonic() + _LOCK_SECONDS, False
        with suppress(FileNotFoundError):  # no folder yet, so nothing runs
            while not is_held and time.monotonic() < deadline:
                try:
                    os.mkdir(lock)
                    is_held = True
                except FileExistsError:
                    time.sleep(0.05)
        try:
            yield
        finally:
            if is_held:
                os.rmdir(lock)

    def obstacle(self, project: str) -> tuple[str, str] | None:
        own = [os.path.join(project, ".claude", name) for name in ("settings.local.json", "settings.json")]
        return wiring.hooks_switched_off([*own, self.hooks_file()], "disableAllHooks", True)


def account_files() -> list[str]:
    """The one that is read comes first: an older .config.json hides .claude.json."""
    current, older = Folder("CLAUDE_CONFIG_DIR", "~")(".claude.json"), folder(".config.json")
    return [older, current] if read_text(older) else [current]
