"""Telling the user when the MCP server has not answered the hooks that were sent to it."""

from core.cues import Visit
from core.files import read_text, remove
from core.memory.context import Context
from core.store import health

_TOPIC = "server"
_CAUSE = "Its MCP server `thread` did not answer after tool calls, so the agent got no hints there."


def warning(ctx: Context, harness: str, visit: Visit, *, is_locked: bool) -> str:
    """Between turns, once the transcript has been read. A call that never ran fires no hook, and proves nothing."""
    if not (lines := read_text(visit.unanswered_file)):
        return ""
    from core.memory.calls import is_unfinished
    from core.shell.errors import never_ran

    results = [ctx.events.named(ctx.session, f"{line.partition(' ')[2]}/result") for line in lines.splitlines()]
    has_run = any(one and not (one.error or is_unfinished(one) or never_ran(one.body)) for one in results)
    # A server that hangs in the middle of a write keeps the store locked, so the results cannot be stored.
    has_run = has_run or (is_locked and not all(results))
    if has_run or all(results):  # a turn's last result may reach the transcript only after the turn has ended
        remove(visit.unanswered_file)
    if not has_run:
        return ""
    is_news = health.note_failure(ctx.home, harness, health.SERVER, _CAUSE)
    if ctx.state.sent(_TOPIC) or (is_locked and not is_news):
        return ""
    if not is_locked:
        with ctx.store.transaction():
            ctx.state.note_sent(_TOPIC, [_TOPIC])
    return (
        f"Thread memory has a problem: {_CAUSE} Your bans hold, and the session is still recorded. "
        "Look at the server with /mcp, or start the agent again."
    )
