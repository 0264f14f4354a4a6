"""Long output goes to the user's pager, as it is drawn."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain

from rich.console import Console, RenderableType


def page(console: Console, parts: Iterable[RenderableType]) -> None:
    drawn, first_screen, lines = _drawn(console, parts), [], 0
    for text in drawn:
        first_screen.append(text)
        if (lines := lines + text.count("\n")) >= console.height:
            break
    everything = chain(first_screen, drawn)
    if lines < console.height or not sys.stdin.isatty() or not sys.stderr.isatty() or not _through_pager(everything):
        console.file.writelines(everything)


def _drawn(console: Console, parts: Iterable[RenderableType]) -> Iterator[str]:
    for part in parts:
        with console.capture() as captured:
            console.print(part)
        yield captured.get()


def _through_pager(texts: Iterable[str]) -> bool:
    """False, with nothing consumed, if there is no pager."""
    import signal
    import subprocess

    from core.programs import command_words

    try:
        words = command_words(os.environ.get("PAGER", "less"))
        environment = {"LESS": "FRX"} | os.environ
        pager = subprocess.Popen(words, stdin=subprocess.PIPE, env=environment, encoding="utf-8", errors="replace")
    except (OSError, ValueError):
        return False
    assert pager.stdin
    on_interrupt = signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the pager's
    try:
        with suppress(OSError), pager.stdin:  # the reader may leave before the end
            pager.stdin.writelines(texts)
        pager.wait()
    finally:
        signal.signal(signal.SIGINT, on_interrupt)
    return True
