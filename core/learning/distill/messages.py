"""What the user typed, as signals. Subagents' and isolated events are never read."""

from collections.abc import Iterable, Iterator

from core.hashing import hash_of
from core.learning.distill.queue import MESSAGE, Group, Signal
from core.memory import calls
from core.memory.citations import cite
from core.memory.context import Context
from core.memory.typed import typed_spans, typed_text
from core.store import picks
from core.store.events import ASSISTANT_MESSAGE, TOOL_CALL, USER_MESSAGE, Event
from core.store.queries import MAIN_AGENT, Events
from core.text.escaping import OWN_TAGS, one_line, shorten
from core.text.toolcalls import touched_paths
from core.text.words import fingerprint

_HEAD_CHARS, _TAIL_CHARS, _REPLY_CHARS = 1400, 600, 200
_SHORT_CHARS = 20


def shared_events(ctx: Context) -> Events:
    return Events(ctx.store, None).where(agent=MAIN_AGENT)


def typed(events: Events) -> list[Event]:
    return list(filter(is_typed, events.where(kinds=[USER_MESSAGE], searchable=True)))


def is_typed(event: Event) -> bool:
    """A --with command may keep a transcript of our own prompts, which are then imported."""
    return bool(typed_spans(event)) and not event.body.startswith(("You are the Curator of", "You are the Writer of"))


def unread(ctx: Context, sessions: Iterable[str] | None = None) -> Iterator[Event]:
    """The messages that no model has read, in these sessions or in all."""
    read, messages = picks.read_messages(ctx.store), shared_events(ctx).where(kinds=[USER_MESSAGE], searchable=True)
    for events in [messages] if sessions is None else (messages.where(session=name) for name in sessions):
        yield from (event for event in events if event.id not in read and is_typed(event))


def in_groups(ctx: Context, messages: Iterable[Event]) -> list[Group]:
    """Session by session, with those that say the same together. A short one means little without what it answers."""
    by_session: dict[str, list[Event]] = {}
    for message in messages:
        by_session.setdefault(message.session, []).append(message)
    groups: dict[tuple[str, str], Group] = {}
    for own in sorted(by_session.values(), key=lambda own: own[0].ts):
        for signal in (signal_of(ctx, message) for message in own):
            groups.setdefault((signal.text, signal.detail if len(signal.text) < _SHORT_CHARS else ""), []).append(
                signal
            )
    return list(groups.values())


def signal_of(ctx: Context, message: Event) -> Signal:
    text = typed_text(message)
    seed = hash_of(fingerprint(text))[:12]
    if len(text) > _HEAD_CHARS + _TAIL_CHARS:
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
