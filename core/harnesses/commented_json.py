"""Changing JSON settings in place, so that their layout stays, and the comments that some harnesses allow."""

import json
import re
import textwrap
from typing import Any, NamedTuple

_STRING_OR_COMMENT = re.compile(r'(?s)"(?:[^"\\]|\\.)*+"|//[^\r\n]*|/\*.*?\*/')
_GAP = re.compile(r"[\s,:]*")
_LAYOUT_CHARS = 2000  # a file shows its indentation this early
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    start: int
    value_start: int
    end: int
    value: Any


def without_comments(text: str) -> str:
    """Blank out the comments, so that everything else keeps its line and column."""
    return _STRING_OR_COMMENT.sub(lambda found: found[0] if found[0][0] == '"' else re.sub(".", " ", found[0]), text)


def comments_in(text: str) -> list[str]:
    return [found for found in _STRING_OR_COMMENT.findall(text) if not found.startswith('"')]


def changed_to(text: str, wanted: Any) -> str:
    while not _are_equal(json.loads(plain := without_comments(text)), wanted):
        text = _one_step(text, plain, _after_gap(plain, 0), wanted)
    return text


def _one_step(text: str, plain: str, start: int, wanted: Any) -> str:
    """Makes one change to the value at `start`, which differs from the one wanted."""
    present, end = _DECODER.raw_decode(plain, start)
    if type(present) is not type(wanted) or not isinstance(wanted, dict | list):
        return text[:start] + json.dumps(wanted, ensure_ascii=False) + text[end:]
    members = _members(plain, start)
    by_key = wanted if isinstance(wanted, dict) else dict(enumerate(wanted))
    for key, member in members.items():
        if key not in by_key:
            return _without(text, plain, member)
        if not _are_equal(member.value, by_key[key]):
            if isinstance(wanted, list) and len(present) > len(wanted):
                return _without(text, plain, member)
            return _one_step(text, plain, member.value_start, by_key[key])
    key = next(key for key in by_key if key not in members)
    name = f"{json.dumps(key)}: " if isinstance(wanted, dict) else ""
    return _with(text, plain, start, end - 1, name, by_key[key])


def _members(plain: str, opening: int) -> dict[Any, _Member]:
    """The members of an object by name, or of a list by position."""
    members: dict[Any, _Member] = {}
    end = opening + 1
    while plain[start := _after_gap(plain, end)] not in "}]":
        key, value_start = len(members), start
        if plain[opening] == "{":
            key, key_end = _DECODER.raw_decode(plain, start)
            value_start = _after_gap(plain, key_end)
        value, end = _DECODER.raw_decode(plain, value_start)
        members[key] = _Member(start, value_start, end, value)
    return members


def _with(text: str, plain: str, opening: int, closing: int, name: str, value: Any) -> str:
    """Add a last member, laid out like its neighbours, so that removing it gives back the text as it was."""
    last = len(plain[:closing].rstrip())
    comma = "" if last == opening + 1 else ","
    if comma and "\n" not in text[opening:closing]:
        return f"{text[:last]},{name}{json.dumps(value, ensure_ascii=False)}{text[last:]}"
    step = (re.findall(r"\n([ \t]+)\S", plain[:_LAYOUT_CHARS]) or ["  "])[0]
    outer = _indent_at(text, opening)
    indent = _indent_at(text, _after_gap(plain, opening + 1)) if comma else outer + step
    added = textwrap.indent(name + json.dumps(value, indent=step, ensure_ascii=False), indent)
    comments = text[last:closing].rstrip()
    space = text[last + len(comments) : closing] or ("" if comma else f"\n{outer}")
    return f"{text[:last]}{comma}{comments}\n{added}{space}{text[closing:]}"


def _indent_at(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip())]


def _without(text: str, plain: str, member: _Member) -> str:
    """Remove a member and one comma. A comment before it keeps its line break."""
    before, after = len(plain[: member.start].rstrip()), len(plain) - len(plain[member.end :].lstrip())
    has_own_lines = text[member.end :].lstrip(", \t").startswith(("\r", "\n"))
    is_after_comment = bool(text[before : member.start].strip())
    start = len(text[: member.start].rstrip()) if has_own_lines or not is_after_comment else member.start
    if plain[after] == ",":
        return text[:start] + text[member.end : after] + text[after + 1 :]
    if plain[before - 1] == ",":
        return text[: before - 1] + text[before:start] + text[member.end :]
    return text[:start] + (text[member.end :] if is_after_comment else text[member.end :].lstrip())


def _after_gap(plain: str, position: int) -> int:
    gap = _GAP.match(plain, position)
    return gap.end() if gap else position


def _are_equal(one: Any, other: Any) -> bool:
    return json.dumps(one, sort_keys=True) == json.dumps(other, sort_keys=True)  # NaN differs from itself
