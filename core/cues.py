"""How a command hook learns, without loading the product, that a tool call needs nothing from us.

A cue is a text whose words must all occur in a call. The whole code leaves a sheet of a session's cues (see
`live/cues.py`), and runs again when a call holds one, or when the sheet is missing or out of date. Words are kept as
hashes. Python has loaded all that this file imports before it starts, except the small `_json`.
"""

import _json
import marshal
import os
import time

TYPE_CHECKING = False  # `typing` alone would add a third to the hook's time
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any, TypedDict

    class Sheet(TypedDict):
        place: int  # the folder and the transcript that it was made for
        stamps: dict[str, tuple[int, ...]]  # of the files that it was made from
        cues: dict[str, list[frozenset[int]]]  # by the harness's name for an event; any other event goes on
        call_fields: tuple[str, str]  # where a payload has the tool and its input
        failure_marks: tuple[bytes, ...]  # a payload that holds one may report a failure
        awaited: list[tuple[str, int, bytes]]  # a file, its size then, and what may not have been appended since
        expects_server: bool  # the hook after each call goes to the MCP server
        server_cues: bytes  # for those hooks; marshalled apart, since a command has no use for them


FOLDER = "cues"
EVERY_CALL = ""
EVENT_VARIABLE = "THREAD_HOOK_EVENT"  # names the event where a payload does not
_LIFETIME_SECONDS = 900
_IDENTITY_FIELDS = ("session_id", "sessionId", "agent_id", "agentId")
_PROSE_FIELDS = (
    *("content", "description", "prompt", "todos", "questions", "plan", "body"),
    *("old_string", "new_string", "old_str", "new_str", "file_text"),
)
_SPACED = bytes(byte if byte < 128 and chr(byte).isalnum() else 32 for byte in range(256))


class _JsonRules:
    """What `json.JSONDecoder` gives the scanner. Importing `json` would double the hook's time, as it loads `re`."""

    strict = True
    parse_int, parse_float, parse_constant = int, float, float

    def __getattr__(self, hook: str) -> None:
        """No hook is set. Which ones the scanner asks for depends on the version of Python."""


def parse_json(text: str) -> "Any":
    return _json.make_scanner(_JsonRules())(text.lstrip(), 0)[0]  # type: ignore[arg-type]


def _hash(data: bytes, prime: int = 2**31 - 1) -> int:
    return int.from_bytes(data) * 0x9E3779B97F4A7C15F39CC061 % prime


def _hash_of_all(values: "Iterable[object]") -> int:
    return _hash(ascii([value for value in values if value]).encode(), 2**64 - 59)


def _words(text: str) -> set[int]:
    """WebFetch in one harness is web_fetch in another, so an underscore does not part words."""
    return set(map(_hash, set(text.lower().encode("ascii", "replace").translate(_SPACED, b"_").split())))


def words_of_cue(cue: str) -> frozenset[int]:
    """A part of a path or a command that holds a wildcard could be any word."""
    parts = cue.replace("/", " ").replace(".", " ").split()
    return frozenset(_words(" ".join(part for part in parts if set(part).isdisjoint("*?[]"))))


def cue_of_file(name: str) -> str:
    """As one word, since `strategy.go` would also be found in `strategy/common.go`."""
    return name.replace(".", "").replace("[", " ").replace("]", " ")


def words_of_call(tool: str, arguments: "Any") -> set[int]:
    if isinstance(arguments, str) and arguments.startswith("{"):
        arguments = parse_json(arguments)
    text = "\n".join(_texts_in(arguments))
    if tool == "apply_patch":
        text = "\n".join(line for line in text.split("\n") if line.startswith("*** "))
    unquoted = text.replace("\\\n", "").replace("\\", "").replace('"', "").replace("'", "")  # as a shell joins them
    text = f"{text} {unquoted}"
    return _words(f"{tool} {tool.replace('__', ' ')} {text} {text.replace('.', '')}")


def _texts_in(value: object) -> "Iterator[str]":
    if isinstance(value, dict):
        value = [item for name, item in value.items() if name not in _PROSE_FIELDS]
    if isinstance(value, list):
        for item in value:
            yield from _texts_in(item)
    else:
        yield str(value)


def stamp_of(path: str) -> tuple[int, ...]:
    try:
        found = os.stat(path)
    except OSError:
        return ()
    return found.st_ino, found.st_mtime_ns, found.st_size


def _read(path: str, start: int = 0) -> bytes:
    with open(path, "rb") as file:
        file.seek(start)
        return file.read()


class Visit:
    """One hook of one agent, seen from its payload alone."""

    def __init__(self, data_folder: str, harness: str, payload: "dict[str, Any]") -> None:
        self._payload = payload
        name = _hash_of_all([harness, *map(payload.get, _IDENTITY_FIELDS)])
        self.sheet_file = os.path.join(data_folder, FOLDER, f"{name:x}")
        # The calls since the MCP server last answered: a line each, with a hash of the call and its id.
        self.unanswered_file = f"{self.sheet_file}.unanswered"
        self.place = _hash_of_all(map(payload.get, ("cwd", "transcript_path")))

    def current_sheet(self) -> "Sheet | None":
        try:
            sheet: Sheet = marshal.loads(_read(self.sheet_file))
            is_current = (
                0 <= time.time() + 2 - os.path.getmtime(self.sheet_file) < _LIFETIME_SECONDS
                and sheet["place"] == self.place
                and all(stamp_of(path) == stamp for path, stamp in sheet["stamps"].items())
                and not any(
                    os.path.getsize(path) < at or mark in _read(path, at) for path, at, mark in sheet["awaited"]
                )
            )
        except (OSError, EOFError, ValueError, TypeError, LookupError):
            return None
        return sheet if is_current else None

    def needs_nothing(self, data: bytes) -> bool:
        """`data` is the payload as it came."""
        payload, sheet = self._payload, self.current_sheet()
        event = payload.get("hook_event_name") or os.environ.get(EVENT_VARIABLE)
        if not sheet or event not in sheet["cues"] or payload.get("prompt"):
            return False
        if any(mark in data for mark in sheet["failure_marks"]):
            return False
        tool, arguments = map(payload.get, sheet["call_fields"])
        words = words_of_call(tool or "", arguments)
        if any(map(words.issuperset, sheet["cues"][event])):
            return False
        # Without the server, nobody has seen how the same call ended last time, which the guard must know.
        return not (sheet["expects_server"] and self.note_unanswered(words))

    def has_cue_for_server(self) -> bool:
        """Also if nobody knows. A step names no call, so it holds only the cue of every call."""
        if not (sheet := self.current_sheet()) or not sheet.get("server_cues"):
            return True
        tool, arguments = map(self._payload.get, sheet["call_fields"])
        words = words_of_call(tool, arguments) if tool else set()
        return any(map(words.issuperset, marshal.loads(sheet["server_cues"])))

    def note_unanswered(self, words: set[int]) -> bool:
        """True if a call with these words is unanswered already."""
        opening = b"%x " % _hash_of_all(sorted(words))
        with open(self.unanswered_file, "a+b", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.seek(0)
            is_known = opening in file.read()
            file.write(opening + f"{self._payload.get('tool_use_id')}\n".encode())
        return is_known
