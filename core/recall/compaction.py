"""Recall after a compaction: the user's words and subagents' reports, which the host's summary loses."""

import re

from core.memory import digests
from core.memory.context import Context
from core.memory.digest import Digest
from core.recall.block import LEAST_ROOM, Recall, room_inside
from core.store.events import CHECKPOINT, TOOL_CALL, TOOL_RESULT, USER_MESSAGE, Event
from core.store.queries import MAIN_AGENT, Events
from core.store.sessions import short_name
from core.text.budget import Budget
from core.text.escaping import injectable, one_line, shorten
from core.text.phrases import command_line
from core.text.toolcalls import action_of
from core.text.words import content_terms

_BLOCK_CHARS = 1500
_REQUEST_CHARS, _MESSAGE_CHARS, _TASKS_CHARS, _SUBJECT_CHARS = 400, 320, 300, 40
_PROMPTS_READ, _REPORTS = 300, 4
_LEAST_WORDS = 3
# These only order the user's messages when not all of them fit.
_SETS_A_RULE = (
    r"(?i)\b(?:never|always|don'?t|do not|must|make sure|remember|prefer|instead|rather|avoid"
    r"|only|stick|from now|no need)\b"
    r"|不要|别|必须|务必|一定|始终|总是|记住|不能|禁止|只能|只用|而不是"
)
_RULE_OPENS_WITHIN = 12
_ADDRESSES = r"(?i)\b(?:i|we|you|please|let'?s)\b|[我你请]"
_DIRECTS = r"(?i)\b(?:should|let'?s|use|keep|leave|want|need|no)\b|应该|请|改成|保持"


def for_compaction(ctx: Context, budget: Budget) -> Recall | None:
    room = room_inside("compaction", budget, _BLOCK_CHARS)
    digest = digests.get(ctx, ctx.session)
    if not digest or room < LEAST_ROOM:
        return None
    own = ctx.events.where(session=ctx.session, agent=MAIN_AGENT, searchable=True)
    opening = [f"Session {short_name(ctx.session)}"]
    if request := digest.request:
        opening = [
            injectable(
                f"{opening[0]} began (event-{request.event}): {shorten(request.text, min(_REQUEST_CHARS, room // 3))}"
            )
        ]
    closing = [line for line in (_open_tasks(digest), _reports(own)) if line and len(line) < room // 4]
    room -= sum(len(line) + 1 for line in (*opening, *closing))
    said = _instructions(own.where(after=request.event if request else None), room)
    if not (request or said or closing):
        return None
    return Recall("compaction", [*opening, *said, *closing], [ctx.session], [], "what a summary loses")


def _instructions(own: Events, room: int) -> list[str]:
    """The user's own messages, whole. Those that the summary quotes are left to it."""
    last = own.where(kinds=(CHECKPOINT, USER_MESSAGE)).last()
    summary = one_line(last.body) if last and last.kind == CHECKPOINT else ""
    messages: dict[str, Event] = {}
    for prompt in own.where(kinds=[USER_MESSAGE]).newest_first(_PROMPTS_READ):
        is_typed = prompt.via not in ("choice", "plan") and not prompt.is_rewound
        text = _instructing_part(prompt.body) if is_typed else ""
        if text and text not in summary and not command_line(prompt.body) and len(content_terms(text)) >= _LEAST_WORDS:
            messages.setdefault(text, prompt)
    chosen = []
    for text in sorted(messages, key=_force, reverse=True):
        line = injectable(f"User ({messages[text].typed_id}): {text}")
        if len(line) < room:
            chosen.append((messages[text].id, line))
            room -= len(line) + 1
    return [line for _, line in sorted(chosen)]


def _instructing_part(message: str) -> str:
    """A long message is mostly pasted. Its first and last lines are the user's own, and count if they set a rule."""
    if len(message) <= _MESSAGE_CHARS:
        return one_line(message)
    lines = message.strip().splitlines()
    sentences = re.split(r"(?<=[.?!])\s+|(?<=[。？！])|\n", "\n".join(dict.fromkeys((lines[0], lines[-1])))[:4000])
    rules = " … ".join(one_line(sentence) for sentence in sentences if _is_addressed_rule(sentence))
    return f"… {rules}" if 0 < len(rules) <= _MESSAGE_CHARS else ""


def _is_addressed_rule(sentence: str) -> bool:
    """Said to the agent, unlike a line of a pasted review or log."""
    rule = re.search(_SETS_A_RULE, sentence)
    return rule is not None and (rule.start() < _RULE_OPENS_WITHIN or re.search(_ADDRESSES, sentence) is not None)


def _force(text: str) -> int:
    is_question = text.endswith(("?", "？"))
    return 3 * bool(re.search(_SETS_A_RULE, text)) + bool(re.search(_DIRECTS, text)) - 2 * is_question


def _open_tasks(digest: Digest) -> str:
    tasks = "; ".join(task.text for task in digest.open_tasks)
    return injectable(f"Open tasks: {shorten(tasks, _TASKS_CHARS)}") if tasks else ""


def _reports(own: Events) -> str:
    """Each by the subject that the agent gave it."""
    tools = [tool for tool in own.tools() if action_of(tool) == "subagent"]
    named = []
    for call in own.where(kinds=[TOOL_CALL], tools=tools).newest_first(_REPORTS) if tools else ():
        if report := own.where(kinds=[TOOL_RESULT], call=call.call, after=call.id, error=False).first():
            arguments = call.input if isinstance(call.input, dict) else {}
            subject = arguments.get("description") or arguments.get("prompt") or arguments.get("message") or call.tool
            named.append(f"{report.typed_id} ({shorten(str(subject), _SUBJECT_CHARS)})")
    return (
        injectable(f"Subagents' reports, to read with query_session_memory: {', '.join(reversed(named))}")
        if named
        else ""
    )
