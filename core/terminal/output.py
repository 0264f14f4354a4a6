"""Results to stdout, messages to stderr. Rich is loaded only for a terminal."""

import errno
import io
import json
import sys
from typing import TYPE_CHECKING, TextIO

from core.commands.reply import Reply
from core.commands.views import Clipped, Prose
from core.text.escaping import printable

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer
    from rich.console import Console

_BEFORE_A_COMMAND = (" type: ", " run: ", "Try: ")
_UNBREAKABLE_SPACE = "\0"  # printable text has none


class _WindowsPipe(io.FileIO):
    """Windows reports a reader that has left as an invalid argument."""

    def write(self, data: "ReadableBuffer", /) -> int:
        try:
            return super().write(data)
        except OSError as error:
            raise BrokenPipeError if error.errno == errno.EINVAL else error from None


def use_utf8() -> None:
    """And make a pipe behave on Windows as it does elsewhere."""
    if sys.platform == "win32" and sys.stdout is sys.__stdout__ and not sys.stdout.isatty():
        sys.stdout = io.TextIOWrapper(io.BufferedWriter(_WindowsPipe(sys.stdout.fileno(), "w", closefd=False)))
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(encoding="utf-8-sig", errors="strict")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace", newline="\n")


def console(*, stderr: bool = False) -> "Console":
    """Strings print as they are: no markup, emoji codes or highlighting. Pass stored text through `printable`."""
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def is_interactive() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def is_on_screen() -> bool:
    """Whether the user can be shown something, and asked about it."""
    return is_interactive() and sys.stdout.isatty()


def print_json(data: object) -> None:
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

    wrapper = textwrap.TextWrapper(shutil.get_terminal_size().columns, break_long_words=False, break_on_hyphens=False)
    lines = []
    for line in text.split("\n"):
        wrapper.subsequent_indent = " " * (len(line) - len(line.lstrip()) + 2)
        lines += wrapper.wrap(_with_command_joined(line)) or [""]
    return "\n".join(lines).replace(_UNBREAKABLE_SPACE, " ")


def _clipped(text: str) -> str:
    import shutil

    from rich.cells import cell_len, set_cell_size

    width = shutil.get_terminal_size().columns
    lines = printable(text).split("\n")
    return "\n".join(line if cell_len(line) <= width else set_cell_size(line, width - 1) + "…" for line in lines)


def _with_command_joined(line: str) -> str:
    for lead in _BEFORE_A_COMMAND:
        words, found, command = line.partition(lead)
        if found:
            return words + lead + command.replace(" ", _UNBREAKABLE_SPACE)
    return line


def say(message: str) -> None:
    print(_fitted(message, sys.stderr), file=sys.stderr)


def show(reply: Reply, *, as_json: bool = False) -> None:
    if as_json:
        print_json(reply.data)
    elif isinstance(reply.view, Prose):
        print(_fitted(reply.text, sys.stdout))
    elif isinstance(reply.view, Clipped):
        print(_clipped(reply.text) if sys.stdout.isatty() else printable(reply.text))
    elif reply.view and sys.stdout.isatty():
        from core.terminal.drawing import draw

        draw(console(), reply.view)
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
