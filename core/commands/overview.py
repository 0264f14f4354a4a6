"""Bare `thread`: this project's card, its inbox, and the next useful command."""

from core.commands.confirm import pending
from core.commands.delivery import card
from core.commands.install import harnesses_found
from core.commands.reply import Reply
from core.errors import ThreadError
from core.live.drafts_note import drafts_note
from core.memory.context import Context
from core.memory.describe import as_json, for_model
from core.project import known_projects, link_advice
from core.store import health
from core.store.events import select_events
from core.store.records import DECISION

_INBOX_ROWS = 10


def run(ctx: Context) -> Reply:
    has_memory = next(select_events(ctx.store, ctx.viewer, tail="LIMIT 1"), None) is not None
    inbox, (drafts, _) = pending(ctx), drafts_note(ctx)
    steps = _next_steps(ctx, has_memory, bool(inbox), drafts)
    shown = card(ctx).text if has_memory or ctx.global_records.open("feedback") else ""
    # The person needs the card's rows, not its wrapper or the model's instructions.
    lines = (
        [f"Memory of {ctx.project.root}", *shown.partition("## How to use")[0].splitlines()[2:]]
        if shown
        else [f"No memory for {ctx.project.root} yet."]
    )
    if unshown := [row for row in inbox if f"- {row.short_id} " not in shown]:
        lines += ["## Also in the inbox", *(f"- {for_model(row, ctx.viewer)}" for row in unshown[:_INBOX_ROWS])]
    width = max(len(command) for command, _ in steps)
    lines += ["## Next", *(f"  {command:{width}}  {purpose}" for command, purpose in steps)]
    advice = link_advice(ctx.home, ctx.project)
    data = {"project": ctx.project.root, "card": shown, "inbox": [as_json(row) for row in inbox], "drafts": drafts}
    data |= {"next": [command for command, _ in steps], "lines": lines}
    return Reply(data, "\n".join(lines), notes=(advice,) if advice else (), view="tables:overview")


def _next_steps(ctx: Context, has_memory: bool, has_inbox: bool, drafts: int) -> list[tuple[str, str]]:
    has_any_memory = bool(known_projects(ctx.home))
    try:
        is_wired = bool(harnesses_found(installing=False))
    except ThreadError:  # `thread install` will say which file it cannot read
        is_wired = False
    steps = (
        (bool(health.failures(ctx.home)), "thread doctor", "capture has been failing"),
        (has_inbox, "thread-cfm", "finish todos and confirm candidates"),
        (drafts > 0, "improve review", "review the waiting drafts"),
        (not has_memory, "thread import", "read your agents' past sessions"),
        (not is_wired, "thread install", "wire dsh, Claude Code or Codex"),
        (has_memory, "thread search WORDS", "find anything said or done"),
        (has_any_memory and not has_memory, "thread search --all-projects WORDS", "search your other projects"),
        (not ctx.records.open(DECISION), "thread-reg dec TEXT", "record a decision"),
        (True, "thread --help", "list every command"),
    )
    return [(command, purpose) for applies, command, purpose in steps if applies]
