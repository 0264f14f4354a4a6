"""Codex's hook payloads."""

from core.harnesses import moment as moments
from core.harnesses.hooks import Hooks, tool_events
from core.harnesses.moment import Moment
from core.history.reader import Json, text_of


class CodexHooks(Hooks):
    def moment_of(self, payload: Json, now: str) -> Moment:
        moment = super().moment_of(payload, now)
        prefix = f"{moment.agent}:" if moment.agent else ""
        if moment.kind == moments.BEFORE_TOOL:
            moment.events = tool_events(moment, payload, prefix)
        elif moment.kind == moments.AFTER_TOOL:
            response = payload.get("tool_response")
            text = text_of(response.get("content", response) if isinstance(response, dict) else response, [])
            moment.events = tool_events(moment, payload, prefix, text)
            # A shell's exit code is in the rollout alone.
            moment.events[1].meta = {"outcome_unknown": True} if payload["tool_name"] == "Bash" else None
        return moment
