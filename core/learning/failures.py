"""Whether a result is a failure, which line states the error, and when two errors are the same."""

import re

from core.memory.bans import DENIAL_OPENING
from core.store.events import Event
from core.text.escaping import printable

GUARD_MARK = "[improve guard]"

# The user, a permission check or a hook stopped these; the call itself never ran to an end.
_NOT_RUN = (
    *("user doesn't want to", "user rejected", "rejected by user", "rejected by the user", "user denied"),
    *("denied by user", "denied by the user", "user declined", "user cancel", "cancelled by", "canceled by"),
    *("interrupted by user", "aborted by user", "request interrupted", "sibling tool call", "cancelled: parallel"),
    *("tool call blocked", "blocked by hook", "blocked by pretooluse", "pretooluse:", "tool call aborted"),
    *("requested permissions to", "requires approval", "tool call was cancel", "operation was aborted"),
    *(GUARD_MARK, DENIAL_OPENING.lower()),
)
_SILENT = (
    *("exit code", "[exit code", "chunk id:", "wall time", "process exited with", "original token count", "output:"),
    *("total output lines", "script failed", "traceback (most recent", "[stderr]", "[stdout]", "(no output)"),
)
_TELLING = (
    *("error", "fatal", "panic", "exception", "err!", "cannot", "can't", "could not", "couldn't", "unable to"),
    *("not found", "no such", "denied", "refused", "invalid", "unknown", "unrecognized", "undefined", "missing"),
    *("timed out", "timeout", "not allowed", "does not", "must ", "unexpected", "--- fail", "错误", "失败", "无法"),
)
_SUMMARIES = ("task failed", "command failed", "a complete log", "exit status", "exit code", "0 errors", "elifecycle")
_READ_CHARS, _LINE_CHARS = 6000, 200


def is_failure(result: Event) -> bool:
    if not result.error or is_unfinished(result):
        return False
    opening = result.body[:300].lower().replace("’", "'")
    if opening.startswith("permission to use ") or opening.startswith(("exit code 130", "cancelled", "aborted")):
        return False
    return not any(mark in opening for mark in _NOT_RUN)


def is_unfinished(result: Event) -> bool:
    return bool(result.meta and (result.meta.get("running") or result.meta.get("outcome_unknown")))


def error_line(output: str) -> str:
    """The line that states the error: a traceback's last, else the first that reads like one. Empty if none speaks."""
    if len(output) > 2 * _READ_CHARS:
        output = f"{output[:_READ_CHARS]}\n{output[-_READ_CHARS:]}"
    text = printable(output).replace("<tool_use_error>", "").replace("</tool_use_error>", "")
    if "Traceback (most recent call last)" in text:
        after = text.rpartition("Traceback (most recent call last)")[2].split("\n")[1:]
        if raised := next((line for line in after if line[:1].strip()), None):
            return raised[:_LINE_CHARS].strip()
    lines = [line for raw in text.split("\n") if (line := raw.strip()) and not line.lower().startswith(_SILENT)]
    plain = [line for line in lines if not any(word in line.lower() for word in _SUMMARIES)]
    stated = next((line for line in plain if _states_an_error(line)), None)
    stated = stated or next((line for line in plain if "fail" in line.lower()), None)
    return " ".join((stated or next(iter(plain or lines), "")).split())[:_LINE_CHARS]


def _states_an_error(line: str) -> bool:
    lower = line[:400].lower()
    if lower.startswith(("=== run", "--- pass", "ok ", "warning", "npm warn", "✓", "$ ", "> ")):
        return False
    place, _, rest = line.partition(":")
    is_diagnostic = "." in place and " " not in place and rest[:1].isdigit() and ": " in rest
    return is_diagnostic or any(word in lower for word in _TELLING)


def error_signature(line: str) -> str:
    """Without what differs between two runs: temporary paths, hashes, durations, ports, positions and times."""
    text = " ".join(line.lower().split())
    if "tmp" in text or "temp" in text or "/var/folders" in text:
        text = re.sub(r"(?:/private)?(?:/tmp/|/var/folders/|\\temp\\)[^\s:'\"]*", "<tmp>", text)
    if not any(map(str.isdigit, text)):
        return text
    # Short whole numbers stay: 404 and 500 are different errors.
    return re.sub(
        r"[0-9a-f-]{8,}\b(?<![a-f-]{8})|[\d.]+ ?(?:[mµn]?s|sec\w*)\b|\d+[.:]\d[\d.:]*|(?<=:)\d+|(?<=line )\d+|\d{4,}",
        "#",
        text,
    )
