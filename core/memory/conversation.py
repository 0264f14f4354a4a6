"""A session as a person reads it: what was said in full, and each tool call in a line."""

import re
from collections.abc import Iterator
from typing import Literal, TypedDict

from core.memory.context import Context
from core.memory.digest import Digest
from core.memory.digesting.wording import typed_words
from core.store import digests as stored
from core.store.events import ASSISTANT_MESSAGE, CHECKPOINT, TOOL_CALL, TOOL_RESULT, USER_MESSAGE, Event
from core.text.escaping import printable, shorten
from core.text.toolcalls import action_of, describe_arguments, shell_command, touched_paths

_LINE_CHARS = 200
_SUBJECTS = ("pattern", "query", "url", "skill", "subject", "description", "title")  # the first that a call has


class Entry(TypedDict):
    id: str
    ts: str
    role: Literal["user", "assistant", "tool", "compaction"]
    text: str
    failed: bool


def conversation(ctx: Context, digest: Digest) -> list[Entry]:
    """The main agent's part. Reasoning, notices, tool output and rewound turns are left to `thread ls SESSION`."""
    entries: list[Entry] = []
    calls: dict[str | None, Entry] = {}
    for event in stored.events_after(ctx.store, ctx.viewer, digest.session, 0, _needs_body):
        if event.agent or event.is_rewound:
            continue
        if event.kind == TOOL_RESULT and event.call in calls:
            calls[event.call]["failed"] = event.error
        for role, text in _said(event, digest.folder):
            entries.append(Entry(id=event.typed_id, ts=event.ts, role=role, text=text, failed=False))
            if role == "tool":
                calls[event.call] = entries[-1]
    return entries


def is_markdown(entry: Entry) -> bool:
    """What users paste is mostly logs and code, which Markdown would run together; a plan opens with a heading."""
    return entry["role"] == "assistant" or re.match(r"(?:.*\n+)?# ", entry["text"][:200]) is not None


def _needs_body(event: Event) -> bool:
    return not event.agent and event.kind in (USER_MESSAGE, ASSISTANT_MESSAGE, TOOL_CALL)


def _said(event: Event, folder: str | None) -> Iterator[tuple[Literal["user", "assistant", "tool", "compaction"], str]]:
    action = action_of(event.tool)
    if event.kind == USER_MESSAGE:
        if question := event.meta.get("question"):
            yield "assistant", printable(str(question))
        yield "user", printable(typed_words(event.body)) or "(an attachment)"
    elif event.kind == ASSISTANT_MESSAGE and event.body.strip():
        yield "assistant", printable(event.body).strip()
    elif event.kind == CHECKPOINT:
        yield "compaction", "The context was compacted here."
    elif event.kind == TOOL_CALL and action == "plan" and isinstance(plan := event.arguments.get("plan"), str):
        yield "assistant", printable(plan).strip()
    elif event.kind == TOOL_CALL and action != "tasks":
        yield "tool", _call_line(event, folder)


def _call_line(call: Event, folder: str | None) -> str:
    tool, arguments = call.tool or "tool", call.arguments
    subject = shell_command(tool, arguments)
    if subject is None:
        named = next((value for name in _SUBJECTS if isinstance(value := arguments.get(name), str)), "")
        subject = " ".join(filter(None, [named, *touched_paths(tool, call.input)]))
    subject = (subject or (describe_arguments(call.input) if call.input else call.body))[: _LINE_CHARS * 4]
    if folder and len(folder) > 1:
        subject = re.sub(rf"(?<![^\s\"'=]){re.escape(folder)}[/\\](?=\S)", "", subject)
    return shorten(f"{tool.rpartition('__')[2]} {subject}", _LINE_CHARS)
