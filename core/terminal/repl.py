"""The REPL in a terminal, on click-repl. Lines reach our own parser exactly as typed."""

import os
import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import click
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.history import FileHistory, History, InMemoryHistory

from core.commands.declaration import Command, Offers
from core.commands.table import SLASH_TABLE, find_command
from core.errors import ThreadError
from core.files import touch_private
from core.memory.context import Context
from core.terminal import completion
from core.terminal.lines import LEAVING, LineRunner
from core.terminal.output import say
from core.text.masking import mask

with warnings.catch_warnings():
    warnings.simplefilter("ignore", DeprecationWarning)  # click-repl names classes that Click 9 will drop
    import click_repl


class MaskedHistory(FileHistory):
    def __init__(self, ctx: Context) -> None:
        super().__init__(os.path.join(ctx.project.folder, "repl-history"))
        self._ctx = ctx

    def store_string(self, string: str) -> None:
        with suppress(OSError, ThreadError):
            self._ctx.refresh()
            if not self._ctx.isolated and not string.lstrip("/").startswith(("forget", "thread-forget")):
                touch_private(str(self.filename))
                super().store_string(mask(string))


class LineCompleter(Completer):
    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        if not document.text_before_cursor.startswith("/"):
            return
        *before, word = document.text_before_cursor.split(" ")
        with suppress(ThreadError):
            for text, meaning in self._choices([one for one in before if one], word):
                if text.startswith(word):
                    yield Completion(text, -len(word), display_meta=meaning)

    def _choices(self, before: list[str], word: str) -> completion.Choices:
        if not before:
            names = [(f"/{command.name}", command.summary) for command in SLASH_TABLE]
            short = [(name.replace("thread-", ""), summary) for name, summary in names if name.startswith("/thread-")]
            return [*names, ("/help", "List the commands."), ("/quit", "Leave."), *(short if len(word) > 1 else ())]
        name, *typed = before
        if (command := find_command(name[1:])) is None:
            return []
        if word.startswith("-"):
            return [(option.flag, option.help) for option in command.options]
        self._ctx.refresh()
        first_argument = next((one for one in typed if not one.startswith("--")), "")
        choices = completion.choices(self._ctx, _offers_after(command, typed), first_argument)
        return [(f"#{text}" if word.startswith("#") else text, meaning) for text, meaning in choices]


def _offers_after(command: Command, typed: list[str]) -> Offers:
    place, awaited = 0, None
    for word in typed:
        if awaited:
            awaited = None
        elif option := command.option(word):
            awaited = option if option.value else None
        else:
            place += 1
    if awaited:
        return awaited.offers
    if place < len(command.arguments):
        return command.arguments[place].offers
    return command.arguments[-1].offers if command.arguments and command.arguments[-1].shape == "words" else ()


class RawLineGroup(click.Group):
    """click-repl splits a line as a shell would, which loses apostrophes. This takes it from the history instead."""

    def __init__(self, runner: LineRunner, history: History) -> None:
        super().__init__("thread")
        self._runner = runner
        self._history = history

    def invoke(self, ctx: click.Context) -> Any:
        line = self._history.get_strings()[-1].strip()
        if line.lower() in LEAVING:
            raise click_repl.ExitReplException
        with suppress(KeyboardInterrupt):
            self._runner.run(line)


def run_repl(ctx: Context, *, as_json: bool, session_is_named: bool) -> None:
    def prompt() -> str:
        ctx.refresh()
        return "thread (isolated)> " if ctx.isolated else "thread> "

    say(
        f"Memory of {ctx.project.root}, session {ctx.session}.\nType words to search, "
        f"/help for commands, Ctrl-D to leave."
    )
    history = MaskedHistory(ctx) if ctx.store.writable else InMemoryHistory()
    group = RawLineGroup(LineRunner(ctx, as_json=as_json, interactive=True, asks_session=not session_is_named), history)
    options = {"history": history, "completer": LineCompleter(ctx), "message": prompt, "complete_while_typing": False}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        click_repl.repl(click.Context(group), options, allow_system_commands=False, allow_internal_commands=False)
