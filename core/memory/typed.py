"""The user's own words in a stored message. Whatever quotes the user quotes only these."""

from core.store.events import USER_MESSAGE, Event
from core.text.escaping import OWN_TAGS
from core.text.pastes import Span, written_spans
from core.text.phrases import command_line


def typed_spans(event: Event) -> list[Span]:
    """Where in `event.body` they are: not what was pasted or quoted, nor what an agent or a script wrote."""
    body = event.body
    if event.kind != USER_MESSAGE or event.agent or not event.searchable or event.is_rewound:
        return []
    if event.via not in (None, "refusal", "answer") or command_line(body) or any(tag in body for tag in OWN_TAGS):
        return []
    parts = event.meta.get("around_paste")
    if not isinstance(parts, list):
        return written_spans(body)
    places = [(body.find(part), part) for part in parts if isinstance(part, str) and part in body]
    return [(place + start, place + end) for place, part in places for start, end in written_spans(part)]


def typed_text(event: Event) -> str:
    return "\n".join(event.body[start:end] for start, end in typed_spans(event))
