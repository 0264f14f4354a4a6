"""Results to stdout, messages to stderr. Rich is loaded only for a terminal."""

import io
import json
import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

from core.commands.reply import Reply
from core.text.escaping import printable

if TYPE_CHECKING:
    from rich.console import Console


def use_utf8() -> None:
    for stream, encoding in ((sys.stdin, "utf-8-sig"), (sys.stdout, "utf-8"), (sys.stderr, "utf-8")):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=encoding, errors="strict" if stream is sys.stdin else "replace")


def console(*, stderr: bool = False) -> "Console":
    """Strings print as they are: no markup, emoji codes or highlighting. Pass stored text through `printable`."""
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def is_interactive() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def print_json(data: Any) -> None:
    line = json.dumps(data, ensure_ascii=False)
    if not line.isprintable():  # JSON escapes C0 controls only; these others would also reach a terminal
        line = "".join(letter if letter.isprintable() else json.dumps(letter)[1:-1] for letter in line)
    print(line)


def say(message: str) -> None:
    print(printable(message), file=sys.stderr)


def show(reply: Reply, *, as_json: bool = False) -> None:
    if as_json:
        print_json(reply.data)
    elif reply.view and sys.stdout.isatty():
        module, _, function = reply.view.partition(":")
        getattr(import_module(f"core.terminal.{module}"), function)(console(), reply.data)
    elif reply.text:
        print(printable(reply.text).removesuffix("\n"))
    sys.stdout.flush()
    for note in reply.notes:
        say(note)


def ask(question: str) -> str:
    print(printable(question), end=" ", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip()


def agrees(question: str) -> bool:
    return ask(f"{question} [y/N]").lower() in ("y", "yes")
