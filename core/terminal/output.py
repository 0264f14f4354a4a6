"""Results to stdout, messages to stderr. Rich is loaded only for a terminal."""

import io
import json
import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any, TextIO

from core.commands.reply import PROSE, Reply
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


def _fitted(text: str, stream: TextIO) -> str:
    """On a terminal, lines break between words. A command to copy stays in one piece."""
    text = printable(text)
    if not stream.isatty():
        return text
    import shutil
    import textwrap

    lines = []
    for line in text.split("\n"):
        words, colon, command = max(
            (line.partition(lead) for lead in (" run: ", " type: ", "Try: ")), key=lambda parts: len(parts[1])
        )
        indent = " " * (len(line) - len(line.lstrip()) + 2)
        whole = words + colon + command.replace(" ", "\0")
        width = shutil.get_terminal_size().columns
        lines += textwrap.wrap(
            whole, width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
        ) or [""]
    return "\n".join(lines).replace("\0", " ")


def say(message: str) -> None:
    print(_fitted(message, sys.stderr), file=sys.stderr)


def show(reply: Reply, *, as_json: bool = False) -> None:
    if as_json:
        print_json(reply.data)
    elif reply.view == PROSE:
        print(_fitted(reply.text, sys.stdout))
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
