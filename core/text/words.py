"""The one analyser of words. It loads no dictionary, so it is cheap enough for a hook.

A *word* is in lower case. A *term* is a word's stem, as the indexes hold it. In a script without spaces, overlapping
pieces of a run stand in for its words: pairs of characters in Chinese, Japanese and Korean, and four letters in Thai.
"""

import re
import sqlite3
from _thread import allocate_lock  # importing threading would cost every hook a millisecond
from bisect import bisect_right
from collections.abc import Iterable
from functools import cache
from itertools import groupby
from unicodedata import normalize

from core.text.common_words import EVERYDAY, GRAMMAR, PARTICLES, is_common

# Han, kana, Hangul and Yi: a character is a syllable, and words have no spaces or have particles joined to them.
_CJK_RANGES = (
    (0x3040, 0x30FF), (0x3400, 0x4DBF), (0x4E00, 0x9FFF), (0xA000, 0xA48C), (0xAC00, 0xD7AF), (0xF900, 0xFAFF),
    (0x20000, 0x323AF),
)  # fmt: skip
# The letters and marks of alphabets that are written without spaces.
_UNSPACED_RANGES = (
    (0x0E01, 0x0E3A), (0x0E40, 0x0E4E),  # Thai
    (0x0E81, 0x0ECE), (0x0EDC, 0x0EDF),  # Lao
    (0x0F40, 0x0FBC),  # Tibetan
    (0x1000, 0x103F), (0x1050, 0x108F),  # Burmese
    (0x1780, 0x17D3),  # Khmer
    (0x1950, 0x19C9), (0x1A00, 0x1A1B), (0x1A20, 0x1A7C), (0xAA60, 0xAADD),  # Tai scripts and Buginese
    (0x1B00, 0x1B4C), (0xA980, 0xA9C0),  # Balinese and Javanese
)  # fmt: skip
CJK, UNSPACED = ("".join(f"{first:c}-{last:c}" for first, last in ranges) for ranges in (_CJK_RANGES, _UNSPACED_RANGES))
# A character lies in a range if an odd number of these come before it. A pattern for CJK takes milliseconds to compile.
_CJK_EDGES, _UNSPACED_EDGES = (
    sorted(chr(edge) for first, last in ranges for edge in (first, last + 1))
    for ranges in (_CJK_RANGES, _UNSPACED_RANGES)
)
_UNSPACED_CHARACTERS = "".join("".join(map(chr, range(first, last + 1))) for first, last in _UNSPACED_RANGES)
UNSPACED_PIECE = 4  # letters

# The one stemmer: FTS5's own, so that a word means the same to the index and to everything else.
TOKENIZER = f"porter unicode61 remove_diacritics 2 tokenchars {_UNSPACED_CHARACTERS}"
_tokenizer_lock = allocate_lock()

_TOKEN = rf"(?:[^\W_]|[\u0300-\u036f\u0900-\u0963\u0981-\u0dff{UNSPACED}])+"
_PARTS = r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])[0-9]*|[A-Z]?[a-z0-9]+"


def is_cjk(text: str) -> bool:
    """Judged by the first character, as is `is_unspaced`."""
    return bisect_right(_CJK_EDGES, text[:1]) % 2 == 1


def is_unspaced(text: str) -> bool:
    return bisect_right(_UNSPACED_EDGES, text[:1]) % 2 == 1


def split_by_script(text: str) -> list[str]:
    """用, redis and 缓存 for 用redis缓存."""
    if text.isascii():
        return [text]
    runs = groupby(text.replace("\u200b", ""), lambda letter: (is_cjk(letter), is_unspaced(letter)))
    return ["".join(run) for _, run in runs]


def tokens_in(text: str) -> list[str]:
    """Runs of letters and digits, with the combining accents and the vowel signs that `\\w` leaves out."""
    if text.isascii():
        return re.findall(r"[^\W_]+", text)
    return re.findall(_TOKEN, text)


def parts_of(name: str) -> list[str]:
    """get, User, By and Id for getUserById."""
    return re.findall(_PARTS, name) if name.isascii() else [name]


def spelt_out(word: str) -> str:
    """The token that stands for C++ or F#, whose signs the tokenizer drops; empty for any other word."""
    return f"{word[0]}plusplus" if word[1:3] == "++" else f"{word[0]}sharp" if word[1:2] == "#" else ""


def overlapping(run: str, size: int) -> list[str]:
    return [run[start : start + size] for start in range(max(1, len(run) - size + 1))]


def words_in(text: str, without: frozenset[str] = GRAMMAR) -> list[str]:
    """The words in their order, less one grade of the common words."""
    text = text.lower() if text.isascii() else normalize("NFKC", text).lower()
    if "++" in text or "#" in text:
        text = re.sub(r"(?a)\b[a-z](?:\+\+|#)", lambda name: f"{spelt_out(name[0])} ", text)
    words = []
    for run in (run for token in tokens_in(text) for run in split_by_script(token)):
        if is_cjk(run):
            words += overlapping(run, 2) if without is GRAMMAR else _uncommon_pairs(run, without)
        else:
            words += overlapping(run, UNSPACED_PIECE) if is_unspaced(run) else [run]
    common = {word for word in set(words) if is_common(word, without)}
    return [word for word in words if word not in common]


def _uncommon_pairs(run: str, grade: frozenset[str]) -> list[str]:
    """No pair reaches into a common word, a Chinese particle or hiragana, in which Japanese writes its grammar."""
    for word in _cjk_words(grade):
        run = run.replace(word, " ")
    run = "".join(" " if "\u3040" <= letter <= "\u309f" else letter for letter in run)
    return [pair for rest in run.split() if len(rest) > 1 for pair in overlapping(rest, 2)]


@cache
def _cjk_words(grade: frozenset[str]) -> list[str]:
    """The longest first."""
    words = sorted(word for word in grade if len(word) > 1 and is_cjk(word))
    return [*sorted(words, key=len, reverse=True), *PARTICLES]


@cache
def _tokenizer() -> sqlite3.Connection:
    db = sqlite3.connect(":memory:", check_same_thread=False)
    db.execute(f"CREATE VIRTUAL TABLE words USING fts5(text, content='', columnsize=0, tokenize='{TOKENIZER}')")
    db.execute("CREATE VIRTUAL TABLE stems USING fts5vocab(words, instance)")
    return db


def stems_of(texts: Iterable[str]) -> dict[str, list[str]]:
    """The words of each text as the index holds them: migrations, Migrating and migrate all give `migrat`."""
    found: dict[str, list[str]] = {text: [] for text in texts}
    numbered = list(found)
    with _tokenizer_lock:
        db = _tokenizer()
        try:
            db.executemany("INSERT INTO words (rowid, text) VALUES (?, ?)", enumerate(numbered))
            for number, stem in db.execute("SELECT doc, term FROM stems ORDER BY doc, offset"):
                found[numbered[number]].append(stem)
        finally:
            db.rollback()
    return found


def content_terms(text: str, without: frozenset[str] = GRAMMAR) -> set[str]:
    """The stems of `words_in`."""
    return content_terms_of([text], without)[text]


def content_terms_of(texts: Iterable[str], without: frozenset[str] = GRAMMAR) -> dict[str, set[str]]:
    """Many at once, because stemming has a cost for each call."""
    words = {text: " ".join(set(words_in(" ".join(set(text.split())), without))) for text in texts}
    stems = stems_of(words.values()) if any(words.values()) else {"": []}
    return {text: set(stems[own]) for text, own in words.items()}


def distinctive_terms(text: str) -> set[str]:
    """Without everyday words, and without numbers other than those that may be a status, such as 404."""
    return {term for term in content_terms(text, EVERYDAY) if not term.isdigit() or len(term) == 3}


def fingerprint(text: str) -> str:
    """Equal for texts that differ only in letter case, spacing or sentence punctuation. C, C++ and C# stay apart."""
    words = (word.strip(".,;:!?\"'`") for word in normalize("NFKC", text).casefold().replace("’", "'").split())
    return "".join(words).replace("。", "").replace("、", "").replace(",", "")
