"""A hook's command as a line for the shell that harnesses run it in: sh, or on Windows PowerShell."""

import os
import re
import shlex
import subprocess
from contextlib import suppress
from functools import cache

from core.programs import find_program

_POWERSHELL_OPTIONS = ("-NoProfile", "-NonInteractive", "-Command")
_PLAIN_ON_WINDOWS = r"[\w:\\/.-]+"  # means the same to PowerShell and to cmd.exe


def shell_line(words: list[str]) -> str:
    if os.name != "nt":
        return shlex.join(words)
    return powershell_line(words) if _powershell() else subprocess.list2cmdline(words)


def powershell_line(words: list[str]) -> str:
    """A quoted program is only a string to PowerShell, unless & calls it. Typographic quotes end a string too."""
    quoted = [
        word if re.fullmatch(_PLAIN_ON_WINDOWS, word) else "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'"
        for word in words
    ]
    return " ".join(quoted if quoted == words else ["&", *quoted])


def run_as_a_harness_would(command: list[str] | str, stdin: bytes) -> subprocess.CompletedProcess[bytes]:
    """Words are started directly, and a line goes through the shell."""
    if isinstance(command, str) and os.name == "nt" and (powershell := _powershell()):
        command = [powershell, *_POWERSHELL_OPTIONS, command]
    return subprocess.run(command, shell=isinstance(command, str), input=stdin, capture_output=True, timeout=60)


@cache
def _powershell() -> str | None:
    """The PowerShell that harnesses would use. If none works, they fall back on cmd.exe."""
    for program in filter(None, map(find_program, ("pwsh", "powershell"))):
        with suppress(OSError, subprocess.TimeoutExpired):
            if b"42" in run_as_a_harness_would([program, *_POWERSHELL_OPTIONS, "6 * 7"], b"").stdout:
                return program
    return None
