"""What a command failed with: whether it ran, which line states the error, and when two errors are the same."""

import re

from core.hashing import hash_of
from core.text.escaping import printable
from core.text.toolcalls import DENIAL_OPENING, GUARD_MARK

# The user, a permission check or a hook stopped these; the call itself never ran to an end.
_NOT_RUN = (
    *("user doesn't want to", "user rejected", "rejected by user", "rejected by the user", "user denied"),
    *("denied by user", "denied by the user", "user declined", "user cancel", "cancelled by", "canceled by"),
    *("interrupted by user", "aborted by user", "request interrupted", "sibling tool call", "cancelled: parallel"),
    *("tool call blocked", "blocked by hook", "blocked by pretooluse", "pretooluse:", "tool call aborted"),
    *("requested permissions to", "requires approval", "was blocked", "tool call was cancel", "operation was aborted"),
    *(GUARD_MARK, DENIAL_OPENING.lower()),
)
# What a harness writes around the output.
_FRAMING = (
    *("exit code", "[exit code", "chunk id:", "wall time", "process exited with", "original token count", "output:"),
    *("total output lines", "script failed", "traceback (most recent", "[stderr]", "[stdout]", "(no output)"),
    *("command: ", "directory: ", "error: (none)", "signal: (none)", "process group pgid", "(empty)", "<shellid"),
)
_ERROR_WORDS = (
    *("error", "fatal", "panic", "exception", "err!", "cannot", "can't", "could not", "couldn't", "unable to"),
    *("not found", "no such", "denied", "refused", "invalid", "unknown", "unrecognized", "undefined", "missing"),
    *(
        "timed out",
        "timeout",
        "not allowed",
        "not permitted",
        "does not",
        "must ",
        "unexpected",
        "--- fail",
        "错误",
        "失败",
        "无法",
    ),
)
_SUMMARIES = (
    *("task failed", "command failed", "a complete log", "0 errors", "elifecycle"),
    *("exit status", "exit code", "exited with code"),
)
_PASSING = (" passed", "(pass)", " ✓ ")  # a test's name may sound like an error
_CHATTER = ("===", "___", "--- pass", "ok ", "warn", "npm warn", "info", "✓", "$ ", "> ")
_MISSING = ("does not exist", "no such file", "file not found", "path not found", "cannot find the", "enoent", "不存在")
_LACKING = (
    r"(?i)not found|no such|no module|missing|not installed|not set|refused|does not exist|unknown revision"
    r"|(?:cannot|can't|could not|unable to) (?:find|locate|resolve)|找不到|未找到|缺少|見つかりません"
)
_UNKNOWN = (
    r"unknown|unrecogni[sz]ed|not recogni[sz]ed|(?:invalid|illegal) (?:option|flag|choice|command)|unsupported"
    r"|unexpected arg|not defined|bad option"
    r"|no such (?:option|command)|not a \w+ command|did not match any package|missing script|no rule to make"
    r"|command \S+ not found|未知|无效|無效|不明|無効|认识|識別|识别"
)
# A runner says only that something failed, whatever the cause.
_VERDICT = r"\btests? failed|\b(?:script|task|command|recipe|process|merge)\b.* (?:exited|failed)\b"
# The forms in which test runners, compilers and linters report on the code.
_FINDING = (
    rf"(?i)\S\.\w+[:(]\d+|^(?:--- )?fail(?!ed to)|\bassert|{_VERDICT}"
    r"|\bexpect(?:\(|ed:|ed .{0,200}\b(?:got|but|received|to)\b)"
    r"|\d+ (?:fail|errors?\b|problems?\b|issues?\b)"
)
_ERROR_LABEL = r"(?i)\W*(?:\w+ )?(?:err|error|fatal)[:_!]"
_IMPORTER = r"""\bfrom ['"]?(?:/|\w:\\)\S+"""
_UPPER_FOLDERS = r"(?<![\w:/.])(?:/|\w:\\)\S*[/\\](?=[^/\\\s]+[/\\])"  # all but a path's last two parts
_READ_CHARS, _LINE_CHARS = 6000, 240


def never_ran(output: str) -> bool:
    opening = output[:300].lower().replace("’", "'")
    if opening.startswith(("permission to use ", "exit code 130", "cancelled", "aborted")):
        return True
    return any(mark in opening for mark in _NOT_RUN)


def error_line(output: str) -> str:
    """The line that states the error: a traceback's last, else the first that reads like one. May be empty."""
    if len(output) > 2 * _READ_CHARS:
        output = f"{output[:_READ_CHARS]}\n{output[-_READ_CHARS:]}"
    text = printable(output).replace("<tool_use_error>", "").replace("</tool_use_error>", "")
    if output.startswith("<tool_use_error>") and "InputValidationError" not in text:  # the rest quotes the arguments
        return _cut(text.strip().partition("\n")[0])
    if "Traceback (most recent call last)" in text:
        after = text.rpartition("Traceback (most recent call last)")[2].split("\n")[1:]
        if raised := next((line for line in after if line[:1].strip()), None):
            return _cut(raised)
    unlabelled = (raw.strip().removeprefix("Output: ") for raw in text.split("\n"))
    lines = [line for line in unlabelled if line and not line.lower().startswith(_FRAMING)]
    plain = [line for line in lines if not _is_chatter(line)]
    # A line that says "error" outright beats an earlier one that only sounds like trouble.
    tests = (_is_labelled_error, states_an_error, lambda line: "fail" in line.lower())
    stated = next((line for test in tests for line in plain if test(line)), None)
    return _cut(stated or next(iter(plain or lines), ""))


def _cut(line: str) -> str:
    line = " ".join(line.split())
    return line if len(line) <= _LINE_CHARS else line[:_LINE_CHARS].rpartition(" ")[0] or line[:_LINE_CHARS]


def _is_chatter(line: str) -> bool:
    lower = line[:400].lower()
    return lower.startswith(_CHATTER) or any(mark in lower for mark in (*_PASSING, *_SUMMARIES, "] $ "))


def _is_labelled_error(line: str) -> bool:
    place, _, rest = line.partition(":")
    is_diagnostic = "." in place and " " not in place and rest[:1].isdigit() and ": " in rest
    is_named = place.lower().endswith(("error", "exception", "fatal")) and bool(rest.strip())
    return is_diagnostic or is_named or line.startswith(("E  ", "error[", "--- FAIL", "FAILED "))


def states_an_error(line: str) -> bool:
    lower = line[:400].lower()
    return any(word in lower for word in _ERROR_WORDS)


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


def says_missing(error: str) -> bool:
    return any(words in error.lower() for words in _MISSING)


def says_lacking(error: str) -> bool:
    """Of a program, a module, a setting or a service as well as a file."""
    return re.search(_LACKING, error) is not None


def reports_a_lack(output: str) -> bool:
    """Outright, so that it holds whatever the exit code was."""
    error = error_line(output)
    return _is_labelled_error(error) and says_lacking(error)


def is_only_an_error(output: str) -> bool:
    """A line or two under an error's label, and not about the code: the program did not get to its work."""
    error = error_line(output) if len(output) < _LINE_CHARS * 2 else ""
    return re.match(_ERROR_LABEL, error) is not None and not is_finding(error)


def says_unknown(error: str) -> bool:
    """The word that it names does not exist, as opposed to being wrong at this moment."""
    return re.search(_UNKNOWN, error.lower()) is not None


def is_finding(error: str) -> bool:
    """A failing test or lint run is mended by an edit that fits that one failure."""
    return re.search(_FINDING, error) is not None


def is_verdict(error: str) -> bool:
    """It sums up a run, and so is the same after any cause."""
    lower = error.lower()
    return re.search(_VERDICT, lower) is not None or any(summary in lower for summary in _SUMMARIES)


def reports_findings(output: str) -> bool:
    return any(map(is_finding, f"{output[:_READ_CHARS]}\n{output[-_READ_CHARS:]}".split("\n")))


def is_beside_the_point(output: str) -> bool:
    """The call was malformed, or its line ended at a `cd`, so the error says nothing about its programs."""
    return "InputValidationError" in output[:80] or re.search(r"\bcd:", output[:200]) is not None


def paths_in(error: str) -> list[str]:
    words = (word.strip("'\"`‘’“”(),;:?").rstrip("./") for word in error.split())
    return [word for word in words if re.search(r"[/\\]|\w\.\w|^\.\w", word)]


def error_key(error: str) -> str:
    """The same in any checkout, and whichever file imported what is missing."""
    placeless = re.sub(f"{_IMPORTER}|{_UPPER_FOLDERS}", "", error)
    return hash_of(f"error {error_signature(placeless)}")


def excerpt(output: str) -> str:
    """The output from the line that states its error, else its last lines."""
    lines = [" ".join(line.split()) for line in printable(output[:20_000]).strip().split("\n")]
    error = error_line(output)
    is_stated = _is_labelled_error(error) or states_an_error(error) or "fail" in error.lower()
    return "\n".join(lines[next((at for at, line in enumerate(lines) if is_stated and error in line), -3) :])
