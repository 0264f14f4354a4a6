"""Content words in English and Chinese, cheap enough for a hook: no dictionary is loaded."""

import re
from unicodedata import normalize

# Han, kana and Hangul: scripts written without spaces, or with particles joined to the word.
CJK = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0002fa1f"

ENGLISH_STOP_WORDS = frozenset(
    """a about after again all also am an and any are as at be because been before being both but by can could d did
    do does doing don each for from had has have having he her here hers him his how i if in into is it its just ll m
    me more most my no nor not now of on once only or other our ours please re s same she should so some such t than
    that the their theirs them then there these they this those to too us ve very was we were what when where which
    while who whom whose why will with would you your yours""".split()  # noqa: SIM905
)


def stem(word: str) -> str:
    """Folds the common English endings together: migrations, migrating and migrate all give `migrat`."""
    if len(word) <= 3 or not word.isascii():
        return word
    if word.endswith(("ies", "ied")) and len(word) > 4:
        word = word[:-3] + "y"
    elif word.endswith("s") and not word.endswith(("ss", "us", "is")):
        word = word[:-1]
    for ending in ("ing", "ed", "ion"):
        if word.endswith(ending) and len(word) - len(ending) >= (5 if ending == "ion" else 3):
            word = word[: -len(ending)]
            if word[-1] == word[-2] and word[-1] not in "lsz" and len(word) > 3:
                word = word[:-1]
            break
    return word[:-1] if word.endswith("e") and len(word) > 3 else word


def content_terms(text: str) -> set[str]:
    """Stems of the words that carry meaning, and the character pairs of CJK runs."""
    terms: set[str] = set()
    if not text.isascii():
        text = normalize("NFKC", text)
        for run in re.findall(f"[{CJK}]+", text):
            terms.update(run[start : start + 2] for start in range(max(1, len(run) - 1)))
        text = re.sub(f"[{CJK}]+", " ", text)
    return terms | {stem(word) for word in re.findall(r"[^\W_]+", text.lower()) if word not in ENGLISH_STOP_WORDS}


def fingerprint(text: str) -> str:
    """Equal for texts that differ only in letter case, spacing or sentence punctuation. C, C++ and C# stay apart."""
    words = (word.strip(".,;:!?\"'`") for word in normalize("NFKC", text).casefold().replace("’", "'").split())
    return "".join(words).replace("。", "").replace("、", "").replace(",", "")
