"""Secrets that span lines, whatever stands at the start of each: a line number, a diff's sign, a quote."""

import re
from collections.abc import Iterator

from core.text.secrets import Span
from core.text.secrets.values import is_placeholder, is_random

_MARKER = r"(?i)-{4,5} ?(BEGIN|END) [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{4,5}|(Private-Lines): \d+"
_LINE_OF_KEY = r"[A-Za-z0-9+/=]{16,}+"
_LONGEST_GUTTER = 160  # grep writes a path before each line
_LONGEST_HEADERS = 400
_LONGEST_KEY = 20_000


def private_keys(text: str) -> Iterator[Span]:
    """A key that was cut off has only one of its markers. Code that names the markers has no key between them."""
    markers = list(re.finditer(_MARKER, text))
    for place, marker in enumerate(markers):
        if _opens(marker):
            following = markers[place + 1] if place + 1 < len(markers) else None
            yield from _from_opening(text, marker, following)
        elif not place or not _opens(markers[place - 1]):
            floor = max(markers[place - 1].end() if place else 0, marker.start() - _LONGEST_KEY)
            if length := _key_length(text[floor : marker.start()][::-1], _LONGEST_GUTTER * 2):
                yield marker.start() - length, marker.end()


def _opens(marker: re.Match[str]) -> bool:
    return (marker[1] or "").upper() != "END"


def _from_opening(text: str, marker: re.Match[str], following: re.Match[str] | None) -> Iterator[Span]:
    body = text[marker.end() : following.start() if following else marker.end() + _LONGEST_KEY]
    length = _key_length(body, _LONGEST_HEADERS)
    if following and not _opens(following):
        is_bare = re.fullmatch(r"\s++(?:[A-Za-z0-9+/=]++\s++)++", body)
        if is_bare or (length and len(body) - length <= _LONGEST_GUTTER * 3):
            yield marker.start(), following.end()
            return
    if length:
        yield marker.start(), marker.end() + length


def _key_length(text: str, first_gap: int) -> int:
    """How far the lines of a key reach into the text."""
    end, longest_gap = 0, first_gap
    for line in re.finditer(_LINE_OF_KEY, text):
        if line.start() - end > longest_gap:
            break
        if is_random(line[0]):
            end, longest_gap = line.end(), _LONGEST_GUTTER
    return end


def kubernetes_secrets(text: str) -> Iterator[Span]:
    """Every value under `data` or `stringData` of a manifest whose kind is Secret, in YAML or JSON."""
    start = 0
    for document in re.split(r"(?m)(?<=---)$", text):
        if re.search(r"""kind"?: ["']?Secret\b""", document):
            yield from ((start + first, start + last) for first, last in _data_values(document))
        start += len(document)


def _data_values(document: str) -> Iterator[Span]:
    data_column = None
    line = r"""(?m)^((?:[^\s:]{1,160}+:\d++:| *+\d++[\t→:]|[+-])? *+)"?([\w.-]++)"?:[ ]*+["']?([^\r\n]*+)"""
    for found in re.finditer(line, document):
        column, value = len(found[1]), found[3].rstrip("\"', ")
        if data_column is None or column <= data_column + 1:  # a line number may gain a digit
            data_column = column if found[2] in ("data", "stringData") else None
        elif len(value) >= 4 and not is_placeholder(value):
            yield found.start(3), found.start(3) + len(value)
