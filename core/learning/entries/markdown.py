"""The Markdown of entries. A write touches only the fields that changed, so hand edits stay as they are."""

import re
from contextlib import suppress
from typing import Any, NamedTuple

from core import clock
from core.config import BOOLEANS
from core.errors import UsageError
from core.learning.entries.entry import BODY_FIELDS, LIMITS, MATURITIES, Entry, masked
from core.learning.layout import ENTRY_KINDS, LESSON, REJECTION, EntryKind
from core.text.escaping import printable
from core.text.masking import find_secrets

_KEYS = Entry._fields[1:]
_TIMES = ("created", "updated", "last_hit")
_CHOICES = {"kind": (*ENTRY_KINDS, REJECTION), "maturity": MATURITIES}
_FIELD = r"(?s)[-*+]\s*(?:\*\*)?([A-Za-z][A-Za-z_ -]{0,30}?)(?:\*\*)? ?[:：](.*)"


def escape(value: str) -> str:
    """One line that trimming leaves alone."""
    text = value.replace("\\", "\\\\").replace("\n", "\\n")
    if not text.isprintable():
        text = "".join(_code(letter) if _needs_code(letter) else letter for letter in text)
    if text.startswith(" "):
        text = _code(" ") + text[1:]
    # A line that ends in --> would close a comment that was left open above it.
    return text[:-1] + _code(text[-1]) if text.endswith((" ", "-->")) else text


def _needs_code(letter: str) -> bool:
    return not letter.isprintable() and ord(letter) <= 0xFFFF


def _code(letter: str) -> str:
    return f"\\u{ord(letter):04x}"


def unescape(text: str) -> str:
    """Only what `escape` writes is undone, so a path typed with single backslashes mostly survives."""

    def undone(match: re.Match[str]) -> str:
        if not match[1]:
            return "\n" if match[0] == "\\n" else "\\"
        letter = chr(int(match[1], 16))
        return letter if letter in " >" or _needs_code(letter) else match[0]

    return re.sub(r"\\(?:[\\n]|u([0-9a-f]{4}))", undone, text) if "\\" in text else text


def header(kind: str) -> str:
    return f"# dsh-error-improvement memory: {kind}s\n<!-- format: v1 -->\n\n"


def render(entry: Entry) -> str:
    lines = [f"## {entry.id}", *(line for key in _KEYS if (line := _line(entry, key)))]
    return "\n".join(lines) + "\n\n"


def _line(entry: Entry, key: str, *, even_if_default: bool = False) -> str:
    value = getattr(entry, key)
    if value == Entry._field_defaults[key] and not (even_if_default and value != ""):
        return ""
    return f"- {key}: {escape(value) if isinstance(value, str) else str(value).lower()}"


class _Field(NamedTuple):
    key: str
    lines: list[int]
    parts: list[str]


class _Section(NamedTuple):
    line: int
    heading: str
    fields: list[_Field]

    @property
    def id(self) -> str:
        return "-".join(self.heading.split())


class Document:
    """One memory file. `entries` holds the first of each id; `warnings` holds line numbers and causes."""

    def __init__(self, text: str, kind: EntryKind = LESSON, *, masks: bool = False) -> None:
        """With `masks`, the entries lack any secret that was typed or stored earlier. The text keeps it."""
        self.kind = kind
        self._masks = masks and bool(find_secrets(unescape(text)))
        self._ending = "\r\n" if "\r\n" in text else "\r" if "\r" in text and "\n" not in text else "\n"
        self._load(re.findall(r"[^\r\n]*+(?:\r\n|\r|\n)|[^\r\n]++", text.removeprefix("\ufeff")))

    @property
    def text(self) -> str:
        return "".join(self._lines)

    def _load(self, lines: list[str]) -> None:
        self._lines = lines
        self.entries: dict[str, Entry] = {}
        self.warnings: list[tuple[int, str]] = []
        self._sections: dict[str, _Section] = {}
        self._commented: set[int] = set()
        for section in self._split():
            if section.id in self.entries:
                self._warn(section.line, f"the id {section.id} is used twice, and only the first entry counts")
            elif entry := self._entry(section):
                self.entries[entry.id], self._sections[entry.id] = entry, section
        self.warnings.sort()

    def _warn(self, index: int, cause: str) -> None:
        self.warnings.append((index + 1, cause))

    def _split(self) -> list[_Section]:
        sections: list[_Section] = []
        field: _Field | None = None
        comment_end, pattern = -1, re.compile(_FIELD)
        for index, raw in enumerate(self._lines):
            line = (printable(raw) if "\x1b" in raw else raw).strip()
            if index > comment_end and line.startswith("<!--"):
                comment_end = self._comment_end(index)
                self._commented.update(range(index, comment_end + 1))
            if index <= comment_end or not line:
                continue
            if line.startswith("##"):
                sections.append(_Section(index, line.lstrip("#").strip(), []))
                field = None
            elif (match := pattern.match(line)) and not self._is_nested_item(raw, match[1], field):
                field = _Field(_key(match[1]), [index], [match[2].strip()])
                if sections:
                    sections[-1].fields.append(field)
                elif field.key in _KEYS:
                    self._warn(index, "this field is above the first `## id` heading, so it belongs to no entry")
            elif field and _continues(field, index, raw):
                field.lines.append(index)
                field.parts.append(("\\n" if line.startswith(("- ", "* ")) else " ") + line)
            else:
                field = None
        return sections

    @staticmethod
    def _is_nested_item(raw: str, name: str, above: _Field | None) -> bool:
        return above is not None and raw[0].isspace() and _key(name) not in _KEYS and _is_prose(above.key)

    def _comment_end(self, start: int) -> int:
        for index in range(start, len(self._lines)):
            if index > start and self._lines[index].lstrip().startswith("<!--"):
                break
            if "-->" in self._lines[index] and (index == start or not re.match(_FIELD, self._lines[index])):
                return index
            if self._lines[index].rstrip().endswith("-->"):
                return index
        self._warn(start, "this comment is never closed with -->")
        return start

    def _entry(self, section: _Section) -> Entry | None:
        values: dict[str, Any] = {"kind": self.kind}
        for key, lines, parts in section.fields:
            text = unescape("".join(parts).strip())
            if key in _KEYS and text:
                try:
                    values[key] = _value(key, text)
                except UsageError as error:
                    self._warn(lines[0], f"{key} is ignored: {error}".removesuffix("."))
                    if key == "enabled":  # whoever wrote this line did not mean the default
                        values[key] = False
        if not values.get("title") and section.fields and " " in section.heading:
            values["title"] = section.heading
        if not (values.get("title") and section.id):
            if section.fields:
                self._warn(section.line, f"this entry is skipped: it has no {'title' if section.id else 'id'}")
            return None
        entry = Entry(section.id, **values)
        entry = masked(entry) if self._masks else entry
        if entry.kind != REJECTION and not entry.advice:
            self._warn(section.line, f"{entry.id} is never injected: it has no {BODY_FIELDS[entry.kind][1]}")
        return entry

    def put(self, *entries: Entry) -> None:
        """Add entries, or change those of the same id in place."""
        lines, added = list(self._lines), []
        if lines and not lines[-1].endswith(("\n", "\r")):
            lines[-1] += self._ending
        for entry in {entry.id: entry for entry in entries}.values():
            if entry.id in self.entries:
                self._change(lines, entry)
            else:
                added.append(render(entry).replace("\n", self._ending))
        if added and lines and lines[-1].strip():
            lines.append(self._ending)
        self._load(re.findall(r"[^\r\n]*+(?:\r\n|\r|\n)", "".join(lines + added)))

    def _change(self, lines: list[str], entry: Entry) -> None:
        """Slots are blanked or grown and never removed, so the line numbers of other entries hold."""
        old, section = self.entries[entry.id], self._sections[entry.id]
        # Loose text below a field would become part of any wording that came to stand above it.
        holds_off_text = [field for field in section.fields if self._is_above_loose_text(field)]
        added = ""
        for key in _KEYS:
            if getattr(entry, key) == getattr(old, key):
                continue
            places = [index for field in section.fields if field.key == key for index in field.lines]
            line = _line(entry, key, even_if_default=key == "kind")
            kept = [field.lines[0] for field in holds_off_text if field.key == key]
            for index in places:
                lines[index] = f"- {key}:{self._ending}" if index in kept and not _is_prose(key) else ""
            if line and places:
                lines[places[0]] = line + self._ending
            elif line:
                added += line + self._ending
        outer = [field for field in section.fields if not self._could_be_nested(field.lines[0])]
        if (last := (outer or section.fields)[-1]) in holds_off_text:
            lines[last.lines[0]] = added + lines[last.lines[0]]
        else:
            lines[last.lines[-1]] += added

    def _is_above_loose_text(self, field: _Field) -> bool:
        for index in range(field.lines[-1] + 1, len(self._lines)):
            if (line := self._lines[index].strip()) and index not in self._commented:
                return not line.startswith("##") and (not re.match(_FIELD, line) or self._could_be_nested(index))
        return False

    def _could_be_nested(self, index: int) -> bool:
        match = re.match(_FIELD, self._lines[index].strip())
        return match is not None and self._lines[index][0].isspace() and _key(match[1]) not in _KEYS

    def drop(self, *ids: str) -> None:
        lines = list(self._lines)
        for section in (self._sections[one] for one in ids):
            end = section.fields[-1].lines[-1] + 1
            end += end < len(lines) and not lines[end].strip()
            lines[section.line : end] = [""] * (end - section.line)
        self._load([line for line in lines if line])


def _key(name: str) -> str:
    key = name.strip().lower().replace(" ", "_").replace("-", "_")
    return "applies_when" if key == "scope" else key


def _is_prose(key: str) -> bool:
    return key in LIMITS or key == "evidence"


def _continues(field: _Field, index: int, raw: str) -> bool:
    """A wrapped line follows its field directly, or is indented."""
    is_attached = raw[0].isspace() or (index == field.lines[-1] + 1 and not raw.startswith(("#", "//", "---")))
    return is_attached and _is_prose(field.key)


def _value(key: str, text: str) -> Any:
    word = text.partition("<!--")[0].strip().lower()
    if key in ("confirmed", "enabled"):
        if word not in BOOLEANS:
            raise UsageError(f"{text[:40]!r} is neither true nor false")
        return BOOLEANS[word]
    if key in _CHOICES:
        if word not in _CHOICES[key]:
            raise UsageError(f"{text[:40]!r} is not one of {', '.join(_CHOICES[key])}")
        return word
    if key == "hits":
        with suppress(ValueError, OverflowError):
            if float(word) >= 0:
                return int(float(word))
        raise UsageError(f"{text[:40]!r} is not a count")
    return clock.parse_time(text) if key in _TIMES else text
