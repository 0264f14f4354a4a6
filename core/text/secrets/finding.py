"""Finding the secrets in a text.

Two quick scans name the places worth a look: cues such as `pass` or `@`, and long words. Each look reads a bounded
stretch, or runs once for the text, so time is linear. A pattern is compiled only when a text calls for it.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache

from core.text.secrets import blocks, logins
from core.text.secrets.assignments import foreign_passwords, named_value
from core.text.secrets.tokens import in_long_word, is_unusual, prefixed_token
from core.text.secrets.values import Span, is_hex

Look = Callable[[str, int], Iterable[Span]]  # given the text, and where the cue ends
Search = Callable[[str], Iterable[Span]]  # runs once for a text, however often its cue occurs

# A cue is a pattern on the text in lower case, with `?` for each character outside ASCII. It opens with the rarest
# character of its word, and cues that open alike share a scan: one for each would cost more than parsing a transcript.
_LOOKS: dict[str, Look] = {
    r"ke(?:y|n(?<=token))(?![a-z_.)])(?! [a-z]++[ .,](?!\w*\d))": named_value,
    r"k(?:ennwort|h\?u)": named_value,
    "k-(?<=sk-)(?<!ask-)": lambda text, end: prefixed_token(text, end - len("sk-")),
    r"p(?:ass(?!e[ds]|ing|: test|\)|(?<= pass)[ .,\n])|w|sk|arola)": named_value,
    r"se(?:cret|nha|\?a)": named_value,
    r"\?(?:senord|ifre|o(?<=has\?o))": named_value,
    "-(?<= -)(?:[pawu]|-user)": logins.after_option,
    r"://(?=[^ @]{1,300}+@)": lambda text, end: logins.in_address(text, end - len("//")),
    ":(?:(?<=orization:)|(?<=orization.:))": logins.in_header,
}
_SEARCHES: dict[str, Search] = {
    'kind"?: ?"?secret': blocks.kubernetes_secrets,
    "private[ -](?:key|lines)": blocks.private_keys,
    "passwd(?<=chpasswd)": logins.given_to_command,
    "passwd -": logins.given_to_command,
    "-s(?:tdin|(?<=sudo -s))": logins.given_to_command,
    "ser(?= .{1,90} identified)": logins.in_statement,
    "privileges on": logins.in_statement,
    ":[56]432:": logins.in_password_file,
    r"\((?<=@tcp\()": logins.in_data_source,
    r"\(['\"](?:(?<=auth..)|(?<=auth=..)|(?<=login..)|(?<=h = ..))": logins.beside_user,
    r"\?\?++": foreign_passwords,
}
_WORDS_AS_A = bytes(ord("a") if byte in b"_-" or bytes([byte]).isalnum() else ord(" ") for byte in range(256))
_LONG_WORD = b"a" * 20
_MANY_LOOKS, _SPARSE = 1000, 64
_ESCAPE = r"(?:\x1b|\\u001b)\[[\d;]{0,32}[mK]|\\u[0-9a-fA-F]{4}|%[2-7][0-9A-F]|&(?:quot|amp|#39|#34|#x27);"
_ENTITIES = {"&quot;": '"', "&#34;": '"', "&#39;": "'", "&#x27;": "'", "&amp;": "&"}


_CUES: dict[int, list[str]] = {}
for _cue in (*_SEARCHES, *_LOOKS):
    _CUES.setdefault(ord(_cue.lstrip("\\")[0]), []).append(_cue)


@cache
def _scan(opening: int) -> re.Pattern[bytes]:
    """Its empty groups tell which cue it found."""
    return re.compile("|".join(f"{cue}()" for cue in _CUES[opening]).encode())


def _find(text: str) -> list[Span]:
    plain = text.encode("ascii", "replace")  # one byte for each character, so offsets carry over
    folded = plain.lower()
    spans: list[Span] = []
    for opening in _CUES:
        if opening in folded and (found := _scan(opening).search(folded)):
            spans += _at_cues(text, found, _CUES[opening])
    if _LONG_WORD in (words := plain.translate(_WORDS_AS_A)):
        spans += _at_long_words(text, plain, words + b" ")
    return spans


def _at_cues(text: str, found: re.Match[bytes] | None, cues: list[str]) -> Iterator[Span]:
    searched, looks_left = set(), _MANY_LOOKS + len(text) // _SPARSE
    while found:
        cue, resume = cues[(found.lastindex or 1) - 1], found.end()
        if cue in _LOOKS:
            for span in _LOOKS[cue](text, found.end()):
                yield span
                resume, looks_left = span[1], looks_left + 1
            looks_left -= 1
            if looks_left < 0:  # a text made of nothing but cues would take minutes
                resume += _SPARSE
        elif cue not in searched:
            searched.add(cue)
            yield from _SEARCHES[cue](text)
        found = found.re.search(found.string, max(resume, found.end()))


def _at_long_words(text: str, plain: bytes, words: bytes) -> list[Span]:
    spans: list[Span] = []
    start = words.find(_LONG_WORD)
    while start >= 0:
        end = words.find(b" ", start)
        if is_unusual(plain[start:end][:128]):
            if found := in_long_word(text, start, end):
                spans += found
                end = max(end, found[-1][1])
            elif plain[end : end + 1] in b"+/" and not is_hex(text[start:end]):  # base64 is judged by its start
                end = next(re.compile(rb"[^\w+/-]|$").finditer(plain, end)).start()
        start = words.find(_LONG_WORD, end)
    return spans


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
    if not spans:
        return spans
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged
