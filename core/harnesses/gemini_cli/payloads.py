"""Gemini CLI's hook payloads."""

import os
import re

from core.harnesses import moment as moments
from core.harnesses.hooks import Hooks, transcripts_in
from core.harnesses.moment import Answer, Moment
from core.history.fields import Json, text_of

_COMMON_NAMES = {
    "BeforeAgent": "UserPromptSubmit",
    "BeforeTool": "PreToolUse",
    "AfterTool": "PostToolUse",
    "AfterAgent": "Stop",
}
SHELL_FAILURE = r"(?m)^Exit Code: -?[1-9]\d*$"


class GeminiCliHooks(Hooks):
    failure_marks = (b'"error"', b"Exit Code: ")
    compaction_mark = b"<state_snapshot>"

    def in_common_terms(self, payload: Json) -> Json:
        event = str(payload.get("hook_event_name"))
        return payload | {"hook_event_name": _COMMON_NAMES.get(event, event)}

    def moment_of(self, payload: Json, now: str) -> Moment:
        moment = super().moment_of(payload, now)
        if moment.kind == moments.SESSION_START:
            moment.takes_context = False  # Gemini joins it to the prompt, and drops both on a resume
        elif moment.kind == moments.TURN_END and moment.transcripts:
            chats = os.path.dirname(moment.transcripts[0])
            moment.transcripts += transcripts_in(chats, os.path.basename(moment.session))
        return moment

    def outcome(self, payload: Json) -> tuple[str, bool]:
        response = payload.get("tool_response")
        response = response if isinstance(response, dict) else {}
        text = re.sub(r"</?untrusted_context>", "", text_of(response.get("llmContent"), [])).strip()
        has_exit_code = payload.get("tool_name") == "run_shell_command" and re.search(SHELL_FAILURE, text[-300:])
        return text, bool(response.get("error") or has_exit_code)

    def event_name(self, event: str) -> str:
        return next((own for own, common in _COMMON_NAMES.items() if common == event), event)

    def output(self, event: str, answer: Answer) -> Json:
        return {"decision": "deny", "reason": answer.denial} if answer.denial else super().output(event, answer)
