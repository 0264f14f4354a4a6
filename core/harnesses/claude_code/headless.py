"""Claude Code as a plain model."""

import json
import os
from typing import Any

from core.harnesses.claude_code.declaration import folder
from core.harnesses.claude_code.wiring import account_files
from core.harnesses.headless import Headless
from core.history.record_source import side_file

_KEY = "ANTHROPIC_API_KEY"
# In the order in which Claude Code prefers them to a login.
_PAYERS = (
    *("CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY"),
    *("ANTHROPIC_AUTH_TOKEN", _KEY, "apiKeyHelper", "CLAUDE_CODE_OAUTH_TOKEN"),
)


class ClaudeCodeHeadless(Headless):
    def arguments(self, program: str, instructions_file: str) -> list[str]:
        # --safe-mode leaves out CLAUDE.md. --bare would leave out the user's login too.
        no_tools = ["--safe-mode", "--tools", "", "--strict-mcp-config", "--disable-slash-commands"]
        settings = {"disableAllHooks": True, "env": {} if _uses_key() else {_KEY: ""}}
        no_trace = ["--no-session-persistence", "--settings", json.dumps(settings)]
        return ["--print", *no_tools, *no_trace, "--system-prompt-file", instructions_file]

    def variables(self, call_folder: str) -> dict[str, str | None]:
        return {} if _uses_key() else {_KEY: None}

    def terms(self) -> str:
        found = _variables() | {"apiKeyHelper": side_file(folder("settings.json")).get("apiKeyHelper")}
        payer = next((name for name in _PAYERS if found.get(name) and (name != _KEY or _uses_key())), None)
        return f"billed through {payer}" if payer else "on your Claude Code login"


def _uses_key() -> bool:
    """With --print any key is billed. A session uses one only if the user approved it, or has no other way in."""
    account = side_file(account_files()[0])
    answers = _table(account.get("customApiKeyResponses"))
    ending = str(_variables().get(_KEY, "")).strip()[-20:]  # by which Claude Code remembers its answer
    if ending in (answers.get("approved") or ()):
        return True
    has_login = account.get("oauthAccount") or account.get("primaryApiKey") or os.environ.get(_PAYERS[-1])
    return not (ending in (answers.get("rejected") or ()) or has_login or os.path.exists(folder(".credentials.json")))


def _variables() -> dict[str, Any]:
    return dict(os.environ) | _table(side_file(folder("settings.json")).get("env"))


def _table(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
