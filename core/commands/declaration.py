"""How a command is declared. Typer, slash lines, help and completion are all made from this one description."""

from collections.abc import Callable
from importlib import import_module
from typing import Literal, NamedTuple

from core.commands.reply import Reply

# What Tab offers: a list that is looked up when it is pressed, or fixed words.
Lookup = Literal[
    "record kinds",
    "records",
    "private records",
    "inbox",
    "typed ids",
    "sessions",
    "event kinds",
    "settings",
    "harnesses",
    "entries",
    "drafts",
    "entries and drafts",
    "rules",
]
Offers = Lookup | tuple[str, ...]


class Argument(NamedTuple):
    """Passed by position, and empty when left out. In a slash line the last one is the rest of the line.

    In a shell a `path` is made absolute, `words` are joined, `text` is `words` or stdin for -, and a `list` stays one.
    """

    name: str
    help: str = ""
    shape: Literal["word", "path", "words", "text", "list"] = "word"
    offers: Offers = ()
    is_required: bool = False


class Option(NamedTuple):
    """Passed by keyword, and only when it was typed. One with no `value` is a flag."""

    flag: str
    help: str
    value: str = ""  # what help calls its value
    is_number: bool = False
    offers: Offers = ()
    passed_as: str = ""  # where the flag's own name will not do

    @property
    def parameter(self) -> str:
        return self.passed_as or self.flag.removeprefix("--").replace("-", "_")


JSON = Option("--json", "Print the result as JSON.", passed_as="as_json")
PROJECT = Option("--project", "Act in this folder's project.", "DIR")
SESSION = Option("--session", "Act as this session.", "ID")
YES = Option("--yes", "Do not ask.")


class Command(NamedTuple):
    name: str  # thread-reg is a program of its own, and also `thread reg`
    summary: str
    examples: tuple[str, ...]
    function: str = ""  # `module:function` under core.commands: (ctx, *arguments, **options) -> Reply
    arguments: tuple[Argument, ...] = ()
    options: tuple[Option, ...] = ()
    common: tuple[Option, ...] = (JSON, PROJECT, SESSION)  # a shell's own; they choose the context and the output
    # For what only a shell has, such as stdin or a question, `module:function` under the app's package runs there
    # instead: (call, *arguments, **options) -> None.
    shell_function: str = ""
    where: Literal["everywhere", "shell", "slash"] = "everywhere"
    dashes: Literal["options", "words", "anything"] = "options"  # `words` lets -word through, but no unknown --word
    asks_session: bool = False  # at a terminal, while an agent's session is live
    reads_memory: bool = False  # so that what it does not find may lie in another project
    catches_up: bool = True  # false for what must write nothing, or must run on a broken store

    @property
    def short_name(self) -> str:
        return self.name.removeprefix("thread-")

    @property
    def usage(self) -> str:
        return " ".join(one.name if one.is_required else f"[{one.name}]" for one in self.arguments)

    def option(self, flag: str) -> Option | None:
        return next((option for option in self.options if option.flag == flag), None)

    def load(self) -> Callable[..., Reply]:
        """Imported on first use, so that a run pays for one command only."""
        module, _, name = self.function.partition(":")
        function: Callable[..., Reply] = getattr(import_module(f"core.commands.{module}"), name)
        return function
