"""The one question that `thread install` asks about a model: may an agent read what the user types?"""

import os
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from math import ceil

from core.commands import config
from core.commands.history_files import all_history_files
from core.harnesses import registry
from core.learning.distill import routes
from core.live.lessons import has_model
from core.memory.context import USER, Context
from core.programs import find_program
from core.store import counters

_ASKED = "asked about a model"
_DAY, _RECENT_DAYS = 86_400, 14
_CALLS_A_SESSION = 3  # a reading or two, and one to word what they found


def settle(ctx: Context, wired: list[str], agrees: Callable[[str], bool] | None) -> list[str]:
    """Returns what to tell the user. Without `agrees` nobody can be asked, and the question keeps for later."""
    able = (one for one in map(registry.harness, wired) if one.headless and find_program(one.program))
    harness = next(able, None)
    if not harness or ctx.actor != USER or has_model(ctx) or counters.get(ctx.global_store, _ASKED):
        return []
    later = f"thread config capture.with {harness.name} && thread config capture.history true"
    if agrees is None:
        return [f"No model reads what you type. To let {harness.title} pick out what lasts: {later}"]
    cap = ctx.settings.capture_max_daily_calls
    is_allowed = agrees(
        f"\n{harness.title} can pick out the corrections and preferences in what you type, so that later sessions are "
        f"told of them.\nIt would be sent your messages to all your agents, past ones too, each with the end of the "
        f"reply before it, and each project's rules, lines of its AGENTS.md and kin, and repeated errors. Secrets "
        f"are masked; isolated sessions and "
        f"excluded folders are left out.\nThey go to {routes.named(harness.name, ctx.settings).name}: likely "
        f"{min(cap, _likely_calls(ctx))} calls a day in the background, more until your history is read, and never "
        f"more than {cap}.\nMay {harness.title} read what you type?"
    )
    if is_allowed:
        config.run(ctx, ["capture.history", "true"])
        config.run(ctx, ["capture.with", harness.name])
    with ctx.global_store.transaction():
        counters.put(ctx.global_store, _ASKED, 1)
    if is_allowed:
        return ["`improve stats` counts the calls. To stop them: thread config capture.with --reset"]
    return [f"No model will be called. To change that: {later}"]


def _likely_calls(ctx: Context) -> int:
    """By the transcripts written on each of the recent days that have any."""
    days = Counter[int]()
    for path in all_history_files(ctx):
        with suppress(OSError):
            if (age := (time.time() - os.path.getmtime(path)) // _DAY) < _RECENT_DAYS and "subagents" not in path:
                days[int(age)] += 1
    return _CALLS_A_SESSION * (ceil(days.total() / len(days)) if days else 2)
