"""Stepping through the drafts on single keys."""

import os
import select
import sys
from collections import Counter

import click
from rich.console import Console
from rich.text import Text

from core.commands.improve import review as commands
from core.commands.improve.describe import draft_data
from core.errors import ThreadError
from core.learning.entries import drafts, library
from core.memory.context import Context
from core.terminal import improve_views
from core.terminal.editor import edit_in_editor
from core.terminal.output import ask, console
from core.text.escaping import plural, printable

_KEYS = {"a": "approve", "g": "approve globally", "e": "edit", "r": "reject", "s": "skip", "q": "quit"}


def review(ctx: Context, *, all_projects: bool = False) -> None:
    ctx.require_user("improve review")
    screen, names = console(), [draft.id for draft in commands.waiting(ctx, all_projects=all_projects)]
    if not names:
        screen.print("No drafts are waiting.")
        return
    done: Counter[str] = Counter()
    for place, name in enumerate(names, 1):
        done[outcome := _settle(ctx, screen, name, f"{place} of {len(names)}")] += 1
        if outcome == "quit":
            break
    left = len(commands.waiting(ctx, all_projects=all_projects))
    screen.print(f"\n{done['approved']} approved, {done['rejected']} rejected, {plural(left, 'draft')} waiting.")


def _settle(ctx: Context, screen: Console, name: str, place: str) -> str:
    while draft := drafts.lookup(ctx, name):  # another terminal may have settled it
        screen.print()
        screen.rule(f"Draft {place}", align="left", style="dim")
        improve_views.entry(screen, draft_data(ctx, draft, library.all_entries(ctx.home)))
        key = _key(screen, "agersq" if draft.entry.project and not draft.graduates else "aersq")
        try:
            if key in "sq":
                return _KEYS[key]
            if key == "e":
                edit_in_editor(ctx, name)
                continue
            if key == "r":
                reply = commands.reject(ctx, name, ask("Why? (Enter for no reason)"))
            else:
                reply = commands.approve(ctx, name, everywhere=key == "g", as_seen=draft.entry)
            screen.print(printable(reply.text), style="green" if key != "r" else None)
            return str(reply.data["status"])
        except ThreadError as error:
            screen.print(printable(f"Error: {error}"), style="red")
    return "skip"


def _key(screen: Console, offered: str) -> str:
    choices = (Text.assemble((f"[{key}]", "bold cyan"), f" {_KEYS[key]}") for key in offered)
    screen.print(Text("\n") + Text("  ").join(choices), end=" ")
    while True:
        try:
            key = _pressed().lower() or "q"
        except (EOFError, KeyboardInterrupt):
            key = "q"
        if len(key) == 1 and key in offered:
            screen.print(key)
            return key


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
