"""Taking a known text out of other texts, in the forms in which tools and masking leave it."""

import json
import re
from collections.abc import Callable, Iterable
from typing import Any

from core.text.secrets import MASK

FORGOTTEN = "[forgotten]"
Redact = Callable[[str], str]

_SHORTEST_REMNANT = 3
_SHORTEST_KEY_LINE = 24
# What a tool puts between two lines of a file: the break, perhaps escaped, then a line number or the mark of a diff.
_LINE_BREAK = r"[ \t]*+(?:[\r\n]|\\+[rn])(?:\s|\\+[rnt])*+(?:\d+(?:[→:|\t -]|\\+t)|[+>#-])??\s*"
_COLOUR = r"(?:\x1b|\\{1,4}u001b)\[[\d;]*+[mk]"  # in folded text


def folded(text: str) -> str:
    """In lower case, with every character in its place."""
    return text.lower() if text.isascii() else text.replace("İ", "i").lower().replace("ς", "σ")


def forms_of(text: str) -> set[str]:
    """The text, each of its lines that can only be part of a key, and these as they stand inside JSON."""
    key_lines = [line for line in map(str.strip, text.splitlines()) if len(line) >= _SHORTEST_KEY_LINE]
    parts = [text, *(line for line in key_lines if " " not in line)]
    escaped = [json.dumps(part, ensure_ascii=only_ascii)[1:-1] for part in parts for only_ascii in (True, False)]
    return {*parts, *escaped}


def redactor(texts: Iterable[str]) -> Redact:
    """Replaces the texts in any letter case."""
    forms = sorted({folded(form) for text in texts for form in forms_of(text)}, key=len, reverse=True)

    def redact(text: str) -> str:
        searched = folded(text)
        for form in forms:
            if form in searched:
                text = replace_spans(text, [match.span() for match in re.finditer(re.escape(form), searched)])
                searched = folded(text)
        return text

    return redact


def replace_spans(text: str, spans: list[tuple[int, int]], mark: str = FORGOTTEN) -> str:
    kept = zip([0, *(end for _, end in spans)], [*(start for start, _ in spans), len(text)], strict=True)
    return mark.join(text[start:end] for start, end in kept)


def is_cut_from(cut: str, whole: str) -> bool:
    """Whether forgetting some parts of `whole` gives `cut`."""
    if FORGOTTEN not in cut:
        return cut == whole
    first, *middle, last = cut.split(FORGOTTEN)
    place = len(first)
    for piece in middle:
        if (found := whole.find(piece, place)) < 0:
            return False
        place = found + len(piece)
    return whole.startswith(first) and whole.endswith(last, place)


def kept_by_both(one: str, other: str) -> str:
    """Of two copies of a text that each may have lost parts, what neither lost. Their order does not matter."""
    one, other = sorted((one, other), key=lambda text: (len(text), text))
    for cut, whole in ((one, other), (other, one)):
        if is_cut_from(cut, whole):
            return cut
    common = set(other.split("\n"))
    return "\n".join(line if line in common else FORGOTTEN for line in one.split("\n"))


def _disguised(text: str) -> str:
    """A pattern for a folded text as JSON, a shell, an address, a web page or a terminal may show it."""
    pieces = []
    for piece in re.findall(r"\s+|.", text.strip()):
        if piece.isspace():
            pieces.append(rf"(?:{_LINE_BREAK}|(?:\\*+\s|\\++t|%20|\+)++)")
        elif piece.isascii() and piece.isalnum():
            pieces.append(piece)
        else:
            pieces.append(f"(?:{'|'.join(_escapes_of(piece))})")
    return f"(?:{_COLOUR})*+".join(pieces)


def _escapes_of(character: str) -> list[str]:
    from html import escape

    if character == "\\":
        return [r"\\{1,8}", "%5c"]
    escapes = [rf"\\{{0,7}}{re.escape(character)}"]
    for cased in {character, character.upper()[0]}:
        code, in_address = ord(cased), "%" + cased.encode(errors="replace").hex("%")
        escapes += [rf"\\{{1,4}}u{code:04x}", in_address, f"&#{code};", f"&#x{code:x};"]
    return [*escapes, re.escape(escape(character))][::-1]  # an entity comes before the & that it starts with


class Finder:
    """A redactor for one text that also finds it escaped, coloured, behind line numbers, or masked in part."""

    def __init__(self, text: str) -> None:
        from unicodedata import normalize
        from urllib.parse import quote

        self._text = folded(text)
        spellings = {text, normalize("NFC", text), normalize("NFD", text)}
        self._plain = redactor(spellings)
        self._disguised = re.compile(_disguised(folded(normalize("NFC", text))))
        self._longest_word = max(re.findall("[a-z0-9]+", self._text), key=len, default="")
        # Each further form that is found is added.
        self.forms = {quote(text, safe="", errors="replace")}.union(*map(forms_of, spellings))

    def __call__(self, text: str) -> str:
        searched = folded(text)
        may_be_coloured = "\x1b" in searched or "u001b" in searched  # far faster than the pattern
        if self._longest_word in searched or (may_be_coloured and re.search(_COLOUR, searched)):
            text = self._cut(text, [match.span() for match in self._disguised.finditer(searched)])
        if MASK in text:
            text = self._cut(text, self._around_masks(folded(text)))
        return self._plain(text)

    def _cut(self, text: str, spans: list[tuple[int, int]]) -> str:
        self.forms.update(text[start:end] for start, end in spans)
        return replace_spans(text, spans) if spans else text

    def _around_masks(self, searched: str) -> list[tuple[int, int]]:
        """Where the text stands with part of it masked: each mask that has its start before or its end after."""
        text, spans, done = self._text, [], 0
        sizes = range(len(text) - 1, 0, -1)
        for mask in re.finditer(re.escape(MASK), searched):
            start, end = mask.span()
            head = next((size for size in sizes if searched.endswith(text[:size], done, start)), 0)
            tail = next((size for size in sizes if searched.startswith(text[-size:], end)), 0)
            # A name and its `=` stand before every mask, so a head counts only if the mask began within a word.
            has_head = head >= _SHORTEST_REMNANT and text[head - 1].isalnum()
            if start >= done and (has_head or len(text[len(text) - tail :].strip()) >= _SHORTEST_REMNANT):
                spans.append((start - head, done := end + tail))
        return spans


def redact_json(value: Any, redact: Redact) -> Any:
    if isinstance(value, dict):
        return {redact(name): redact_json(item, redact) for name, item in value.items()}
    if isinstance(value, list):
        return [redact_json(item, redact) for item in value]
    if isinstance(value, int | float) and not isinstance(value, bool) and redact(str(value)) != str(value):
        return FORGOTTEN
    return redact(value) if isinstance(value, str) else value
