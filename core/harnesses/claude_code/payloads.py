"""Claude Code's hook payloads."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from itertools import pairwise
from typing import Any

from core.errors import ThreadError
from core.files import read_text
from core.harnesses import moment as moments
from core.harnesses.hooks import Hooks, tool_events, transcripts_in
from core.harnesses.moment import Moment
from core.history.fields import Json, text_of

_CALL = ("agent_id", "tool_name", "tool_input", "tool_use_id")


class ClaudeCodeHooks(Hooks):
    server_fields: Mapping[str, tuple[str, ...]] = {
        "PostToolUse": (*_CALL, "tool_response"),
        "PostToolUseFailure": (*_CALL, "error", "is_interrupt"),
        "PostToolBatch": ("agent_id", "tool_calls"),
    }
    prompt_mark = b'"queue-operation"'

    def from_server_call(self, arguments: Json, meta: Json) -> Json:
        """Every value arrives as text, and a missing one as an empty text."""
        payload = arguments | {"is_interrupt": arguments.get("is_interrupt") == "true"}
        for name in ("tool_input", "tool_response", "tool_calls"):
            if isinstance(text := payload.get(name), str) and text.startswith(("{", "[")):
                with suppress(ValueError, RecursionError):
                    payload[name] = json.loads(text)
        return payload

    def is_borrowed(self, payload: Json) -> bool:
        return "cursor_version" in payload or "workspace_roots" in payload

    def typed_prompt(self, payload: Json) -> str | None:
        prompt = super().typed_prompt(payload)
        return None if prompt is None or _is_saved_task(prompt) else prompt

    def moment_of(self, payload: Json, now: str) -> Moment:
        moment = super().moment_of(payload, now)
        moment.keeps_events = os.environ.get("CLAUDE_CODE_STARTER_SAVES_NOTHING") != "1"  # --no-session-persistence
        moment.host = os.environ.get("CLAUDE_PID")
        if moment.kind in (moments.SESSION_START, moments.PROMPT):
            _note_driver(moment)
        if moment.transcripts:
            moment.transcripts += _side_files(moment, moment.transcripts[0])
        return moment

    def add_tool_events(self, moment: Moment, payload: Json) -> None:
        if moment.kind == moments.BEFORE_TOOL:
            moment.events = tool_events(moment, payload)
        elif payload["hook_event_name"] == "PostToolUseFailure":
            moment.events = tool_events(moment, payload, result=text_of(payload.get("error"), []), failed=True)
            if payload.get("is_interrupt"):
                moment.events[1].body = f"[Request interrupted by user for tool use]\n{moment.events[1].body}"
        elif moment.kind == moments.AFTER_TOOL:
            moment.events = tool_events(moment, payload, result=_response_text(payload.get("tool_response")))
        elif moment.kind == moments.STEP and isinstance(uses := payload.get("tool_calls"), list):
            # A call that was refused for its input fires no hook of its own.
            for use in uses:
                if isinstance(use, dict) and str(response := use.get("tool_response")).startswith("<tool_use_error>"):
                    moment.events += tool_events(moment, use, result=str(response), failed=True)


def _note_driver(moment: Moment) -> None:
    entry, attended = os.environ.get("CLAUDE_CODE_ENTRYPOINT", ""), os.environ.get("CLAUDE_CODE_SESSION_ATTENDED")
    if attended != "0" and not entry.startswith("sdk"):
        moment.driver = "person" if entry else None
        return
    from core.harnesses.claude_code.process import words_of

    words, variable = words_of(moment.host or ""), "CLAUDE_CODE_SESSION_ID="
    is_conversation = "--input-format=stream-json" in words or ("--input-format", "stream-json") in pairwise(words)
    moment.driver = "script" if entry == "sdk-cli" and not is_conversation else "program"
    moment.started_by = next((word.removeprefix(variable) for word in words if word.startswith(variable)), None)


def _is_saved_task(prompt: str) -> bool:
    """Whether the prompt is a scheduled task. An agent can write that file without calling the scheduling tool."""
    path = os.path.join(os.environ.get("CLAUDE_PROJECT_DIR", ""), ".claude", "scheduled_tasks.json")
    try:
        return any(task["prompt"].strip() == prompt.strip() for task in json.loads(read_text(path) or "{}")["tasks"])
    except (ValueError, LookupError, TypeError, AttributeError, OSError, ThreadError):
        return False


def _side_files(moment: Moment, transcript: str) -> list[str]:
    folder = os.path.join(transcript.removesuffix(".jsonl"), "subagents")
    if moment.kind in (moments.TURN_END, moments.SESSION_END):
        from core.harnesses.claude_code.spills import spills_of

        return transcripts_in(folder) + spills_of(transcript)
    return [os.path.join(folder, f"agent-{os.path.basename(moment.agent)}.jsonl")] if moment.agent else []


def _response_text(response: Any) -> str:
    """Close to what the model saw. It is stored only if the transcript never brings its own copy."""
    if isinstance(response, dict):
        if "stdout" in response:
            response = [response["stdout"], response.get("stderr")]
        elif isinstance(response.get("file"), dict):
            response = response["file"].get("content")
        elif "originalFile" in response:
            response = f"Wrote {response.get('filePath')}"
        elif "content" in response:
            response = response["content"]
    return text_of(response, [])
