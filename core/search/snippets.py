"""The part of a text that matched. Words are located with plain string search, and Whoosh picks the passage."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from os.path import commonprefix
from typing import Any, NamedTuple
from unicodedata import normalize

from core.search.query import Query
from core.search.terms import is_cjk
from core.search.whoosh_parts import analysis, highlight
from core.text.escaping import one_line

SNIPPET_CHARS = 320
_PLACES_PER_WORD = 12
_TRIES_PER_WORD = 400
_LONGEST_ENDING = 5


class Needle(NamedTuple):
    text: str  # lower case
    weight: float
    ending: int | None  # how many letters may follow; None for a literal, which may lie inside a word


class Snippet(NamedTuple):
    text: str
    marks: list[tuple[int, int]]  # where the query's words are in it
    offset: int  # where it starts in the whole text


def needles_of(query: Query, corrections: Sequence[str] = ()) -> list[Needle]:
    needles = [Needle(literal.lower(), 3.0, None) for literal in (*query.literals, query.text) if len(literal) > 1]
    needles = [needle for needle in needles if not needle.text.isalnum() or not needle.text.isascii()]
    for term in (term for term in query.terms if term.suffices or len(query.terms) > 1):
        for words, stems in term.forms:
            if is_cjk(words):
                needles.append(Needle(words.replace(" ", ""), term.weight, None))
            elif len(stems) == 1:
                plain = _folded(words.lower())
                root = commonprefix([plain, stems[0]]) or plain  # noqa: RUF071
                ending = len(plain) - len(root) + (_LONGEST_ENDING if len(root) > 2 else 0)
                needles.append(Needle(root, term.weight, ending))
            else:
                needles += [Needle(joint.join(words.lower().split()), 2.0, None) for joint in ("", " ", "_")]
    return list(dict.fromkeys([*needles, *(Needle(word[:-1], 1.0, _LONGEST_ENDING) for word in corrections)]))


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


def _places(text: str, lower: str, needle: Needle) -> Iterator[tuple[int, int]]:
    end = 0
    for _ in range(_TRIES_PER_WORD):
        if (start := lower.find(needle.text, end)) < 0:
            return
        end = start + len(needle.text)
        if needle.ending is None:
            yield start, end
        elif not (start and _is_joined(text, start)):
            while end < len(text) and _is_joined(text, end) and end - start <= len(needle.text) + needle.ending:
                end += 1
            if end - start <= len(needle.text) + needle.ending:
                yield start, end


def _is_joined(text: str, position: int) -> bool:
    """Whether a character continues the word before it. A hump or a CJK character starts a new one."""
    before, here = text[position - 1], text[position]
    if not (before.isalnum() and here.isalnum()) or before > "\u3000" or here > "\u3000":
        return False
    return not (here.isupper() and (not before.isupper() or text[position + 1 : position + 2].islower()))


def _tokens(text: str, needles: Sequence[Needle], most: int) -> list[Any]:
    def found(lower: str) -> list[Any]:
        return [
            analysis.Token(text=needle.text, startchar=start, endchar=end, boost=needle.weight, matched=True)
            for needle in needles
            for _, (start, end) in zip(range(most), _places(text, lower, needle), strict=False)
        ]

    lower = lowered(text)
    tokens = found(lower)
    if not text.isascii() and (not tokens or len(text) <= 2 * SNIPPET_CHARS) and (plain := _folded(lower)) != lower:
        tokens += found(plain)
    return sorted(tokens, key=lambda token: (token.startchar, token.endchar))


def cut_snippet(text: str, needles: Sequence[Needle], chars: int = SNIPPET_CHARS) -> Snippet:
    if "\x1b" in text:  # blanked rather than removed, so that the offset holds
        text = re.sub(r"\x1b\[[0-9;?]{0,32}[@-~]", lambda colour: " " * len(colour[0]), text)
    start, end = (0, len(text)) if len(text) <= chars else _passage(text, needles, chars)
    shown = ("…" if start else "") + one_line(text[start:end]) + ("…" if end < len(text) else "")
    marks: list[tuple[int, int]] = []
    for token in _tokens(shown, needles, chars):
        if marks and token.startchar <= marks[-1][1]:
            marks[-1] = (marks[-1][0], max(marks[-1][1], token.endchar))
        else:
            marks.append((token.startchar, token.endchar))
    return Snippet(shown, marks, start)


def _passage(text: str, needles: Sequence[Needle], chars: int) -> tuple[int, int]:
    tokens = _tokens(text, needles, _PLACES_PER_WORD)
    if not tokens:
        return 0, chars
    seen = Counter(token.text for token in tokens)

    def worth(fragment: Any) -> float:
        """Different words count, and those that are rare in this text count most."""
        return float(sum({token.text: token.boost / seen[token.text] ** 0.5 for token in fragment.matches}.values()))

    fragmenter = highlight.PinpointFragmenter(maxchars=chars * 3 // 4, surround=chars // 3, charlimit=None)
    matches = max(fragmenter.fragment_matches(text, tokens), key=worth).matches
    first, last = matches[0].startchar, max(token.endchar for token in matches)
    start = max(0, min(first - max(0, chars - (last - first)) // 3, len(text) - chars))
    end = min(len(text), start + chars)
    if start and (gap := re.search(r"\s", text[start : min(first, start + 24)])):
        start += gap.end()
    if end < len(text) and (space := text.rfind(" ", max(last, end - 24), end)) > 0:
        end = space
    return start, end
