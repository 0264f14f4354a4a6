"""The commands that a slash line can name. Dispatch, help and completion all read this table."""

from collections.abc import Callable, Mapping
from importlib import import_module
from typing import NamedTuple

from core.commands.reply import Reply


class Option(NamedTuple):
    parameter: str
    kind: type = bool  # bool for a flag, else the type of its value


class Command(NamedTuple):
    name: str
    function: str  # `module:function` under core.commands, imported on first use
    usage: str
    summary: str
    words: int = 0  # leading words that are arguments of their own
    takes_rest: bool = True  # what follows them is one verbatim argument
    options: Mapping[str, Option] = {}

    def load(self) -> Callable[..., Reply]:
        module, _, function = self.function.partition(":")
        found: Callable[..., Reply] = getattr(import_module(f"core.commands.{module}"), function)
        return found


_LIMIT = {"--limit": Option("limit", int)}
_PAGE = _LIMIT | {"--offset": Option("offset", int)}
_FILTERS = {f"--{name}": Option(name, str) for name in ("kind", "since", "until")}
_BUDGET = {"--budget": Option("budget", int)}

COMMANDS = (
    Command(
        "thread-reg",
        "register:run",
        "ast|dec|fdb|gol [TEXT]",
        "Record a row, or list them",
        words=1,
        options={
            "--supersedes": Option("supersedes", str),
            "--propose": Option("propose"),
            "--global": Option("is_global"),
        },
    ),
    Command("thread-rev", "revoke:run", "ast|dec|fdb|gol [IDS|all]", "Revoke rows", words=1),
    Command("thread-cfm", "confirm:run", "[do|cnl t#N|c#N|all] [TEXT]", "Todos and candidates", words=2),
    Command("thread-iso", "isolation:isolate", "", "Keep this session's work to itself", takes_rest=False),
    Command("thread-uniso", "isolation:unisolate", "", "Share new work again", takes_rest=False),
    Command("thread-pub", "isolation:publish", "[ast|dec|fdb|gol [IDS|all]]", "Share isolated rows", words=1),
    Command("improve-review", "improve.review:run", "[show|approve|reject ID]", "Review drafts", words=2),
    Command(
        "search",
        "search:run",
        "QUERY",
        "Search memory and history",
        options=_LIMIT | _FILTERS | {"--by": Option("by", str), "--all-projects": Option("all_projects")},
    ),
    Command("ls", "navigate:ls", "[SESSION|ID|PATH]", "List sessions, or what one holds", options=_PAGE),
    Command("cd", "navigate:cd", "SESSION|ID|PATH", "Show one thing and its links"),
    Command("cat", "navigate:cat", "ID|PATH", "Print it whole", options=_PAGE),
    Command("grep", "navigate:grep", "TEXT", "Find literal text", options=_LIMIT | _FILTERS),
    Command("why", "why:run", "ID", "Show where it came from"),
    Command(
        "card",
        "delivery:card",
        "",
        "What the model is sent",
        0,
        False,
        _BUDGET | {"--after-compaction": Option("after_compaction")},
    ),
    Command("delta", "delivery:delta", "", "Changes by other sessions", takes_rest=False, options=_BUDGET),
    Command("import", "importing:run_one", "PATH", "Import transcripts"),
    Command("link", "link:run", "FOLDER", "Join a moved folder's memory"),
    Command("forget", "forget:run", "ID|SESSION", "Erase for good", options={"--yes": Option("confirmed")}),
    Command("share", "share:run", "[FOLDER]", "Write decisions for teammates"),
    Command("stats", "stats:run", "", "Sizes and activity", takes_rest=False),
    Command("doctor", "doctor:run", "", "Check the store and the wiring", takes_rest=False),
    Command("config", "config:run_line", "[NAME [VALUE]]", "Show or change settings", words=1),
)


def find_command(name: str) -> Command | None:
    """/reg and /thread-reg are one command, and so are /search and /thread-search."""
    plain = name.lower().removeprefix("thread-")
    return next((command for command in COMMANDS if command.name.removeprefix("thread-") == plain), None)
