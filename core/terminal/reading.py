"""One session on a terminal: its digest, then its conversation with the Markdown rendered."""

from collections.abc import Iterator
from itertools import groupby
from typing import ClassVar

from markdown_it import MarkdownIt
from rich.console import Console, RenderableType
from rich.markdown import Heading, Markdown, MarkdownElement
from rich.padding import Padding
from rich.rule import Rule
from rich.table import Table
from rich.text import Text

from core import clock
from core.commands.sessions.show import byline, parts_of
from core.memory.conversation import Entry, is_markdown
from core.memory.digest import Digest
from core.terminal.pager import page

_LONGEST_MARKDOWN = 100_000
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])  # Rich would drop a <T>


class _LeftHeading(Heading):
    def __rich_console__(self, console: Console, options: object) -> Iterator[Text]:
        self.text.justify = "left"
        yield self.text


class _Markdown(Markdown):
    elements: ClassVar[dict[str, type[MarkdownElement]]] = Markdown.elements | {"heading_open": _LeftHeading}

    def __init__(self, text: str) -> None:
        super().__init__("", code_theme="ansi_dark", hyperlinks=False)
        self.parsed = _PARSER.parse(text)


def _rendered(text: str) -> RenderableType:
    return _Markdown(text) if len(text) <= _LONGEST_MARKDOWN else Text(text)


def session(console: Console, digest: Digest, entries: list[Entry]) -> None:
    page(console, _parts(digest, entries))


def _parts(digest: Digest, entries: list[Entry]) -> Iterator[RenderableType]:
    yield Text.assemble((digest.title.text, "bold"), "\n", (byline(digest), "dim"), "\n")
    grid = Table.grid(padding=(0, 1))
    grid.add_column(style="cyan", no_wrap=True)
    grid.add_column(overflow="fold")
    for part in parts_of(digest):
        text = "\n".join(part.lines)
        grid.add_row(part.label, _rendered(text) if part.is_markdown else Text(text))
    yield grid
    for day, of_day in groupby(entries, lambda entry: clock.day_of(entry["ts"])):
        yield Padding(Rule(day, style="dim", align="left"), (1, 0, 0, 0))
        yield from _conversation(list(of_day))


def _conversation(entries: list[Entry]) -> Iterator[RenderableType]:
    is_users_turn = None
    for _, same in groupby(entries, lambda entry: (entry["role"], entry["text"], entry["failed"])):
        entry, *repeats = same
        is_user = entry["role"] == "user"
        if is_user or is_users_turn is not False:
            speaker = ("You", "bold green") if is_user else ("Agent", "bold magenta")
            yield Text.assemble("\n", speaker, (f"  {clock.local(entry['ts'])[11:]}  {entry['id']}", "dim"))
        is_users_turn = is_user
        if entry["role"] in ("tool", "compaction"):
            mark = ("  ✗ ", "red") if entry["failed"] else ("  · ", "dim")
            times = f"{len(repeats) + 1}× " if repeats else ""
            line = Text.assemble(mark, (times + entry["text"], "dim"), no_wrap=True, overflow="ellipsis")
            yield Padding(line, 0, expand=False)
        else:
            yield Padding(
                _rendered(entry["text"]) if is_markdown(entry) else Text(entry["text"]), (0, 0, 0, 2), expand=False
            )
