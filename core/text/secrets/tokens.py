"""Long words: tokens that a service marks with a prefix, and random values near a word that gives them away."""

import re
from collections.abc import Iterator

from core.text.secrets import Span
from core.text.secrets.names import role_of, words_of
from core.text.secrets.shapes import BY_OPENING, is_distinct, prefix_places
from core.text.secrets.values import is_hex, is_placeholder, is_random

_LONGEST_TOKEN, _LONGEST_DOTTED_PREFIX = 16_000, 18
_INTRODUCING = (":", "：", "=", "(", "{", ": |", ": |-", ": >", ": >-")
_LEAD_CHARS, _LEAD_WORDS = 100, 7
_NAME_BEFORE_VALUE = (
    r"""(?<![\w.-])([\w.-]++)(?: string)?[\\"'`\]* \t]*+(?::=|=>|[:=：]|\|\||\?\?)[\\"'`*\[ \t|>-]*+$"""
)
# A webhook's address is its secret. Ids follow a noun, so what directly follows an API's version is a key.
_SECRET_ADDRESS = (
    r"(?i)(?:hook\w*\W{1,4}https?:|https?://\S*hook)(?!\S*/(?:commit|blob|tree|pull)/)\S*/$|://[\w.-]+/v\d/$"
)
_BASE64_CHARS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+/_-|%"


def prefixed_token(text: str, start: int) -> Iterator[Span]:
    is_glued = start and text[start - 1].isascii() and text[start - 1].isalnum()
    limit = start + _LONGEST_TOKEN
    for prefix, pattern in BY_OPENING.get(text[start : start + 2], ()):
        if is_glued and not is_distinct(prefix):
            continue
        body = text.startswith(prefix, start) and re.compile(pattern, re.ASCII).match(text, start + len(prefix), limit)
        if body and not _is_name(body[0][:128]):
            yield start, body.end()


def _is_name(body: str) -> bool:
    """A name may share a prefix, as sk-spinner-double-bounce and fw_update_manager_state do."""
    return not is_random(body) and not re.search(r"[A-Z]{4}|\d{6}|[a-z\d]{20}|(?:[a-z]\d+){3}", body)


def in_long_word(text: str, start: int, end: int) -> list[Span]:
    """`start` and `end` bound a run of letters, digits, `_` and `-`."""
    word = text[start:end]
    starts = [start + place for place in prefix_places(word[:128])]
    if text[start - 1 : start] in (".", "~"):
        starts += range(max(0, start - _LONGEST_DOTTED_PREFIX), start - 2)
    for place in starts:
        if text[place : place + 2] in BY_OPENING and (spans := list(prefixed_token(text, place))):
            return spans
    return list(_given_away(text, start, end)) if is_random(word) else []


def _given_away(text: str, start: int, end: int) -> Iterator[Span]:
    start = _start_of_value(text, start)
    value, lead = text[start : _end_of_value(text, end, end + _LEAD_CHARS)], _lead_of(text, start)
    if lead.endswith(("/", "\\", ".", "@")):
        is_secret = bool(re.search(_SECRET_ADDRESS, lead))
    else:
        is_secret = _is_telling(lead, value)
    if is_secret and not is_placeholder(value[:_LEAD_CHARS]):
        yield start, _end_of_value(text, end, len(text))


def _start_of_value(text: str, word_start: int) -> int:
    """Base64 also holds `+` and `/`, but so do paths."""
    before = text[max(0, word_start - _LEAD_CHARS) : word_start]
    outside = before.rstrip(_BASE64_CHARS)
    part = before[len(outside) :]
    is_path = outside.endswith(".") or re.search(r"^//|(?:^|/)(?:[a-z_-]{3,}|\w*hook)/", part)
    return word_start if is_path else word_start - len(part)


def _end_of_value(text: str, word_end: int, limit: int) -> int:
    """A token may have several parts."""
    rest = re.compile(r"(?:[\w+/-]++|[.~|](?=[\w-]{6}|[A-Z\d]\w{3})|%[0-9A-F]{2})*+=*+", re.ASCII).match(
        text, word_end, limit
    )
    return rest.end() if rest else word_end


def _lead_of(text: str, start: int) -> str:
    """What stands before a value on its line. If the value has the line to itself, the line that introduces it."""
    lines = text[max(0, start - _LEAD_CHARS) : start].split("\n")
    lead = lines.pop()
    while lines and words_of(lead) in ([], ["value"], ["default"]):
        above = lines.pop().rstrip()
        if "value" not in lead and "default" not in lead and words_of(above) and not above.endswith(_INTRODUCING):
            break
        lead = f"{above} {lead}"
    return lead


def _is_hex_key(value: str) -> bool:
    """As long as keys are, and commits and UUIDs are not."""
    return is_hex(value) and len(value) in (32, 48, 64)


def _is_telling(lead: str, value: str) -> bool:
    if re.search(r"\b(?:AKIA|LTAI|AKID)\w+\W{1,6}$", lead):  # the other half of a cloud key
        return True
    if cookie := re.search(r"(?i)cookie\b.*?([\w.-]+)=$", lead):
        return bool(re.search(r"(?i)sess|sid|auth|token|jwt|remember", cookie[1]))
    is_id = is_hex(value) or re.match(r"[a-z]+\d*[_-]", value)
    if named := re.search(_NAME_BEFORE_VALUE, lead):
        words = words_of(named[1])
        if role := role_of(words_of(lead[: named.end(1)])[-len(words) - 1 :] if role_of(words) else []):
            is_qualified = len(words) > 1 or lead[: named.start()].endswith(("?", "&"))
            return (
                role != "hint" or not is_id or is_qualified or (_is_hex_key(value) and named[1] not in ("key", "Key"))
            )
    words = words_of(re.split(r"[.;!?] |[。；]", lead)[-1])[-_LEAD_WORDS:]
    if named and words[-1:] not in (["value"], ["default"]) and ("=" in named[0] or '":' in named[0]):
        return False  # it has a name of its own
    role = role_of(words)
    if is_id:  # commits and UUIDs stand near every word
        return role is not None and (role != "hint" or role_of(words[-2:]) is not None) and _is_hex_key(value)
    return role is not None and len(value) >= 20
