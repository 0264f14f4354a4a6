"""Text as FTS5 gets it. Its tokenizer does the per-word work in C; this adds only what that one cannot see."""

import re
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from functools import lru_cache
from operator import add
from unicodedata import normalize

from core.text.escaping import OWN_TAGS
from core.text.words import CJK

TOKENIZER = "porter unicode61 remove_diacritics 2"

_LONGEST_IDENTIFIER = 64  # anything longer is base64 or minified code
_PARTS = r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])[0-9]*|[A-Z]?[a-z0-9]+"
_COLOUR = r"\x1b\[[0-9;?]{0,32}[@-~]"
# Full-width forms and ligatures, then the lead bytes of kana, Han and Hangul, then those of the later planes.
_WIDE_LEADS = b"\xef\xe3\xe4\xe5\xe6\xe7\xe8\xe9\xea\xeb\xec\xed"


def _shape_of(byte: int) -> str:
    letter = chr(byte)
    if byte < 128:
        return "A" if letter.isupper() else "a" if letter.isalnum() else "+" if letter in "+#" else " "
    return "W" if byte in _WIDE_LEADS else "X" if byte == 0xF0 else " "


# Searching a text's shape for a literal is many times faster than searching the text for a character class.
_SHAPES = "".join(map(_shape_of, range(256))).encode()
_HUMP = re.compile(rb"A(?:(?<=aA)|Aa)[aA]*")
_SIGN = re.compile(rb"\+(?<=(?<![aA+])[aA]\+)")


def index_text(text: str) -> bytes:
    """The text, followed by the parts of its camelCase names and the character pairs of its CJK runs."""
    if "\x1b" in text:
        text = re.sub(_COLOUR, "", text)
    data = text.encode("utf-8", "replace")
    shape = data.translate(_SHAPES)
    if b"W" in shape or (b"X" in shape and re.search(rb"\xf0[\xa0-\xaf]", data)):
        data = _spaced(normalize("NFKC", text)).encode("utf-8", "replace")
        shape = data.translate(_SHAPES)
    start_of = shape.rfind
    names = {data[start_of(b" ", 0, hump.start()) + 1 : hump.end()]: None for hump in _HUMP.finditer(shape)}
    extras = [_split_name(name) for name in names if len(name) <= _LONGEST_IDENTIFIER]
    if b"+" in shape:
        signs = (data[sign.start() - 1 : sign.end() + 1].decode("ascii", "ignore") for sign in _SIGN.finditer(shape))
        extras += [word.encode() for word in map(spelt_out, signs) if word]
    return b" ".join((data, *extras)) if extras else data


def _spaced(text: str) -> str:
    pieces = re.split(f"([{CJK}]+)", text)
    runs = pieces[1::2]
    pieces[1::2] = map(" ".join, runs)
    return " ".join((*pieces, *(" ".join(map(add, run, run[1:])) for run in runs)))


@lru_cache(maxsize=1 << 15)
def _split_name(name: bytes) -> bytes:
    return " ".join(parts_of(name.decode("ascii", "ignore"))).encode()


def parts_of(name: str) -> list[str]:
    """get, User, By and Id for getUserById."""
    return re.findall(_PARTS, name) if name.isascii() else [name]


def spelt_out(word: str) -> str:
    """The token that stands for C++ or F#, whose signs the tokenizer drops; empty for any other word."""
    return f"{word[0]}plusplus" if word[1:3] == "++" else f"{word[0]}sharp" if word[1:2] == "#" else ""


def without_own_blocks(text: str) -> str:
    """A card or an injection that is quoted inside other text must not be found in place of its source.

    Blocks are blanked rather than cut out, so that positions in the text stay as they are.
    """
    if "<" not in text:
        return text
    for opening in OWN_TAGS:
        if opening not in text:
            continue
        *pieces, tail = text.split(ending := f"</{opening[1:]}>")
        for number, piece in enumerate(pieces):
            before, opened, _ = piece.rpartition(opening)
            pieces[number] = before.ljust(len(piece) + len(ending)) if opened else piece + ending
        text = "".join((*pieces, tail))
    return text


def phrase(words: str) -> str:
    """Words as an FTS5 string, inside which nothing is syntax."""
    return '"' + words.replace('"', " ").replace("\0", " ") + '"'


def stems_of(texts: Iterable[str]) -> dict[str, list[str]]:
    """The tokens that the index holds for each text, from the index's own tokenizer."""
    found: dict[str, list[str]] = {text: [] for text in texts}
    numbered = list(found)
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute(f"CREATE VIRTUAL TABLE words USING fts5(text, content='', columnsize=0, tokenize='{TOKENIZER}')")
        db.execute("CREATE VIRTUAL TABLE stems USING fts5vocab(words, instance)")
        db.executemany("INSERT INTO words (rowid, text) VALUES (?, ?)", enumerate(numbered))
        for number, stem in db.execute("SELECT doc, term FROM stems ORDER BY doc, offset"):
            found[numbered[number]].append(stem)
    return found
