"""Codex as a plain model. It has no switch for "no tools": some come from features, some from the model's catalog."""

import json
import os
import subprocess
import tomllib
from contextlib import suppress
from typing import Any

from core.errors import ThreadError
from core.files import names_in, read_text
from core.harnesses.codex.declaration import folder
from core.harnesses.headless import Headless

_FEATURES = (
    *("hooks", "shell_tool", "unified_exec", "view_image", "multi_agent", "multi_agent_v2", "code_mode", "apps"),
    *("plugins", "goals", "sleep_tool", "image_generation", "browser_use", "computer_use", "tool_suggest", "memories"),
    "shell_snapshot",
)
_SETTINGS = (
    *('web_search="disabled"', "notify=[]", "skills.include_instructions=false"),
    *("tools.experimental_request_user_input.enabled=false", "tools.update_plan.enabled=false"),
    *('developer_instructions=""', "project_doc_max_bytes=0"),
)
_NO_TOOLS: dict[str, object] = {
    "apply_patch_tool_type": None,
    "tool_mode": None,
    "multi_agent_version": None,
    "supports_search_tool": False,
    "experimental_supported_tools": [],
}
_CATALOG_SECONDS = 60
_KEY = "CODEX_API_KEY"


class CodexHeadless(Headless):
    def arguments(self, program: str, instructions_file: str) -> list[str]:
        catalog = os.path.join(os.path.dirname(instructions_file), "models.json")
        _write_catalog(program, catalog)
        # As settings, because --disable refuses a feature that this version does not know.
        settings = [*_SETTINGS, *(f"features.{feature}=false" for feature in _FEATURES)]
        # In a table, because Codex splits a setting's name at every dot, even within quotes.
        servers = (
            f"{json.dumps(name, ensure_ascii=False)}={{enabled=false}}" for name in _config().get("mcp_servers", ())
        )
        settings += [f"mcp_servers={{{','.join(servers)}}}"]
        settings += [f"model_instructions_file={instructions_file}", f"model_catalog_json={catalog}"]
        options = ["--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only", "--color", "never"]
        return ["exec", *options, *(word for setting in settings for word in ("-c", setting)), "-"]

    def variables(self, call_folder: str) -> dict[str, str | None]:
        """No setting leaves out the user's AGENTS.md, so Codex gets a home that links to all else that it needs."""
        changes: dict[str, str | None] = {} if _uses_key() else {_KEY: None}
        if _has_instructions() and not _logs_in_by_keyring():
            os.mkdir(home := os.path.join(call_folder, "codex"))
            link = os.link if os.name == "nt" else os.symlink  # a symbolic link needs a privilege there
            for name in names_in(folder()):
                if name.endswith((".toml", ".json", ".env")):
                    link(folder(name), os.path.join(home, name))
            changes["CODEX_HOME"] = home
        return changes

    def terms(self) -> str:
        provider = _config().get("model_provider", "openai")
        payer = f"billed through {_KEY}" if _uses_key() else "on your Codex login"
        payer = payer if provider == "openai" else f"billed by the provider {provider}"
        return f"{payer}, along with {folder('AGENTS.md')}" if _has_instructions() and _logs_in_by_keyring() else payer


def _uses_key() -> bool:
    """Only `codex exec` reads this key, and it prefers it to the login that sessions use."""
    return bool(os.environ.get(_KEY)) and not (os.path.exists(folder("auth.json")) or _logs_in_by_keyring())


def _has_instructions() -> bool:
    return any(os.path.exists(folder(name)) for name in ("AGENTS.md", "AGENTS.override.md"))


def _logs_in_by_keyring() -> bool:
    """Such a login is filed under the home's path, so another home would not find it."""
    return _config().get("cli_auth_credentials_store") in ("keyring", "auto")


def _write_catalog(program: str, path: str) -> None:
    try:
        listed = subprocess.run(
            [program, "debug", "models"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            cwd=os.path.dirname(path),
            timeout=_CATALOG_SECONDS,
        )
        models = [model | _NO_TOOLS for model in json.loads(listed.stdout)["models"]]
    except (OSError, subprocess.TimeoutExpired, ValueError, LookupError, TypeError):
        raise ThreadError(
            "`codex debug models` gave no list of models; check its settings, or upgrade Codex."
        ) from None
    with open(path, "w", encoding="utf-8") as file:
        json.dump({"models": models}, file)


def _config() -> dict[str, Any]:
    with suppress(tomllib.TOMLDecodeError):  # Codex will say what is wrong with it
        return tomllib.loads(read_text(folder("config.toml")) or "")
    return {}
