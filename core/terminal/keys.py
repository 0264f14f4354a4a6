"""Asking for one key."""

import os
import select
import sys

import click
from rich.console import Console
from rich.text import Text

from core.memory.context import Context
from core.recall.team.adding import project_file
from core.text.escaping import one_line


def choose(screen: Console, offered: dict[str, str]) -> str:
    choices = (Text.assemble((f"[{key}]", "bold cyan"), f" {action}") for key, action in offered.items())
    screen.print(Text("\n") + Text("  ").join(choices), end=" ")
    while True:
        try:
            key = _pressed().lower() or "q"
        except (EOFError, KeyboardInterrupt):
            key = "q"
        if key in offered:
            screen.print(key)
            return key


def file_key(ctx: Context, verb: str) -> dict[str, str]:
    """For a rule that teammates should get."""
    if not os.path.isdir(ctx.project.worktree):
        return {}
    return {"t": f"{verb} and add to {one_line(ctx.project.relative(project_file(ctx)))}"}


def _pressed() -> str:
    """One key; empty at the end of input. Click's own reader drops a key that is typed just before it listens."""
    if sys.platform == "win32":
        return click.getchar()
    import termios
    import tty

    keyboard = sys.stdin.fileno()
    before = termios.tcgetattr(keyboard)
    try:
        tty.setcbreak(keyboard, termios.TCSANOW)
        key = os.read(keyboard, 1)
        if key == b"\x1b" and select.select([keyboard], [], [], 0.05)[0]:  # the up arrow ends in an A
            key += os.read(keyboard, 32)
    finally:
        termios.tcsetattr(keyboard, termios.TCSANOW, before)
    return key.decode("latin-1").replace("\x04", "")


def drop_typed_keys() -> None:
    """What the user typed during a long job was meant for the shell, and must confirm nothing."""
    if sys.platform == "win32":
        import msvcrt

        while msvcrt.kbhit():
            msvcrt.getwch()
    else:
        import termios

        termios.tcflush(sys.stdin.fileno(), termios.TCIFLUSH)
