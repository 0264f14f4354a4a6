"""The messages that a record rests on. They are cited, not copied, so forgetting or hiding one removes it here too."""

import json
import re
from collections.abc import Iterable, Sequence
from math import sqrt

from core.memory import citations
from core.memory.context import Context
from core.store.changes import change_notes
from core.store.events import ASSISTANT_MESSAGE, USER_MESSAGE, Event, Meta
from core.store.queries import MAIN_AGENT
from core.store.records import Record
from core.text.escaping import shorten
from core.text.phrases import command_line
from core.text.words import content_terms

_MOST_CITATIONS = 50
_MESSAGES_BACK = 20
_READ_CHARS = 20_000
_LONG_RECORD_TERMS = 5  # with this many terms, a single shared one is likely to be chance
_ASSENT_TERMS = 4  # "yes, go with A" means nothing without what it answers


def citing(cited: Sequence[citations.Citation]) -> Meta:
    """The citations to store on the event that makes or changes a record."""
    return {"said": [["", *citation[1:]] for citation in cited[:_MOST_CITATIONS]]}


def citing_events(events: Iterable[Event]) -> Meta:
    return citing([citations.cite("", event) for event in events])


def evidence_of(ctx: Context, record: Record) -> list[Event]:
    """The cited events that the viewer may see."""
    if record.is_global:
        return []
    notes = change_notes(ctx.events, record=record)
    events = [citations.resolve(ctx, citation) for _, _, note in notes for citation in _cited(note)]
    return list({event.id: event for event in events if event}.values())


def resting_on(ctx: Context, events: Sequence[Event]) -> list[tuple[Event, Record]]:
    """Each of these events that a record cites, with that record."""
    found = []
    for session in {event.session for event in events}:
        for kind, number, note in change_notes(ctx.events, holding=json.dumps(session, ensure_ascii=False)):
            cited = [event for event in events if any(citations.names(one, event) for one in _cited(note))]
            if cited and (record := ctx.records.get(kind, number)):
                found += [(event, record) for event in cited]
    return list(dict.fromkeys(found))


def _cited(note: str) -> list[citations.Citation]:
    return citations.valid(json.loads(note).get("said"))


def words_behind(ctx: Context, text: str) -> list[Event]:
    """What the user said that led an agent to record this: their recent message most like it, else their last."""
    if ctx.viewer is None:
        return []
    said = ctx.events.where(session=ctx.viewer, agent=MAIN_AGENT, searchable=True)
    recent = said.where(kinds=[USER_MESSAGE]).newest_first(_MESSAGES_BACK)
    terms = {
        one: content_terms(one.body[:_READ_CHARS])
        for one in recent
        if not one.is_rewound and not command_line(one.body)
    }
    if not terms:
        return []
    wanted = content_terms(text)
    enough = 1 if len(wanted) < _LONG_RECORD_TERMS else 2
    shared = {message: len(wanted & held) for message, held in terms.items()}
    last = next(iter(terms))
    if len(terms[last]) <= _ASSENT_TERMS and shared[last] < 2:
        proposal = said.where(kinds=[ASSISTANT_MESSAGE], before=last.id).last()
        if proposal and len(wanted & content_terms(proposal.body[:_READ_CHARS])) >= 2:
            return [proposal, last]
    alike = [message for message in terms if shared[message] >= enough]
    # A long message shares a few words with anything.
    return [max(alike, key=lambda message: shared[message] / sqrt(len(wanted | terms[message])), default=last)]


def quotation(event: Event, about: str, chars: int) -> str:
    """An excerpt of the event. A long one starts at the sentence that is most like the record."""
    sentences = re.split(r"(?<=[.!?])\s+|(?<=[。！？\n])", event.text[:_READ_CHARS])
    if len(event.text) <= chars or not (wanted := content_terms(about)):
        return shorten(event.text, chars)
    best = max(range(len(sentences)), key=lambda place: len(wanted & content_terms(sentences[place])))
    return ("…" if best else "") + shorten(" ".join(sentences[best:]), chars)
