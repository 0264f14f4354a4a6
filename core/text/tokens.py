"""Preparing text for FTS5. Its tokenizer splits and stems in C; this adds the tokens that it would miss."""

import re
from functools import lru_cache
from operator import add
from unicodedata import normalize

from core.text.words import CJK, UNSPACED, parts_of

_LONGEST_IDENTIFIER = 64  # anything longer is base64 or minified code
_COLOUR = r"\x1b\[[0-9;?]{0,32}[@-~]"
_CJK_RUN = f"([{CJK}]+)"
_UNSPACED_RUN = f"[{UNSPACED}][{UNSPACED}\u200b]*"


def _shape_of(byte: int) -> str:
    letter = chr(byte)
    if byte < 0x80:
        return "A" if letter.isupper() else "a" if letter.isalnum() else " "
    # In UTF-8, kana, Han, Hangul, full-width forms and ligatures all start with a byte from E3 up.
    return "W" if byte >= 0xE3 else " "


# Searching a text's shape for a literal is many times faster than searching the text for a character class.
_SHAPES = "".join(map(_shape_of, range(256))).encode()
_HUMP = re.compile(rb"A(?:(?<=aA)|Aa)[aA]*")
_WIDE = re.compile(rb"W(?: {2,3}W)*")
_PLUS_PLUS = re.compile(rb"\+\+(?<=\b([A-Za-z])\+\+)")
_SHARP = re.compile(rb"#(?<=\b([A-Za-z])#)")


def index_text(text: str) -> bytes:
    """The text, followed by the parts of its camelCase names and the character pairs of its CJK runs.

    Thai and its like become overlapping pairs of letters, so that any word in them is a phrase.
    """
    if "\x1b" in text:
        text = re.sub(_COLOUR, "", text)
    data = text.encode("utf-8", "replace")
    if b"\xe0" in data or b"\xe1" in data or b"\xea" in data:  # the bytes that such letters start with
        data = re.sub(_UNSPACED_RUN, lambda run: f" {paired(run[0])} ", text).encode("utf-8", "replace")
    shape = data.translate(_SHAPES)
    extras: list[bytes] = []
    if b"W" in shape:
        data = _with_wide_runs_spaced(data, shape, extras)
        shape = data.translate(_SHAPES)
    if first := _HUMP.search(shape):
        space_before, humps = shape.rfind, _HUMP.finditer(shape, first.start())
        names = {data[space_before(b" ", 0, hump.start()) + 1 : hump.end()]: None for hump in humps}
        extras += [_split_name(name) for name in names if len(name) <= _LONGEST_IDENTIFIER]
    if b"+" in data:
        extras += [letter + b"plusplus" for letter in _PLUS_PLUS.findall(data)]
    if b"#" in data:
        extras += [letter + b"sharp" for letter in _SHARP.findall(data)]
    return b" ".join((data, *extras)) if extras else data


def paired(run: str) -> str:
    letters = normalize("NFKC", run).replace("\u200b", "")
    return " ".join(map(add, letters, letters[1:])) or letters


def unpaired(pairs: str) -> str:
    """The run that `paired` was given. NFKC takes the vowel AM of Thai and Lao apart, so it is put together again."""
    first, *others = pairs.split()
    letters = first + "".join(pair[-1] for pair in others)
    return letters.replace("\u0e4d\u0e32", "\u0e33").replace("\u0ecd\u0eb2", "\u0eb3")


def _with_wide_runs_spaced(data: bytes, shape: bytes, pairs: list[bytes]) -> bytes:
    """Each CJK character becomes a word, so that a phrase of any length can be found. Adds to `pairs`."""
    pieces: list[bytes] = []
    done = 0
    for wide in _WIDE.finditer(shape):
        start, last = wide.start(), wide.end() - 1
        end = last + (3 if data[last] < 0xF0 else 4)
        parts = re.split(_CJK_RUN, normalize("NFKC", data[start:end].decode()))
        for position in range(1, len(parts), 2):
            run = parts[position]
            parts[position] = f" {' '.join(run)} "
            pairs.append(" ".join(map(add, run, run[1:])).encode())
        pieces += (data[done:start], "".join(parts).encode())
        done = end
    return b"".join((*pieces, data[done:]))


@lru_cache(maxsize=1 << 15)
def _split_name(name: bytes) -> bytes:
    return " ".join(parts_of(name.decode("ascii", "ignore"))).encode()


def phrase(words: str) -> str:
    """Words as an FTS5 string, inside which nothing is syntax."""
    return '"' + words.replace('"', " ").replace("\0", " ") + '"'
