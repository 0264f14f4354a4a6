"""What the Claude Code process that runs a hook was started with. Its hooks' own environment does not tell."""

import os
from contextlib import suppress


def words_of(pid: str) -> list[str]:
    """Its arguments and its first environment, as NAME=VALUE. Empty where the system does not tell, as on Windows."""
    with suppress(OSError):
        if pid.isdecimal() and os.path.isdir("/proc/self"):
            with open(f"/proc/{pid}/cmdline", "rb") as arguments, open(f"/proc/{pid}/environ", "rb") as variables:
                return os.fsdecode(arguments.read() + variables.read()).split("\0")
        if pid.isdecimal() and os.name == "posix":
            import subprocess

            return os.fsdecode(subprocess.run(["ps", "eww", "-o", "command=", pid], capture_output=True).stdout).split()
    return []
