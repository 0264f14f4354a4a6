"""Finding where our own output quoted rows that are to be forgotten. Other programs' output is left as it is."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from core.shell.own_calls import is_own_call, may_ask_us
from core.store import learned
from core.store.database import Store
from core.store.events import (
    ASSISTANT_MESSAGE,
    CHANGE,
    FACT,
    RAW,
    TOOL_CALL,
    TOOL_RESULT,
    USER_MESSAGE,
    Event,
    every_event,
)
from core.store.records import Record
from core.text.own_output import Span, own_spans, without_own_output
from core.text.redaction import FORGOTTEN, redactor, replace_spans

SHORTEST_COPY, LONGEST_COPY = 8, 20_000  # a shorter text also occurs by chance
_SHORTEST_OPENING, _OPENING = 12, 60
_QUOTED_WORDS = 4  # we shorten what we quote, so this many words in a row stand for the whole
_UNSPACED = r"\u0e00-\u0eff\u3040-\u9fff"
_WORD = rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+(?:[/.-][^\W{_UNSPACED}]+)*"  # a path is one word
_TYPED_ID = r"\b[a-z]+-\d+\b(?!@)"
_BETWEEN_LINES = r"\n|\\+n|</?(?:thread_\w+|error_improvement_lessons|success_recipes)[^>\n]{0,80}>"
_BEFORE_JSON_ROW = r'(?=\{\\*"id\\*": )'

_Key = str | tuple[str, ...]  # a typed id or a whole line, or some words in a row


class Forgetting:
    """Rows of one store that are about to go. `sessions` go whole."""

    def __init__(
        self, events: Iterable[Event] = (), records: Iterable[Record] = (), sessions: Iterable[str] = ()
    ) -> None:
        self.events = {event.id: event for event in events}
        self.records = list(records)
        self.sessions = set(sessions)
        self.is_known_by_id = True  # not where another machine, which numbers rows its own way, may have quoted them

    def includes(self, event: Event) -> bool:
        return event.id in self.events or event.session in self.sessions

    def is_source_of(self, row: learned.Row) -> bool:
        """Whether a signal or a streak cites what goes, or quotes it. Either text may have been cut short."""
        cited = {(source[1], name) for source in row.get("sources", ()) for name in source[2:]}
        own = [text for text in map(str.lower, learned.texts_in(row)) if len(text) >= _SHORTEST_OPENING]
        said = [one.text for one in self.events.values()] + [one.text for one in self.records]
        return (
            not self.sessions.isdisjoint(learned.sessions_in(row))
            or any((one.session, name) in cited for one in self.events.values() for name in (one.origin, one.id))
            or any(
                quote[:_OPENING] in text or text[:_OPENING] in quote
                for text in map(str.lower, said)
                if len(text) >= _SHORTEST_OPENING
                for quote in own
            )
        )

    def every_event(self, store: Store) -> Iterator[Event]:
        yield from self.events.values()
        for session in self.sessions:
            yield from every_event(store, session)


def events_quoting(store: Store, going: Forgetting) -> list[Event]:
    """Each with its quotations already cut out, in memory only. Isolated events are among them."""
    said = [one.text for one in going.every_event(store) if one.id in going.events or _is_message(one)]
    texts = [text.strip() for text in (*said, *(record.text for record in going.records))]
    cut_copies = redactor(text for text in texts if SHORTEST_COPY <= len(text) <= LONGEST_COPY)
    near = {row.session for row in going.events.values()} | {row.session for row in going.records}

    changed: dict[int, Event] = {}
    with_our_output: list[tuple[Event, list[Span]]] = []
    for event, is_all_ours, may_hold_copy in _with_calls(every_event(store)):
        if going.includes(event) or event.kind == CHANGE:
            continue
        # A harness's own bookkeeping repeats whole texts of its session, and `cat` prints them bare.
        if (may_hold_copy or (not event.searchable and event.session in near)) and event.redact(cut_copies):
            changed[event.id] = event
        if spans := [(0, len(event.body))] if is_all_ours else own_spans(event.body):
            with_our_output.append((event, [part for span in spans for part in _parts(event.body, span)]))

    printed = {key for event, parts in with_our_output for start, end in parts for key in _keys(event.body[start:end])}
    quoted = printed.intersection(_keys_of_rows(store, going)) if printed else set()
    for event, parts in with_our_output if quoted else ():
        if cuts := [(start, end) for start, end in parts if not quoted.isdisjoint(_keys(event.body[start:end]))]:
            event.body = replace_spans(event.body, cuts)
            changed[event.id] = event
    gone = {word for event in going.events.values() for word in _words(event.text)}
    for event, _ in with_our_output:  # a recall is stored with the words for which it was chosen
        why = event.meta.get("why") if event.kind == RAW else None
        if why and (event.id in changed or (event.session in near and not gone.isdisjoint(_words(str(why))))):
            event.meta["why"] = FORGOTTEN
            changed[event.id] = event
    return list(changed.values())


def _is_message(event: Event) -> bool:
    return event.kind in (USER_MESSAGE, ASSISTANT_MESSAGE)


def _with_calls(events: Iterable[Event]) -> Iterator[tuple[Event, bool, bool]]:
    """Each event, whether all its body is our output, and whether any of it may be."""
    asking: dict[tuple[str, str | None], bool] = {}
    for event in events:
        key = event.session, event.call
        if event.kind == TOOL_CALL:
            asking.pop(key, None)
            if may_ask_us(event.tool or "", event.input):
                asking[key] = is_own_call(event.tool or "", event.input)
            yield event, False, key in asking
        elif event.kind == TOOL_RESULT:
            yield event, asking.get(key, False), key in asking
        else:
            is_receipt = event.kind == RAW and event.meta.get("type") == "command/done"
            yield event, is_receipt, is_receipt


def _parts(body: str, span: Span) -> Iterator[Span]:
    """The rows of an answer in JSON, else the lines."""
    start, end = span
    separator = re.compile(_BEFORE_JSON_ROW if re.search(_BEFORE_JSON_ROW, body[start:end]) else _BETWEEN_LINES)
    gaps = [(start, start), *(match.span() for match in separator.finditer(body, start, end)), (end, end)]
    return ((before[1], after[0]) for before, after in pairwise(gaps) if before[1] < after[0])


def _words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(_WORD, re.sub(r"\\+[nrt]", " ", text.replace(FORGOTTEN, " ")).lower()))


def _runs(words: tuple[str, ...], length: int) -> Iterator[tuple[str, ...]]:
    return (words[start : start + length] for start in range(len(words) - length + 1))


def _keys(part: str) -> Iterator[_Key]:
    words = _words(part)
    yield " ".join(words)
    yield from re.findall(_TYPED_ID, part)
    for length in range(1, _QUOTED_WORDS + 1):
        yield from _runs(words, length)


def _keys_of_rows(store: Store, going: Forgetting) -> Iterator[_Key]:
    for record in going.records:
        yield from [record.typed_id] if going.is_known_by_id else ()
        for words in map(_words, filter(None, (record.text, record.path))):
            yield from _runs(words, min(len(words), _QUOTED_WORDS) or 1)
    for event in going.every_event(store):
        yield from [event.typed_id] if going.is_known_by_id else ()
        is_place = event.kind == FACT and "title" not in event.meta.get("name", "")
        if is_place or event.kind == RAW or (event.kind == TOOL_RESULT and not event.searchable):
            continue
        text = without_own_output(event.text)
        yield from _runs(words := _words(text), _QUOTED_WORDS)
        if len(text.strip()) >= SHORTEST_COPY and len(words) < _QUOTED_WORDS:
            yield words
        yield from (line for line in map(" ".join, map(_words, text.splitlines())) if len(line) >= SHORTEST_COPY)
