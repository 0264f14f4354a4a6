"""Where a query's words stand in a text, and the passage that holds the most of them. It is all plain string search."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, pairwise
from typing import NamedTuple
from unicodedata import normalize

from core.search.query import Query
from core.search.terms import Form, Term
from core.text.escaping import one_line
from core.text.tokens import unpaired
from core.text.words import is_cjk, is_unspaced

SNIPPET_CHARS = 320
_PLACES_PER_WORD = 40
_TRIES_PER_WORD = 400
_LONGEST_ENDING, _LONGEST_HASH = 5, 64
_SIDE_BY_SIDE = 5  # characters between two words, as in "state of play"
_LITERAL = 1.5  # the weight of an exact spelling, where the rarest word has 1
_SENTENCE_START = r"\n\s*|[.!?] +|[。！？]"

Weights = Mapping[Term, float]


class Spelling(NamedTuple):
    text: str  # lower case
    ending: int | None  # how many letters may follow; None for a literal, which may lie inside a word


class Needle(NamedTuple):
    spelling: Spelling
    weight: float
    word: int  # needles for one word of the query have the same number, and the next word has the next
    is_term: bool  # rather than an exact spelling, a correction or something that only adds to a score


class _Place(NamedTuple):
    start: int
    end: int
    needle: Needle


class Passage(NamedTuple):
    """The best stretch of a text, from its first matching word to its last."""

    start: int = 0
    end: int = 0
    held: float = 0  # the weight of the query's terms that it holds
    held_in_all: float = 0  # the same for the whole text
    side_by_side: float = 0  # the weight of the neighbours in the query that are neighbours here too
    words: frozenset[int] = frozenset()  # those of the query that the whole text holds


class Snippet(NamedTuple):
    text: str
    marks: list[tuple[int, int]]  # where the query's words are in it
    offset: int  # where it starts in the whole text


def needles_of(query: Query, weights: Weights, corrections: Sequence[str] = ()) -> list[Needle]:
    needles = [
        Needle(spelling, weights[term], word, term.suffices)
        for word, term in enumerate(query.terms)
        for spelling in spellings_of(term)
    ]
    literals = [literal.lower() for literal in (*query.literals, query.text) if len(literal) > 1]
    others = [Spelling(word[:-1], _LONGEST_ENDING) for word in corrections]
    others += [Spelling(literal, None) for literal in literals if not (literal.isalnum() and literal.isascii())]
    numbered = enumerate(dict.fromkeys(others), len(query.terms))
    return needles + [Needle(spelling, _LITERAL, word, is_term=False) for word, spelling in numbered]


def spellings_of(term: Term) -> list[Spelling]:
    return list(dict.fromkeys(spelling for form in term.forms for spelling in _spellings(form)))


def _spellings(form: Form) -> list[Spelling]:
    if is_cjk(form.words):
        return [Spelling(form.words.replace(" ", ""), None)]
    if is_unspaced(form.words):
        return [Spelling(unpaired(form.words), None)]
    plain = _folded(form.words.lower())
    if len(form.stems) > 1:
        return [Spelling(joint.join(plain.split()), None) for joint in ("", " ", "_", "-", ".", "/")]
    if form.is_prefix:
        return [Spelling(plain, _LONGEST_HASH)]
    if signed := re.fullmatch("([a-z])(plusplus|sharp)", plain):
        return [Spelling(signed[1] + ("++" if signed[2] == "plusplus" else "#"), 0), Spelling(plain, 0)]
    root = next((plain[:end] for end in range(len(plain), 0, -1) if form.stems[0].startswith(plain[:end])), plain)
    return [Spelling(root, len(plain) - len(root) + (_LONGEST_ENDING if len(root) > 2 else 0))]


class _Folding(dict[int, str]):
    """Each character without its accent or width, so that positions stay as they are."""

    def __missing__(self, code: int) -> str:
        letter = chr(code)
        plain = normalize("NFKD", letter)[0].lower()[0]
        self[code] = plain if plain.isascii() else letter
        return self[code]


def _folded(text: str) -> str:
    return text if text.isascii() else text.translate(_Folding())


def lowered(text: str) -> str:
    """Lower case of the same length: İ alone would become two characters."""
    return text.replace("İ", "i").lower()


def _spans(text: str, lower: str, spelling: Spelling) -> Iterator[tuple[int, int]]:
    end = 0
    for _ in range(_TRIES_PER_WORD):
        if (start := lower.find(spelling.text, end)) < 0:
            return
        end = start + len(spelling.text)
        if spelling.ending is None:
            yield start, end
        elif not (start and _is_joined(text, start)):
            while end < len(text) and _is_joined(text, end) and end - start <= len(spelling.text) + spelling.ending:
                end += 1
            if end - start <= len(spelling.text) + spelling.ending:
                yield start, end


def stands_in(text: str, lower: str, spelling: Spelling) -> bool:
    return any(_spans(text, lower, spelling))


def _is_joined(text: str, position: int) -> bool:
    """Whether a character continues the word before it. A hump, or a script without spaces, starts a new one."""
    before, here = text[position - 1], text[position]
    if not (before.isalnum() and here.isalnum()) or before > "\u3000" or here > "\u3000":
        return False
    if is_unspaced(before) or is_unspaced(here):
        return False
    return not (here.isupper() and (not before.isupper() or text[position + 1 : position + 2].islower()))


def _places(text: str, needles: Sequence[Needle], most: int) -> list[_Place]:
    def found(lower: str) -> list[_Place]:
        return [
            _Place(start, end, needle)
            for needle in needles
            if needle.spelling.text in lower
            for start, end in islice(_spans(text, lower, needle.spelling), most)
        ]

    lower = lowered(text)
    places = found(lower)
    if not text.isascii() and (not places or len(text) <= 2 * SNIPPET_CHARS) and (plain := _folded(lower)) != lower:
        places += found(plain)
    return sorted(places, key=lambda place: (place.start, place.end))


def best_passage(text: str, needles: Sequence[Needle], chars: int = SNIPPET_CHARS) -> Passage:
    """Each word counts once. Among equals the first passage wins, since a text tends to open with its point."""
    places = _places(text, needles, _PLACES_PER_WORD)
    reach = chars if len(text) <= chars else chars * 7 // 8
    inside: Counter[int] = Counter()
    worth, best_worth, best, first = 0.0, 0.0, slice(0, 0), 0
    for last, place in enumerate(places):
        inside[place.needle.word] += 1
        if inside[place.needle.word] == 1:
            worth += place.needle.weight
        while first < last and (place.end - places[first].start > reach or inside[places[first].needle.word] > 1):
            leaving = places[first].needle
            inside[leaving.word] -= 1
            if not inside[leaving.word]:
                worth -= leaving.weight
            first += 1
        if worth > best_worth + 1e-9:
            best_worth, best = worth, slice(first, last + 1)
    if not (chosen := places[best]):
        return Passage()
    end = max(place.end for place in chosen)
    words = frozenset(place.needle.word for place in places if place.needle.is_term)
    return Passage(chosen[0].start, end, _held(chosen), _held(places), _side_by_side(places), words)


def _held(places: list[_Place]) -> float:
    return sum({needle.word: needle.weight for _, _, needle in places if needle.is_term}.values())


def _side_by_side(places: list[_Place]) -> float:
    pairs = {
        left.needle.word: min(left.needle.weight, right.needle.weight)
        for left, right in pairwise(place for place in places if place.needle.is_term)
        if right.needle.word == left.needle.word + 1 and 0 <= right.start - left.end <= _SIDE_BY_SIDE
    }
    return sum(pairs.values())


def cut_snippet(text: str, passage: Passage, needles: Sequence[Needle], chars: int = SNIPPET_CHARS) -> Snippet:
    start, end = _around(text, passage, chars)
    shown = ("…" if start else "") + one_line(text[start:end]) + ("…" if end < len(text) else "")
    marks: list[tuple[int, int]] = []
    for place in _places(shown, needles, chars):
        if marks and place.start <= marks[-1][1]:
            marks[-1] = (marks[-1][0], max(marks[-1][1], place.end))
        else:
            marks.append((place.start, place.end))
    return Snippet(shown, marks, start)


def excerpt(text: str, passage: Passage) -> str:
    start, end = _around(text, passage, SNIPPET_CHARS)
    return text[start:end]


def _around(text: str, passage: Passage, chars: int) -> tuple[int, int]:
    """From the start of the passage's sentence if there is room, since what explains a word mostly follows it."""
    if len(text) <= chars:
        return 0, len(text)
    room = max(0, chars - (passage.end - passage.start))
    start = max(0, min(passage.start - room // 2, len(text) - chars))
    if start and start < len(text) - chars:
        lead_in = text[start : passage.start]
        if sentences := list(re.finditer(_SENTENCE_START, lead_in)):
            start += sentences[-1].end()
    if start and text[start - 1].isalnum() and (gap := re.search(r"\s", text[start : min(passage.start, start + 24)])):
        start += gap.end()
    end = min(len(text), start + chars)
    if end < len(text) and (space := text.rfind(" ", max(passage.end, end - 24), end)) > 0:
        end = space
    return start, end


def without_colours(text: str) -> str:
    """Blanked rather than removed, so that offsets hold."""
    if "\x1b" not in text:
        return text
    return re.sub(r"\x1b\[[0-9;?]{0,32}[@-~]", lambda colour: " " * len(colour[0]), text)
