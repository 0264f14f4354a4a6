"""Recall after a compaction: the live task, then the user's words and subagents' reports, which a summary loses."""

import re

from core.memory import digests
from core.memory.context import Context
from core.memory.digesting.titles import names_a_task, specific_heading
from core.memory.digesting.wording import is_objection
from core.memory.typed import typed_text
from core.recall.block import LEAST_ROOM, Recall, room_inside
from core.recall.telling import open_tasks
from core.store.events import CHECKPOINT, TOOL_CALL, TOOL_RESULT, USER_MESSAGE, Event
from core.store.queries import MAIN_AGENT, Events
from core.text.budget import Budget
from core.text.escaping import injectable, one_line, shorten
from core.text.toolcalls import action_of
from core.text.words import content_terms

_BLOCK_CHARS = 1500
_TASK_CHARS, _MESSAGE_CHARS, _SUBJECT_CHARS = 400, 320, 40
_PROMPTS_READ, _REPORTS = 300, 4
_LEAST_WORDS = 3
# These only order the user's messages when not all of them fit.
_SETS_A_RULE = (
    r"(?i)\b(?:never|always|don'?t|do not|must|make sure|remember|prefer|instead|rather|avoid"
    r"|only|stick|from now|no need)\b"
    r"|不要|别|必须|务必|一定|始终|总是|记住|不能|禁止|只能|只用|而不是"
)
_DIRECTS = r"(?i)\b(?:should|let'?s|use|keep|leave|want|need|no)\b|应该|请|改成|保持"


def for_compaction(ctx: Context, budget: Budget) -> Recall | None:
    room = room_inside("compaction", budget, _BLOCK_CHARS)
    digest = digests.get(ctx, ctx.session)
    if not digest or room < LEAST_ROOM:
        return None
    own = ctx.events.where(session=ctx.session, agent=MAIN_AGENT, searchable=True)
    prompts = [
        (one, text) for one in own.where(kinds=[USER_MESSAGE]).newest_first(_PROMPTS_READ) if (text := _words(one))
    ]
    live = _live_task(prompts, min(_TASK_CHARS, room // 4))
    closing = [line for line in (*open_tasks(digest), _reports(own)) if line and len(line) < room // 4]
    room -= sum(len(line) + 1 for line in (*live.values(), *closing))
    earlier = [(prompt, text) for prompt, text in prompts if prompt.id not in live and prompt.via != "plan"]
    lines = [*live.values(), *_instructions(own, earlier, room), *closing]
    return Recall("compaction", lines, [ctx.session], [], "what a summary loses") if lines else None


def _words(prompt: Event) -> str:
    """A plan that the user approved is a task too, though the agent wrote it."""
    if prompt.via == "plan" and not prompt.is_rewound:
        return f"the approved plan, {specific_heading(prompt.body) or shorten(prompt.body, _MESSAGE_CHARS)}"
    return one_line(typed_text(prompt))


def _live_task(prompts: list[tuple[Event, str]], limit: int) -> dict[int, str]:
    """The latest request, and the last words since: "yes, go on" and a correction only carry that request on."""
    asked = [(prompt, text) for prompt, text in prompts if prompt.via in (None, "plan")]
    tasks = (one for one in asked if names_a_task(one[1]) and not _carries_on(one[1]))
    if not (task := next(tasks, asked[-1] if asked else None)):
        return {}
    labelled = [("The latest request", *task), *([("Since then", *prompts[0])] if prompts[0] != task else [])]
    return {one.id: injectable(f"{label} ({one.typed_id}): {shorten(text, limit)}") for label, one, text in labelled}


def _carries_on(text: str) -> bool:
    return len(text) < _MESSAGE_CHARS // 2 and (is_objection(text) or re.match(_SETS_A_RULE, text) is not None)


def _instructions(own: Events, prompts: list[tuple[Event, str]], room: int) -> list[str]:
    """The user's own messages, whole. Those that the summary quotes are left to it."""
    last = own.where(kinds=(CHECKPOINT, USER_MESSAGE)).last()
    summary = one_line(last.body) if last and last.kind == CHECKPOINT else ""
    messages: dict[str, Event] = {}
    for prompt, typed in prompts:
        text = typed if len(typed) <= _MESSAGE_CHARS else _rules_in(typed)
        if text and text not in summary and len(content_terms(text)) >= _LEAST_WORDS:
            messages.setdefault(text, prompt)
    chosen = []
    for text in sorted(messages, key=_force, reverse=True):
        line = injectable(f"User ({messages[text].typed_id}): {text}")
        if len(line) < room:
            chosen.append((messages[text].id, line))
            room -= len(line) + 1
    return [line for _, line in sorted(chosen)]


def _rules_in(message: str) -> str:
    sentences = re.split(r"(?<=[.?!])\s+|(?<=[。？！])", message[:4000])
    rules = " … ".join(sentence for sentence in sentences if re.search(_SETS_A_RULE, sentence))
    return f"… {rules}" if 0 < len(rules) <= _MESSAGE_CHARS else ""


def _force(text: str) -> int:
    is_question = text.endswith(("?", "？"))
    return 3 * bool(re.search(_SETS_A_RULE, text)) + bool(re.search(_DIRECTS, text)) - 2 * is_question


def _reports(own: Events) -> str:
    """Each by the subject that the agent gave it."""
    tools = [tool for tool in own.tools() if action_of(tool) == "subagent"]
    named = []
    for call in own.where(kinds=[TOOL_CALL], tools=tools).newest_first(_REPORTS) if tools else ():
        if report := own.where(kinds=[TOOL_RESULT], call=call.call, after=call.id, error=False).first():
            arguments = call.arguments
            subject = arguments.get("description") or arguments.get("prompt") or arguments.get("message") or call.tool
            named.append(f"{report.typed_id} ({shorten(str(subject), _SUBJECT_CHARS)})")
    return (
        injectable(f"Subagents' reports, to read with query_session_memory: {', '.join(reversed(named))}")
        if named
        else ""
    )
