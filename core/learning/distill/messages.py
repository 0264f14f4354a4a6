"""What the user typed, as signals. Subagents' and isolated events are never read."""

from collections.abc import Iterable

from core.hashing import hash_of
from core.learning.distill.queue import MESSAGE, Signal
from core.memory import calls
from core.memory.citations import cite
from core.memory.context import Context
from core.store.events import ASSISTANT_MESSAGE, TOOL_CALL, USER_MESSAGE, Event
from core.store.queries import MAIN_AGENT, Events
from core.text.escaping import OWN_TAGS, one_line, shorten
from core.text.phrases import command_line
from core.text.toolcalls import touched_paths
from core.text.words import fingerprint

_HEAD_CHARS, _TAIL_CHARS, _REPLY_CHARS = 1400, 600, 200


def shared_events(ctx: Context) -> Events:
    return Events(ctx.store, None).where(agent=MAIN_AGENT)


def typed(events: Events) -> list[Event]:
    return list(filter(is_typed, events.where(kinds=[USER_MESSAGE], searchable=True)))


def is_typed(event: Event) -> bool:
    """Whether these are the user's words to the agent, and neither a command to us nor our own text pasted back."""
    if event.kind != USER_MESSAGE or not event.searchable or not event.body.strip():
        return False
    if event.via in ("choice", "plan") or event.is_rewound:  # the agent's words, or words taken back
        return False
    if event.body.startswith(("You are the Curator of", "You are the Writer of")):  # a --with command kept a transcript
        return False
    return not command_line(event.body) and not any(tag in event.body for tag in OWN_TAGS)


def unread(ctx: Context, sessions: Iterable[str] | None = None) -> list[Signal]:
    """The messages that no model has read, in these sessions or in all. Each session's are together, oldest first."""
    events = shared_events(ctx)
    found = (
        typed(events) if sessions is None else [one for name in sessions for one in typed(events.where(session=name))]
    )
    by_session: dict[str, list[Event]] = {}
    for message in found:
        by_session.setdefault(message.session, []).append(message)
    signals = []
    for own in sorted(by_session.values(), key=lambda own: own[0].ts):
        read_to = ctx.but(viewer=own[0].session).state.distilled_to
        signals += [signal_of(ctx, message) for message in own if message.id > read_to]
    return signals


def signal_of(ctx: Context, message: Event) -> Signal:
    text = message.body.strip()
    seed = hash_of(fingerprint(text))[:12]
    if len(text) > _HEAD_CHARS + _TAIL_CHARS:  # what is typed stands before or after what is pasted
        text = f"{text[:_HEAD_CHARS]}\n[…]\n{text[-_TAIL_CHARS:]}"
    root = ctx.project.label
    before = shared_events(ctx).where(session=message.session, before=message.id)
    reply = before.where(kinds=[ASSISTANT_MESSAGE, TOOL_CALL]).last()
    sources = [cite(root, event) for event in (message, reply) if event]
    question = message.meta.get("question")
    context = shorten(question, _REPLY_CHARS) if isinstance(question, str) else _end_of(reply)
    return Signal(MESSAGE, text, context, root, message.session, message.ts, seed, sources)


def _end_of(reply: Event | None) -> str:
    """The end of the agent's reply, or else the call that the user refused or interrupted."""
    if reply is None or not reply.searchable or any(tag in reply.body for tag in OWN_TAGS):
        return ""
    if reply.kind == ASSISTANT_MESSAGE:
        end = one_line(reply.body[-4 * _REPLY_CHARS :])
        return end if len(end) <= _REPLY_CHARS else f"…{end[-_REPLY_CHARS:]}"
    target = calls.command_of(reply) or ", ".join(touched_paths(reply.tool or "", reply.input))
    return shorten(f"{reply.tool} {target}", _REPLY_CHARS)
