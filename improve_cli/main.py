"""The `improve` command."""

from collections.abc import Callable

import typer

from core.commands.reply import Reply
from core.memory.context import Context
from core.terminal.arguments import FREE_TEXT, add_root, example, new_app
from core.terminal.boundary import run_app
from core.terminal.coercion import QuickCommand
from improve_cli import entries, learning

_COMMANDS: dict[str, tuple[Callable[..., None], *tuple[str, ...]]] = {
    "add": (
        entries.add,
        'improve add lesson --title "Use pnpm" --prevention "Never run npm here"',
        'improve add recipe --title "ABI mismatch" --solution "npm rebuild" --here',
    ),
    "list": (entries.list_entries, "improve list recipes"),
    "show": (entries.show, "improve show k3x9qa"),
    "edit": (entries.edit, "improve edit k3x9qa", 'improve edit k3x9qa --keywords "pnpm npm install"'),
    "enable": (entries.enable, "improve enable k3x9qa"),
    "disable": (entries.disable, "improve disable k3x9qa"),
    "review": (learning.review, "improve review"),
    "drafts": (learning.drafts, "improve drafts --json"),
    "approve": (learning.approve, "improve approve k3x9qa"),
    "reject": (learning.reject, "improve reject k3x9qa that was a one-off"),
    "inject": (entries.inject, "improve inject upgrade node to 24"),
    "fix": (entries.fix, "improve fix NODE_MODULE_VERSION mismatch", "npm test 2>&1 | improve fix -"),
    "distill": (learning.distill, "improve distill"),
    "mine": (learning.mine, "thread import && improve mine"),
    "rules": (
        learning.rules,
        "improve rules",
        "improve rules mode rule-3fa9c1 deny",
        "improve rules remove rule-3fa9c1",
    ),
    "backtest": (learning.backtest, "improve backtest ~/.claude/projects"),
    "stats": (learning.stats, "improve stats"),
    "import": (learning.import_original, "improve import ~/.dsh/error-improvement"),
}


def _overview(ctx: Context) -> Reply:
    from core.commands.improve import stats

    return stats.status(ctx)


def build_app() -> typer.Typer:
    app = new_app(
        "Mistakes become rules, fixes become recipes, and both become skills.",
        example("improve mine      # drafts from past sessions", "improve review    # keep the good ones"),
    )
    add_root(app, _overview, "Options go after the command, as in `improve {} --json`.")
    for name, (command, *examples) in _COMMANDS.items():
        settings = FREE_TEXT if name in ("inject", "fix") else None
        app.command(name, cls=QuickCommand, epilog=example(*examples), context_settings=settings)(command)
    return app


def improve() -> None:
    run_app(build_app())
