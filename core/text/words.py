"""Content words in English and Chinese, cheap enough for a hook: no dictionary is loaded."""

import re
import sqlite3
from _thread import allocate_lock  # importing threading would cost every hook a millisecond
from collections.abc import Iterable
from functools import cache
from unicodedata import normalize

# Han, kana, Hangul and Yi: a character is a syllable, and words have no spaces or have particles joined to them.
CJK = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\ua000-\ua48c\uac00-\ud7af\uf900-\ufaff\U00020000-\U000323af"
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
UNSPACED = "".join(f"{first:c}-{last:c}" for first, last in _UNSPACED_RANGES)
_UNSPACED_CHARACTERS = "".join("".join(map(chr, range(first, last + 1))) for first, last in _UNSPACED_RANGES)

# The one stemmer: FTS5's own, so that a word means the same to the index and to everything else.
TOKENIZER = f"porter unicode61 remove_diacritics 2 tokenchars {_UNSPACED_CHARACTERS}"
_tokenizer_lock = allocate_lock()

ENGLISH_STOP_WORDS = frozenset(
    """a about after again all also am an and any are as at be because been before being both but by can could d did
    do does doing don each for from had has have having he her here hers him his how i if in into is it its just ll m
    me more most my no nor not now of on once only or other our ours please re s same she should so some such t than
    that the their theirs them then there these they this those to too us ve very was we were what when where which
    while who whom whose why will with would you your yours""".split()  # noqa: SIM905
)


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


def content_terms(text: str) -> set[str]:
    """Stems of the words that carry meaning, and the character pairs of CJK runs."""
    terms: set[str] = set()
    if not text.isascii():
        text = normalize("NFKC", text)
        for run in re.findall(f"[{CJK}]+", text):
            terms.update(run[start : start + 2] for start in range(max(1, len(run) - 1)))
        text = re.sub(f"[{CJK}]+", " ", text)
    words = " ".join(set(re.findall(r"[^\W_]+", text.lower())) - ENGLISH_STOP_WORDS)
    return terms.union(stems_of([words])[words]) if words else terms


def fingerprint(text: str) -> str:
    """Equal for texts that differ only in letter case, spacing or sentence punctuation. C, C++ and C# stay apart."""
    words = (word.strip(".,;:!?\"'`") for word in normalize("NFKC", text).casefold().replace("’", "'").split())
    return "".join(words).replace("。", "").replace("、", "").replace(",", "")
