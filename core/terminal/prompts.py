"""Questions for the person at the terminal."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING

from core import clock
from core.commands.reply import Reply
from core.errors import ConsentError, NotFoundError, ThreadError, UsageError
from core.memory.context import USER, Context
from core.store import sessions
from core.store.session_state import SessionState
from core.terminal.output import agrees, ask, is_interactive, say

if TYPE_CHECKING:
    from core.privacy.erasure.plan import Plan


def choose_session(ctx: Context) -> Context:
    """Someone who isolates or publishes from a terminal while an agent runs probably means the agent's session."""
    if os.environ.get("THREAD_SESSION") or ctx.actor != USER:
        return ctx
    if not (live := sessions.live_sessions(ctx.store, ctx.now())):
        return ctx
    choices = [*live, sessions.TERMINAL]
    if not is_interactive():
        raise UsageError(
            f"An agent's session is live here; say which you mean with --session {' or '.join(choices[-6:])}."
        )
    for number, session in enumerate(choices, 1):
        state = SessionState(ctx.store, session)
        say(
            f"  {number}. {session}" + (f"  ({state.harness}, {clock.local(state.heard_at)})" if state.heard_at else "")
        )
    answer = ask(f"Which session? [1-{len(choices)}]")
    if not (answer.isdecimal() and 1 <= int(answer) <= len(choices)):
        raise UsageError("No session was chosen, so nothing changed; answer with its number, or pass --session.")
    return ctx.but(viewer=choices[int(answer) - 1])


def asking_consent(command: Callable[..., Reply]) -> Reply:
    try:
        return command()
    except ConsentError as error:
        if not is_interactive():
            raise
        if not agrees(error.question):
            raise ThreadError("Nothing was changed.") from None
    return command(yes=True)


def confirm_forgetting(plan: "Plan") -> Reply:
    from core.commands.forget import carry_out, describe  # most commands load this file

    preview = describe(plan, done=False)
    if not is_interactive():
        return preview
    say(preview.text)
    if agrees("This cannot be undone. Erase it?"):
        return carry_out(plan)
    return preview._replace(text="", view=None, notes=("Nothing was erased.",))


def confirm_harnesses(*, installing: bool, yes: bool) -> list[str]:
    from core.commands.install import harness_choices, harnesses_found  # most commands load this file

    verb = "install" if installing else "uninstall"
    if not (found := harnesses_found(installing=installing)):
        raise NotFoundError(
            f"No harness {'was found' if installing else 'is wired'}; name one: thread {verb} {harness_choices()}."
        )
    say(f"{'Found' if installing else 'Wired'}: {', '.join(found)}")
    if yes:
        return found
    if not is_interactive():
        raise ThreadError(f"Nothing was changed; name the harnesses, or pass --yes to {verb} all of these.")
    if chosen := [name for name in found if agrees(f"{'Wire' if installing else 'Unwire'} {name}?")]:
        return chosen
    raise ThreadError("Nothing was changed.")
