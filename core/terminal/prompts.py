"""Questions for the person at the terminal."""

import os

from core import clock
from core.errors import UsageError
from core.memory.context import USER, Context
from core.store import sessions
from core.terminal.output import ask, is_interactive, say


def choose_session(ctx: Context, named: str | None) -> Context:
    """Someone who isolates or publishes from a terminal while an agent runs probably means the agent's session."""
    if named or os.environ.get("THREAD_SESSION") or ctx.actor != USER:
        return ctx
    if not (live := sessions.live_sessions(ctx.store, ctx.now())):
        return ctx
    choices = [*live, sessions.TERMINAL]
    if not is_interactive():
        raise UsageError(
            f"An agent's session is live here; say which you mean with --session {' or '.join(choices[-6:])}."
        )
    heard = sessions.states(ctx.store, "live")
    for number, session in enumerate(choices, 1):
        harness = ctx.store.value("SELECT harness FROM sessions WHERE id = ?", (session,))
        say(f"  {number}. {session}" + (f"  ({harness}, {clock.local(heard[session])})" if session in heard else ""))
    answer = ask(f"Which session? [1-{len(choices)}]")
    if not (answer.isdecimal() and 1 <= int(answer) <= len(choices)):
        raise UsageError("No session was chosen, so nothing changed; answer with its number, or pass --session.")
    return ctx.but(viewer=choices[int(answer) - 1])
