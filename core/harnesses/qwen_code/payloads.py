"""Qwen Code's hook payloads."""

import os

from core.harnesses import moment as moments
from core.harnesses.hooks import Hooks, transcripts_in
from core.harnesses.moment import Moment
from core.history.fields import Json
from core.text.envelopes import beside_placeholders


class QwenCodeHooks(Hooks):
    def in_common_terms(self, payload: Json) -> Json:
        """The prompt hook also fires after each batch of tools, without a prompt. That is treated as a step."""
        is_step = payload.get("hook_event_name") == "UserPromptSubmit" and payload.get("prompt") == ""
        shown = payload.get("submitted_prompt")  # without attached files, but also without a large paste
        prompt = shown if shown and beside_placeholders(str(shown)) is None else payload.get("prompt")
        return payload | {"prompt": prompt} | ({"hook_event_name": "PostToolBatch"} if is_step else {})

    def moment_of(self, payload: Json, now: str) -> Moment:
        moment = super().moment_of(payload, now)
        if moment.kind == moments.SESSION_START:  # its context goes into the system prompt, which is not saved
            moment.has_lost = "card"
        elif moment.kind == moments.TURN_END and moment.transcripts:
            project = os.path.dirname(os.path.dirname(moment.transcripts[0]))
            moment.transcripts += transcripts_in(project, "subagents", os.path.basename(moment.session))
        return moment

    def event_name(self, event: str) -> str:
        return "UserPromptSubmit" if event == "PostToolBatch" else event
