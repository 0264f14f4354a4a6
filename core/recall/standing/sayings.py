"""The sentences that the user typed, reduced to what the ranking needs."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from core.hashing import hash_of
from core.memory.typed import typed_spans
from core.recall.standing import moments, stance, wording
from core.recall.standing.lines import key_of
from core.store.events import Event
from core.text.common_words import EVERYDAY, ROUTINE
from core.text.words import is_cjk, stems_of, words_in

CITATION_CHARS = 26
_NARROWEST, _USUAL_WIDTH, _WIDEST = 10, 40, 320
_LONGEST_CUT = 1000  # a sentence too wide to quote still gives its clauses
_FEWEST_WORDS = 3
_BETWEEN = r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)\s+|(?<=[。！？；])|\n| [-–—] |; |\.{2,}(?![./\\])| <- | -> "
_PATH = r"(?<![!-~])(?=[!-~]*[.@_-]\w)[!-~]*/[!-~]*/[!-~]*"
_SENTENCE = r"\s*(?:[-*•❯]\s|\d+[.)]\s|/[\w:-]+(?=\s|$))?\s*(.*?)[\s\\]*$"
_BETWEEN_CLAUSES = (
    r"(?:,\s+|，)(?:(?:and|then|also) )*|\s(?:and|then)\s(?:(?:then|also) )*"
    r"|(?<=[てでねよいらしど])、|(?<=[\u4e00-\u9fff]) +(?=[\u4e00-\u9fff])"
)


class Saying(NamedTuple):
    event: int
    start: int
    end: int
    session: str
    ts: str
    key: str  # the same for the same words
    message: str  # the same for the same message
    whole: str  # of a clause, what tells its sentence from others; empty for a sentence
    wording: float  # the log odds that it is a lasting wish, by its words alone
    share: float  # of its message
    bulk: float  # the room that it takes when it is quoted; 1 is usual
    may_be_quoted: bool
    is_plain: bool  # like assent and the steps of any task, it has few words or only common ones
    terms: str  # stems, and pairs of them, with spaces between
    distinctive: str  # the stems that are no everyday words
    refused: str  # those of them that it says no to
    triggers: str  # with commas between


def _sentences_in(message: Event) -> Iterator[tuple[int, int]]:
    """Where each begins and ends, without its bullet."""
    text = message.body
    for start, end in typed_spans(message):
        gaps = [gap.span() for gap in re.compile(_BETWEEN).finditer(text, start, end)]
        for (_, first), (last, _) in pairwise([(start, start), *gaps, (end, end)]):
            found = re.compile(_SENTENCE).match(text, first, last) if last - first < _LONGEST_CUT else None
            if found:
                yield found.span(1)


def _places_in(message: Event) -> Iterator[tuple[int, int, str]]:
    """Each sentence and each clause that can be quoted alone, with its `whole`."""
    text = message.body
    for start, end in _sentences_in(message):
        places = [(start, end, "")]
        if gaps := [gap.span() for gap in re.compile(_BETWEEN_CLAUSES).finditer(text, start, end)]:
            whole = key_of(text[start:end])
            for (_, first), (last, _) in pairwise([(start, start), *gaps, (end, end)]):
                if stance.stands_apart(text[start:first], text[first:last], text[last:end]):
                    places.append((first, last, whole))
        yield from (place for place in places if _NARROWEST <= wording.width(text[place[0] : place[1]]) <= _WIDEST)


def sayings_in(messages: Iterable[Event]) -> list[Saying]:
    """Many at once, because stemming has a cost for each call."""
    places = [(message, *place) for message in messages for place in _places_in(message)]
    texts = [message.body[start:end] for message, start, end, _ in places]
    odds_of = wording.odds_of(texts)
    words = {text: _words_of(text) for text in odds_of}
    stems = stems_of(part for parts in words.values() for part in parts)
    hashes = {message.id: hash_of(message.body)[:8] for message in {message for message, *_ in places}}
    sayings = []
    for (message, start, end, whole), text in zip(places, texts, strict=True):
        ordered, distinctive, refused = (stems[part] for part in words[text])
        pairs = ("+".join(sorted(pair)) for pair in pairwise(ordered) if not any(map(is_cjk, pair)))
        sayings.append(
            Saying(
                message.id,
                start,
                end,
                message.session,
                message.ts,
                key_of(text),
                hashes[message.id],
                whole,
                odds_of[text],
                len(text) / len(message.body),
                (wording.width(text) + CITATION_CHARS) / (_USUAL_WIDTH + CITATION_CHARS),
                not stance.gives_licence(text) and not _is_under_a_refusal(message.body, start) and _is_whole(text),
                _is_plain(text),
                " ".join(sorted({*ordered, *pairs})),
                " ".join(sorted(set(distinctive))),
                " ".join(sorted(set(refused))),
                ",".join(moments.triggers_of(text)),
            )
        )
    return sayings


def _words_of(text: str) -> list[str]:
    """All that carry meaning, the distinctive ones, and the refused ones."""
    # A path is one word, or two files in one folder would be alike.
    text = re.sub(_PATH, lambda path: re.sub(r"[\W_]", "", path[0]), text)
    graded = (words_in(text), words_in(text, EVERYDAY), words_in(stance.refused_in(text), EVERYDAY))
    return [*map(" ".join, graded)]


def _is_plain(text: str) -> bool:
    text = re.sub(r"[!-~]*[/_@][!-~]*", "", text)
    return len(words_in(text, frozenset())) < _FEWEST_WORDS or not words_in(text, ROUTINE)


def _is_whole(text: str) -> bool:
    """It is no piece of some code that held a full stop."""
    return text.count("`") % 2 == 0


def _is_under_a_refusal(text: str, start: int) -> bool:
    """An item of a list that opens with "Never:" says the opposite when it is quoted alone."""
    *above, line = text[:start].split("\n")
    heading = next((one.rstrip() for one in reversed(above) if one.strip() and not re.match(r"\s*[-*•\d]", one)), "")
    return bool(line.strip()) and heading.endswith((":", "：")) and bool(stance.refused_in(heading))
