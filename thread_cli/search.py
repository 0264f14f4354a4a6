"""thread search, which in a shell also answers a query for each line of stdin."""

import sys
from collections.abc import Callable, Mapping
from typing import Any

from core.commands import search
from core.commands.reply import Reply
from core.errors import LimitError, UsageError
from core.memory.context import Context
from core.terminal.call import Call
from core.terminal.output import print_json
from core.terminal.stdin import stdin_lines


def run(call: Call, query: str, **options: Any) -> None:
    def ask(ctx: Context, text: str) -> Reply:
        return search.run(ctx, text, **options)

    with call.acting() as ctx:
        if query == "-":
            search.check_options(*map(options.get, ("limit", "kind", "since", "until", "by")))
            _answer_lines(ctx, ask)
        else:
            call.finish(ask(ctx, query))


def _answer_lines(ctx: Context, ask: Callable[[Context, str], Reply]) -> None:
    """A JSON line for every line, so that answers can be paired with queries."""
    is_any_found = False
    for line in stdin_lines():
        ctx.refresh()
        data: Mapping[str, object]
        try:
            if isinstance(line, LimitError):
                raise line
            data = ask(ctx, line).data if line.strip() else {"status": "not-found", "results": []}
        except (UsageError, LimitError) as error:
            data = {"status": "error", "results": [], "error": str(error)}
        is_any_found = is_any_found or bool(data["results"])
        print_json(data)
        sys.stdout.flush()
    if not is_any_found:
        sys.exit(1)
