"""Progress on stderr: a line for each call to a model, or a bar if that is a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from core.terminal.output import console, say


def say_call(doing: str, number: int, calls: int) -> None:
    say(f"{doing}: call {number} of {calls}")


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """Yields a function of what is being done, the units done since the last call, and their total."""
    if not sys.stderr.isatty():
        yield lambda *_: None
        return
    from rich.progress import Progress, TaskID

    with Progress(console=console(stderr=True), transient=True) as bar:
        tasks: dict[str, TaskID] = {}

        def advance(what: str, done: int, total: int) -> None:
            if what not in tasks:
                tasks[what] = bar.add_task(what, total=total)
            bar.advance(tasks[what], done)

        yield advance
