"""The protocol that most harnesses share for hooks: a JSON payload in, a JSON answer out."""

import os
from collections.abc import Mapping

from core.errors import UsageError
from core.files import names_in
from core.harnesses import moment as moments
from core.harnesses.harness import Harness
from core.harnesses.moment import Answer, Moment
from core.history.fields import Json, name_of, path_of, text_of
from core.store.events import ASSISTANT_MESSAGE, TOOL_CALL, TOOL_RESULT, USER_MESSAGE, Event, EventKind
from core.store.log import provisional_origin
from core.text.envelopes import unwrap
from core.text.masking import mask

CHECK_EVENT = "ThreadCheck"  # sent by the installer, to see that the command runs
SERVER_TOOL = "thread_hook"  # of our MCP server, which does not list it
STUB_OPENING = "The user typed the Thread command"  # how the skill that stands for a command begins
_MOMENTS = {
    "SessionStart": moments.SESSION_START,
    "UserPromptSubmit": moments.PROMPT,
    "PreToolUse": moments.BEFORE_TOOL,
    "PostToolUse": moments.AFTER_TOOL,
    "PostToolUseFailure": moments.AFTER_TOOL,
    "PostToolBatch": moments.STEP,
    "SubagentStart": moments.SUBAGENT_START,
    "Stop": moments.TURN_END,
    "SessionEnd": moments.SESSION_END,
}


class Hooks:
    """A harness overrides what it does differently."""

    # The hooks that go to the MCP server, each with the fields that it is sent beside the common ones.
    server_fields: Mapping[str, tuple[str, ...]] = {}
    # For the early exit, which reads a payload as it comes: see core/cues.py.
    call_fields = ("tool_name", "tool_input")
    failure_marks: tuple[bytes, ...] = ()
    prompt_mark = b""  # in a transcript, where a prompt that is typed in the middle of a turn may fire no hook
    compaction_mark = b""  # in a transcript, where no hook reports a compaction

    def __init__(self, harness: Harness) -> None:
        self.harness = harness

    def from_server_call(self, arguments: Json, meta: Json) -> Json:
        """The payload that a command would have been given."""
        return arguments

    def in_common_terms(self, payload: Json) -> Json:
        """The payload with the event and field names that the rest of this class reads."""
        return payload

    def is_borrowed(self, payload: Json) -> bool:
        """Whether another harness sent it, which runs the hooks in this one's settings."""
        return False

    def typed_prompt(self, payload: Json) -> str | None:
        """What the user typed, if this is a prompt of theirs."""
        prompt = payload.get("prompt")
        is_prompt = payload.get("hook_event_name") == "UserPromptSubmit" and not payload.get("agent_id")
        return prompt if is_prompt and isinstance(prompt, str) else None

    def moment_of(self, payload: Json, now: str) -> Moment:
        try:
            session, event = name_of(payload.get("session_id")), name_of(payload.get("hook_event_name"))
            agent = name_of(payload["agent_id"]) if payload.get("agent_id") else None
        except (TypeError, ValueError):
            raise UsageError(
                "A hook's input had no usable session_id or hook_event_name; the harness may have changed."
            ) from None
        reason = str(payload.get("source") or payload.get("reason") or "")[:40]
        follows_compaction = (event, reason) == ("SessionStart", "compact")
        kind = moments.COMPACTION if follows_compaction else _MOMENTS.get(event, moments.PROGRESS)
        paths = (
            payload.get("transcript_path"),
            payload.get("agent_transcript_path") if payload.get("agent_type") else None,
        )
        transcripts = [os.path.abspath(os.path.expanduser(path)) for path in map(path_of, paths) if path]
        made = Moment(kind, self.harness.name, session, now, (), transcripts, agent, reason)
        made.cwd = path_of(payload.get("cwd"))
        made.keeps_events = payload.get("transcript_path", "") is not None  # null: the harness saves nothing
        if kind == moments.PROMPT:
            made.events = _message(made, USER_MESSAGE, self.typed_prompt(payload), payload)
        elif kind == moments.TURN_END and not any(map(os.path.exists, transcripts)):
            made.events = _message(made, ASSISTANT_MESSAGE, payload.get("last_assistant_message"), payload)
        elif kind in (moments.BEFORE_TOOL, moments.AFTER_TOOL, moments.STEP):
            self.add_tool_events(made, payload)
        return made

    def add_tool_events(self, moment: Moment, payload: Json) -> None:
        """By default only the transcript's copy of a call is stored, so the payload's needs no matching id."""
        if moment.kind == moments.BEFORE_TOOL:
            moment.events = tool_events(moment, payload)
        elif moment.kind == moments.AFTER_TOOL:
            moment.events, moment.keeps_events = tool_events(moment, payload, "", *self.outcome(payload)), False

    def outcome(self, payload: Json) -> tuple[str, bool]:
        """What a call returned, and whether it failed."""
        return text_of(payload.get("error"), []), payload["hook_event_name"] == "PostToolUseFailure"

    def event_name(self, event: str) -> str:
        """The harness's own name for an event."""
        return event

    def output(self, event: str, answer: Answer) -> Json:
        """The hook's answer. It never grants a permission, rewrites an input or keeps a turn from ending."""
        if answer.reply is not None:
            return {"decision": "block", "reason": answer.reply}
        specific = {"additionalContext": "\n".join(answer.context)} if answer.context else {}
        if answer.denial:
            specific = {"permissionDecision": "deny", "permissionDecisionReason": answer.denial}
        output: Json = {"hookSpecificOutput": {"hookEventName": self.event_name(event), **specific}} if specific else {}
        return output | ({"systemMessage": answer.message} if answer.message else {})


def transcripts_in(*folder: str) -> list[str]:
    return [os.path.join(*folder, name) for name in names_in(os.path.join(*folder)) if name.endswith(".jsonl")]


def _message(moment: Moment, kind: EventKind, text: object, payload: Json) -> list[Event]:
    if kind == USER_MESSAGE and isinstance(text, str):
        text = unwrap(text).typed  # the envelope is stored later, from the transcript
    if not isinstance(text, str) or not text.strip():
        return []
    turn = ascii(payload.get("prompt_id") or payload.get("turn_id") or os.urandom(8).hex())[1:80].rstrip("'")
    text = mask(text)
    return [Event(moment.session, provisional_origin(text, turn), moment.ts, kind, text)]


def tool_events(
    moment: Moment, use: Json, origin_prefix: str = "", result: str | None = None, failed: bool = False
) -> list[Event]:
    """A call, and its result if there is one, under the origins that the transcript will give them."""
    try:
        call, tool = name_of(use.get("tool_use_id") or os.urandom(8).hex()), name_of(use.get("tool_name"))
    except (TypeError, ValueError):
        raise UsageError("A tool hook's input named no tool; the harness may have changed.") from None

    def event(part: str, kind: EventKind) -> Event:
        return Event(
            moment.session, f"{origin_prefix}{call}/{part}", moment.ts, kind, agent=moment.agent, tool=tool, call=call
        )

    called, answered = event("call", TOOL_CALL), event("result", TOOL_RESULT)
    called.input, answered.body, answered.error = use.get("tool_input"), result or "", failed
    return [called] if result is None else [called, answered]
