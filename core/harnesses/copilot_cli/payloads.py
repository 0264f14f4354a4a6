"""GitHub Copilot CLI's hook payloads."""

import os
import re
import time
from contextlib import suppress

from core.cues import EVENT_VARIABLE
from core.harnesses.copilot_cli.declaration import folder
from core.harnesses.hooks import STUB_OPENING, Hooks
from core.harnesses.moment import Answer, Moment
from core.history.fields import Json, arguments_of, text_of

_OUR_STUB = rf"(?s)\n{STUB_OPENING} (/[\w-]+)\.[^\n]*\s*(?:ARGUMENTS: (.*))?</skill-context>\s*\Z"
_SHELL_FAILURE = r"with exit code -?[1-9]\d*>\s*$"
_TURN_ENDED = rb'"type":"hook\.start"[^\n]*"hookType":"agentStop"[^\n]*\n\Z'
_LOOKS, _PAUSE_SECONDS, _TAIL_BYTES = 40, 0.025, 4096


def _await_last_answer(transcript: str) -> None:
    """Copilot writes its log in batches. Wait until it shows this hook's start, which follows the answer."""
    with suppress(OSError, TypeError, ValueError), open(transcript, "rb") as log:
        for _ in range(_LOOKS):
            log.seek(max(0, os.fstat(log.fileno()).st_size - _TAIL_BYTES))
            if re.search(_TURN_ENDED, log.read()):
                return
            time.sleep(_PAUSE_SECONDS)


class CopilotCliHooks(Hooks):
    call_fields = ("toolName", "toolArgs")
    failure_marks = (b'"failure"', b'"error"', *(b"with exit code %c" % first for first in b"-123456789"))
    compaction_mark = b"session.compaction_complete"

    def in_common_terms(self, payload: Json) -> Json:
        """A payload names neither its event nor its transcript, and a subagent's bears the subagent's id."""
        session = payload.get("parentAgentId") or payload.get("sessionId")
        return {
            "hook_event_name": os.environ.get(EVENT_VARIABLE),
            "session_id": session,
            "agent_id": payload.get("agentId"),
            "transcript_path": folder("session-state", os.path.basename(str(session)), "events.jsonl"),
            "tool_name": payload.get("toolName"),
            "tool_input": arguments_of(payload.get("toolArgs")),
        } | payload

    def typed_prompt(self, payload: Json) -> str | None:
        prompt = super().typed_prompt(payload)
        if prompt and prompt.startswith("The user explicitly invoked"):  # its terminal sends the skill, not the line
            found = re.search(_OUR_STUB, prompt)
            return f"{found[1]} {found[2] or ''}".strip() if found else None
        return prompt

    def moment_of(self, payload: Json, now: str) -> Moment:
        moment = super().moment_of(payload, now)
        # The start may be reported after the first prompt, and its context is not saved.
        moment.takes_context = payload["hook_event_name"] != "SessionStart"
        if payload["hook_event_name"] == "Stop":
            _await_last_answer(payload["transcript_path"])
        return moment

    def outcome(self, payload: Json) -> tuple[str, bool]:
        if not isinstance(result := payload.get("toolResult"), dict):
            return text_of(payload.get("error"), []), True
        text = text_of(result.get("textResultForLlm"), [])
        return text, result.get("resultType") == "failure" or bool(re.search(_SHELL_FAILURE, text[-80:]))

    def output(self, event: str, answer: Answer) -> Json:
        """Its answers are flat, and have no field for the user: the model passes a message on."""
        if answer.reply is not None:
            return super().output(event, answer)
        if answer.denial:
            return {"permissionDecision": "deny", "permissionDecisionReason": answer.denial}
        context = answer.context_with_message() if event == "SessionStart" else answer.context
        return {"additionalContext": "\n".join(context)} if context else {}
