"""The `thread` app, and the six short commands."""

import sys
from importlib import import_module
from typing import NamedTuple

import typer

from core.commands.reply import Reply
from core.memory.context import Context
from core.terminal.arguments import FREE_TEXT, add_root, example, new_app
from core.terminal.boundary import run_app
from core.terminal.coercion import QuickCommand


class Entry(NamedTuple):
    module: str
    examples: tuple[str, ...]
    takes_free_text: bool = False


COMMANDS = {
    "import": Entry("transfer", ("thread import", "thread import ~/backup/claude-projects")),
    "search": Entry(
        "finding",
        ("thread search why did we drop redis", "thread search '\"connection reset\" tool:Bash' --since 2026-03-01"),
        True,
    ),
    "ls": Entry("finding", ("thread ls", "thread ls src/auth.py")),
    "cd": Entry("finding", ("thread cd event-12",)),
    "cat": Entry("finding", ("thread cat event-12", "thread cat docs/plan.md")),
    "grep": Entry("finding", ("thread grep ECONNRESET",), True),
    "reg": Entry(
        "records",
        ("thread-reg dec use session cookies --supersedes 1", 'thread-reg fdb "never use npm"', "thread-reg dec"),
    ),
    "rev": Entry("records", ("thread-rev dec 3,4",)),
    "cfm": Entry("records", ("thread-cfm", "thread-cfm do t#1", "thread-cfm do c#2 use Postgres 17")),
    "iso": Entry("records", ("thread-iso", "thread-iso --session s1")),
    "uniso": Entry("records", ("thread-uniso",)),
    "pub": Entry("records", ("thread-pub", "thread-pub dec 4")),
    "card": Entry("memory", ("thread card --after-compaction",)),
    "delta": Entry("memory", ("thread delta --session s1",)),
    "why": Entry("memory", ("thread why dec-3",)),
    "repl": Entry("memory", ("thread repl", "thread repl --transcript session.jsonl --yes")),
    "stats": Entry("memory", ("thread stats",)),
    "view": Entry("memory", ("thread view --output memory.html",)),
    "export": Entry("transfer", ("thread export > memory.jsonl", "thread export --markdown > DECISIONS.md")),
    "share": Entry("transfer", ("thread share",)),
    "link": Entry("transfer", ("thread link ~/code/old-name",)),
    "forget": Entry("transfer", ("thread forget event-12", "thread forget --text hunter2 --yes")),
    "install": Entry("setup", ("thread install claude-code --dry-run",)),
    "uninstall": Entry("setup", ("thread uninstall codex",)),
    "doctor": Entry("setup", ("thread doctor --repair",)),
    "config": Entry("setup", ("thread config", "thread config improve.mode strict"), True),
    "mcp": Entry("setup", ("thread mcp --project ~/code/shop",)),
}
SHORT_COMMANDS = ("reg", "rev", "cfm", "iso", "uniso", "pub")


def _add(app: typer.Typer, name: str) -> None:
    entry = COMMANDS[name]
    function = getattr(import_module(f"thread_cli.{entry.module}"), "import_" if name == "import" else name)
    settings = FREE_TEXT if entry.takes_free_text else None
    app.command(name, cls=QuickCommand, epilog=example(*entry.examples), context_settings=settings)(function)


def _overview(ctx: Context) -> Reply:
    from core.commands import overview

    return overview.run(ctx)


def build_app(only: str | None = None) -> typer.Typer:
    """`only` spares a run the cost of building the commands that it does not name."""
    app = new_app(
        "Session memory for coding agents. Without a command: this project's card.",
        epilog=example("thread import", "thread search connection reset", "thread-reg dec use SQLite"),
    )
    add_root(app, _overview, "Put --json, --project and --session after the command: thread {} ... --json")
    for name in [only] if only and only in COMMANDS else COMMANDS:
        _add(app, name)
    return app


def build_short_app(name: str) -> typer.Typer:
    _add(app := new_app(), name)
    return app


def thread() -> None:
    run_app(lambda: build_app(next(iter(sys.argv[1:]), None))())


def thread_reg() -> None:
    run_app(build_short_app("reg"))


def thread_rev() -> None:
    run_app(build_short_app("rev"))


def thread_cfm() -> None:
    run_app(build_short_app("cfm"))


def thread_iso() -> None:
    run_app(build_short_app("iso"))


def thread_uniso() -> None:
    run_app(build_short_app("uniso"))


def thread_pub() -> None:
    run_app(build_short_app("pub"))
