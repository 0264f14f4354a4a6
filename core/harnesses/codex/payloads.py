"""Codex's hook payloads."""

import json
from collections.abc import Mapping

from core.harnesses import moment as moments
from core.harnesses.hooks import Hooks, tool_events
from core.harnesses.moment import Driver, Moment
from core.history.fields import Json, text_of

_FRESH_ROLLOUT_BYTES = 1 << 20
_DRIVERS: dict[str, Driver] = {"exec": "script", "mcp": "program", "cli": "person", "codex_vscode": "person"}


class CodexHooks(Hooks):
    # A hook that names a missing field fails, and the main agent's payload has no agent_id.
    server_fields: Mapping[str, tuple[str, ...]] = {
        "PostToolUse": ("tool_name", "tool_input", "tool_use_id", "tool_response")
    }

    def from_server_call(self, arguments: Json, meta: Json) -> Json:
        thread = meta.get("threadId")
        return arguments | {"agent_id": None if thread == arguments.get("session_id") else thread}

    def moment_of(self, payload: Json, now: str) -> Moment:
        moment = super().moment_of(payload, now)
        if (moment.kind, moment.reason) == (moments.SESSION_START, "resume"):
            moment.has_lost = "context" if any(map(_is_rewound, moment.transcripts)) else None
        if moment.kind in (moments.SESSION_START, moments.PROMPT) and moment.transcripts:
            moment.driver = _driver_in(moment.transcripts[0])
        return moment

    def add_tool_events(self, moment: Moment, payload: Json) -> None:
        prefix = f"{moment.agent}:" if moment.agent else ""
        if moment.kind == moments.BEFORE_TOOL:
            moment.events = tool_events(moment, payload, prefix)
        elif moment.kind == moments.AFTER_TOOL:
            response = payload.get("tool_response")
            text = text_of(response.get("content", response) if isinstance(response, dict) else response, [])
            moment.events = tool_events(moment, payload, prefix, text)
            # The payload has no exit code; only the rollout has.
            moment.events[1].meta = {"outcome_unknown": True} if payload["tool_name"] == "Bash" else {}


def _driver_in(rollout: str) -> Driver | None:
    try:
        with open(rollout, "rb") as file:
            header = json.loads(file.readline(_FRESH_ROLLOUT_BYTES))["payload"]
        return _DRIVERS.get(header["source"]) or _DRIVERS.get(header["originator"])
    except (OSError, ValueError, LookupError, TypeError):
        return None


def _is_rewound(rollout: str) -> bool:
    """Editing an earlier message is reported as a resume. It starts a second rollout, with nothing of ours in it."""
    try:
        with open(rollout, "rb") as file:
            start = file.read(_FRESH_ROLLOUT_BYTES)
    except OSError:
        return False
    return len(start) < _FRESH_ROLLOUT_BYTES and b"<thread_memory form=" not in start
