"""Finding the secrets in a text.

Two quick scans find the places worth checking: clues such as `pass` or `@`, and long words. Each check reads a bounded
stretch, or runs once for the text, so time is linear. Most texts need none, so a hook imports the rules only when one
does.
"""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any, Literal

from core.text.secrets import Span
from core.text.secrets.shapes import BY_OPENING, prefix_places

# A clue is a pattern and the kind of check that it calls for. Patterns see the text in lower case, with `?` for each
# character outside ASCII. They are grouped by a rare character of their word, which each pattern continues from:
# one scan for each clue would cost more than parsing the transcript.
_CLUES = {
    b"k": (
        ('ind"?: ?"?secret', "manifest"),
        (r"e(?:y|n(?<=token))(?![a-z_.)])(?! [a-z]++[ .,](?!\w*\d))|ennwort|h\?u", "name"),
        ("-(?<=sk-)(?<!ask-)", "sk-"),
    ),
    b"p": (
        ("rivate[ -](?:key|lines)", "private key"),
        ("asswd(?: -|(?<=chpasswd))", "command"),
        (r"ass(?!e[ds]|ing|: test|\)|(?<= pass)[ .,\n])|w|sk|arola", "name"),
    ),
    b"s": (
        (r"e(?:cret|nha|\?a)", "name"),
        ("ecurestring ", "command"),
        ("(?:ign[ -]?in|(?<=creds)|(?<=credentials))(?=:? )", "login"),
    ),
    b"g": (("(?<=log)[ -]?in(?=:? )", "login"),),
    b"y": ((""" ['"](?<=d by .)""", "statement"),),
    b"-": (("s(?:tdin|(?<=sudo -s))", "command"), ("(?<= -)(?:[pawu]|-user)", "option")),
    b":": (
        ("[56]432:", "password file"),
        ("//(?=[^ @]{1,300}+@)", "address"),
        ("(?<=orization:)|(?<=orization.:)", "header"),
    ),
    b"(": ((r"(?<=@tcp\()", "data source"), ("""['"](?:(?<=auth..)|(?<=auth=..)|(?<=login..)|(?<=h = ..))""", "pair")),
    b"?": ((r"\?++", "other script"), (r"senord|ifre|o(?<=has\?o)", "name")),
}
# One pattern for all the clues that open with a character. Its empty groups tell which one matched.
_SCANS = {
    opening[0]: b"%s(?:%s)" % (re.escape(opening), "|".join(f"(?:{part})()" for part, _ in clues).encode())
    for opening, clues in _CLUES.items()
}
_WORDS_AS_A = bytes(ord("a") if byte in b"_-" or bytes([byte]).isalnum() else ord(" ") for byte in range(256))
_LONG_WORD = b"a" * 20
_LEAD_CHARS = 100
# One of these stands shortly before a random value that is a secret.
_SECRET_WORDS = (
    rb"key|token|secret|pass|pw|auth|cred|bearer|salt|pepper|sig|hmac|cookie|hook|akia|ltai|akid|sk[:= ]|_pat|jwt"
    rb"|sessionid|/v|clave|woord|\?\?|cl\?|[.~]$"
)
_MANY_CHECKS, _SPARSE = 1000, 64
_ESCAPE = r"(?:\x1b|\\u001b)\[[\d;]{0,32}[mK]|\\u[0-9a-fA-F]{4}|%[2-7][0-9A-F]|&(?:quot|amp|#39|#34|#x27);"
_ENTITIES = {"&quot;": '"', "&#34;": '"', "&#39;": "'", "&#x27;": "'", "&amp;": "&"}


_OPENINGS = b"".join(_CLUES)
_OPENINGS_IN_ASCII = _OPENINGS.replace(b"?", b"")


@cache
def _checks() -> Any:
    from core.text.secrets import checks

    return checks


@cache
def _secret_words() -> re.Pattern[bytes]:
    return re.compile(_SECRET_WORDS)


@cache
def _scan(opening: int) -> re.Pattern[bytes]:
    return re.compile(_SCANS[opening])


def _find(text: str) -> list[Span]:
    plain = text.encode("ascii", "replace")  # one byte for each character, so offsets carry over
    folded = plain.lower()
    spans: list[Span] = []
    for opening in _OPENINGS_IN_ASCII if text.isascii() else _OPENINGS:
        if opening in folded and (found := _scan(opening).search(folded)):
            spans += _at_clues(text, found)
    if (words := plain.translate(_WORDS_AS_A)).find(_LONG_WORD) >= 0:
        spans += _at_long_words(text, folded, words + b" ")
    return spans


def _at_clues(text: str, found: re.Match[bytes] | None) -> Iterator[Span]:
    checks = _checks()
    searched, checks_left = set(), _MANY_CHECKS + len(text) // _SPARSE
    while found:
        kind, resume = _CLUES[found[0][:1]][(found.lastindex or 1) - 1][1], found.end()
        if kind in checks.CHECKS:
            for span in checks.CHECKS[kind](text, found.end()):
                yield span
                resume, checks_left = span[1], checks_left + 1
            checks_left -= 1
            if checks_left < 0:  # a text made of nothing but clues would take minutes
                resume += _SPARSE
        elif kind not in searched:
            searched.add(kind)
            yield from checks.SEARCHES[kind](text)
        found = found.re.search(found.string, max(resume, found.end()))


def _at_long_words(text: str, folded: bytes, words: bytes) -> list[Span]:
    spans: list[Span] = []
    start = words.find(_LONG_WORD)
    while start >= 0:
        end = words.find(b" ", start)
        if sort := _sort_of(text[start:end][:128]):
            if sort == "prefixed" or _secret_words().search(folded, max(0, start - _LEAD_CHARS), start):
                spans += _checks().tokens.in_long_word(text, start, end)
            if spans and spans[-1][1] > end:
                end = spans[-1][1]
            elif sort == "mixed" and text.startswith(("+", "/"), end):  # base64 is judged by its start
                end = next(re.compile(rb"[^\w+/-]|$").finditer(folded, end)).start()
        start = words.find(_LONG_WORD, end)
    return spans


@lru_cache(maxsize=4096)
def _sort_of(word: str) -> Literal["prefixed", "mixed", "one case"] | None:
    """None for a name, which has few capitals and digits. Nearly all long words are names, and they come again."""
    unusual = word.encode().translate(None, b"abcdefghijklmnopqrstuvwxyz_-")
    share = len(unusual) / len(word)
    if not (0.28 < share < 0.75 if unusual.isalpha() else share > 0.14):
        return "prefixed" if word[:2] in BY_OPENING and 0 in prefix_places(word) else None
    if word.strip("0123456789abcdef-") and prefix_places(word):
        return "prefixed"
    return "one case" if word.islower() or word.isupper() else "mixed"


def _unescaped(escape: str) -> str:
    if "[" in escape:
        return ""  # a colour
    return _ENTITIES.get(escape) or chr(int(escape.lstrip("\\u%"), 16))


def _find_behind_escapes(text: str) -> Iterator[Span]:
    escapes = list(re.finditer(_ESCAPE, text))
    spans = _find(re.sub(_ESCAPE, lambda escape: _unescaped(escape[0]), text)) if escapes else []
    if spans:
        places: list[int] = []  # where each character of the unescaped text ends in the text
        done = 0
        for escape in escapes:
            places += range(done + 1, escape.start() + 1)
            places += [escape.end()] * len(_unescaped(escape[0]))
            done = escape.end()
        places += range(done + 1, len(text) + 1)
        starts = {escape.end(): escape.start() for escape in escapes}
        yield from ((starts.get(places[start], places[start] - 1), places[end - 1]) for start, end in spans)


def _has_escapes(text: str) -> bool:
    """Looking for one character is many times faster than looking for two."""
    if "\x1b" in text or ("\\" in text and "\\u" in text):
        return True
    return ("%" in text and ("%3D" in text or "%20" in text)) or ("&" in text and ("&quot;" in text or "&#" in text))


def find_secrets(text: str) -> list[Span]:
    """The start and end of each secret, in order and without overlaps."""
    if "\\" in text:  # an escaped line break or tab ends a word too
        text = text.replace("\\n", "\r\n").replace("\\t", "\t\t")
    spans = _find(text)
    if _has_escapes(text):
        spans += _find_behind_escapes(text)
    return joined(spans) if spans else spans


def joined(spans: list[Span]) -> list[Span]:
    """In order, with those that touch made one."""
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged
