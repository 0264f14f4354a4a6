"""Codex as a plain model. It has no switch for "no tools": some come from features, some from the model's catalog."""

import json
import os
import subprocess
import tomllib
from contextlib import suppress

from core.errors import ThreadError
from core.files import read_text
from core.harnesses.codex.declaration import folder

_FEATURES = (
    *("hooks", "shell_tool", "unified_exec", "view_image", "multi_agent", "multi_agent_v2", "code_mode", "apps"),
    *("plugins", "goals", "sleep_tool", "image_generation", "browser_use", "computer_use", "tool_suggest", "memories"),
    "shell_snapshot",
)
_SETTINGS = (
    *('web_search="disabled"', "notify=[]", "skills.include_instructions=false"),
    *("tools.experimental_request_user_input.enabled=false", "tools.update_plan.enabled=false"),
)
_NO_TOOLS: dict[str, object] = {
    "apply_patch_tool_type": None,
    "tool_mode": None,
    "multi_agent_version": None,
    "supports_search_tool": False,
    "experimental_supported_tools": [],
}
_CATALOG_SECONDS = 60


def arguments(program: str, instructions: str) -> list[str]:
    catalog = os.path.join(os.path.dirname(instructions), "models.json")
    _write_catalog(program, catalog)
    # As settings, because --disable refuses a feature that this version does not know.
    settings = [*_SETTINGS, *(f"features.{feature}=false" for feature in _FEATURES)]
    settings += [f"mcp_servers.{server}.enabled=false" for server in _servers()]
    settings += [f"model_instructions_file={instructions}", f"model_catalog_json={catalog}"]
    options = ["--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only", "--color", "never"]
    return ["exec", *options, *(word for setting in settings for word in ("-c", setting)), "-"]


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


def _servers() -> list[str]:
    with suppress(tomllib.TOMLDecodeError):  # Codex will say what is wrong with it
        return list(tomllib.loads(read_text(folder("config.toml")) or "").get("mcp_servers", {}))
    return []
